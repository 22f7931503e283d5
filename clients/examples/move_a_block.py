"""Learns from one recording, then has the simulated arm move a block to a new place."""

from pathlib import Path
from tempfile import TemporaryDirectory

from showhand.client import Demonstration, connect, read_recording, read_scene

HERE = Path(__file__).parent

# A data folder of its own keeps this example from your lab's data. `connect()` uses those.
with TemporaryDirectory() as home, connect("", home=home, driver="pybullet") as lab:
    lab.add(Demonstration("my take", read_recording(HERE / "pick_place.csv").trajectory))
    lab.learn("my take")
    lab.set_scene(read_scene(HERE / "bench.yaml"))
    plan = lab.plan("on(block, 0.55, 0.1)")
    print(*plan.steps, sep="\n")
    print(lab.run(plan).status, *lab.judge(plan.goal).findings, sep=": ")
