"""Keeps demonstrations, skills, beliefs, plans and runs in SQLite or PostgreSQL."""
