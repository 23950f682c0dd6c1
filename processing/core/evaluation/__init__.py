"""Scores predictions against observations, by lead, season and zone."""
