"""Control of an arm: one holder at a time, for as long as the holder keeps asking."""

import secrets
from collections.abc import Callable
from threading import RLock, Timer

from showhand.model.errors import InvalidInput, Refused

LIFETIME_SECONDS = 5.0


class Lease:
    def __init__(self, on_end: Callable[[], None], lifetime: float = LIFETIME_SECONDS) -> None:
        self.id, self.lifetime, self._holder, self._on_end = "", lifetime, "", on_end
        self._lock, self._expiry = RLock(), Timer(0, self.end)

    def acquire(self, holder: str) -> str:
        if not holder:
            raise InvalidInput("a lease needs its holder's name, for others to read")
        with self._lock:
            if self.id:
                raise Refused(f"the arm is held by {self._holder}")
            self.id, self._holder = secrets.token_hex(16), holder
            self.keep(self.id)
            return self.id

    def held(self, lease_id: str) -> bool:
        return bool(lease_id) and lease_id == self.id

    def require(self, lease_id: str) -> None:
        if not self.held(lease_id):
            raise Refused("this lease does not hold the arm: it lapsed, was released, or the arm was stopped")

    def keep(self, lease_id: str) -> None:
        with self._lock:
            self.require(lease_id)
            self._expiry.cancel()
            self._expiry = Timer(self.lifetime, self.end, [lease_id])
            self._expiry.daemon = True
            self._expiry.start()

    def end(self, lease_id: str | None = None) -> None:
        """Ends this lease if it is the current one or, given none, whichever is. Nobody acquires until that is done."""
        with self._lock:
            if self.id and lease_id in (None, self.id):
                self.id = ""
                self._expiry.cancel()
                self._on_end()
