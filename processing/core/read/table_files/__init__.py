"""Finds the table in a text file, a workbook or a vector file."""
