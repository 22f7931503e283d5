"""The client of the skills service."""

from collections.abc import Sequence

import grpc

from showhand.model.skill import Skill
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Progress, Remote, new_request_id, quiet
from showhand.v1 import skills_pb2


class SkillsClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, skills_pb2.DESCRIPTOR.services_by_name["SkillsService"])

    def learn(self, ids: Sequence[str], *, seed: int = 0, progress: Progress = quiet) -> list[Skill]:
        last = self._remote.job("Learn", progress, request_id=new_request_id(), demonstration_ids=ids, seed=seed)
        return [unpack(Skill, skill) for skill in last.skills]
