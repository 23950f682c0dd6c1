"""Reads rasters and tables as providers and people save them."""
