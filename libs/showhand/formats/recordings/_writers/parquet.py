"""Parquet: a column for each value, and all else in the footer."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from showhand.formats.recordings import _about
from showhand.formats.recordings._writers.staged import Staged, all_slots, names_by_channel

_GROUP_BYTES = 8_000_000


def write(path: Path, staged: Sequence[Staged]) -> list[str]:
    slots = all_slots(staged)
    numbered = {"demonstration": ["demonstration"]} if staged[1:] else {}
    description = _about.describe_table([each.head for each in staged], numbered | names_by_channel(slots))
    names = [*numbered, *(slot.name for slot in slots)]
    batches = (
        pa.record_batch([np.full(block.shape[1], number)] * len(numbered) + list(block), names=names)
        for number, each in enumerate(staged)
        for block in each.blocks(slots)
    )
    write_batches(path, batches, {_about.KEY: description})
    return []


def write_batches(path: Path, batches: Iterable[Any], metadata: dict[str, str] | None = None) -> None:
    batches = iter(batches)
    held = [next(batches)]
    schema, size = held[0].schema.with_metadata(metadata or {}), 0
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_page_checksum=True, data_page_size=2**18) as writer:
        for batch in batches:
            if size > _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(held))
                held, size = [], 0
            held.append(batch)
            size += batch.nbytes
        writer.write_table(pa.Table.from_batches(held))
