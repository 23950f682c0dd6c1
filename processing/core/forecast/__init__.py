"""Makes forecasts with prediction intervals, and backtests them."""
