"""Describes series, and how they relate to their drivers."""
