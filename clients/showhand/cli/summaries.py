"""Demonstrations as the commands print them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from showhand.cli.output import emit, table

if TYPE_CHECKING:
    from showhand.model.demonstration import DemonstrationSummary


def document_of(summary: "DemonstrationSummary") -> dict[str, Any]:
    fields: dict[str, Any] = dict(vars(summary))
    labels = fields.pop("labels")
    return {**fields, **vars(labels)}


def emit_summaries(as_json: bool, summaries: Sequence["DemonstrationSummary"], nothing: str = "") -> None:
    rows = [(each.id, each.name, each.samples, f"{each.duration:.1f}", each.created) for each in summaries]
    lines = table(("id", "name", "samples", "seconds", "stored"), rows)
    emit(as_json, {"demonstrations": [document_of(each) for each in summaries]}, lines if rows else [nothing])
