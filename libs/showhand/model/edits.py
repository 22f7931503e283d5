"""Ways to make a demonstration from others. Times are seconds from the first sample."""

from dataclasses import dataclass

from showhand.model.labels import Mark


@dataclass(frozen=True)
class Trim:
    """Keeps a stretch, as the next version."""

    start: float = 0.0
    end: float | None = None


@dataclass(frozen=True)
class Split:
    """Makes a new demonstration of each piece. With no times it cuts at the marks, which name the pieces."""

    at: tuple[float, ...] = ()


@dataclass(frozen=True)
class Merge:
    """Makes a new demonstration of this one followed by others."""

    ids: tuple[str, ...]
    name: str = ""


@dataclass(frozen=True)
class Relabel:
    """Changes what is said about it, as the next version. None leaves a field as it is."""

    name: str | None = None
    task: str | None = None
    robot: str | None = None
    teacher: str | None = None
    add_tags: tuple[str, ...] = ()
    remove_tags: tuple[str, ...] = ()
    add_marks: tuple[Mark, ...] = ()
    clear_marks: bool = False


Edit = Trim | Split | Merge | Relabel
