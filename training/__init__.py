"""Builds the models with PyTorch. See docs/training.md."""
