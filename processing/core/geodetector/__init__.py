"""Measures how much of a variable's spatial variance each factor explains (GeoDetector, Wang et al. 2010)."""
