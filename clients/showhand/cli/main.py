"""The commands, and how each way of ending becomes an exit status."""

import os
import signal
import sys
from typing import Annotated

import typer

from showhand.cli import (
    arm,
    backups,
    coach,
    conform,
    control,
    demonstrations,
    files,
    lessons,
    record,
    runs,
    segment,
    skills,
    stack,
    tasks,
)
from showhand.cli.output import printable
from showhand.model.errors import InvalidInput, NotFound, ShowhandError

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

app = typer.Typer(
    help="Teach a lab's robots by showing them.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(lessons.demo)
app.command()(stack.up)
app.command()(stack.serve)
app.command()(stack.gateway)
app.command()(conform.conform)
app.command()(record.record)
app.command()(record.mark)
app.command("import")(files.import_)
app.command()(files.export)
app.command()(segment.segment)
app.command()(segment.graph)
app.command()(skills.learn)
app.command()(coach.coach)
app.command()(tasks.plan)
app.command()(tasks.run)
app.command()(tasks.pddl)
app.command()(control.stop)
app.command()(control.clear)
app.command()(control.pause)
app.command()(control.resume)
app.command()(control.speed)
app.command()(control.abandon)
app.command()(backups.backup)
app.command()(backups.restore)
app.add_typer(arm.arm, name="arm")
app.add_typer(demonstrations.demos, name="demos")
app.add_typer(skills.skills, name="skills")
app.add_typer(runs.runs, name="runs")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("showhand"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # The matrices here are small, and idle BLAS threads would spin on the core that the servo needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for ending in _ENDINGS:
        if signal.getsignal(ending) is not signal.SIG_IGN:  # as under nohup
            signal.signal(ending, _wind_up)
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="showhand", standalone_mode=False))
    except KeyboardInterrupt:
        sys.exit(130)
    except typer.TyperException as error:
        _fail(error.format_message(), 2)
    except ShowhandError as error:
        _fail(str(error), 2 if isinstance(error, InvalidInput | NotFound) else 1)


def _wind_up(*_: object) -> None:
    """The first signal lets the arm brake and the stack close. A second ends this process, and the servo follows."""
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_DFL)
    raise KeyboardInterrupt


def _fail(message: str, status: int) -> None:
    print(f"showhand: {printable(message)}", file=sys.stderr)
    sys.exit(status)
