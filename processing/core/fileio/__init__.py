"""Opens files through GDAL and the NetCDF library, safely and quickly."""
