"""Moves ended takes from the spool to the store. A take's file goes only after the store has committed it."""

import logging
from contextlib import closing, suppress
from pathlib import Path
from threading import Condition, Thread

from showhand.formats.new_files import sync
from showhand.gateway.spool import Spool, take_id_of
from showhand.gateway.take import Ending
from showhand.gateway.take_file import read_take
from showhand.model.errors import InvalidInput, NotFound, Refused, Unavailable
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Host

_log = logging.getLogger("showhand")
_RETRY_SECONDS = (0.1, 2.0)
REMEMBERED = 100


def recover(host: Host) -> None:
    """Stores what a gateway left behind, unless one is running."""
    with suppress(Refused), closing(Spool(host.settings.spool)) as spool:
        Uploader(spool, StoreClient(host.reach("store"), patience=0)).drain()


class Uploader:
    def __init__(self, spool: Spool, store: StoreClient) -> None:
        self.obstacle = ""
        """Why the last try failed, if it did."""
        self._spool, self._store, self._changed = spool, store, Condition()
        self.endings: dict[str, Ending] = {}
        """Of the latest takes that have left the spool, by their ids."""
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

    def drain(self) -> None:
        """Oldest first, so that a take is stored before the one that replaces it."""
        obstacle = ""
        for path in self._spool.ended():
            try:
                ending = self._upload(path)
                self.endings = {**dict(list(self.endings.items())[-REMEMBERED:]), take_id_of(path): ending}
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

    def _upload(self, path: Path) -> Ending:
        sync(path)  # what a killed gateway wrote last must not vanish halfway through an upload
        try:
            take = read_take(path)
            if take is None or (take.head.whole_or_none and not take.whole):
                path.unlink()
                return Ending()
            stored = next(iter(self._store.save_demonstrations(take_id_of(path), [take.shown])), None)
        except InvalidInput as error:
            return Ending(fault=_set_aside(path, f"the take cannot be stored ({error})"))
        if take.damaged:
            return Ending(
                stored, fault=_set_aside(path, "some of the take was damaged on disk, and the rest is stored")
            )
        if stored and take.whole is None:
            _log.warning("stored %.1f s of %r, which was cut short, as %s", stored.duration, stored.name, stored.id)
        replaced = tuple(each for each in take.head.replaces if take.whole and self._bin_unless_edited(each))
        path.unlink()
        return Ending(stored, replaced=replaced)

    def _bin_unless_edited(self, demonstration_id: str) -> bool:
        with suppress(NotFound):
            if next(self._store.demonstrations(versions_of=demonstration_id, limit=1)).version == 1:
                self._store.delete(demonstration_id)
                return True
        return False


def _set_aside(path: Path, why: str) -> str:
    _log.error(said := f"{why}; its file is kept as {path.rename(path.with_suffix('.damaged'))}")
    return said
