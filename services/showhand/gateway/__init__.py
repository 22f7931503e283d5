"""Stands beside one arm: its lease, its view of the world, and its recordings."""
