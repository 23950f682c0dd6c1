"""From downloads to cubes and tables that are ready for analysis."""
