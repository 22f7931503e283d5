"""The parent's end of the link to the servo process."""

import socket
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import entry_points
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from threading import Lock, Thread
from typing import Any

from showhand.driver.servo import STOP, Reply, Samples
from showhand.model.errors import Unavailable, unknown

_WATCH_SECONDS = 0.005


class ServoProcess:
    def __init__(self, driver: str, arm: str, real_time: bool, on_samples: Callable[[Samples], None]) -> None:
        if driver not in (installed := entry_points(group="showhand.drivers").names):
            raise unknown("driver", driver, installed)
        self._socket, theirs = socket.socketpair()
        self._complaints = TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        launch = [sys.executable, "-P", "-c", "from showhand.driver.servo import main; main()"]
        with theirs:
            # In a session of its own, Ctrl-C does not reach it: it brakes and ends when the link closes.
            self._process = subprocess.Popen(
                [*launch, str(theirs.fileno()), driver, arm, "real-time" if real_time else "fast"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._complaints,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._link = Connection(self._socket.dup().detach())
        self._replies: SimpleQueue[Reply] = SimpleQueue()
        self._one_request, self._failure = Lock(), ""
        self._report: Callable[[str], object] = len
        self._reader = Thread(target=self._read, args=[on_samples], name="servo", daemon=True)
        self._reader.start()

    def request(self, method: str, *arguments: Any, go_on: Callable[[], bool] = lambda: True) -> Any:
        """Calls a method of the Servo, and tells it to stop if `go_on` turns false meanwhile."""
        with self._one_request:
            self._send((method, arguments))
            stopped = False
            while True:
                try:
                    reply = self._replies.get(timeout=_WATCH_SECONDS)
                    break
                except Empty:
                    if self._failure:
                        raise Unavailable(self._failure) from None
                    if not stopped and (stopped := not go_on()):
                        self._send(STOP)
        if reply.error:
            raise reply.error
        return reply.value

    def on_failure(self, report: Callable[[str], object]) -> None:
        """Has `report` told why, if the process ends before it is closed."""
        self._report = report

    def close(self) -> None:
        self._report = len
        self._socket.shutdown(socket.SHUT_RDWR)
        self._reader.join()
        for handle in (self._link, self._socket, self._complaints):
            handle.close()

    def _send(self, message: object) -> None:
        try:
            self._link.send(message)
        except OSError:
            self._reader.join()
            raise Unavailable(self._failure) from None

    def _read(self, on_samples: Callable[[Samples], None]) -> None:
        cause = ""
        try:
            while True:
                if isinstance(message := self._link.recv(), Reply):
                    self._replies.put(message)
                else:
                    on_samples(message)
        except (EOFError, OSError):
            pass
        except Exception as error:
            cause = f"its readings are unusable: {error}"
            self._socket.shutdown(socket.SHUT_RDWR)
        try:
            self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._process.returncode == 1:
            self._complaints.seek(0)
            cause = self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        self._failure = f"the arm's driver has ended: {cause or f'exit status {self._process.returncode}'}"
        self._report(self._failure)
