"""Demonstrations as the commands print them."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from showhand.cli.output import emit, table

if TYPE_CHECKING:
    from showhand.model.demonstration import DemonstrationSummary


def local_time(stamp: str) -> str:
    return stamp and datetime.fromisoformat(stamp).astimezone().strftime("%Y-%m-%d %H:%M:%S")


def document_of(summary: "DemonstrationSummary") -> dict[str, Any]:
    fields: dict[str, Any] = dict(vars(summary))
    labels = fields.pop("labels")
    return {**fields, **vars(labels)}


def emit_summaries(
    as_json: bool, summaries: Sequence["DemonstrationSummary"], nothing: str = "", **more: object
) -> None:
    """`more` goes into the JSON document. The table leaves out columns that would say nothing."""
    columns: dict[str, Sequence[object]] = {
        "id": [each.id for each in summaries],
        "version": [each.version for each in summaries] if any(each.version > 1 for each in summaries) else [],
        "name": [each.name for each in summaries],
        "samples": [each.samples for each in summaries],
        "seconds": [f"{each.duration:.1f}" for each in summaries],
        "recorded": [local_time(each.recorded) for each in summaries],
        **{key: [getattr(each.labels, key) for each in summaries] for key in ("task", "robot", "teacher")},
        "tags": [", ".join(each.labels.tags) for each in summaries],
    }
    if columns["task"] == columns["name"]:
        del columns["task"]
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    lines = table(list(filled), zip(*filled.values(), strict=True)) if summaries else [nothing]
    emit(as_json, {"demonstrations": [document_of(each) for each in summaries], **more}, lines)
