"""GeoDetector (Wang et al. 2010): how much of a variable's spatial variance each factor's classes explain."""
