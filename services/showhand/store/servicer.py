"""StoreService."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from showhand.model.errors import InvalidInput
from showhand.model.plan import Plan, Run
from showhand.model.skill import Skill
from showhand.rpc.convert import unpack
from showhand.runtime.host import Host, Servicers
from showhand.store import schema
from showhand.store.database import open_database
from showhand.store.records import Records, record_id
from showhand.store.upload import Upload
from showhand.v1 import demonstration_pb2, plan_pb2, skill_pb2
from showhand.v1 import store_pb2 as pb


def build(host: Host) -> Servicers:
    engine = open_database(host.settings.home / "store.sqlite")
    host.after_stop.callback(engine.dispose)
    return {"StoreService": StoreServicer(Records(engine))}


class StoreServicer:
    def __init__(self, records: Records) -> None:
        self._records = records

    def SaveDemonstrations(
        self, requests: Iterator[pb.SaveDemonstrationsRequest], _: object
    ) -> pb.SaveDemonstrationsResponse:
        table, request_id = schema.demonstrations, ""
        uploads: list[Upload] = []
        for request in requests:
            request_id = request_id or request.request_id
            if request.HasField("demonstration"):
                uploads.append(Upload(record_id(table, request_id, len(uploads)), request.demonstration))
            elif uploads:
                uploads[-1].extend(request.more)
            else:
                raise InvalidInput("the first message must begin a demonstration")
        self._records.add(table, [upload.row() for upload in uploads], [c for upload in uploads for c in upload.chunks])
        stored = (self._records.get(table.c.summary, upload.id) for upload in uploads)
        return pb.SaveDemonstrationsResponse(
            demonstrations=map(demonstration_pb2.DemonstrationSummary.FromString, stored)
        )

    def GetDemonstration(self, request: pb.GetDemonstrationRequest, _: object) -> Iterator[pb.GetDemonstrationResponse]:
        head = self._records.get(schema.demonstrations.c.body, request.id)
        yield pb.GetDemonstrationResponse(demonstration=demonstration_pb2.Demonstration.FromString(head))
        for chunk in self._records.chunks(request.id):
            yield pb.GetDemonstrationResponse(more=demonstration_pb2.Trajectory.FromString(chunk))

    def ListDemonstrations(self, request: pb.ListDemonstrationsRequest, _: object) -> pb.ListDemonstrationsResponse:
        columns = schema.demonstrations.c
        chosen = columns.by_robot == request.by_robot
        page, token = self._records.page(columns.summary, request.page_size, request.page_token, chosen)
        summaries = map(demonstration_pb2.DemonstrationSummary.FromString, page)
        return pb.ListDemonstrationsResponse(demonstrations=summaries, next_page_token=token)

    def SaveSkills(self, request: pb.SaveSkillsRequest, _: object) -> pb.SaveSkillsResponse:
        return pb.SaveSkillsResponse(ids=self._save(schema.skills, Skill, request.request_id, request.skills))

    def GetSkill(self, request: pb.GetSkillRequest, _: object) -> pb.GetSkillResponse:
        return pb.GetSkillResponse(
            skill=skill_pb2.Skill.FromString(self._records.get(schema.skills.c.body, request.id))
        )

    def ListSkills(self, request: pb.ListSkillsRequest, _: object) -> pb.ListSkillsResponse:
        page, token = self._records.page(schema.skills.c.body, request.page_size, request.page_token)
        return pb.ListSkillsResponse(skills=map(skill_pb2.Skill.FromString, page), next_page_token=token)

    def SavePlan(self, request: pb.SavePlanRequest, _: object) -> pb.SavePlanResponse:
        return pb.SavePlanResponse(id=self._save(schema.plans, Plan, request.request_id, [request.plan])[0])

    def GetPlan(self, request: pb.GetPlanRequest, _: object) -> pb.GetPlanResponse:
        return pb.GetPlanResponse(plan=plan_pb2.Plan.FromString(self._records.get(schema.plans.c.body, request.id)))

    def SaveRun(self, request: pb.SaveRunRequest, _: object) -> pb.SaveRunResponse:
        return pb.SaveRunResponse(id=self._save(schema.runs, Run, request.request_id, [request.run])[0])

    def GetRun(self, request: pb.GetRunRequest, _: object) -> pb.GetRunResponse:
        return pb.GetRunResponse(run=plan_pb2.Run.FromString(self._records.get(schema.runs.c.body, request.id)))

    def _save(self, table: sa.Table, model_type: type, request_id: str, messages: Sequence[Any]) -> list[str]:
        for position, message in enumerate(messages):
            unpack(model_type, message)  # refuses what could not be read back
            message.id = record_id(table, request_id, position)
        self._records.add(table, [{"id": message.id, "body": message.SerializeToString()} for message in messages])
        return [message.id for message in messages]
