"""Turns a table into dated series with physical units."""
