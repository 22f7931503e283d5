"""StoreService."""

import shutil
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from showhand.model.belief import Belief
from showhand.model.edits import Edit, Merge, Relabel, Split, Trim
from showhand.model.errors import InvalidInput
from showhand.model.ids import request_key
from showhand.model.plan import Plan, Run
from showhand.model.skill import Skill
from showhand.rpc.convert import pack, unpack
from showhand.runtime.host import Host, Servicers
from showhand.store import backup, records, uploads
from showhand.store.catalog import Search
from showhand.store.database import Database
from showhand.store.demonstrations import Demonstrations, search_terms
from showhand.store.records import Records
from showhand.v1 import belief_pb2, demonstration_pb2, plan_pb2, skill_pb2
from showhand.v1 import store_pb2 as pb

_EDITS: dict[str, type[Edit]] = {"trim": Trim, "split": Split, "merge": Merge, "relabel": Relabel}


def build(host: Host) -> Servicers:
    home = host.settings.home
    database = Database(host.settings.database.get_secret_value() or home / "store.sqlite")
    host.after_stop.callback(database.close)
    shutil.rmtree(scratch := home / "backup.partial", ignore_errors=True)  # what a killed store left
    return {"StoreService": StoreServicer(database, scratch)}


class StoreServicer:
    def __init__(self, database: Database, scratch: Path) -> None:
        self._database, self._scratch, self._demonstrations = database, scratch, Demonstrations(database)
        self._skills = Records(database, skill_pb2.Skill, Skill)
        self._beliefs = Records(database, belief_pb2.Belief, Belief)
        self._plans, self._runs = Records(database, plan_pb2.Plan, Plan), Records(database, plan_pb2.Run, Run)

    def SaveDemonstrations(
        self, requests: Iterator[pb.SaveDemonstrationsRequest], _: object
    ) -> pb.SaveDemonstrationsResponse:
        first = next(requests, pb.SaveDemonstrationsRequest())
        finish = False

        def parts() -> Iterator[uploads.Sent]:
            nonlocal finish
            for request in chain([first], requests):
                if finish:
                    raise InvalidInput("a message came after the one that finishes the upload")
                finish = request.finish
                if which := request.WhichOneof("part"):
                    yield getattr(request, which)

        sent = uploads.append(self._database, request_key(first.request_id), first.first_part, parts())
        if not finish:
            return pb.SaveDemonstrationsResponse(parts=self._held(first.request_id))
        stored = self._demonstrations.finish(first.request_id, sent)
        return pb.SaveDemonstrationsResponse(demonstrations=stored, parts=sent)

    def GetUpload(self, request: pb.GetUploadRequest, _: object) -> pb.GetUploadResponse:
        with self._database.reading() as connection:
            held, _ = uploads.progress(connection, upload := request_key(request.request_id))
            return pb.GetUploadResponse(parts=held, checksums=uploads.checksums(connection, upload))

    def CancelUpload(self, request: pb.CancelUploadRequest, _: object) -> pb.CancelUploadResponse:
        uploads.cancel(self._database, request_key(request.request_id))
        return pb.CancelUploadResponse()

    def GetDemonstration(self, request: pb.GetDemonstrationRequest, _: object) -> Iterator[pb.GetDemonstrationResponse]:
        for part, parts in self._demonstrations.download(request.id, request.first_part, request.max_parts):
            if isinstance(part, demonstration_pb2.Demonstration):
                yield pb.GetDemonstrationResponse(demonstration=part, parts=parts)
            else:
                yield pb.GetDemonstrationResponse(more=part, parts=parts)

    def DescribeDemonstration(
        self, request: pb.DescribeDemonstrationRequest, _: object
    ) -> pb.DescribeDemonstrationResponse:
        summary, head = self._demonstrations.describe(request.id)
        return pb.DescribeDemonstrationResponse(
            summary=summary, head=pack(demonstration_pb2.Demonstration, **vars(head))
        )

    def ListDemonstrations(self, request: pb.ListDemonstrationsRequest, _: object) -> pb.ListDemonstrationsResponse:
        terms = search_terms(request.labels, request.by_robot)
        search = Search(terms, request.deleted, request.since, request.until, request.versions_of)
        page, token = self._demonstrations.page(search, request.page_size, request.page_token)
        return pb.ListDemonstrationsResponse(demonstrations=page, next_page_token=token)

    def EditDemonstration(self, request: pb.EditDemonstrationRequest, _: object) -> pb.EditDemonstrationResponse:
        if not (which := request.WhichOneof("edit")):
            raise InvalidInput(f"expected one of {', '.join(_EDITS)}")
        edit = unpack(_EDITS[which], getattr(request, which))
        return pb.EditDemonstrationResponse(
            demonstrations=self._demonstrations.edit(request.request_id, request.id, edit)
        )

    def SaveSkills(self, request: pb.SaveSkillsRequest, _: object) -> pb.SaveSkillsResponse:
        return pb.SaveSkillsResponse(skills=self._skills.save(request.request_id, request.skills))

    def GetSkill(self, request: pb.GetSkillRequest, _: object) -> pb.GetSkillResponse:
        return pb.GetSkillResponse(skill=self._skills.get(request.id, even_in_bin=request.even_in_bin))

    def ListSkills(self, request: pb.ListSkillsRequest, _: object) -> pb.ListSkillsResponse:
        page, token = self._skills.page(_learned(request), request.page_size, request.page_token)
        return pb.ListSkillsResponse(skills=page, next_page_token=token)

    def SaveBelief(self, request: pb.SaveBeliefRequest, _: object) -> pb.SaveBeliefResponse:
        return pb.SaveBeliefResponse(belief=self._beliefs.save(request.request_id, [request.belief])[0])

    def GetBelief(self, request: pb.GetBeliefRequest, _: object) -> pb.GetBeliefResponse:
        return pb.GetBeliefResponse(belief=self._beliefs.get(request.id))

    def ListBeliefs(self, request: pb.ListBeliefsRequest, _: object) -> pb.ListBeliefsResponse:
        page, token = self._beliefs.page(_learned(request), request.page_size, request.page_token)
        return pb.ListBeliefsResponse(beliefs=page, next_page_token=token)

    def SavePlan(self, request: pb.SavePlanRequest, _: object) -> pb.SavePlanResponse:
        return pb.SavePlanResponse(id=self._plans.save(request.request_id, [request.plan])[0].id)

    def GetPlan(self, request: pb.GetPlanRequest, _: object) -> pb.GetPlanResponse:
        return pb.GetPlanResponse(plan=self._plans.get(request.id))

    def SaveRun(self, request: pb.SaveRunRequest, _: object) -> pb.SaveRunResponse:
        return pb.SaveRunResponse(run=self._runs.save(request.request_id, [request.run])[0])

    def GetRun(self, request: pb.GetRunRequest, _: object) -> pb.GetRunResponse:
        return pb.GetRunResponse(run=self._runs.get(request.id))

    def ListRuns(self, request: pb.ListRunsRequest, _: object) -> pb.ListRunsResponse:
        page, token = self._runs.page(
            Search([records.source_term(request.skill_id)]), request.page_size, request.page_token
        )
        return pb.ListRunsResponse(runs=page, next_page_token=token)

    def Delete(self, request: pb.DeleteRequest, _: object) -> pb.DeleteResponse:
        records.set_in_bin(self._database, request.ids, True)
        return pb.DeleteResponse()

    def Restore(self, request: pb.RestoreRequest, _: object) -> pb.RestoreResponse:
        records.set_in_bin(self._database, request.ids, False)
        return pb.RestoreResponse()

    def Purge(self, request: pb.PurgeRequest, _: object) -> pb.PurgeResponse:
        records.purge(self._database, request.ids)
        return pb.PurgeResponse()

    def GetBackup(self, request: pb.GetBackupRequest, _: object) -> Iterator[pb.GetBackupResponse]:
        return (pb.GetBackupResponse(data=block) for block in backup.backup(self._database, self._scratch))

    def RestoreBackup(self, requests: Iterator[pb.RestoreBackupRequest], _: object) -> pb.RestoreBackupResponse:
        restored = backup.restore(self._database, self._scratch, (request.data for request in requests))
        return pack(pb.RestoreBackupResponse, **vars(restored))

    def _held(self, request_id: str) -> int:
        with self._database.reading() as connection:
            return uploads.progress(connection, request_key(request_id))[0]


def _learned(request: pb.ListSkillsRequest | pb.ListBeliefsRequest) -> Search:
    return Search([records.source_term(request.learned_from)], request.deleted, versions_of=request.versions_of)
