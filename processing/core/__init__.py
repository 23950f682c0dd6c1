"""Holds the science and the tools' definitions, and imports neither QGIS nor PyTorch."""
