"""Turns polygons and class rasters into zones, and computes statistics within them."""
