"""Runs a lesson through the other services, as a person with an arm would."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from showhand.kinematics.arm import arm_with
from showhand.kinematics.profiles import ArmProfile
from showhand.model.demonstration import DemonstrationSummary
from showhand.model.errors import Interrupted, InvalidInput, NoPlan, Refused
from showhand.model.goal import parse_goal
from showhand.model.labels import Labels
from showhand.model.lesson import Lesson, LessonResult, Take, Task, TaskResult
from showhand.model.skill import Skill
from showhand.model.verdict import Verdict
from showhand.predicates import lab_predicates
from showhand.rpc.gateway import GatewayClient
from showhand.rpc.planning import PlanningClient
from showhand.rpc.remote import STILL_WORKING, Progress
from showhand.rpc.simulated_arm import SimulatedArmClient
from showhand.rpc.skills import SkillsClient
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Reach
from showhand.simulation.judge import judge
from showhand.simulation.layouts import task_scene, taught_scene, within_reach
from showhand.simulation.teacher import perform


class Classroom:
    def __init__(self, reach: Reach, profile: ArmProfile) -> None:
        self._profile = profile
        self._gateway, self._simulated = GatewayClient(reach("gateway")), SimulatedArmClient(reach("gateway"))
        self._skills, self._planning = SkillsClient(reach("skills")), PlanningClient(reach("planning"))
        self._store = StoreClient(reach("store"))

    def judge(self, goal: str) -> Verdict:
        truth = self._simulated.truth()
        return judge(parse_goal(goal, truth.world.scene, lab_predicates()), truth)

    def teach(self, lesson: Lesson, seed: int, progress: Progress) -> list[DemonstrationSummary]:
        """If a take cannot be shown, those before it go to the bin."""
        if not self._gateway.state().simulated:
            raise Refused("a lesson needs a simulated arm, and this stack drives a real one")
        lesson, random = within_reach(lesson, self._profile), np.random.default_rng(seed)
        scene = taught_scene(lesson, random)
        stored: list[DemonstrationSummary] = []
        with self._gateway.lease(f"the lesson {lesson.name}") as lease, self._binning_if_bad(stored):
            for take in lesson.takes:
                self._simulated.reset(lease, scene, _draw(random), lesson.sensing)
                self._gateway.set_guiding(lease, True)
                stored.append(self._record(lesson, take, _draw(random), lease, progress))
        return stored

    def run(self, lesson: Lesson, seed: int, progress: Progress) -> LessonResult:
        """Every task is laid out and read first, so that a bad one fails before anything is stored."""
        lesson, random = within_reach(lesson, self._profile), np.random.default_rng(seed)
        scene = taught_scene(lesson, random)
        scenes = [task_scene(task, scene, lesson.layout, random) for task in lesson.tasks]
        for task, staged in zip(lesson.tasks, scenes, strict=True):
            parse_goal(task.goal, staged, lab_predicates())
        with self._binning_if_bad(stored := self.teach(lesson, seed, progress)):
            ids = tuple(shown.id for shown in stored)
            skills, results = self._skills.learn(ids, seed=seed, progress=progress), []
        with self._gateway.lease(f"the lesson {lesson.name}") as lease:
            for number, (task, staged) in enumerate(zip(lesson.tasks, scenes, strict=True), 1):
                self._simulated.reset(lease, staged, attempt := _draw(random), lesson.sensing)
                results.append(self._attempt(task, skills, lease, attempt, progress))
                outcome = "; ".join(results[-1].verdict.faults) or "solved"
                progress(f"task {number}/{len(scenes)}, {task.name}: {outcome}")
        return LessonResult(lesson.name, self._gateway.state().arm, seed, ids, tuple(skills), tuple(results))

    @contextmanager
    def _binning_if_bad(self, takes: Sequence[DemonstrationSummary]) -> Iterator[None]:
        try:
            yield
        except InvalidInput:
            self._store.delete(*(take.id for take in takes))
            raise

    def _show(self, lesson: Lesson, take: Take, seed: int, progress: Progress) -> None:
        world, random = self._simulated.truth().world, np.random.default_rng(seed)
        arm = arm_with(self._profile, world.scene.tool)
        for k, act in enumerate(take.acts):
            try:
                self._simulated.guide(
                    perform(lesson.gestures[act.gesture], act.target, world, arm, random, take.acts[k:].count(act))
                )
                if (truth := self._simulated.truth()).hits or truth.spilled:
                    raise InvalidInput(truth.hits[0] if truth.hits else "it spilled")
            except (InvalidInput, Interrupted) as error:
                where = f"{take.name!r}, at '{act.gesture} {act.target}'"
                raise type(error)(f"the teacher cannot show {where}: {error}") from None
            world = truth.world
            progress(STILL_WORKING)

    def _record(self, lesson: Lesson, take: Take, seed: int, lease: str, progress: Progress) -> DemonstrationSummary:
        labels = Labels(task=lesson.name, teacher="simulated")
        with self._gateway.recording(lease, take.name, labels=labels, whole_or_none=True) as recording:
            self._show(lesson, take, seed, progress)
        if recording.stored is None:
            raise Interrupted(recording.fault or "the arm did not move")
        if trouble := recording.fault or recording.waiting:
            raise Refused(trouble)
        progress(f"recorded {take.name}: {recording.stored.duration:.0f} s")
        return recording.stored

    def _attempt(self, task: Task, skills: list[Skill], lease: str, seed: int, progress: Progress) -> TaskResult:
        started = time.perf_counter()
        try:
            plan = self._planning.plan(task.goal, skill_ids=[skill.id for skill in skills], seed=seed)
        except NoPlan as reason:
            return TaskResult(task.name, task.goal, Verdict((f"no plan: {reason}",)))
        planning_seconds = time.perf_counter() - started
        run = self._planning.run(lease, plan.id, progress=lambda _: progress(STILL_WORKING))
        return TaskResult(task.name, task.goal, self.judge(task.goal), run, planning_seconds)


def _draw(random: np.random.Generator) -> int:
    return int(random.integers(2**31))
