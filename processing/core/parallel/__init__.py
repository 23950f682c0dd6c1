"""Runs work block by block, on threads or on a cluster."""
