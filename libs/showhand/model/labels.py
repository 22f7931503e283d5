"""What people say about a demonstration."""

import math
import reprlib
import unicodedata
from dataclasses import dataclass

from showhand.model.errors import InvalidInput

MAX_CHARACTERS = 500
MAX_TAGS = 100


def check_text(what: str, text: str) -> None:
    """Refuses what a database could not index."""
    if not isinstance(text, str):
        raise InvalidInput(f"{what}: expected text, got {reprlib.repr(text)}")
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"{what}: expected at most {MAX_CHARACTERS} characters, got {len(text):,}")
    if "\0" in text:
        raise InvalidInput(f"{what}: text may not hold a NUL character")


def folded(label: str) -> str:
    """The same for labels that differ only in letter case, spacing or how an accent is encoded."""
    return " ".join(unicodedata.normalize("NFC", label.casefold()).split())


@dataclass(frozen=True)
class Labels:
    """What a demonstration is found by."""

    task: str = ""
    robot: str = ""
    """Which of the lab's robots did it."""
    teacher: str = ""
    tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for what in ("task", "robot", "teacher"):
            check_text(what, getattr(self, what))
        if isinstance(self.tags, str):
            raise InvalidInput(f"tags: expected a list, got {reprlib.repr(self.tags)}")
        object.__setattr__(self, "tags", tuple(filter(None, dict.fromkeys(self.tags))))
        if len(self.tags) > MAX_TAGS:
            raise InvalidInput(f"tags: expected at most {MAX_TAGS}, got {len(self.tags):,}")
        for tag in self.tags:
            check_text("tag", tag)

    def over(self, others: "Labels") -> "Labels":
        """These where they say anything, else the others, and the tags of both."""
        return Labels(
            self.task or others.task,
            self.robot or others.robot,
            self.teacher or others.teacher,
            others.tags + self.tags,
        )


@dataclass(frozen=True)
class Mark:
    """Where a sub-task begins, or an event happens."""

    time: float
    """Seconds from the first sample."""
    name: str = ""

    def __post_init__(self) -> None:
        check_text("a mark's name", self.name)
        if not 0 <= self.time < math.inf:
            raise InvalidInput(f"a mark's time: expected seconds from the first sample, got {self.time}")
