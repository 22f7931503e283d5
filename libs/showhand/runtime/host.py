"""What a service is given when it is built."""

from contextlib import ExitStack
from dataclasses import dataclass

import grpc

from showhand.runtime.settings import Settings

Servicers = dict[str, object]
"""Servicers, by the name of the proto service that each implements."""


@dataclass(frozen=True)
class Host:
    settings: Settings
    channel: grpc.Channel
    """Reaches the other services."""
    before_stop: ExitStack
    """Unwound at shutdown, while the other services still answer."""
    after_stop: ExitStack
    """Unwound when no call is left."""
