"""Model files: their cards, their inputs and the ONNX sessions that run them."""
