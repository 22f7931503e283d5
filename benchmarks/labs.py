"""Backends of a benchmark's own, so that it never touches a lab's data or arm."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from showhand.client import Lab, connect

SHOWHAND = Path(sys.executable).with_name("showhand")


@contextmanager
def fresh_lab(database: str = "") -> Iterator[Lab]:
    own: dict[str, Any] = {"gateway": "", "database": database, "driver": "pybullet", "real_time": False, "port": 0}
    with TemporaryDirectory() as home, connect("", home=home, **own) as lab:
        yield lab


def environment(home: str | Path) -> dict[str, str]:
    """This process's, with no Showhand setting but the data folder."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("SHOWHAND_")}
    return {**others, "SHOWHAND_HOME": str(home)}


def timed_command(home: str, *arguments: str) -> tuple[str, float]:
    """What a command prints, and its seconds of wall time."""
    started = time.perf_counter()
    done = subprocess.run([SHOWHAND, *arguments], cwd=home, env=environment(home), capture_output=True, text=True)
    if done.returncode and not done.stdout:
        raise RuntimeError(f"showhand {' '.join(arguments)} failed: {done.stderr}")
    return done.stdout, time.perf_counter() - started
