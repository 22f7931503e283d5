"""LeRobot data sets: v2 has a Parquet file for each episode, and v3 many episodes to a file."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from showhand.formats.recordings import _about
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._readers.folders import inside
from showhand.formats.recordings._readers.parquet import opened, parquet_source
from showhand.formats.recordings._source import Source
from showhand.model.errors import InvalidInput
from showhand.model.labels import MAX_CHARACTERS, Labels

_BOOKKEEPING = ("frame_index", "index", "task_index")
_V3_COLUMNS = ["episode_index", "tasks", "length", "data/chunk_index", "data/file_index"]


def read_lerobot(root: Path, field_map: FieldMap) -> Iterator[Source]:
    def member(name: str) -> Path:
        return inside(root, name, "meta/info.json")

    def text(name: str) -> str:
        check_limit("bytes in one block, uncompressed", member(name).stat().st_size)
        return member(name).read_text(encoding="utf-8-sig")

    info = json.loads(text("meta/info.json"))
    if (version := str(info.get("codebase_version"))).startswith("v2."):
        episodes = [json.loads(line) for line in text("meta/episodes.jsonl").splitlines() if line.strip()]
    elif version.startswith("v3."):
        episodes = []
        for path in sorted(root.glob("meta/episodes/*/*.parquet")):
            with opened(member(str(path.relative_to(root)))) as file:
                check_limit("demonstrations in a file", len(episodes) + file.metadata.num_rows)
                episodes += file.read(_V3_COLUMNS).to_pylist()
    else:
        raise InvalidInput(f"expected a LeRobot data set of v2.0, v2.1 or v3.0, got {version[:20]}")
    check_limit("demonstrations in a file", len(episodes))
    by_file: dict[str, dict[str, dict[str, Any]]] = {}
    for episode in episodes:
        if field_map.only in (None, key := str(episode["episode_index"])):
            task = "; ".join(map(str, episode.get("tasks") or ()))[:MAX_CHARACTERS]
            about = {"labels": Labels(task), "arm": str(info.get("robot_type") or ""), "samples": episode.get("length")}
            by_file.setdefault(_data_path(info, episode), {})[key] = about
    description = text(f"meta/{_about.KEY}.json") if (root / f"meta/{_about.KEY}.json").exists() else ""
    for name, abouts in by_file.items():
        source = _source(parquet_source(member(name), field_map), name, info["features"], abouts)
        yield replace(source, **_about.exported_table(description, source.columns)) if description else source


def _data_path(info: Mapping[str, Any], episode: Mapping[str, Any]) -> str:
    """The template is the file's, so it is filled in here: `str.format` would follow attributes in it."""
    numbers = {name.removeprefix("data/"): value for name, value in episode.items()}
    numbers["episode_chunk"] = episode["episode_index"] // (info.get("chunks_size") or 1000)
    return re.sub(r"\{(\w+)(?::(0?\d?)d)?\}", lambda m: f"{int(numbers[m[1]]):{m[2] or ''}d}", info["data_path"])


def _source(table: Source, name: str, features: Mapping[str, Any], abouts: dict[str, dict[str, Any]]) -> Source:
    pictures = {key: each["dtype"] for key, each in features.items() if each["dtype"] in ("video", "image")}
    fields = []
    for field in table.fields:
        names = features.get(field.name, {}).get("names") or []
        while isinstance(names, dict) or (len(names) == 1 and isinstance(names[0], list)):
            names = [*names.values()] if isinstance(names, dict) else names[0]
        names = [
            f"{each}_{names[:at].count(each)}" if names.count(each) > 1 else each for at, each in enumerate(names[:256])
        ]
        labelled = len(names) == field.width and (field.width > 1 or "." in field.name)
        if field.name not in _BOOKKEEPING and field.name.removesuffix(".path") not in pictures:
            fields.append(replace(field, labels=tuple(map(str, names)) if labelled else ()))
    return replace(
        table,
        fields=fields,
        place=lambda index: f"{name}, {table.place(index)}",
        holds=len(abouts),
        hints=FieldMap(time_unit="s"),
        left_out=[f"{key} ({kind})" for key, kind in pictures.items()]
        + [each for each in table.left_out if each.removesuffix(".bytes") not in pictures],
        about=lambda key: abouts.get(key, {}),
    )
