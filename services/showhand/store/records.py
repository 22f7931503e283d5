"""Skills, beliefs, plans and runs, each tied to what it came from, and the bin."""

from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

import sqlalchemy as sa
from google.protobuf.message import Message

from showhand.model import dates
from showhand.model.errors import InvalidInput, Refused
from showhand.model.ids import record_id, request_key, versioned
from showhand.rpc.convert import unpack
from showhand.store import catalog, demonstrations, uploads
from showhand.store.catalog import Entry, Search
from showhand.store.database import Database
from showhand.v1 import plan_pb2

M = TypeVar("M", bound=Message)


class Records(Generic[M]):
    """The records of one kind, which is the name of their message."""

    def __init__(self, database: Database, message_type: type[M], model_type: type) -> None:
        self._database, self._message_type, self._model_type = database, message_type, model_type
        self._kind = model_type.__name__.lower()

    def save(self, request_id: str, messages: Sequence[M]) -> list[M]:
        """Stores all of them, unless an earlier try already did."""
        request = request_key(request_id)
        if not messages:
            raise InvalidInput(f"there are no {self._kind}s to store")
        for message in messages:
            unpack(self._model_type, message)  # refuses what could not be read back
        with self._database.writing() as connection:
            if made := catalog.made_by(connection, self._kind, request):
                return [self._parsed(row) for row in made]
            for position, message in enumerate(messages):
                entry = self._entry(connection, message, record_id(self._kind, request_id, position))
                catalog.add(connection, self._kind, request, [entry])
        return list(messages)

    def get(self, reference: str, *, even_in_bin: bool = False) -> M:
        with self._database.reading() as connection:
            return self._parsed(catalog.find(connection, self._kind, reference, even_in_bin=even_in_bin))

    def page(self, search: Search, size: int, token: str) -> tuple[list[M], str]:
        with self._database.reading() as connection:
            rows, token = catalog.page(connection, self._kind, search, size, token)
        return [self._parsed(row) for row in rows], token

    def _parsed(self, row: catalog.Version) -> M:
        return self._message_type.FromString(catalog.body_of(row))

    def _entry(self, connection: sa.Connection, message: Any, new_id: str) -> Entry:
        earlier = catalog.find(connection, self._kind, message.id) if message.id and self._kind != "plan" else None
        message.id, version = (earlier.id, earlier.newest + 1) if earlier else (new_id, 1)
        sources: list[str] = []
        if self._kind in catalog.LEARNED:
            message.version, sources = version, _pin_sources(connection, message.sources)
        elif isinstance(message, plan_pb2.Run):
            message.created = plan_pb2.Run.FromString(catalog.body_of(earlier)).created if earlier else dates.now()
            sources = _describe_run(connection, message)
        terms = [catalog.EVERY, *map(source_term, sources)]
        return Entry(message.id, version, terms, message.SerializeToString())


def source_term(source_id: str) -> str:
    """Finds the records that came from this one or, given none, all."""
    return catalog.term("source", source_id) if source_id else catalog.EVERY


def set_in_bin(database: Database, ids: Iterable[str], in_bin: bool) -> None:
    with database.writing() as connection:
        catalog.set_in_bin(connection, ids, in_bin)


def purge(database: Database, ids: Iterable[str]) -> None:
    with database.writing() as connection:
        for each in ids:
            for span in (spans := catalog.erase(connection, each)):
                uploads.erase(connection, span)
            for kind in catalog.LEARNED if spans else ():
                if user := catalog.newest_with(connection, kind, source_term(each)):
                    raise Refused(f"the {kind} {user} was learned from {each}; delete that {kind} first")


def _pin_sources(connection: sa.Connection, sources: Iterable[Any]) -> list[str]:
    """Gives each source its demonstration's version. One with no id was never stored."""
    stored = [source for source in sources if source.demonstration_id]
    for source in stored:
        reference = versioned(source.demonstration_id, source.demonstration_version)
        row = catalog.find(connection, demonstrations.KIND, reference, even_in_bin=True)
        source.demonstration_id, source.demonstration_version = row.id, row.version
    return [source.demonstration_id for source in stored]


def _describe_run(connection: sa.Connection, run: plan_pb2.Run) -> list[str]:
    """Gives a run the goal and the skills of its plans."""
    bodies = (catalog.body_of(catalog.find(connection, "plan", each)) for each in (run.plan_id, *run.new_plan_ids))
    plans = list(map(plan_pb2.Plan.FromString, bodies))
    run.goal, steps = plans[0].goal, [step for plan in plans for step in plan.steps]
    run.skills[:] = list(dict.fromkeys(versioned(step.skill_id, step.skill_version) for step in steps))
    return [step.skill_id for step in steps]
