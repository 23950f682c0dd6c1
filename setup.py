"""Lists the packages. The repository's root is the package itself, which pyproject.toml cannot search."""

from setuptools import find_packages, setup

found = find_packages(include=["api*", "processing*", "training*"], exclude=["*.algorithms*", "*.presentation*"])
setup(packages=["landtherm", "landtherm.models_onnx", *(f"landtherm.{name}" for name in found)])
