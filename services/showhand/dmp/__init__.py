"""Dynamic movement primitives: fit one to a motion, and roll it out between a new start and goal."""

from showhand.dmp._primitive import Dmp, Rollout, fit

__all__ = ["Dmp", "Rollout", "fit"]
