"""The simulated teacher at the gateway's arm, starting and stopping the recorder as a person would."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from showhand.kinematics.arm import arm_with
from showhand.kinematics.profiles import ArmProfile
from showhand.model.demonstration import DemonstrationSummary
from showhand.model.errors import Interrupted, InvalidInput, Refused
from showhand.model.labels import MAX_CHARACTERS, Labels
from showhand.model.lesson import Lesson
from showhand.rpc.gateway import GatewayClient
from showhand.rpc.remote import STILL_WORKING, Progress
from showhand.rpc.simulated_arm import SimulatedArmClient
from showhand.simulation.slips import acted_out
from showhand.simulation.styles import Slip, Stretch


class Demonstrator:
    def __init__(self, gateway: GatewayClient, simulated: SimulatedArmClient, profile: ArmProfile) -> None:
        self._gateway, self._simulated, self._profile = gateway, simulated, profile

    def show(
        self, lesson: Lesson, stretch: Stretch, random: np.random.Generator, lease: str, progress: Progress
    ) -> Iterator[DemonstrationSummary]:
        """Each recording as it is stored: one, and another after each break."""
        cuts = self._guide(lesson, stretch, random, progress)
        if not stretch.recorded:
            list(cuts)
            return
        labels = Labels(task=lesson.name, teacher="simulated")
        for part in count():
            name = f"{stretch.name}{', continued' * part}"[:MAX_CHARACTERS]
            with self._gateway.recording(lease, name, labels=labels, whole_or_none=True) as recording:
                while (cut := next(cuts, None)) is Slip.STRAY_MARK:
                    recording.mark()
            if recording.stored is None:
                raise Interrupted(recording.fault or "the arm did not move")
            if trouble := recording.fault or recording.waiting:
                raise Refused(trouble)
            yield recording.stored
            progress(f"recorded {name}: {recording.stored.duration:.0f} s")
            if cut is None:
                return

    def _guide(
        self, lesson: Lesson, stretch: Stretch, random: np.random.Generator, progress: Progress
    ) -> Iterator[Slip]:
        """Moves the arm, and waits wherever the teacher cuts."""
        arm = arm_with(self._profile, lesson.scene.tool)
        for showing in stretch.showings:
            act, gesture = showing.act, lesson.gestures[showing.act.gesture]
            try:
                for move in acted_out(showing, gesture, lambda: self._simulated.truth().world, arm, random):
                    if isinstance(move, Slip):
                        yield move
                        continue
                    self._simulated.guide(move)
                    if (truth := self._simulated.truth()).hits or truth.spilled:
                        raise InvalidInput(truth.hits[0] if truth.hits else "it spilled")
            except (InvalidInput, Interrupted) as error:
                where = f"{stretch.name!r}, at '{act.gesture} {act.target}'"
                raise type(error)(f"the teacher cannot show {where}: {error}") from None
            progress(STILL_WORKING)
