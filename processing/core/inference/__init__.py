"""Runs trained models: their cards, inputs, forecasts and backtests."""
