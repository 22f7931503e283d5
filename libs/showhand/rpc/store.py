"""The store's client."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import grpc

from showhand.model.demonstration import Demonstration, DemonstrationSummary
from showhand.model.plan import Plan, Run
from showhand.model.skill import Skill
from showhand.model.trajectory import Trajectory, concatenate
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Remote
from showhand.v1 import store_pb2


class StoreClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, store_pb2.DESCRIPTOR.services_by_name["StoreService"])

    def save_demonstrations(self, request_id: str, shown: Sequence[Demonstration]) -> list[DemonstrationSummary]:
        def parts() -> Iterator[dict[str, Any]]:
            for demonstration in shown:
                first, *rest = demonstration.trajectory.chunks()
                yield {"request_id": request_id, "demonstration": replace(demonstration, trajectory=first)}
                yield from ({"more": chunk} for chunk in rest)

        saved = self._remote.send("SaveDemonstrations", parts()).demonstrations
        return [unpack(DemonstrationSummary, summary) for summary in saved]

    def demonstration(self, demonstration_id: str) -> Demonstration:
        responses = self._remote.stream("GetDemonstration", id=demonstration_id)
        head = unpack(Demonstration, next(responses).demonstration)
        rest = (unpack(Trajectory, response.more) for response in responses)
        return replace(head, trajectory=concatenate([head.trajectory, *rest]))

    def demonstrations(self, *, by_robot: bool = False) -> Iterator[DemonstrationSummary]:
        pages = self._pages("ListDemonstrations", by_robot=by_robot)
        return (unpack(DemonstrationSummary, summary) for page in pages for summary in page.demonstrations)

    def save_skills(self, request_id: str, skills: Sequence[Skill]) -> list[Skill]:
        ids = self._remote.call("SaveSkills", request_id=request_id, skills=skills).ids
        return [replace(skill, id=skill_id) for skill, skill_id in zip(skills, ids, strict=True)]

    def skill(self, skill_id: str) -> Skill:
        return unpack(Skill, self._remote.call("GetSkill", id=skill_id).skill)

    def skills(self) -> Iterator[Skill]:
        return (unpack(Skill, skill) for page in self._pages("ListSkills") for skill in page.skills)

    def save_plan(self, request_id: str, plan: Plan) -> Plan:
        return replace(plan, id=self._remote.call("SavePlan", request_id=request_id, plan=plan).id)

    def plan(self, plan_id: str) -> Plan:
        return unpack(Plan, self._remote.call("GetPlan", id=plan_id).plan)

    def save_run(self, request_id: str, run: Run) -> Run:
        return replace(run, id=self._remote.call("SaveRun", request_id=request_id, run=run).id)

    def run(self, run_id: str) -> Run:
        return unpack(Run, self._remote.call("GetRun", id=run_id).run)

    def _pages(self, method: str, **fields: Any) -> Iterator[Any]:
        yield (page := self._remote.call(method, **fields))
        while page.next_page_token:
            yield (page := self._remote.call(method, page_token=page.next_page_token, **fields))
