"""Reads model files, matches data to their inputs, and runs them in ONNX sessions."""
