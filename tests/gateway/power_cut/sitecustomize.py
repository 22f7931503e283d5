"""Python loads this at start-up if it is on the path. It notes what each `fsync` has made safe from a power cut."""

import json
import os
import stat
from pathlib import Path

_fsync = os.fsync


def _noting(descriptor):
    before = os.fstat(descriptor)
    names = os.listdir(descriptor) if stat.S_ISDIR(before.st_mode) else None  # noqa: PTH208 - Path takes no descriptor
    _fsync(descriptor)
    with Path(os.environ["SYNCED_LOG"]).open("a") as log:
        log.write(json.dumps([before.st_ino, before.st_size if names is None else names]) + "\n")


os.fsync = _noting
