"""Moments of the calendar, as text in one form, which therefore sorts by time."""

from datetime import UTC, datetime

from showhand.model.errors import InvalidInput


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
