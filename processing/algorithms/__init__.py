"""One file a tool: declare parameters, call the core, return results."""
