"""How much a file may hold. Each limit is checked before the memory or the time is spent."""

from showhand.model.demonstration import MAX_MARKS
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import MAX_SAMPLES

LIMITS = {
    "samples in a demonstration": MAX_SAMPLES,
    "marks in a demonstration": MAX_MARKS,
    "demonstrations in a file": 100_000,
    "columns": 10_000,
    "arrays": 2_000_000,
    "bytes of samples, uncompressed": 8_000_000_000,
    "bytes of JSON": 1_000_000_000,
    "bytes in a MATLAB file before v7.3, uncompressed": 2_000_000_000,
    "bytes in one block, uncompressed": 256_000_000,
}


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InvalidInput(f"expected at most {LIMITS[what]:,} {what}, got {count:,} or more; split it")
