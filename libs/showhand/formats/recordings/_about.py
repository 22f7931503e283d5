"""What an export says about itself, beside its samples, as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from google.protobuf import json_format

from showhand.formats.recordings._names import JOINT_PREFIX
from showhand.formats.recordings._source import Channels, Column
from showhand.model.demonstration import Demonstration
from showhand.rpc.convert import pack, unpack
from showhand.v1 import demonstration_pb2

KEY = "showhand"
_KEPT = ("name", "start", "arm", "by_robot", "labels", "marks", "recorded")


def describe(head: Demonstration) -> dict[str, Any]:
    """The API's Demonstration message in its JSON form, without samples, and the names of joints and objects."""
    message = pack(demonstration_pb2.Demonstration, **{name: getattr(head, name) for name in _KEPT})
    return {
        "demonstration": json_format.MessageToDict(message),
        "joint_names": head.trajectory.joint_names,
        "objects": list(head.trajectory.objects),
    }


def about(description: Mapping[str, Any]) -> dict[str, Any]:
    """As `Source.about` gives it."""
    message = demonstration_pb2.Demonstration()
    json_format.ParseDict({**description["demonstration"], "trajectory": {"times": [0]}}, message, True)
    head = unpack(Demonstration, message)
    names = {key: [str(name) for name in description[key]] for key in ("joint_names", "objects")}
    return {name: getattr(head, name) for name in _KEPT} | names


def describe_table(heads: Sequence[Demonstration], columns: Mapping[str, Sequence[str]]) -> str:
    return json.dumps({"columns": columns, "demonstrations": [describe(head) for head in heads]})


def exported_table(text: str | bytes, columns: Sequence[Column]) -> dict[str, Any]:
    """The `about` and `exported` of a source. Nothing, if another program has since removed columns."""
    description, named = json.loads(text), {each.label: each for each in columns}
    if not all(name in named for names in description["columns"].values() for name in names):
        return {}
    exported: Channels = {
        key: [replace(named[name], label=name.removeprefix(JOINT_PREFIX)) for name in names]
        for key, names in description["columns"].items()
    }
    abouts = {str(number): about(each) for number, each in enumerate(description["demonstrations"])}
    return {"exported": exported, "about": lambda key: abouts.get(key or "0", {})}
