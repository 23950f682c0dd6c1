"""Dated rasters: reading, writing and running block by block."""
