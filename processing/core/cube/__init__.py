"""The data model: a grid, a timeline and a quantity."""
