"""Ids follow from request ids, so a retry makes the same ones, and a gateway knows them with the store down."""

from hashlib import sha256

from showhand.model.errors import InvalidInput


def request_key(request_id: str) -> str:
    if not request_id:
        raise InvalidInput("a write needs a request_id, so that it is safe to retry")
    return sha256(request_id.encode()).hexdigest()[:32]


def record_id(kind: str, request_id: str, position: int = 0) -> str:
    """The id of the record at this position among those of this kind, such as "skill", that a request stores."""
    return kind[0] + request_key(f"{position}:{request_id}")[:13]


def versioned(identifier: str, version: int) -> str:
    """ID@VERSION, or the id alone for version 0, which stands for the newest."""
    return f"{identifier}@{version}" if version else identifier
