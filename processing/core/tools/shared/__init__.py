"""Says what a tool is, and holds the parameters and steps that several tools share."""
