"""Fits a motion, sends it round an obstacle to a new goal, and moves that goal as it runs. It needs no server."""

from pathlib import Path

import numpy as np

from showhand.dmp import Limits, Obstacle, fit, step
from showhand.formats.recordings import read_recording
from showhand.segmentation import segment

recording = read_recording(Path(__file__).with_name("pick_place.csv")).trajectory
first_cut = segment(recording)[0].time
reach = recording[: int(recording.times.searchsorted(recording.times[0] + first_cut))]

dmp = fit(reach.times, reach.tool_in_world.position, reach.quats_xyzw)
goal = [0.3, 0.1, 0.2]
in_the_way = Obstacle.ball((dmp.start + goal) / 2, radius=0.03)
motion = dmp.rollout(reach.times, goal=goal, obstacles=[in_the_way], limits=Limits(velocity=np.full(3, 0.1)))
seconds, end = motion.times[-1] - motion.times[0], motion.positions[-1].round(3).tolist()
print(f"The first movement lasted {first_cut:.1f} s. It now takes {seconds:.1f} s and ends at {end}")

run = dmp.begin()
while not run.done:
    run = step(run, 0.01, goal=goal if run.time > first_cut / 2 else None)
print(f"Told of that goal halfway, it arrives at {run.position.round(3).tolist()} after {run.time:.1f} s")
