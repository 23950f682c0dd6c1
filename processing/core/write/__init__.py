"""Writes rasters and tables."""
