"""Real processes are killed, and real disks filled."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from benchmarks.faults import FAULTS, fault_runs
from benchmarks.labs import quiet_port
from benchmarks.postgres import PG_CTL, running_postgres
from showhand.client import connect
from showhand.model.errors import Refused
from showhand.model.labels import Labels
from tests.commands import eventually
from tests.factories import EXAMPLES, assert_same_samples, carrying

TURN_PER_SAMPLE = 0.008
"""Of the first joint of the bench's arm, while it is guided."""


def cut_the_power(spool, log):
    """Leaves only the names and bytes that had been synced, and then rubbish where the disk was writing."""
    synced = dict(map(json.loads, log.read_text().splitlines()))
    assert spool.name in synced[spool.parent.stat().st_ino]
    for path in spool.glob("*.take"):
        if path.name not in synced[spool.stat().st_ino]:
            path.unlink()
        else:
            kept = path.read_bytes()[: synced.get(path.stat().st_ino, 0)]
            path.write_bytes(kept + kept[:30] + bytes(500))


@pytest.mark.parametrize("power_cut", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_a_killed_gateway_loses_at_most_a_quarter_of_a_second(bench, seed, power_cut):
    bench.env["PYTHONPATH"] += f":{Path(__file__).with_name('power_cut')}"
    bench.env["SYNCED_LOG"] = str(log := bench.folder / "synced")
    gateway, address = bench.up()
    gone = pytest.raises(Refused, match="the gateway went away; what it had recorded is stored as")
    with connect(address) as lab, gone, lab.record("wipe", labels=Labels("clean")) as recording:
        began = time.monotonic()
        time.sleep(0.3)
        recording.mark("rinse")
        time.sleep(random.Random(seed).uniform(0.4, 1))
        gateway.kill()
        killed = time.monotonic()  # a real arm's samples carry this clock
        gateway.wait()
    if power_cut:
        cut_the_power(bench.home / "spool", log)
    assert "of 'wipe', which was cut short" in bench("demos").stderr
    with connect(home=bench.home) as lab:
        (stored,) = lab.demonstrations()
        found = lab.demonstration(recording.id)
    assert found.trajectory.times[0] < began + 0.25
    assert killed - found.trajectory.times[-1] <= 0.25
    turns = np.diff(found.trajectory.joints[:, 0])
    assert np.allclose(turns[np.flatnonzero(turns)[0] + 1 :], TURN_PER_SAMPLE), "a sample is missing or doubled"
    assert found.labels == Labels("clean", "panda", tags=("cut short",))
    assert (found.marks[0].name, 0.25 < found.marks[0].time < stored.duration) == ("rinse", True)
    assert list((bench.home / "spool").glob("*.take")) == []


def test_a_driver_that_dies_ends_the_take_and_says_so(bench):
    stack, address = bench.up()
    with connect(address) as lab:
        recording = bench.start("record")
        eventually(lambda: lab.gateway.spool().seconds)
        psutil.Process(stack.pid).children()[0].kill()
        assert recording.wait(30) == 1
        (stored,) = lab.demonstrations(labels=Labels(tags=("cut short",)))
    assert f"the arm's driver has ended: exit status -9; that much is stored as {stored.id}" in recording.stderr.read()


def test_a_run_whose_gateway_is_killed_is_stored_with_what_the_arm_did(showhand):
    arm, port = showhand.beside("arm"), quiet_port()
    arm.env["SHOWHAND_ADDRESS"] = f"127.0.0.1:{port}"
    gateway, reach = arm.serve("gateway", "--real-time")
    showhand.env["SHOWHAND_GATEWAY"] = reach
    with connect(showhand.up("--port", port)[1], gateway=reach) as lab:
        lab.learn(lab.add(carrying())[0].id)
        running = showhand.start("run", "held(block)", "--scene", EXAMPLES / "bench.yaml")
        eventually(lambda: lab.gateway.spool().seconds > 0.5)
        gateway.kill()
        assert running.wait(60) == 1
        (run,) = eventually(lambda: list(lab.store.runs()))
        assert (run.status, "the gateway went away" in run.reason) == ("interrupted", True)
        arm.serve("gateway")
        (recorded,) = eventually(lambda: lab.demonstrations(by_robot=True))
    assert (recorded.id, recorded.duration > 0.5) == (run.recording_id, True)


def test_takes_made_while_the_store_is_down_reach_it_later_with_their_own_dates(bench):
    backend = bench.beside("backend")
    store, address = backend.serve("serve", "store", "--port", quiet_port())
    store.kill()
    bench.env["SHOWHAND_ADDRESS"] = address
    gateway, bench.env["SHOWHAND_GATEWAY"] = bench.serve("gateway")
    first = bench.json("record", "first", "--seconds", "0.3")
    redone = bench("record", "--redo", "--seconds", "0.3")
    assert (first["waiting"], "until the store has it" in redone.stderr) == (True, True)
    gateway.kill()
    gateway.wait()
    _, reach = bench.serve("gateway")
    with connect(address, gateway=reach) as lab:
        assert eventually(lambda: lab.gateway.spool().obstacle) and lab.gateway.spool().backlog == 2
        backend.serve("serve", "store", "--port", address.split(":")[1])
        eventually(lambda: not lab.gateway.spool().backlog)
    (again,), (binned,) = (backend.json("demos", *where)["demonstrations"] for where in ([], ["--bin"]))
    assert (again["name"], again["id"] in redone.stdout) == ("first", True)
    for key in ("id", "samples", "duration", "recorded"):
        assert binned[key] == first["demonstrations"][0][key]


def test_a_frozen_store_holds_up_neither_a_stop_nor_the_next_take(bench):
    store, bench.env["SHOWHAND_ADDRESS"] = bench.beside("backend").serve("serve", "store")
    with connect(bench.env["SHOWHAND_ADDRESS"], gateway=bench.serve("gateway")[1]) as lab:
        store.send_signal(signal.SIGSTOP)
        with lab.record("first") as recording:
            eventually(lambda: lab.gateway.spool().seconds)
            recording.redo()
            eventually(lambda: lab.gateway.spool().seconds)
            lab.stop()
            assert (recording.goes_on(), lab.gateway.spool().backlog) == (False, 2)
            store.send_signal(signal.SIGCONT)
        assert lab.demonstrations() == [recording.stored]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_no_fault_of_the_store_or_the_gateway_loses_or_doubles_anything(database):
    if database == "sqlite":
        counts = fault_runs(range(len(FAULTS)))
    elif not PG_CTL:
        pytest.skip("PostgreSQL is not installed")
    else:
        with running_postgres() as server:
            counts = fault_runs(range(100, 100 + len(FAULTS)), server.new_database())
    assert (counts["sent"], counts["lost"], counts["duplicated"]) == (12, 0, 0)
    assert counts["mid-upload"]


@pytest.mark.parametrize("store", ["on the same disk", "elsewhere"])
def test_a_full_disk_stops_the_take_and_harms_nothing_earlier(bench, store):
    private = ["unshare", "--map-root-user", "--mount"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*private, "mount", "-t", "tmpfs", "none", bench.folder]).returncode
    ):
        pytest.skip("a small disk cannot be mounted here")
    bench.home.mkdir()
    if store == "elsewhere":
        bench.env["SHOWHAND_DATABASE"] = f"sqlite:///{bench.folder}/store.sqlite"
    mounted = 'mount -t tmpfs -o size=4m none "$SHOWHAND_HOME" && exec "$@"'
    stack, bench.env["SHOWHAND_ADDRESS"] = bench.serve("up", under=[*private, "sh", "-c", mounted, "sh"])
    filler = Path(f"/proc/{stack.pid}/root{bench.home}/filler")
    with connect(bench.env["SHOWHAND_ADDRESS"]) as lab:
        bench("record", "earlier", "--seconds", "0.3")
        earlier, recording = lab.demonstration("earlier"), bench.start("record", "too much")
        eventually(lambda: lab.gateway.spool().seconds > 0.3)
        with pytest.raises(OSError, match="No space"), filler.open("wb", buffering=0) as file:
            while True:
                file.write(os.urandom(2**16))
        assert recording.wait(60) == 1
        error = recording.stderr.read().splitlines()[-1]
        assert "the recording stopped after" in error and "No space left on device" in error
        if store == "on the same disk":
            assert "until the store has it" in error
            with pytest.raises(Refused, match=r"cannot record in .*No space"), lab.record("no room"):
                pass
        assert_same_samples(lab.demonstration("earlier").trajectory, earlier.trajectory)
        filler.unlink()
        eventually(lambda: not lab.gateway.spool().backlog)
        bench("record", "later", "--seconds", "0.2")
        _, cut, _ = lab.demonstrations()
        assert (cut.name, cut.labels.tags, cut.duration > 0.3) == ("too much", ("cut short",), True)
