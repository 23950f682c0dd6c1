"""Orbit drift: when the satellites pass over, the correction for it, and how far a trend may run."""
