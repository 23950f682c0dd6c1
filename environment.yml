# The development environment: `make env` builds it in .conda/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - qgis=3.44
  - libgdal-hdf4=3.12
  - charset-normalizer=3.5
  - dask-core=2026.8
  - distributed=2026.8
  - geopandas=1.2
  - jinja2=3.1
  - matplotlib-base=3.11
  - netcdf4=1.7
  - numba=0.68
  - numpy=2.5
  - openpyxl=3.1
  - pandas=3.0
  - pyyaml=6.0
  - rasterio=1.5
  - scipy=1.18
  - shapely=2.2
  - statsmodels=0.15
  - xarray=2026.9
  - zarr=3
  - onnx=1.20
  - pytorch-cpu=2.10
  # PyTorch switches the environment to MKL, but a library under QGIS links to OpenBLAS by name.
  - libopenblas=0.3
  - scikit-learn=1.9
  - tqdm=4
  # A Vulkan driver in software, on which the WebGPU provider is tested.
  - mesa-lavapipe=26.2
  - libvulkan-loader=1.4
  - hypothesis=6
  - mypy=1.20
  - pytest=9.1
  - ruff=0.16
  - pip
  - pip:
      - arch==9.0.0
      - bandit==1.9.4
      - flake8-qgis==2.1.0
      - import-linter==2.18
      - onnxruntime==1.32.0
      - onnxruntime-ep-webgpu==0.5.0
      - pymannkendall==1.4.3
      - pytest-qgis==5.0.2
      - types-PyYAML==6.*
