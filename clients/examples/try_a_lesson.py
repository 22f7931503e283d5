"""Runs a lesson file in simulation, and writes its report."""

from pathlib import Path
from tempfile import TemporaryDirectory

from showhand.client import connect, read_lesson

with TemporaryDirectory() as home, connect("", home=home, driver="pybullet", progress=print) as lab:
    result = lab.run_lesson(read_lesson(Path(__file__).with_name("stacking.yaml")), seed=7)
    lab.write_report(result, Path("showhand-report.html"))
