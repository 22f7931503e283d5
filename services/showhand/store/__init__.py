"""Keeps demonstrations, skills, plans and runs in a database."""
