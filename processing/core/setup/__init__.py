"""Checks and installs the Python packages."""
