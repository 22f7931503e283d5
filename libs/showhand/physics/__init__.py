"""The PyBullet world. Only the PyBullet driver and the simulation service may import it."""
