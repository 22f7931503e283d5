"""Moves ended takes from the spool to the store. A take's file goes only after the store has committed it."""

import logging
from contextlib import closing, suppress
from pathlib import Path
from threading import Condition, Thread

from showhand.formats.new_files import sync
from showhand.gateway.spool import Spool, take_id_of
from showhand.gateway.take_file import read_take
from showhand.model.demonstration import DemonstrationSummary
from showhand.model.errors import InvalidInput, NotFound, Refused, Unavailable
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Host

_log = logging.getLogger("showhand")
_RETRY_SECONDS = (0.1, 2.0)
_REMEMBERED = 100


def recover(host: Host) -> None:
    """Stores what a gateway left behind, unless one is running."""
    with suppress(Refused), closing(Spool(host.settings.spool)) as spool:
        Uploader(spool, StoreClient(host.reach("store"), patience=0)).drain()


class Uploader:
    def __init__(self, spool: Spool, store: StoreClient) -> None:
        self.obstacle = ""
        """Why the last try failed, if it did."""
        self._spool, self._store, self._changed = spool, store, Condition()
        self._outcomes: dict[str, DemonstrationSummary | str | None] = {}
        self._asked = self._served = 0
        self._closed = False

    def start(self) -> None:
        Thread(target=self._work, name="uploader", daemon=True).start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def flush(self, seconds: float = 0.0) -> None:
        """Has every ended take tried now, and waits this long for that."""
        with self._changed:
            self._asked = asked = self._asked + 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._served >= asked or self._closed, seconds)

    def outcome(self, take_id: str) -> DemonstrationSummary | str | None:
        """A take's summary, or why it has none yet, or None if there was nothing to store."""
        return self._outcomes.get(take_id, self.obstacle or "it is still being uploaded")

    def drain(self) -> None:
        """Oldest first, so that a take is stored before the one that replaces it."""
        obstacle = ""
        for path in self._spool.ended():
            try:
                outcome = self._upload(path)
                self._outcomes = {**dict(list(self._outcomes.items())[-_REMEMBERED:]), take_id_of(path): outcome}
            except FileNotFoundError:
                pass  # it was discarded
            except Exception as error:  # whatever goes wrong, the take stays, and is tried again
                obstacle = str(error)
                if isinstance(error, Unavailable):  # any other trouble may be this take's alone
                    break
        if obstacle and not (self.obstacle or self._closed):
            _log.warning("takes wait in %s: %s", self._spool.folder, obstacle)
        self.obstacle = obstacle

    def _work(self) -> None:
        pause = _RETRY_SECONDS[0]
        while not self._closed:
            asked = self._asked
            self.drain()
            pause = min(2 * pause, _RETRY_SECONDS[1]) if self.obstacle else _RETRY_SECONDS[0]
            with self._changed:
                self._served = asked
                self._changed.notify_all()
                self._changed.wait_for(
                    lambda: self._asked > self._served or self._closed, pause if self.obstacle else None
                )

    def _upload(self, path: Path) -> DemonstrationSummary | str | None:
        try:
            sync(path)  # what a killed gateway wrote last must not vanish halfway through an upload
            take, stored = read_take(path), []
            if take and (take.ended or not take.head.whole_or_none):
                stored = self._store.save_demonstrations(take_id_of(path), [take.shown])
        except InvalidInput as error:
            aside = path.rename(path.with_suffix(".refused"))
            _log.error(why := f"the take cannot be stored, and is kept as {aside}: {error}")
            return why
        if take and stored and not take.ended:
            _log.warning(
                "stored %.1f s of %r, which was cut short, as %s", stored[0].duration, stored[0].name, stored[0].id
            )
        elif take and stored and take.head.replaces:
            with suppress(NotFound):
                self._store.delete(take.head.replaces)
        path.unlink()
        return stored[0] if stored else None
