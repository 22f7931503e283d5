"""Demonstrations in the store: from uploads to versions, and from versions to new ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import sqlalchemy as sa

from showhand.model import dates
from showhand.model.demonstration import Demonstration, DemonstrationStream, DemonstrationSummary, Part
from showhand.model.edits import Edit, Merge, Relabel, Split, Trim
from showhand.model.errors import InvalidInput, NotFound, Refused
from showhand.model.ids import record_id, request_key, versioned
from showhand.model.labels import Labels
from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import pack, unpack
from showhand.store import catalog, editing, uploads
from showhand.store.catalog import Entry, Search, Span, Version
from showhand.store.database import Database
from showhand.v1 import demonstration_pb2 as pb

KIND = "demonstration"
_RUN = "run/"
"""Begins every term of a run's recording, which keeps those out of people's lists."""
_HEAD_SAMPLES = 32


def search_terms(labels: pb.Labels, by_robot: bool) -> list[str]:
    values = [("task", labels.task), ("robot", labels.robot), ("teacher", labels.teacher)]
    values += [("tag", tag) for tag in labels.tags]
    found = [catalog.term(facet, value, fold=True) for facet, value in values if value.strip()]
    return [_RUN * by_robot + each for each in found or [catalog.EVERY]]


class Demonstrations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def finish(self, request_id: str, parts: int) -> list[pb.DemonstrationSummary]:
        """Lists all the demonstrations of an upload at once."""
        with self._database.writing() as connection:
            return _finish(connection, request_id, parts, "", [])

    def download(self, reference: str, first_part: int, max_parts: int) -> Iterator[tuple[uploads.Sent, int]]:
        """Each part, with the number of them in all."""
        row = self._find(reference)
        wanted = Span(row.upload, row.first_part + first_part, min(row.parts - first_part, max_parts or row.parts))
        for position, samples in enumerate(uploads.read(self._database, wanted, row.id), first_part):
            yield (samples if position else _with_samples(row, samples)), row.parts

    def describe(self, reference: str) -> tuple[pb.DemonstrationSummary, Demonstration]:
        head = self._stream(row := self._find(reference, even_in_bin=True)).head
        return _summary(row), replace(head, trajectory=head.trajectory[:1])

    def page(self, search: Search, size: int, token: str) -> tuple[list[pb.DemonstrationSummary], str]:
        with self._database.reading() as connection:
            rows, token = catalog.page(connection, KIND, search, size, token)
        return [_summary(row) for row in rows], token

    def edit(self, request_id: str, reference: str, edit: Edit) -> list[pb.DemonstrationSummary]:
        request_id = request_id and f"{request_id}:{reference}:{edit}"  # another edit under this id is no retry
        request = request_key(request_id)
        with self._database.reading() as connection:
            if made := _made_by(connection, request):
                return made
            others = edit.ids if isinstance(edit, Merge) else ()
            rows = [catalog.find(connection, KIND, each) for each in (reference, *others)]
        if isinstance(edit, Relabel):
            return self._relabel(request, rows[0], edit)
        parts, change = self._edited(rows, edit)
        try:
            sent = uploads.append(self._database, request, 0, map(_message, parts))
            with self._database.writing() as connection:
                return _finish(connection, request_id, sent, change, rows, succeeds=isinstance(edit, Trim))
        except (InvalidInput, NotFound, Refused):
            uploads.cancel(self._database, request)
            raise

    def _edited(self, rows: Sequence[Version], edit: Trim | Split | Merge) -> tuple[Iterator[Part], str]:
        shown = [(self._stream(row), _summary(row).duration) for row in rows]
        if isinstance(edit, Trim):
            end = shown[0][1] if edit.end is None else min(edit.end, shown[0][1])
            return editing.trimmed(*shown[0], edit), f"trimmed to {edit.start:g}-{end:g} s"
        if isinstance(edit, Split):
            return editing.split(*shown[0], edit), "split"
        return editing.merged(shown, edit.name), "merged"

    def _relabel(self, request: str, row: Version, edit: Relabel) -> list[pb.DemonstrationSummary]:
        """The new version shares its samples with the old."""
        old = _summary(row)
        head = pack(pb.Demonstration, **vars(editing.relabelled(self._stream(row).head, old.duration, edit)))
        head.ClearField("trajectory")
        if edit == Relabel() and row.version == row.newest:
            raise InvalidInput(f"nothing would change: version {row.version} of {row.id} is its newest")
        change = "reverted" if edit == Relabel() else "relabelled"
        same = uploads.Uploaded(head, _span(row), old.samples, old.duration, list(old.channels))
        with self._database.writing() as connection:
            if not catalog.made_by(connection, KIND, request):
                catalog.add(connection, KIND, request, [_entry(same, row.id, _next(connection, row), change, [row])])
            return _made_by(connection, request)

    def _find(self, reference: str, *, even_in_bin: bool = False) -> Version:
        with self._database.reading() as connection:
            return catalog.find(connection, KIND, reference, even_in_bin=even_in_bin)

    def _stream(self, row: Version) -> DemonstrationStream:
        """Its first part is short, so that a merge can hold many."""

        def parts() -> Iterator[Trajectory]:
            return (unpack(Trajectory, samples) for samples in uploads.read(self._database, _span(row), row.id))

        def rest() -> Iterator[Trajectory]:
            if len(first := next(later := parts())) > _HEAD_SAMPLES:
                yield first[_HEAD_SAMPLES:]
            yield from later

        opening = pack(pb.Trajectory, **vars(next(parts())[:_HEAD_SAMPLES]))
        return DemonstrationStream(unpack(Demonstration, _with_samples(row, opening)), rest)


def _finish(
    connection: sa.Connection,
    request_id: str,
    parts: int,
    change: str,
    made_from: Sequence[Version],
    succeeds: bool = False,
) -> list[pb.DemonstrationSummary]:
    """`succeeds` says that the upload is the next version of what it was made from."""
    request = request_key(request_id)
    entries = [
        _entry(each, made_from[0].id, _next(connection, made_from[0]), change, made_from)
        if succeeds
        else _entry(each, record_id(KIND, request_id, position), 1, change, made_from)
        for position, each in enumerate(uploads.finish(connection, request, parts))
    ]
    catalog.add(connection, KIND, request, entries)
    return _made_by(connection, request)


def _next(connection: sa.Connection, row: Version) -> int:
    """The number of the version that follows, unless someone else has made one since `row` was read."""
    if catalog.find(connection, KIND, row.id).version != row.newest:
        raise Refused(f"someone changed {row.id} meanwhile; look at it, and edit it again")
    return int(row.newest) + 1


def _entry(uploaded: uploads.Uploaded, its_id: str, version: int, change: str, made_from: Iterable[Version]) -> Entry:
    head, now = uploaded.head, dates.now()
    head.id, head.version, head.recorded = its_id, version, dates.checked_stamp("recorded", head.recorded) or now
    summary = DemonstrationSummary(
        its_id,
        head.name,
        uploaded.samples,
        uploaded.duration,
        tuple(uploaded.channels),
        now,
        version,
        unpack(Labels, head.labels),
        head.recorded,
        change,
        tuple(versioned(row.id, row.version) for row in made_from),
    )
    terms = [*search_terms(head.labels, head.by_robot), _RUN * head.by_robot + catalog.EVERY]
    if not head.by_robot:
        terms.append(catalog.term("name", head.name))
    listed = pack(pb.DemonstrationSummary, **vars(summary)).SerializeToString()
    return Entry(its_id, version, terms, head.SerializeToString(), listed, head.recorded, uploaded.span)


def _made_by(connection: sa.Connection, request: str) -> list[pb.DemonstrationSummary]:
    return [_summary(row) for row in catalog.made_by(connection, KIND, request)]


def _summary(row: Version) -> pb.DemonstrationSummary:
    """A damaged one is still listed, so that it hides no other and can be deleted."""
    if not catalog.intact(row):
        return pb.DemonstrationSummary(id=row.id, version=row.version, name="(damaged)", deleted=row.deleted)
    summary = pb.DemonstrationSummary.FromString(row.summary)
    summary.deleted = row.deleted
    return summary


def _span(row: Version) -> Span:
    return Span(row.upload, row.first_part, row.parts)


def _with_samples(row: Version, samples: pb.Trajectory) -> pb.Demonstration:
    head = pb.Demonstration.FromString(catalog.body_of(row))
    head.trajectory.CopyFrom(samples)
    return head


def _message(part: Part) -> uploads.Sent:
    return (
        pack(pb.Demonstration, **vars(part)) if isinstance(part, Demonstration) else pack(pb.Trajectory, **vars(part))
    )
