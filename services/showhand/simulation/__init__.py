"""Lessons, the simulated teacher and the judge."""
