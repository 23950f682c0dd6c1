"""Means, cycles and quantiles that several analyses share."""
