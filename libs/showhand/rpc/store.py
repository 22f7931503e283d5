"""The store's client. An id alone means the newest version, and "ID@2" version 2."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar

import grpc

from showhand.model import dates
from showhand.model.belief import Belief
from showhand.model.demonstration import Demonstration, DemonstrationStream, DemonstrationSummary
from showhand.model.edits import Edit
from showhand.model.errors import InvalidInput
from showhand.model.labels import Labels
from showhand.model.plan import Plan, Run
from showhand.model.skill import Skill
from showhand.rpc import transfers
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Remote
from showhand.v1 import store_pb2 as pb

T = TypeVar("T")
PATIENCE_SECONDS = 60.0


@dataclass(frozen=True)
class Restored:
    counts: Mapping[str, int]
    """How many records of each kind were added."""
    damaged: tuple[str, ...] = ()
    """Those of them that fail their checksums."""
    present: int = 0
    """How many the store had already."""
    different: tuple[str, ...] = ()
    """Those that the store has with another history, and keeps so."""


class StoreClient:
    """Once the store has answered, a call that finds it gone is tried again for `patience` seconds."""

    def __init__(self, channel: grpc.Channel, patience: float = PATIENCE_SECONDS) -> None:
        self._remote = Remote(channel, pb.DESCRIPTOR.services_by_name["StoreService"], patience)

    def save_demonstrations(
        self, request_id: str, shown: Iterable[Demonstration | DemonstrationStream]
    ) -> list[DemonstrationSummary]:
        """Stores all of them or none. Called again with the same request id, it goes on from where it was cut off."""
        return [unpack(DemonstrationSummary, each) for each in transfers.upload(self._remote, request_id, shown)]

    def uploaded_parts(self, request_id: str) -> int:
        return int(self._remote.call("GetUpload", request_id=request_id).parts)

    def stream(self, id_or_name: str) -> DemonstrationStream:
        return transfers.download(self._remote, id_or_name)

    def demonstration(self, id_or_name: str) -> Demonstration:
        return self.stream(id_or_name).whole()

    def describe(self, id_or_name: str) -> tuple[DemonstrationSummary, Demonstration]:
        """Its summary, and itself with only its first sample. It may be in the bin."""
        described = self._remote.call("DescribeDemonstration", id=id_or_name)
        return unpack(DemonstrationSummary, described.summary), unpack(Demonstration, described.head)

    def demonstrations(
        self,
        *,
        labels: Labels | None = None,
        since: str = "",
        until: str = "",
        by_robot: bool = False,
        deleted: bool = False,
        versions_of: str = "",
        limit: int | None = None,
    ) -> Iterator[DemonstrationSummary]:
        """Those with all these labels, recorded in these dates. A day alone is all of it, in local time."""
        since, until = dates.checked_stamp("since", since), dates.end_of("until", until)
        search = {"labels": labels, "since": since, "until": until, "by_robot": by_robot, "deleted": deleted}
        return self._list("Demonstrations", DemonstrationSummary, limit, versions_of=versions_of, **search)

    def edit(self, request_id: str, id_or_name: str, edit: Edit) -> list[DemonstrationSummary]:
        if not isinstance(edit, Edit):
            raise InvalidInput(f"expected a Trim, Split, Merge or Relabel, got {edit!r}")
        fields = {"request_id": request_id, "id": id_or_name, type(edit).__name__.lower(): edit}
        made = self._remote.call("EditDemonstration", timeout=3600, **fields).demonstrations
        return [unpack(DemonstrationSummary, each) for each in made]

    def save_skills(self, request_id: str, skills: Sequence[Skill]) -> list[Skill]:
        """One that has an id becomes the next version of that skill."""
        return [
            unpack(Skill, each) for each in self._remote.call("SaveSkills", request_id=request_id, skills=skills).skills
        ]

    def skill(self, skill_id: str, *, even_in_bin: bool = False) -> Skill:
        return unpack(Skill, self._remote.call("GetSkill", id=skill_id, even_in_bin=even_in_bin).skill)

    def skills(self, *, learned_from: str = "", deleted: bool = False, versions_of: str = "") -> Iterator[Skill]:
        return self._list("Skills", Skill, None, learned_from=learned_from, deleted=deleted, versions_of=versions_of)

    def save_belief(self, request_id: str, belief: Belief) -> Belief:
        """If it has an id, it becomes the next version of that belief."""
        return unpack(Belief, self._remote.call("SaveBelief", request_id=request_id, belief=belief).belief)

    def belief(self, belief_id: str) -> Belief:
        return unpack(Belief, self._remote.call("GetBelief", id=belief_id).belief)

    def beliefs(self, *, learned_from: str = "", deleted: bool = False, versions_of: str = "") -> Iterator[Belief]:
        return self._list("Beliefs", Belief, None, learned_from=learned_from, deleted=deleted, versions_of=versions_of)

    def save_plan(self, request_id: str, plan: Plan) -> Plan:
        return replace(plan, id=self._remote.call("SavePlan", request_id=request_id, plan=plan).id)

    def plan(self, plan_id: str) -> Plan:
        return unpack(Plan, self._remote.call("GetPlan", id=plan_id).plan)

    def save_run(self, request_id: str, run: Run) -> Run:
        """If it has an id, it is what is now known of that run."""
        return unpack(Run, self._remote.call("SaveRun", request_id=request_id, run=run).run)

    def run(self, run_id: str) -> Run:
        return unpack(Run, self._remote.call("GetRun", id=run_id).run)

    def runs(self, *, skill_id: str = "", limit: int | None = None) -> Iterator[Run]:
        return self._list("Runs", Run, limit, skill_id=skill_id)

    def delete(self, *ids: str) -> None:
        """Moves demonstrations, skills or beliefs to the bin."""
        self._remote.call("Delete", ids=ids)

    def restore(self, *ids: str) -> None:
        self._remote.call("Restore", ids=ids)

    def purge(self, *ids: str) -> None:
        """Erases them from the bin for good."""
        self._remote.call("Purge", ids=ids, timeout=3600)

    def backup(self) -> Iterator[bytes]:
        """The bytes of a file that holds the whole store as it was at one moment."""
        return (block.data for block in self._remote.stream("GetBackup"))

    def restore_backup(self, blocks: Iterable[bytes]) -> Restored:
        """Adds the records and versions that the store lacks."""
        requests = (pb.RestoreBackupRequest(data=block) for block in blocks)
        return unpack(Restored, self._remote.send("RestoreBackup", requests, timeout=None))

    def _list(self, field: str, model_type: type[T], limit: int | None, **search: Any) -> Iterator[T]:
        def messages() -> Iterator[Any]:
            token = None
            while token != "":
                page = self._remote.call(f"List{field}", page_size=min(limit or 1000, 1000), page_token=token, **search)
                yield from getattr(page, field.lower())
                token = page.next_page_token

        if limit is not None and limit < 0:
            raise InvalidInput(f"limit: expected 0 or more, got {limit}")
        return (unpack(model_type, message) for message in islice(messages(), limit))
