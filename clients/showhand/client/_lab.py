"""One object for all that a lab's backend and its arm can do."""

import atexit
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from showhand.model.demonstration import Demonstration, DemonstrationSummary
from showhand.model.errors import NotFound
from showhand.model.lesson import Lesson, LessonResult
from showhand.model.plan import Plan, Run
from showhand.model.scene import Scene
from showhand.model.skill import Skill
from showhand.model.trajectory import Trajectory
from showhand.model.verdict import Verdict
from showhand.rpc.gateway import GatewayClient, Recording
from showhand.rpc.learning import DmpClient, SegmentationClient, SkillsClient
from showhand.rpc.planning import PlanningClient
from showhand.rpc.remote import Progress, new_request_id, open_channel, quiet
from showhand.rpc.simulated_arm import SimulatedArmClient
from showhand.rpc.simulation import SimulationClient
from showhand.rpc.store import StoreClient
from showhand.runtime.settings import load_settings
from showhand.runtime.stack import backend


def connect(address: str | None = None, *, progress: Progress = quiet, **settings: Any) -> "Lab":
    """Reaches the backend at `address`, else the configured or running one, else starts one until it is closed.

    `progress` is told what long calls are doing. `settings` override the environment's, such as `home=`.

        with connect() as lab:
            print([skill.name for skill in lab.skills()])
    """
    resources = ExitStack()
    return Lab(
        resources.enter_context(backend(load_settings(address=address, **settings), progress)), progress, resources
    )


class Lab:
    """Its attributes are the clients of single services, for what its methods do not cover."""

    def __init__(self, address: str, progress: Progress, resources: ExitStack) -> None:
        channel = resources.enter_context(open_channel(address))
        self.address, self._progress, self._resources = address, progress, resources
        self.store, self.gateway, self.dmp = StoreClient(channel), GatewayClient(channel), DmpClient(channel)
        self.simulated_arm = SimulatedArmClient(channel)
        self._segmentation, self._skills = SegmentationClient(channel), SkillsClient(channel)
        self._planning, self._simulation = PlanningClient(channel), SimulationClient(channel)
        self._holder = f"process {os.getpid()} on {socket.gethostname()}"
        atexit.register(self.close)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, *demonstrations: Demonstration) -> list[DemonstrationSummary]:
        """Stores all of them or none: `lab.add(Demonstration("pick", read_recording(path).trajectory))`."""
        return self.store.save_demonstrations(new_request_id(), demonstrations)

    def demonstrations(self) -> list[DemonstrationSummary]:
        """Newest first."""
        return list(self.store.demonstrations())

    def demonstration(self, id_or_name: str) -> Demonstration:
        """By its id, or else the newest with this name."""
        with suppress(NotFound):
            return self.store.demonstration(id_or_name)
        return self.store.demonstration(self._ids([id_or_name])[0])

    @contextmanager
    def record(self, name: str) -> Iterator[Recording]:
        """Lets a person guide the arm, and records it, for the length of a `with` block."""
        with self.gateway.lease(self._holder) as lease:
            self.gateway.set_guiding(lease, True)
            with self.gateway.recording(lease, name) as recording:
                yield recording

    def segment(self, recording: Trajectory | str, *, seed: int = 0) -> tuple[float, ...]:
        """The cuts in a trajectory or a stored demonstration, in seconds from its first sample."""
        trajectory = self.demonstration(recording).trajectory if isinstance(recording, str) else recording
        return self._segmentation.segment(trajectory, seed)

    def learn(self, *ids_or_names: str, seed: int = 0) -> list[Skill]:
        """Learns and stores skills: `pick, place = lab.learn("pick")`."""
        return self._skills.learn(self._ids(ids_or_names), seed=seed, progress=self._progress)

    def skills(self) -> list[Skill]:
        """Newest first."""
        return list(self.store.skills())

    def set_scene(self, scene: Scene, *, seed: int = 0) -> None:
        """Tells the gateway what is around the arm. A simulated arm is reset into the scene, with noise from `seed`."""
        with self.gateway.lease(self._holder) as lease:
            if self.gateway.state().simulated:
                self.simulated_arm.reset(lease, scene, seed)
            else:
                self.gateway.set_scene(lease, scene)

    def plan(self, goal: str, *, scene: Scene | None = None, skill_ids: Sequence[str] = (), seed: int = 0) -> Plan:
        """Plans for what the arm observes or, given a scene, for that with the arm at home. Nothing moves."""
        return self._planning.plan(goal, scene=scene, skill_ids=skill_ids, seed=seed, progress=self._progress)

    def run(self, plan: Plan) -> Run:
        """Moves the arm: `lab.run(lab.plan("on(block, 0.5, 0.2)"))`. An exception here, or Ctrl-C, stops it."""
        with self.gateway.lease(self._holder) as lease:
            return self._planning.run(lease, plan.id, progress=self._progress)

    def stop(self) -> None:
        """Brakes the arm, whoever holds it, and returns when it is at rest."""
        self.gateway.stop()

    def judge(self, goal: str) -> Verdict:
        """What the simulator's own state says of a goal."""
        return self._simulation.judge(goal)

    def teach(self, lesson: Lesson, *, seed: int = 0) -> list[DemonstrationSummary]:
        """Has the simulated teacher show a lesson's takes."""
        return self._simulation.teach(lesson, seed=seed, progress=self._progress)

    def run_lesson(self, lesson: Lesson, *, seed: int = 0) -> LessonResult:
        """Teaches, learns, then plans, runs and judges each task: `lab.run_lesson(read_lesson("soil"))`."""
        return self._simulation.run_lesson(lesson, seed=seed, progress=self._progress)

    def write_report(self, result: LessonResult, path: str | Path) -> None:
        from showhand.views.report import lesson_report

        page = lesson_report(result, self.store.demonstration, partial(self.segment, seed=result.seed))
        Path(path).write_text(page, encoding="utf-8")

    def _ids(self, ids_or_names: Sequence[str]) -> list[str]:
        newest_named: dict[str, str] = {}
        for summary in self.store.demonstrations():
            newest_named[summary.id] = summary.id
            newest_named.setdefault(summary.name, summary.id)
            if all(each in newest_named for each in ids_or_names):
                break
        return [newest_named.get(each, each) for each in ids_or_names]
