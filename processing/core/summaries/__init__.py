"""Computes the means, seasonal cycles and quantiles that several analyses share."""
