"""Styles the results as QGIS layers, and lays them out as maps."""
