"""Pinball, taught by two demonstrations. docs/pinball.md describes it."""
