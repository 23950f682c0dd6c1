"""Puts cubes on one grid and joins them."""
