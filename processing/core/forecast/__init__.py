"""Forecasts, their backtests and their prediction intervals."""
