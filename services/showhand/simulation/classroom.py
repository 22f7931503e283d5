"""Runs a lesson through the other services, as a person with an arm would."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from showhand.kinematics.profiles import ArmProfile
from showhand.model.demonstration import DemonstrationSummary
from showhand.model.errors import InvalidInput, NoPlan, Refused
from showhand.model.goal import parse_goal
from showhand.model.ids import versioned
from showhand.model.lesson import Lesson, LessonResult, Task, TaskResult
from showhand.model.skill import Skill
from showhand.model.teacher_style import TeacherStyle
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
from showhand.simulation.showing import Demonstrator
from showhand.simulation.styles import sittings_of


class Classroom:
    def __init__(self, reach: Reach, profile: ArmProfile) -> None:
        self._profile = profile
        self._gateway, self._simulated = GatewayClient(reach("gateway")), SimulatedArmClient(reach("gateway"))
        self._skills, self._planning = SkillsClient(reach("skills")), PlanningClient(reach("planning"))
        self._store = StoreClient(reach("store"))
        self._demonstrator = Demonstrator(self._gateway, self._simulated, profile)

    def judge(self, goal: str) -> Verdict:
        truth = self._simulated.truth()
        return judge(parse_goal(goal, truth.world.scene, lab_predicates()), truth)

    def teach(
        self, lesson: Lesson, seed: int, progress: Progress, *, style: TeacherStyle = TeacherStyle.WHOLE
    ) -> list[DemonstrationSummary]:
        """If a take cannot be shown, those before it go to the bin."""
        self._require_simulated()
        lesson, random = within_reach(lesson, self._profile), np.random.default_rng(seed)
        scene = taught_scene(lesson, random)
        stored: list[DemonstrationSummary] = []
        with self._gateway.lease(f"the lesson {lesson.name}") as lease, self._binning_if_bad(stored):
            for sitting in sittings_of(lesson, style, random):
                self._simulated.reset(lease, scene, _draw(random), lesson.sensing)
                self._gateway.set_guiding(lease, True)
                hand = np.random.default_rng(_draw(random))
                for stretch in sitting:
                    stored += self._demonstrator.show(lesson, stretch, hand, lease, progress)
        return stored

    def run(
        self,
        lesson: Lesson,
        seed: int,
        progress: Progress,
        *,
        style: TeacherStyle = TeacherStyle.WHOLE,
        as_taught: bool = False,
        skill_ids: Sequence[str] = (),
    ) -> LessonResult:
        """Every task is laid out and read first, so that a bad one fails before anything is stored."""
        if skill_ids and (as_taught or style is not TeacherStyle.WHOLE):
            raise InvalidInput(
                "stored skills take the place of teaching, so give no teacher and no as-taught with them"
            )
        self._require_simulated()
        lesson, random = within_reach(lesson, self._profile), np.random.default_rng(seed)
        scene = taught_scene(lesson, random)
        scenes = [task_scene(task, scene, lesson.layout, random) for task in lesson.tasks]
        for task, staged in zip(lesson.tasks, scenes, strict=True):
            parse_goal(task.goal, staged, lab_predicates())
        skills, results = [self._store.skill(each) for each in skill_ids], []
        with self._binning_if_bad(stored := [] if skills else self.teach(lesson, seed, progress, style=style)):
            ids = tuple(shown.id for shown in stored)
            skills = skills or self._skills.learn(ids, seed=seed, as_taught=as_taught, progress=progress, note=progress)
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

    def _require_simulated(self) -> None:
        if not self._gateway.state().simulated:
            raise Refused("a lesson needs a simulated arm, and this stack drives a real one")

    def _attempt(self, task: Task, skills: list[Skill], lease: str, seed: int, progress: Progress) -> TaskResult:
        started = time.perf_counter()
        try:
            plan = self._planning.plan(task.goal, skill_ids=[versioned(s.id, s.version) for s in skills], seed=seed)
        except NoPlan as reason:
            return TaskResult(task.name, task.goal, Verdict((f"no plan: {reason}",)))
        planning_seconds = time.perf_counter() - started
        run = self._planning.run(lease, plan.id, progress=lambda _: progress(STILL_WORKING))
        return TaskResult(task.name, task.goal, self.judge(task.goal), run, planning_seconds)


def _draw(random: np.random.Generator) -> int:
    return int(random.integers(2**31))
