"""Defines the data model: a cube is values with a grid, a timeline and a quantity."""
