"""Lists and reads the layers of each raster format, as they are stored."""
