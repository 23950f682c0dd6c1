"""Estimates trends: slopes, their confidence intervals and their significance."""
