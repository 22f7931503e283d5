"""From demonstrations to skills: cut them, merge repeats, fit their motions, and learn what they need and do."""

from showhand.skills.learner import learn

__all__ = ["learn"]
