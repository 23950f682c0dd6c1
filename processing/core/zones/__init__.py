"""Polygons and class rasters as zones, and statistics within them."""
