"""The client of the skills service."""

from collections.abc import Sequence

import grpc

from showhand.model.coaching import Coaching
from showhand.model.skill import Skill
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Progress, Remote, new_request_id, quiet
from showhand.v1 import skills_pb2


class SkillsClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, skills_pb2.DESCRIPTOR.services_by_name["SkillsService"])

    def learn(
        self,
        ids: Sequence[str],
        *,
        seed: int = 0,
        as_taught: bool = False,
        progress: Progress = quiet,
        note: Progress = quiet,
    ) -> list[Skill]:
        fields = {"demonstration_ids": ids, "seed": seed, "as_taught": as_taught}
        last = self._remote.job("Learn", progress, request_id=new_request_id(), **fields)
        for line in last.notes:
            note(line)
        return [unpack(Skill, skill) for skill in last.skills]

    def coach(
        self,
        ids: Sequence[str],
        *,
        goals: Sequence[str] = (),
        seed: int = 0,
        skip_failure: bool = False,
        progress: Progress = quiet,
    ) -> Coaching:
        fields = {"demonstration_ids": ids, "goals": goals, "seed": seed, "skip_failure": skip_failure}
        return unpack(Coaching, self._remote.job("Coach", progress, **fields).coaching)
