"""Holds the Processing provider, its chains and the science behind them."""
