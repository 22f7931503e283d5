"""Pinball (Konidaris and Barto, 2009), taught by two demonstrations. docs/pinball.md describes it."""
