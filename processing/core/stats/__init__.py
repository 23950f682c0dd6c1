"""Statistics on cubes and tables."""
