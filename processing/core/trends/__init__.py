"""Slopes, their confidence intervals and their tests."""
