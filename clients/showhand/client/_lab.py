"""One object for all that a lab's backend and its arm can do."""

import atexit
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from showhand.client._arm import Arm
from showhand.client._holding import Holding
from showhand.formats.new_files import appearing
from showhand.model.coaching import Coaching, Failure
from showhand.model.control import RunState
from showhand.model.cuts import Cut, Revision
from showhand.model.demonstration import Demonstration, DemonstrationStream, DemonstrationSummary
from showhand.model.edits import Merge, Relabel, Split, Trim
from showhand.model.errors import InvalidInput, Refused
from showhand.model.labels import Labels
from showhand.model.lesson import Lesson, LessonResult
from showhand.model.pddl import Pddl
from showhand.model.plan import Plan, Run
from showhand.model.rehearsal import Rehearsal
from showhand.model.scene import Scene
from showhand.model.skill import Skill
from showhand.model.skill_graph import Abstraction, SkillGraph
from showhand.model.trajectory import Trajectory
from showhand.model.verdict import Verdict
from showhand.rpc.dmp import DmpClient
from showhand.rpc.gateway import GatewayClient, Recording
from showhand.rpc.planning import PlanningClient
from showhand.rpc.remote import Progress, new_request_id, open_channel, quiet
from showhand.rpc.segmentation import SegmentationClient
from showhand.rpc.simulated_arm import SimulatedArmClient
from showhand.rpc.simulation import SimulationClient
from showhand.rpc.skills import SkillsClient
from showhand.rpc.store import Restored, StoreClient
from showhand.runtime.settings import Settings, load_settings
from showhand.runtime.stack import backend

if TYPE_CHECKING:
    from showhand.kinematics.profiles import ArmProfile

_LIVE_HZ = 100.0


def connect(address: str | None = None, *, progress: Progress = quiet, **settings: Any) -> "Lab":
    """Reaches the backend at `address`, else the configured or running one, else starts one until it is closed.

    `progress` is told what long calls are doing. `settings` override the environment's, such as `home=`.

        with connect() as lab:
            print([skill.name for skill in lab.skills()])
    """
    resources, loaded = ExitStack(), load_settings(address=address, **settings)
    found = resources.enter_context(backend(loaded, progress))
    return Lab(found, loaded, progress, resources)


class Lab:
    """Its attributes are the clients of single services, for what its methods do not cover."""

    def __init__(self, address: str, settings: Settings, progress: Progress, resources: ExitStack) -> None:
        self._urdf, gateway = settings.urdf, settings.gateway or address
        channel, beside_arm = (resources.enter_context(open_channel(each)) for each in (address, gateway))
        self.address, self._progress, self._resources = address, progress, resources
        self.store, self.gateway, self.dmp = StoreClient(channel), GatewayClient(beside_arm), DmpClient(channel)
        self.simulated_arm = SimulatedArmClient(beside_arm)
        self.segmentation, self._skills = SegmentationClient(channel), SkillsClient(channel)
        self._planning, self._simulation = PlanningClient(channel), SimulationClient(channel)
        self._holding = Holding(self.gateway, gateway, settings.home)
        atexit.register(self.close)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, *demonstrations: Demonstration | DemonstrationStream) -> list[DemonstrationSummary]:
        """Stores all of them or none: `lab.add(Demonstration("pick", read_recording(path).trajectory))`."""
        return self.store.save_demonstrations(new_request_id(), demonstrations)

    def demonstrations(self, **search: Any) -> list[DemonstrationSummary]:
        """Newest first: `lab.demonstrations(labels=Labels(task="pour"), since="2026-05-01", limit=20)`.

        It takes the keywords of `lab.store.demonstrations`.
        """
        return list(self.store.demonstrations(**search))

    def demonstration(self, id_or_name: str) -> Demonstration:
        """By its id, or else the newest with this name. "ID@1" is its first version."""
        return self.store.demonstration(id_or_name)

    def stream(self, id_or_name: str) -> DemonstrationStream:
        """The same in little memory: `for part in lab.stream("long take").parts()`."""
        return self.store.stream(id_or_name)

    def trim(self, id_or_name: str, start: float = 0.0, end: float | None = None) -> DemonstrationSummary:
        """Keeps a stretch, in seconds from the first sample, as the next version."""
        return self.store.edit(new_request_id(), id_or_name, Trim(start, end))[0]

    def split(self, id_or_name: str, *at: float) -> list[DemonstrationSummary]:
        """A new demonstration of each piece, cut at these seconds or else at its marks."""
        return self.store.edit(new_request_id(), id_or_name, Split(at))

    def merge(self, first: str, *others: str, name: str = "") -> DemonstrationSummary:
        """A new demonstration of these, one after another."""
        return self.store.edit(new_request_id(), first, Merge(others, name))[0]

    def relabel(self, id_or_name: str, **changes: Any) -> DemonstrationSummary:
        """The next version: `lab.relabel("take", task="pour", add_tags=["good"])`. It takes the fields of `Relabel`."""
        return self.store.edit(new_request_id(), id_or_name, Relabel(**changes))[0]

    def backup(self, path: str | Path) -> None:
        """Writes the whole store, as it is at one moment, to a new file. Others may go on using it meanwhile."""
        with appearing(Path(path)) as unfinished, unfinished.open("wb") as file:
            file.writelines(self.store.backup())

    def restore_backup(self, path: str | Path) -> Restored:
        """Adds the records and versions that the store lacks."""
        try:
            with Path(path).open("rb") as file:
                return self.store.restore_backup(iter(partial(file.read, 2**20), b""))
        except (OSError, InvalidInput) as error:
            raise InvalidInput(f"{path}: {getattr(error, 'strerror', error)}") from None

    @contextmanager
    def record(self, name: str = "", *, labels: Labels | None = None, redo: bool = False) -> Iterator[Recording]:
        """Lets a person guide the arm, and records it, for the length of a `with` block.

        With `redo`, it repeats the last take, which goes to the bin once this one is stored. If the take ends early, as
        on a full disk, leaving the block raises Refused, and what was recorded is kept.
        """
        with (
            self._holding.lease() as lease,
            self.gateway.recording(lease, name, labels=labels, redo=redo) as recording,
            Arm(self.gateway, lease).guiding(),
        ):
            yield recording
        if recording.fault:
            stored = f"that much is stored as {recording.id}" if recording.stored else "nothing is stored"
            raise Refused(f"{recording.fault}; {recording.waiting or stored}")

    def segment(self, recording: Trajectory | Demonstration | str, *, seed: int = 0) -> tuple[Cut, ...]:
        """The cuts in a trajectory, or in a demonstration, given or stored, whose marks are kept as cuts."""
        if isinstance(recording, Trajectory):
            return self.segmentation.segment(recording, seed=seed)
        shown = self.demonstration(recording) if isinstance(recording, str) else recording
        return self.segmentation.segment(shown.trajectory, [mark.time for mark in shown.marks], seed=seed)

    def segment_live(self, *, seed: int = 0) -> Generator[Revision, None, None]:
        """Cuts the arm's motion from now on, whoever moves it: `for revision in lab.segment_live(): ...`."""
        return self.segmentation.segment_live(self.gateway.samples(_LIVE_HZ), seed=seed)

    def skill_graph(
        self, *demonstrations: Demonstration | str, library: Sequence[Abstraction] = (), seed: int = 0
    ) -> SkillGraph:
        """Which segments of these demonstrations, given or stored, are the same skill."""
        shown = (self.stream(each) if isinstance(each, str) else each for each in demonstrations)
        return self.segmentation.skill_graph(shown, library, seed=seed)

    def learn(self, *ids_or_names: str, seed: int = 0, as_taught: bool = False, note: Progress = quiet) -> list[Skill]:
        """Learns and stores skills: `pick, place = lab.learn("pick")`.

        The person's sub-tasks are cut again unless `as_taught`. `note` is told what was cut again or left out.
        """
        return self._skills.learn(ids_or_names, seed=seed, as_taught=as_taught, progress=self._progress, note=note)

    def coach(
        self, *ids_or_names: str, goals: Sequence[str] = (), seed: int = 0, skip_failure: bool = False
    ) -> Coaching:
        """Reviews these demonstrations, or else all that people have recorded: `print(lab.coach().request.ask)`."""
        return self._skills.coach(
            ids_or_names, goals=goals, seed=seed, skip_failure=skip_failure, progress=self._progress
        )

    def skills(self) -> list[Skill]:
        """Newest first."""
        return list(self.store.skills())

    def set_scene(self, scene: Scene, *, seed: int = 0) -> None:
        """Tells the gateway what is around the arm. A simulated arm is reset into the scene, with noise from `seed`."""
        with self._holding.lease() as lease:
            if self.gateway.state().simulated:
                self.simulated_arm.reset(lease, scene, seed)
            else:
                self.gateway.set_scene(lease, scene)

    def plan(self, goal: str, *, scene: Scene | None = None, skill_ids: Sequence[str] = (), seed: int = 0) -> Plan:
        """Plans for what the arm observes or, given a scene, for that with the arm at home. Nothing moves."""
        return self._planning.plan(goal, scene=scene, skill_ids=skill_ids, seed=seed, progress=self._progress)

    def pddl(self, goal: str, *, scene: Scene | None = None, skill_ids: Sequence[str] = ()) -> Pddl:
        """The skills and a task for another planner: `print(lab.pddl("on(a, b)", scene=room).domain)`."""
        return self._planning.pddl(goal, scene=scene, skill_ids=skill_ids)

    def run(self, plan: Plan, *, confirmed: bool = False) -> Run:
        """Moves the arm: `lab.run(lab.plan("on(block, 0.5, 0.2)"))`. An exception here, or Ctrl-C, stops it.

        A real arm raises Unconfirmed for a plan that is new to it. `confirmed` says that a person has agreed.
        """
        with self._holding.lease() as lease:
            return self._planning.run(lease, plan.id, confirmed=confirmed, progress=self._progress)

    def resume_run(self, *, confirmed: bool = False) -> Run:
        """Goes on with the interrupted run that waits, by a planned way back to its path if the arm has left it.

        A real arm raises Unconfirmed for such a way, unless it is `confirmed`.
        """
        with self._holding.lease() as lease:
            return self._planning.resume(lease, confirmed=confirmed, progress=self._progress)

    def abandon_run(self) -> RunState:
        """Gives up the interrupted run that waits, and its constraints."""
        return self.gateway.runs.abandon()

    @contextmanager
    def arm(self, *, take_over: bool = False) -> Iterator[Arm]:
        """Controls the arm for the length of a block: `with lab.arm() as arm: arm.home()`. Leaving it stops the arm."""
        with self._holding.lease(take_over) as lease:
            yield Arm(self.gateway, lease)

    def stop(self, reason: str = "") -> None:
        """Brakes the arm, whoever holds it, and returns when it is at rest. Nothing moves until `clear_stop`."""
        self.gateway.stop(reason)

    def clear_stop(self) -> str:
        """Allows motion again, and gives the reason for the stop. It moves nothing."""
        return self.gateway.clear_stop()

    def pause(self) -> None:
        """Slows the arm to rest on its path, whoever holds it."""
        self.gateway.pause()

    def resume(self) -> None:
        """Ends a pause, if the arm is held by this program or another with the same data folder."""
        self.gateway.resume(self._holding.own)

    def set_speed(self, speed: float) -> None:
        """Scales the pace of every motion, from 0.01 to 1. Anyone may lower it, and whoever may `resume` raise it."""
        self.gateway.set_speed(speed, self._holding.own)

    def judge(self, goal: str) -> Verdict:
        """What the simulator's own state says of a goal."""
        return self._simulation.judge(goal)

    def teach(self, lesson: Lesson, *, seed: int = 0, teacher: str = "whole") -> list[DemonstrationSummary]:
        """Has the simulated teacher show a lesson's takes: whole, pick-and-pour, fine, sloppy or once."""
        return self._simulation.teach(lesson, seed=seed, teacher=teacher, progress=self._progress)

    def run_lesson(
        self,
        lesson: Lesson,
        *,
        seed: int = 0,
        teacher: str = "whole",
        as_taught: bool = False,
        skill_ids: Sequence[str] = (),
    ) -> LessonResult:
        """Teaches, learns, then plans, runs and judges each task: `lab.run_lesson(read_lesson("soil"))`.

        With `skill_ids` nothing is taught, and the tasks are tried with those stored skills.
        """
        return self._simulation.run_lesson(
            lesson, seed=seed, teacher=teacher, as_taught=as_taught, skill_ids=skill_ids, progress=self._progress
        )

    def rehearse(self, plan: Plan, scene: Scene | None = None) -> Rehearsal:
        """Tries a plan in a simulator of its own, in any scene: `lab.rehearse(plan).verdict.solved`. No arm moves."""
        return self._simulation.rehearse(plan, scene, progress=self._progress)

    def write_preview(self, plan: Plan, path: str | Path, scene: Scene | None = None) -> Rehearsal:
        """Rehearses a plan, and writes an HTML page with its steps, the judge's verdict and a replay."""
        from showhand.views.preview import plan_preview

        rehearsal = self.rehearse(plan, scene)
        _write_page(path, plan_preview(rehearsal, plan.goal, self._profile_of(plan.arm)))
        return rehearsal

    def write_failure(self, failure: Failure, path: str | Path) -> tuple[Rehearsal, Rehearsal]:
        """Rehearses the coach's failing scene as taught and repaired, and writes an HTML page that replays both."""
        from showhand.views.preview import failure_preview

        as_taught, repaired = (self.rehearse(plan, failure.scene) for plan in (failure.as_taught, failure.repaired))
        _write_page(path, failure_preview(failure, as_taught, repaired, self._profile_of(failure.repaired.arm)))
        return as_taught, repaired

    def write_report(self, result: LessonResult, path: str | Path, coaching: Coaching | None = None) -> None:
        from showhand.views.report import lesson_report

        segment = partial(self.segment, seed=result.seed)
        _write_page(path, lesson_report(result, self._profile_of(result.arm), self.demonstration, segment, coaching))

    def _profile_of(self, arm: str) -> "ArmProfile":
        from showhand.kinematics.profiles import arm_profile

        return arm_profile(arm, self._urdf)


def _write_page(path: str | Path, page: str) -> None:
    try:
        Path(path).write_text(page, encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
