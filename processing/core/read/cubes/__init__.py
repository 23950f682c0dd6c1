"""Turns stored layers into a cube with dates and physical units."""
