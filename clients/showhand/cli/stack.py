"""`up`."""

import time
from contextlib import suppress
from typing import Annotated

import typer

from showhand.cli.options import Arm, Json
from showhand.cli.output import emit


def up(
    port: Annotated[int | None, typer.Option(help="The loopback port.  [default: a free one]")] = None,
    arm: Arm = None,
    driver: Annotated[str | None, typer.Option(help="The arm's driver.  [default: pybullet]")] = None,
    real_time: Annotated[bool, typer.Option("--real-time", help="Move a simulated arm at a real one's pace.")] = False,
    as_json: Json = False,
) -> None:
    """Run every service until Ctrl-C. Other commands then use this stack."""
    from showhand.runtime.settings import load_settings
    from showhand.runtime.stack import shared_stack

    settings = load_settings(port=port, arm=arm, driver=driver, real_time=real_time or None)
    with shared_stack(settings) as address, suppress(KeyboardInterrupt):
        ready = f"Showhand is up at {address}, with its data in {settings.home}. Ctrl-C stops it."
        emit(as_json, {"address": address, "home": str(settings.home)}, [ready])
        while True:
            time.sleep(0.2)
