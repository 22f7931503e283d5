"""Backends of a benchmark's own, so that it never touches a lab's data or arm."""

import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.figures import SHARED_DATA
from showhand.client import Lab, connect

URDFS = {
    "sawyer": SHARED_DATA / "arms/sawyer/sawyer.urdf",
    "jaco": SHARED_DATA / "arms/jaco_j2s7s300/jaco_j2s7s300.urdf",
}
SHOWHAND = Path(sys.executable).with_name("showhand")


@contextmanager
def fresh_lab(database: str = "", arm: str = "panda") -> Iterator[Lab]:
    with TemporaryDirectory() as home, lab_in(home, database, arm) as lab:
        yield lab


def lab_in(home: str, database: str = "", arm: str = "panda") -> Lab:
    own: dict[str, Any] = {"gateway": "", "database": database, "driver": "pybullet", "real_time": False, "port": 0}
    return connect("", home=home, arm=arm, urdf=URDFS.get(arm), **own)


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


class Served:
    """A command such as `serve store` in a process of its own. Started again, it has the same port."""

    def __init__(self, home: Path, *arguments: str, **settings: str) -> None:
        self.home, self.address, self._arguments = home, "", arguments
        self._environment = environment(home) | {f"SHOWHAND_{name.upper()}": value for name, value in settings.items()}
        self._environment["PYTHONPATH"] = str(Path(__file__).parents[1])  # for the benchmarks' own drivers
        self.start()

    def start(self) -> None:
        command = [str(SHOWHAND), *self._arguments, "--port", self.address.rpartition(":")[2] or quiet_port()]
        self.process = subprocess.Popen(
            command, env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        assert self.process.stdout
        if not (ready := re.search(r"127\.0\.0\.1:\d+", self.process.stdout.readline())):
            raise RuntimeError(f"showhand {' '.join(self._arguments)} did not start")
        self.address = ready[0]

    def close(self, how: signal.Signals = signal.SIGKILL) -> None:
        if self.process.returncode is None:
            self.process.send_signal(how)
            self.process.communicate(timeout=60)

    def peak_megabytes(self) -> float:
        return megabytes(self.process.pid, "VmHWM")


def megabytes(process_id: int, kind: str) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.partition(f"{kind}:")[2].split()[0]) * 1024 / 1e6


def quiet_port() -> str:
    """A free one below those that Linux hands out, so that nothing takes it while its server is down."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := 20_000 + secrets.randbelow(12_000))):
            return str(port)
