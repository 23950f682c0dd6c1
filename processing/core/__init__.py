"""The science. Imports neither QGIS nor PyTorch."""
