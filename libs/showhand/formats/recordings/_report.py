"""What an import left out and handled, in a few lines however many demonstrations there were."""

from collections import Counter

from showhand.formats.recordings._assemble import Recording
from showhand.formats.recordings._source import brief


class Report:
    def __init__(self) -> None:
        self._left_out: dict[str, None] = {}
        self._first: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def add(self, recording: Recording) -> None:
        self._left_out |= dict.fromkeys(recording.left_out)
        self._counts.update(recording.notes.keys())
        for kind, text in recording.notes.items():
            self._first.setdefault(kind, f"{recording.stream.head.name}: {text}")

    @property
    def left_out(self) -> list[str]:
        return list(self._left_out)

    @property
    def notes(self) -> list[str]:
        more = {kind: f" (and the like in {count - 1:,} more)" * (count > 1) for kind, count in self._counts.items()}
        return [text + more[kind] for kind, text in self._first.items()]

    def lines(self) -> list[str]:
        return [f"left out {brief(self.left_out)}"] * bool(self._left_out) + self.notes
