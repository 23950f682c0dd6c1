"""Samples rasters at stations, and interpolates their observations."""
