"""Joints' names that stand beside their values, as in a JointState that was saved as JSON, arrays or a table."""

import re
from collections.abc import Sequence
from dataclasses import replace

from showhand.formats.recordings._names import JOINT_PREFIX, words
from showhand.formats.recordings._source import Field

_OF_JOINTS = {"joint", "joints", "q", "qpos"}
_MEASURES = {"position", "positions", "velocity", "velocities", "effort", "efforts"}
_LIKE_A_JOINT = re.compile(r"joint|shoulder|elbow|wrist|(^|_)[jq]\d", re.I)
_OF_THE_TOOL = {"ee", "eef", "tcp", "tool", "pose", "cartesian"}


def may_name_joints(name: str) -> bool:
    return words(name)[-1:] in (("name",), ("names",))


def labelled(field: Field, lists: dict[str, tuple[str, ...]]) -> Field:
    """`lists` are the texts of each array that `may_name_joints`."""
    own = words(field.name)
    for name, labels in lists.items():
        says_joints = bool(_OF_JOINTS.intersection(words(name)))
        # Three values called a position are more often a point.
        beside = own[:-1] == words(name)[:-1] and (field.width != 3 or any(map(_LIKE_A_JOINT.search, labels)))
        measures = _MEASURES.intersection(own[-1:]) and not _OF_THE_TOOL.intersection(own)
        fits = field.kind == "number" and field.width == len(set(labels)) == len(labels) > 1
        if fits and ((says_joints and _OF_JOINTS.intersection(own)) or (measures and (says_joints or beside))):
            return replace(field, labels=labels)
    return field


def in_columns(names: Sequence[str], examples: Sequence[str]) -> list[str]:
    """`field.position3` as the joint that `field.name3` names."""
    first = dict(zip(names, examples, strict=False))

    def renamed(name: str) -> str:
        match = re.fullmatch(r"(.*\W|)position(\W?\d+)", name)
        joint = first.get(f"{match[1]}name{match[2]}", "") if match else ""
        return joint if "finger" in joint else JOINT_PREFIX + joint if joint else name

    found = [renamed(name) for name in names]
    return found if len(set(found)) == len(found) else list(names)


def naming_columns(names: Sequence[str], examples: Sequence[str]) -> dict[str, str]:
    """The columns from which `in_columns` took a joint's name, each with that name."""
    taken = {name.removeprefix(JOINT_PREFIX) for name in names}
    pairs = zip(names, examples, strict=False)
    return {name: joint for name, joint in pairs if re.fullmatch(r"(.*\W|)name\W?\d+", name) and joint in taken}
