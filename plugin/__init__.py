"""Adds LandTherm to the QGIS window: its menu, the cell inspector and the offer to install packages."""
