"""Fits a motion and sends it to a new goal. The algorithms need no server."""

from pathlib import Path

from showhand.dmp import fit
from showhand.formats.recordings import read_recording
from showhand.segmentation import segment

recording = read_recording(Path(__file__).with_name("pick_place.csv")).trajectory
first_cut = segment(recording)[0].time
reach = recording[: int(recording.times.searchsorted(recording.times[0] + first_cut))]

dmp = fit(reach.times, reach.tool_in_world.position, reach.quats_xyzw)
motion = dmp.rollout(reach.times, goal=[0.3, 0.1, 0.2])
print(f"The first movement lasts {first_cut:.1f} s, and now ends at {motion.positions[-1].round(3).tolist()}")
