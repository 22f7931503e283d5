"""Task and motion planning over skills, and the supervision of runs."""
