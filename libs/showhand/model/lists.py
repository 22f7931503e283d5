"""Several things, in words."""

from collections.abc import Sequence


def listed(words: Sequence[str], last_joint: str = " and ") -> str:
    return last_joint.join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
