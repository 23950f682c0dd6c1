"""Supports one run of a tool: its settings, log, progress, cancellation and safely written outputs."""
