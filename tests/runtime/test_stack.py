import os
import signal
import socket
import time

import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from showhand.client import connect
from showhand.model.errors import InvalidInput
from showhand.rpc.remote import open_channel
from showhand.runtime.settings import load_settings
from tests.commands import ended, eventually
from tests.factories import EXAMPLES

SERVICES = ["Driver", "Gateway", "Store", "Segmentation", "Dmp", "Skills", "Planning", "Simulation", "SimulatedArm"]


def test_up_serves_every_service_on_loopback_with_health_and_reflection(showhand):
    process, address = showhand.up()
    with open_channel(address) as channel:
        reflected = ProtoReflectionDescriptorDatabase(channel)
        for name in (f"showhand.v1.{service}Service" for service in SERVICES):
            assert name in reflected.get_services()
            assert reflected.FindFileContainingSymbol(name).service[0].method
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name))
            assert health.status == health.SERVING
    assert {c.laddr.ip.removeprefix("::ffff:") for c in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
    assert "already running" in showhand.error("up", status=1)
    showhand("import", EXAMPLES / "pick_place.csv")
    with connect(address) as lab:
        assert [each.name for each in lab.demonstrations()] == ["pick_place"]


def test_health_fails_when_the_servo_dies(showhand):
    process, address = showhand.up()
    psutil.Process(process.pid).children()[0].kill()
    assert "the arm's driver has ended" in process.stderr.readline()
    with open_channel(address) as channel:

        def serving(name):
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name))
            return answer.status == answer.SERVING

        eventually(lambda: not serving("") and not serving("showhand.v1.DriverService"))
        assert serving("showhand.v1.StoreService")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_demo_that_is_ended_leaves_no_process_and_a_usable_folder(showhand, sent):
    process = showhand.start("demo")
    assert process.stderr.readline().startswith("recorded")
    (servo,) = psutil.Process(process.pid).children(recursive=True)
    time.sleep(0.25)  # into the next take
    os.killpg(process.pid, sent)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == (-sent if sent is signal.SIGKILL else 130)
    eventually(lambda: ended(servo))
    assert min(each["duration"] for each in showhand.json("demos")["demonstrations"]) > 20, "a take is half-stored"


@pytest.mark.parametrize("how", ["stop", "Ctrl-C", "kill"])
def test_the_arm_halts_when_it_is_stopped_or_its_client_goes(showhand, how):
    stack, address = showhand.up("--real-time")
    showhand("import", EXAMPLES / "pick_place.csv")
    showhand("learn", "pick_place")
    with connect(address) as lab:

        def turned():
            return abs(lab.gateway.state().sample.joints[0, 0])

        running = showhand.start("run", "on(block, target)", "--scene", EXAMPLES / "bench.yaml")
        eventually(lambda: turned() > 0.02)
        if how == "stop":
            showhand("stop")
            assert "interrupted: the arm was stopped" in running.communicate(timeout=30)[0]
        else:
            running.send_signal(signal.SIGINT if how == "Ctrl-C" else signal.SIGKILL)
        later = lab.gateway.state().sample.times[0] + 4
        eventually(lambda: lab.gateway.state().sample.times[0] > later)
        # By now an arm that had gone on would be down at the block.
        assert lab.gateway.state().sample.positions[0, 2] > 0.1
    assert [each["name"] for each in showhand.json("demos", "--runs")["demonstrations"]] == ["on(block, target)"]
    (servo,) = psutil.Process(stack.pid).children()
    stack.send_signal(signal.SIGINT)
    assert (stack.wait(30), ended(servo)) == (0, True)


def test_commands_started_together_take_turns(showhand):
    both = [showhand.start("import", EXAMPLES / "pick_place.csv") for _ in range(2)]
    assert [process.wait(60) for process in both] == [0, 0]
    assert len(showhand.json("demos")["demonstrations"]) == 2


def test_a_taken_port_and_a_silent_backend_are_named(showhand):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert showhand.error("up", "--port", port, status=1).endswith(f"port {port} is in use")
    showhand.env["SHOWHAND_ADDRESS"] = f"127.0.0.1:{port}"
    assert "do not answer" in showhand.error("demos", status=1)


def test_flags_come_before_variables_and_those_before_the_file(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text('port = 1\narm = "file"\ndriver = "file"')
    monkeypatch.setenv("SHOWHAND_ARM", "variable")
    monkeypatch.setenv("SHOWHAND_PORT", "2")
    settings = load_settings(home=tmp_path, port=3, arm=None)
    assert (settings.port, settings.arm, settings.driver) == (3, "variable", "file")
    (tmp_path / "settings.toml").write_text("prot = 1")
    with pytest.raises(InvalidInput, match=r"settings\.toml: prot: "):
        load_settings(home=tmp_path)
