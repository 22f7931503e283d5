"""The soil lesson through the command line, from the command's start to its report."""

import json
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.figures import Figure
from benchmarks.labs import timed_command


def run(quick: bool) -> Iterator[Figure]:
    for seed in range(2 if quick else 10):
        with TemporaryDirectory() as home:
            output, seconds = timed_command(home, "demo", "--seed", str(seed), "--json")
        tasks = json.loads(output)["tasks"]
        yield Figure(f"soil, seed {seed}: tasks solved", sum(task["solved"] for task in tasks), at_least=10)
        yield Figure(f"soil, seed {seed}: whole command", seconds, "s", at_most=60)
        yield Figure(f"soil, seed {seed}: slowest plan", max(task["planning_seconds"] for task in tasks), "s")
