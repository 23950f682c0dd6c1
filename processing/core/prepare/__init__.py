"""Turns downloads into cubes that are ready for analysis, describes them, and generates sample ones."""
