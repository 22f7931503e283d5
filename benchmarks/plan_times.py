"""How long a whole plan takes, with all its motions, through each interface."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.figures import Figure, rate
from benchmarks.labs import fresh_lab, timed_command
from showhand.client import Lab, read_lesson
from showhand.kinematics.profiles import arm_profile
from showhand.model.lesson import Addition, Lesson, Task
from showhand.model.pose import Pose
from showhand.model.world import World
from showhand.planning.planner import make_plan
from showhand.simulation.layouts import task_scene, taught_scene, within_reach

PLATE, SOIL = read_lesson(Path(__file__).with_name("plate.yaml")), read_lesson("soil")
SECONDS_FOR_BLOCKS = {3: 0.25, 5: 0.5, 8: 1.5}


def onto_the_plate(count: int) -> Task:
    names, first = [f"b{k + 1}" for k in range(count)], PLATE.scene["b1"]
    added = [Addition(replace(first, name=name).at(Pose.upright([-5, k, 0]))) for k, name in enumerate(names[1:])]
    goal = " and ".join(f"on({name}, plate)" for name in names)
    return Task(f"{count} blocks", goal, ("plate", *names), tuple(added))


def run(quick: bool) -> Iterator[Figure]:
    seeds = range(3 if quick else 20)
    with fresh_lab() as lab:
        yield from _timed(lab, SOIL, {next(task for task in SOIL.tasks if task.name == "10S+3L"): 2.0}, seeds)
    for arm in ("panda", "iiwa"):
        with fresh_lab(arm=arm) as lab:
            yield from _timed(lab, PLATE, {onto_the_plate(n): most for n, most in SECONDS_FOR_BLOCKS.items()}, seeds)
    with TemporaryDirectory() as home:
        yield Figure("`showhand demo`, the whole command", timed_command(home, "demo")[1], "s", at_most=60)
        goal = "amount(bowl, sand) = 10 and amount(bowl, lime) = 3"
        yield Figure("10S+3L, the whole command", timed_command(home, "plan", goal, "--scene", "soil")[1], "s")


def _timed(lab: Lab, lesson: Lesson, targets: dict[Task, float], seeds: range) -> Iterator[Figure]:
    profile = arm_profile(lab.gateway.state().arm)
    skills, lesson = lab.learn(*(shown.id for shown in lab.teach(lesson))), within_reach(lesson, profile)
    lab.plan("empty()", scene=lesson.scene)  # loads the service
    for task, most in targets.items():
        name, direct, served, solved = f"{task.name}, {profile.name}", [], [], 0
        for seed in seeds:
            random = np.random.default_rng(500 + seed)
            scene = task_scene(task, taught_scene(lesson, random), lesson.layout, random)
            served.append(_seconds(partial(lab.plan, task.goal, scene=scene, seed=seed)))
            direct.append(_seconds(partial(make_plan, task.goal, World(scene), skills, profile, seed)))
            solved += lab.rehearse(lab.plan(task.goal, scene=scene, seed=seed)).verdict.solved
        yield Figure(f"{name}: median, function", float(np.median(direct)), "s")
        yield Figure(f"{name}: median, gRPC", float(np.median(served)), "s", at_most=most)
        yield Figure(f"{name}: slowest, gRPC", max(served), "s", at_most=most)
        yield rate(f"{name}: solved when rehearsed", solved, len(seeds), 95)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
