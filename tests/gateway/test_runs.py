"""A plan on the arm: loading, interruption, and going on."""

import os
import pty
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showhand.client import Pose, connect
from showhand.kinematics import timing
from showhand.model import quaternions
from showhand.model.errors import Interrupted, InvalidInput, Refused, Unconfirmed
from showhand.model.facts import Effects
from showhand.model.plan import Motion, Plan, Run, RunStatus, Step
from showhand.model.world import World
from tests.commands import eventually
from tests.factories import EXAMPLES, PANDA, block, carrying, kitchen, mark, scene, scooping_twice
from tests.rigs import FIRST_JOINT, HOME, swing

TIPPED = quaternions.multiply(quaternions.from_rotvec([0, 0.7, 0]), quaternions.POINTING_DOWN)
POUR = "amount(pan, rice) = 1"


def plan_of(*motions):
    steps = tuple(Step("", "swing", (), Effects(), (motion,)) for motion in motions)
    return Plan("swing", "panda", World(scene()), steps, "p")


def learn_to_scoop(lab):
    lab.learn(lab.add(scooping_twice())[0].id)


@pytest.fixture(scope="module")
def taught(lab):
    learn_to_scoop(lab)
    lab.learn(lab.add(carrying())[0].id)
    return lab


def after_one_step(lab, goal):
    """Its holder goes away between the first step and the second."""
    plan = lab.plan(goal)
    with lab.gateway.lease("a test") as lease, lab.gateway.runs.loaded(lease, "first", plan) as run:
        run.step(0)
    return plan


def test_nothing_moves_if_the_last_step_breaks_a_limit(lab):
    lab.set_scene(scene())
    hasty = Motion(np.array([0, 0.1]), HOME + np.outer([0.5, 1], FIRST_JOINT))
    with lab.arm() as arm, pytest.raises(InvalidInput, match=r"motion 1 of step 2 takes joint 1 to .* velocity"):
        lab.gateway.runs.loaded(arm.lease_id, "r", plan_of(swing(0.5), hasty)).__enter__()
    assert (lab.gateway.state().run, lab.gateway.state().joints[0]) == (None, pytest.approx(0, abs=1e-3))


def test_a_step_sent_twice_is_made_once_and_none_is_skipped(lab):
    lab.set_scene(scene())
    plan = plan_of(swing(0.5), swing(0.5, HOME + 0.5 * FIRST_JOINT))
    with lab.arm() as arm, lab.gateway.runs.loaded(arm.lease_id, "r", plan) as run:
        with pytest.raises(Refused, match="not the next"):
            run.step(1)
        for step, repeats in ((0, [0]), (1, [1, 0])):
            run.step(step)
            then = arm.state().sample.times
            list(map(run.step, repeats))
            assert arm.state().sample.times == then
        for other in (arm.home, lab.abandon_run):
            with pytest.raises(Refused, match="run r is under way"):
                other()
        run.outcome = Run("p", RunStatus.SUCCEEDED)
    assert (lab.gateway.state().run, lab.gateway.state().joints[0]) == (None, pytest.approx(1, abs=1e-3))


def test_an_arm_that_is_elsewhere_takes_a_free_way_to_the_plans_start(taught):
    wall = block("wall", 0.4, 0.35, size=(0.2, 0.06, 0.6), fixed=True)
    taught.set_scene(scene(block("a", 0.45, -0.25), mark("x", 0.5, 0), wall))
    plan = taught.plan("on(a, x)")
    with taught.arm() as arm:
        arm.move_to_joints(HOME + 1.6 * FIRST_JOINT)
        assert taught.run(plan).status is RunStatus.SUCCEEDED
    assert taught.judge("on(a, x)").faults == ()


def test_a_loaded_scoop_stays_level_while_its_run_waits_and_the_run_then_goes_on(taught):
    taught.set_scene(kitchen())
    plan = after_one_step(taught, POUR)
    assert taught.gateway.state().run.interrupted
    with pytest.raises(Refused, match="waits for `showhand resume` or `abandon`"):
        taught.run(plan)
    with taught.arm() as arm:
        now = arm.state().joints
        for tilt in (
            lambda: arm.move_to_pose([0.45, 0, 0.3], TIPPED),
            lambda: arm.move_to_pose([0.45, 0, 0.3], TIPPED, straight=True),
            lambda: arm.follow([0, 2, 4], now + np.outer([0, 0.6, 0], np.eye(7)[5])),
        ):
            with pytest.raises(Refused, match="would tilt the load"):
                tilt()
        arm.move_to_pose([0.4, 0.05, 0.35])
    run = taught.resume_run()
    assert (run.status, run.steps_done, run.resumes) == (RunStatus.SUCCEEDED, 2, "first")
    assert (taught.judge(POUR).faults, taught.gateway.state().run) == ((), None)


def test_small_moves_do_not_add_up_to_a_spill(taught):
    taught.set_scene(kitchen())
    after_one_step(taught, POUR)
    with taught.arm() as arm, pytest.raises(Refused, match="would tilt the load"):
        for _ in range(40):
            arm.move_to_joints(arm.state().joints + 0.018 * np.eye(7)[5])
    assert taught.simulated_arm.truth().world.load == "rice"


def test_a_run_that_fails_with_a_load_waits_too(taught):
    taught.set_scene(kitchen())
    plan = taught.plan(POUR)
    with taught.arm() as arm:
        with taught.gateway.runs.loaded(arm.lease_id, "r", plan) as run:
            run.step(0)
            run.outcome = Run(plan.id, RunStatus.FAILED, 1, "the pan has moved")
        assert arm.state().run.interrupted == "the pan has moved"
        with pytest.raises(Refused, match="would tilt the load"):
            arm.move_to_pose([0.45, 0, 0.3], TIPPED)


@pytest.mark.parametrize("how", ["nudged back on the way out", "killed on the way back"])
def test_a_stroke_that_doubles_back_is_neither_skipped_nor_repeated(rig, how):
    lab = rig.up(first_run_speed=1)
    plan = plan_of(timing.through(HOME + np.outer([0, 1, 0], FIRST_JOINT), PANDA))

    def run(run_id, **options):
        with rig.lab.arm() as arm, rig.lab.gateway.runs.loaded(arm.lease_id, run_id, plan, **options) as loaded:
            loaded.step(0)
            loaded.outcome = Run("p", RunStatus.ASSUMED)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, "first", confirmed=True)
        rig.under_way()
        if how.startswith("nudged"):
            with lab.arm(take_over=True) as arm, arm.guiding():
                rig.panel["joints"] -= 0.03 * FIRST_JOINT
            with pytest.raises(Unconfirmed):
                run("rest", resumes="first")
        else:
            eventually(lambda: rig.commands[:, 0].max() > 0.999 and rig.turned < 0.5)
            rig.process.kill()
            rig.process.wait()
            rig.up()
        assert first.exception()
    run("rest", resumes="first", confirmed=True)
    assert (np.count_nonzero(np.diff(rig.commands[:, 0] > 0.9)), rig.turned) == (2, pytest.approx(0, abs=1e-9))
    with pytest.raises(Unconfirmed):  # it has never run whole
        run("again")


def test_an_abandoned_run_takes_its_constraint_with_it(taught):
    taught.set_scene(kitchen())
    after_one_step(taught, POUR)
    assert taught.abandon_run().goal == POUR
    with taught.arm() as arm:
        arm.move_to_pose([0.45, 0, 0.3], TIPPED)
    assert taught.simulated_arm.truth().spilled == 1
    with pytest.raises(Refused, match="no interrupted run waits"):
        taught.resume_run()


def test_a_run_does_not_go_on_in_a_world_that_has_changed(taught):
    taught.set_scene(scene(block("a", 0.45, -0.25), mark("x", 0.45, 0.25)))
    after_one_step(taught, "on(a, x)")
    with taught.arm() as arm:
        arm.open_gripper()
    with pytest.raises(Refused, match="the tool holds nothing; abandon the run"):
        taught.resume_run()


def test_a_hand_corrects_a_run_in_mid_motion_and_it_is_finished_from_there(showhand):
    with connect(showhand.up("--real-time")[1], home=showhand.home) as lab, ThreadPoolExecutor() as pool:
        learn_to_scoop(lab)
        lab.set_scene(kitchen())
        running = pool.submit(lab.run, lab.plan(POUR))
        eventually(lambda: (now := lab.gateway.state()).run and now.run.step == 1 and now.joints[0] < 0.3)
        lab.set_speed(0.01)  # so that where it is taken does not depend on how long the command takes to start
        guide = showhand.start("arm", "guide", "--take-over")
        assert "moved by hand" in guide.stderr.readline()
        first = running.result()
        assert (first.status, first.steps_done) == (RunStatus.INTERRUPTED, 1)
        here = lab.gateway.state().joints
        lab.set_speed(1)
        lab.simulated_arm.guide([swing(-0.2, here)])
        guide.communicate("\n", timeout=30)
        assert guide.returncode == 0
        assert lab.demonstration("correction").labels.tags == ("correction",)
        rest = showhand.json("resume")
        assert (rest["status"], rest["resumes"], rest["verdict"]["faults"]) == ("succeeded", first.id, [])
        # It did not go back to where it was taken.
        assert lab.demonstration(rest["recording_id"]).trajectory.joints[:, 0].max() < here[0] - 0.02


def test_a_real_arms_first_run_is_confirmed_and_slow_and_its_second_is_neither(rig):
    lab, plan = rig.up(), plan_of(swing(0.3))

    def peak_speed(**options):
        with lab.arm() as arm:
            arm.home(speed=1)
            first = len(rig.rows)
            with lab.gateway.runs.loaded(arm.lease_id, "r", plan, **options) as run:
                run.step(0)
                run.outcome = Run("p", RunStatus.ASSUMED)
        return rig.rows[first:, 8].max()

    with pytest.raises(Unconfirmed, match="at 25% speed"):
        peak_speed()
    assert peak_speed(confirmed=True) == pytest.approx(0.25 * peak_speed(), rel=0.01)
    with lab.arm() as arm, pytest.raises(Unconfirmed):  # the way back to its start is new
        lab.gateway.runs.loaded(arm.lease_id, "r", plan).__enter__()
    with lab.arm() as arm:
        arm.home(speed=1)
        with lab.gateway.runs.loaded(arm.lease_id, "r", plan) as run, pytest.raises(Unconfirmed):
            run.replace_plan(plan)  # nobody asked for it, though it has run before


def test_the_command_asks_before_a_first_run(rig):
    rig.up()
    rig.showhand("import", EXAMPLES / "pick_place.csv")
    rig.showhand("learn", "pick_place")
    command = ["run", "on(block, target)", "--scene", str(EXAMPLES / "bench.yaml")]
    assert "--yes" in rig.showhand.error(*command, status=1)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"\ny\n")
    launch = {"stdin": terminal, "stderr": subprocess.PIPE, "env": rig.showhand.env, "text": True}
    assert "not confirmed" in subprocess.run([rig.showhand.program, *command], **launch).stderr
    assert (rig.turned, rig.showhand.json("runs")["runs"]) == (0, [])
    with subprocess.Popen([rig.showhand.program, *command], **launch) as running:
        rig.under_way()
        assert rig.lab.gateway.state().speed == 0.25
        running.terminate()
    list(map(os.close, (keyboard, terminal)))


def test_a_run_and_its_constraint_outlast_the_gateways_death(rig):
    lab = rig.up(first_run_speed=1)
    learn_to_scoop(lab)
    lab.set_scene(kitchen())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(lab.run, lab.plan(POUR), confirmed=True)
        eventually(lambda: (now := lab.gateway.state()).run and now.run.step == 1 and now.joints[0] < 0.2)
        rig.process.kill()
        assert running.exception()
    rig.process.wait()
    lab, rested = rig.up(), rig.turned
    assert (lab.gateway.state().run.interrupted, lab.gateway.observe().load) == ("the gateway went away", "rice")
    with pytest.raises(Refused, match="was interrupted"):
        lab.set_scene(kitchen())
    with lab.arm() as arm, pytest.raises(Refused, match="would tilt the load"):
        arm.move_to_pose(Pose(np.array([0.45, 0, 0.3]), TIPPED))
    first = len(rig.rows)
    assert rig.at_rest() == rested
    assert lab.resume_run().status is RunStatus.ASSUMED
    assert lab.gateway.observe().scene["pan"].contents == {"rice": 1}
    assert rig.commands[first:, 0].max() < rested + 0.01


def test_a_supervisor_that_freezes_stops_the_arm_though_its_client_lives(rig):
    lab = rig.up("gateway", address="127.0.0.1:9")
    backend = rig.showhand.beside("backend")
    backend.env["SHOWHAND_GATEWAY"] = rig.address
    process, address = backend.up()
    client = rig.enter_context(connect(address, gateway=rig.address, home=backend.home))
    with ThreadPoolExecutor() as pool, client.arm() as arm:
        client.learn(client.add(carrying())[0].id)
        client.set_scene(scene(block("a", 0.3, 0.45), mark("x", 0.45, -0.25)))
        plan = client.plan("on(a, x)")
        running = pool.submit(client._planning.run, arm.lease_id, plan.id, confirmed=True)
        rig.under_way()
        process.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: lab.gateway.state().run.interrupted)
        finally:
            process.send_signal(signal.SIGCONT)
        assert rig.at_rest() < 0.7
        assert running.result().status is RunStatus.INTERRUPTED


def test_guiding_under_the_runs_own_lease_interrupts_it_between_steps(lab):
    lab.set_scene(scene())
    plan = plan_of(swing(0.5), swing(0.5, HOME + 0.5 * FIRST_JOINT))
    with lab.arm() as arm, lab.gateway.runs.loaded(arm.lease_id, "r", plan) as run:
        run.step(0)
        with arm.guiding():
            pass
        with pytest.raises(Interrupted, match="taken in hand"):
            run.step(1)
    assert_allclose(lab.gateway.state().joints[0], 0.5, atol=1e-3)


def test_a_run_stopped_on_its_way_to_the_start_skips_nothing(rig):
    lab, plan = rig.up(first_run_speed=1, confirm_first_run=False), plan_of(swing(0.8))
    with lab.arm() as arm, ThreadPoolExecutor() as pool:
        arm.move_to_joints(HOME + 1.5 * FIRST_JOINT, speed=1)
        with lab.gateway.runs.loaded(arm.lease_id, "r", plan) as run:
            stopping = pool.submit(lambda: (rig.under_way(), lab.stop()))
            with pytest.raises(Interrupted):
                run.step(0)
            stopping.result()
    lab.clear_stop()
    first = len(rig.rows)
    with lab.arm() as arm, lab.gateway.runs.loaded(arm.lease_id, "again", plan, resumes="r") as run:
        run.step(0)
    assert (rig.commands[first:, 0].min(), rig.turned) == pytest.approx((0, 0.8), abs=1e-6)
