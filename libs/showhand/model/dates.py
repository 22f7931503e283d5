"""Moments of the calendar, as text in one form, which therefore sorts by time."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from showhand.model.errors import InvalidInput

_EPOCH = datetime.fromtimestamp(0, UTC)


def stamp(moment: datetime) -> str:
    """Such as 2026-05-31T10:00:00.250000+00:00. A moment with no time zone is in this computer's."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def now() -> str:
    return stamp(datetime.now(UTC))


def checked_stamp(what: str, text: str) -> str:
    """Any date or date-time of ISO 8601, as a `stamp`. Empty stays empty."""
    try:
        return text and stamp(datetime.fromisoformat(text))
    except (ValueError, OverflowError, TypeError):
        raise InvalidInput(f"{what}: expected a date such as 2026-05-31 or 2026-05-31T10:00, got {text!r}") from None


def later(moment: str, seconds: float) -> str:
    try:
        return moment and stamp(datetime.fromisoformat(moment) + timedelta(seconds=seconds))
    except OverflowError:
        raise InvalidInput(f"{seconds:g} s after {moment} is past the calendar's end") from None


def microseconds(moment: str) -> int:
    """Since 1970, or 0 for no moment."""
    return (datetime.fromisoformat(moment) - _EPOCH) // timedelta(microseconds=1) if moment else 0


def end_of(what: str, text: str) -> str:
    """As `checked_stamp`, but a day with no time stands for its end."""
    with suppress(ValueError, OverflowError, TypeError):
        text = (date.fromisoformat(text) + timedelta(days=1)).isoformat()
    return checked_stamp(what, text)
