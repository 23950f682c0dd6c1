"""Adapts the tools to QGIS Processing, and defines the few tools that need QGIS itself."""
