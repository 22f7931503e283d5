"""The HTML pages that commands write."""

from pathlib import Path
from tempfile import TemporaryFile

from showhand.cli.output import writing


def require_writable(page: Path) -> None:
    """For before the long work that the page reports."""
    with writing(page), page.open("a") if page.exists() else TemporaryFile(dir=page.parent):
        pass
