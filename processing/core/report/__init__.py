"""Turns results into self-contained HTML reports."""
