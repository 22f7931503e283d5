"""Runs in a world that is not as planned, judged by the simulator."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showhand.client import connect
from showhand.kinematics.arm import arm_with
from showhand.model import quaternions
from showhand.model.errors import InvalidInput, NotFound, Refused, Unconfirmed
from showhand.model.ids import versioned
from showhand.model.plan import RunStatus
from showhand.model.pose import Pose
from showhand.planning.clearance import in_the_way
from showhand.planning.planner import make_plan
from showhand.planning.recovery import MAX_REPLANS
from showhand.planning.running import Runner
from showhand.rpc.remote import new_request_id
from showhand.v1.planning_pb2 import RunPlanRequest
from tests.factories import PANDA, block, carrying, jar, kitchen, mark, scene, scooping_twice

A, B, X = block("a", 0.45, -0.25, yaw=0.5), block("b", 0.45, 0.25), mark("x", 0.45, 0.25)
ELSEWHERE = Pose.upright([0.58, -0.02, 0], 1.0)


@pytest.fixture(scope="module")
def taught(lab):
    for shown in (carrying(), scooping_twice()):
        lab.learn(lab.add(shown)[0].id)
    return lab


def planned(lab, staged, goal):
    lab.set_scene(staged)
    return lab.plan(goal)


def now(lab):
    return float(lab.gateway.state().sample.times[0])


def run_meddling(lab, plan, meddle):
    """Runs it from this process, so that the run waits for `meddle` at each report of progress."""

    def planner(goal, world, skills, seed, progress):
        return make_plan(goal, world, skills, PANDA, seed, progress)

    with lab.gateway.lease("a test") as lease:
        return Runner(lab.store, lab.gateway, planner, PANDA).run(
            RunPlanRequest(lease_id=lease, plan_id=plan.id), None, meddle
        )


def once(prefix, action):
    """Acts on the first report that begins like this."""
    pending = [action]
    return lambda text: text.startswith(prefix) and pending and pending.pop()()


def assert_recovered(lab, run, reason):
    assert (run.status, lab.judge(run.goal).faults, len(run.replans)) == (RunStatus.SUCCEEDED, (), 1), run
    assert re.fullmatch(reason, run.replans[0]), run.replans


def test_a_thing_that_lands_in_the_way_of_a_later_step_is_seen_there(taught):
    plan = planned(taught, scene(A, block("b", 0.45, -0.05), X), "on(a, x) and on(b, 0.505, 0.25)")
    first, second = (plan.steps[k].arguments[0] for k in (0, 2))
    world = replace(plan.start, joints=None)

    def with_first_at(x):
        return replace(world, scene=world.scene.updated(block(first, x, 0.25)), held=second, tool_in_world=tool)

    arm = arm_with(PANDA, world.scene.tool)
    tool = arm.tool_in_world(plan.steps[2].motions[1].joints[-1])
    meant, nearer = (0.45, 0.468) if first == "a" else (0.505, 0.487)
    assert [in_the_way(plan.steps[3], [first], with_first_at(x), arm) for x in (meant, nearer)] == ["", first]


def test_an_object_that_is_moved_is_taken_where_it_is_and_the_run_says_so(taught, showhand):
    plan = planned(taught, scene(A, X), "on(a, x)")
    taught.simulated_arm.move_object("a", ELSEWHERE, at=now(taught) + 0.2)
    run = taught.run(plan)
    assert_recovered(taught, run, r"on the way to pick\(a, table\), a has moved by 26\.\d cm")
    assert (taught.store.run(run.id), run.plan_id, run.steps_done) == (run, plan.id, 2)
    seen = taught.store.plan(run.new_plan_ids[0]).start.scene["a"].pose_in_world
    assert_allclose(seen.position, ELSEWHERE.position, atol=0.002)
    assert [m.name for m in taught.demonstration(run.recording_id).marks] == [*["pick(a, table)"] * 2, "place(a, x)"]
    json.dumps(vars(run))
    showhand.env["SHOWHAND_ADDRESS"] = taught.address
    shown = showhand("runs", "show", run.id).stdout
    assert f"replan 1: {run.replans[0]}; went on with {run.new_plan_ids[0]}: pick" in shown


def test_a_target_that_is_moved_is_followed_with_the_object_in_hand(taught):
    plan = planned(taught, scene(A, B), "on(a, b)")
    run = run_meddling(taught, plan, once("did 1/", lambda: taught.simulated_arm.move_object("b", ELSEWHERE)))
    assert_recovered(taught, run, r"on the way to place\(a, b\), b has moved by .*")
    assert len(taught.store.plan(run.new_plan_ids[0]).steps) == 1


def test_a_pot_that_is_moved_under_a_full_scoop_gets_it_without_a_spill(taught):
    plan, aside = planned(taught, kitchen(), "amount(pan, rice) = 1"), Pose.upright([0.25, -0.42, 0])
    run = run_meddling(taught, plan, once("did 1/", lambda: taught.simulated_arm.move_object("pan", aside)))
    assert_recovered(taught, run, r"on the way to pour\(.*\), pan has moved by .*")


def test_an_object_that_is_dropped_is_found_and_picked_up_again(taught):
    plan = planned(taught, scene(A, X), "on(a, x)")
    run = run_meddling(taught, plan, once("did 1/", lambda: taught.simulated_arm.drop(at=now(taught) + 0.1)))
    assert_recovered(taught, run, r"on the way to place\(a, x\), a slipped out of the fingers")


def test_what_was_put_down_and_then_knocked_off_is_put_back(taught):
    plan = planned(taught, scene(A, B, block("c", 0.3, 0.45)), "on(a, b) and on(c, a)")
    run = run_meddling(taught, plan, once("did 2/", lambda: taught.simulated_arm.move_object("a", ELSEWHERE)))
    assert_recovered(taught, run, r"on the way to pick\(c, table\), a has moved by .*")
    assert run.steps_done == 6


def test_recovery_uses_a_skill_that_was_offered_but_not_needed_at_first(taught):
    plan = planned(taught, scene(A, B), "held(a)")
    offered = tuple(versioned(skill.id, skill.version) for skill in taught.skills())
    plan = taught.store.save_plan(new_request_id(), replace(plan, offered=offered))
    taught.simulated_arm.move_object("b", Pose.upright([0.45, -0.25, 0.04]))
    run = taught.run(plan)
    assert_recovered(taught, run, ".* b has moved by .*")
    assert [step.skill_name for step in taught.store.plan(run.new_plan_ids[0]).steps] == ["pick", "place", "pick"]


def test_a_load_that_is_too_heavy_is_tried_twice(taught):
    run = taught.run(planned(taught, scene(replace(A, mass=20), X), "on(a, x)"))
    assert (run.status, run.steps_done, len(run.replans)) == (RunStatus.FAILED, 0, 1)
    assert re.match(r"after pick\(a, table\).* twice, so a may be too heavy", run.reason)


def test_an_object_that_has_toppled_ends_the_run(taught):
    plan = planned(taught, scene(A, X), "on(a, x)")
    taught.simulated_arm.move_object("a", Pose(np.array([0.55, 0, 0.02]), quaternions.from_rotvec([np.pi / 2, 0, 0])))
    run = taught.run(plan)
    assert (run.status, run.replans) == (RunStatus.FAILED, ())
    assert "a has toppled" in run.reason


def test_one_that_lies_in_the_container_where_it_belongs_does_not(taught):
    inside = block("b", 0.2, 0.45, 0.005)
    plan = planned(taught, scene(A, X, jar("pan", 0.2, 0.45), inside), "on(a, x) and in(b, pan)")
    taught.simulated_arm.move_object(
        "b", Pose(np.array([0.2, 0.47, 0.025]), quaternions.from_rotvec([np.pi / 2, 0, 0]))
    )
    assert_recovered(taught, taught.run(plan), ".* b has moved by .*")


def test_an_object_that_keeps_moving_is_given_up(taught):
    plan, places = planned(taught, scene(A, X), "on(a, x)"), [ELSEWHERE, A.pose_in_world] * MAX_REPLANS

    def meddle(text="planning again"):
        if text.startswith("planning again"):
            taught.simulated_arm.move_object("a", places.pop(0))

    meddle()
    run = run_meddling(taught, plan, meddle)
    assert (run.status, len(run.replans), taught.gateway.state().run) == (RunStatus.FAILED, MAX_REPLANS, None)


def test_a_stop_while_it_plans_again_holds_even_if_it_is_cleared_at_once(taught):
    plan, stopped_at = planned(taught, scene(A, X), "on(a, x)"), []
    taught.simulated_arm.move_object("a", ELSEWHERE)
    meddle = once("planning again", lambda: (taught.stop(), taught.clear_stop(), stopped_at.append(now(taught))))
    run = run_meddling(taught, plan, meddle)
    assert (run.status, run.replans, [now(taught)]) == (RunStatus.INTERRUPTED, (), stopped_at)
    assert taught.gateway.state().run.plan_id == plan.id
    assert_recovered(taught, taught.resume_run(), r"before pick\(a, table\), a has moved by .*")


@pytest.mark.parametrize("choice", ["resume", "abandon"])
def test_a_run_that_is_stopped_after_a_replan_waits_with_its_new_plan(taught, choice):
    plan = planned(taught, scene(A, X), "on(a, x)")
    taught.simulated_arm.move_object("a", ELSEWHERE)
    run = run_meddling(taught, plan, once("did 1/", taught.stop))
    taught.clear_stop()
    assert (run.status, run.new_plan_ids) == (RunStatus.INTERRUPTED, (taught.gateway.state().run.plan_id,))
    if choice == "abandon":
        assert taught.abandon_run().run_id == run.id
    else:
        rest = taught.resume_run()
        assert (rest.status, rest.resumes, rest.plan_id) == (RunStatus.SUCCEEDED, run.id, run.new_plan_ids[0])
        assert (rest.replans, taught.judge("on(a, x)").faults) == ((), ())
    assert taught.gateway.state().run is None


@pytest.mark.parametrize("error", [NotFound("it has gone"), KeyError("it has gone")])
def test_a_run_whose_replanning_breaks_is_stored_as_interrupted(taught, error):
    def meddle(text):
        if text.startswith("planning again"):
            raise error

    plan = planned(taught, scene(A, X), "on(a, x)")
    taught.simulated_arm.move_object("a", ELSEWHERE)
    run = taught.store.run(run_meddling(taught, plan, meddle).id)
    assert run.status is RunStatus.INTERRUPTED and re.search("a has moved .*it has gone", run.reason)


def test_a_run_that_waits_with_a_full_scoop_says_to_abandon_it_before_the_new_plan(taught):
    def meddle(text):
        if text.startswith("did 1/"):
            taught.simulated_arm.move_object("pan", Pose.upright([0.25, -0.42, 0]))
        if text.startswith("planning again"):
            raise Unconfirmed("as a real arm would")

    run = run_meddling(taught, planned(taught, kitchen(), "amount(pan, rice) = 1"), meddle)
    assert "with `showhand abandon` and then `showhand run" in run.reason and taught.abandon_run().run_id == run.id


def test_a_step_without_its_effect_is_the_last_where_nothing_is_seen(tmp_path):
    with connect(home=tmp_path, driver="kinematic", driver_options={"rate_hz": 100}) as lab:
        lab.learn(lab.add(carrying())[0].id)
        run = lab.run(planned(lab, scene(A, X), "on(a, x)"))
        with pytest.raises(Refused, match="neither poor sensing nor disturbances"):
            lab.simulated_arm.drop()
    assert (run.status, run.steps_done, run.replans) == (RunStatus.FAILED, 0, ())
    assert run.reason.startswith("after pick(a, table), held(a) does not hold; nothing observed a")


def test_a_real_arm_does_not_take_consent_to_one_plan_for_consent_to_the_next(rig):
    lab = rig.up(first_run_speed=1)
    lab.learn(lab.add(carrying())[0].id)
    plan = planned(lab, scene(A, X), "on(a, x)")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(lab.run, plan, confirmed=True)
        rig.under_way()
        while not running.done():
            lab.gateway.report_objects({"a": ELSEWHERE})
            time.sleep(0.03)
    run = running.result()
    assert (run.status, run.replans) == (RunStatus.FAILED, ())
    assert run.reason.endswith(f"with `showhand run --plan {run.proposed_plan_id}`")
    proposed = lab.store.plan(run.proposed_plan_id)
    assert_allclose(rig.commands[-1], proposed.start.joints, atol=1e-6)
    with pytest.raises(Unconfirmed):
        lab.run(proposed)


@pytest.mark.parametrize(
    ("staged", "difference"),
    [
        (scene(block("a", 0.45, -0.2, yaw=0.5), X), r"a has moved by \d\.\d cm"),
        (scene(block("a", 0.45, -0.25), X), r"a has turned by \d\d degrees"),
        (scene(A, X, block("new", 0.5, 0)), "only one of the two scenes has new"),
    ],
)
def test_a_plan_for_another_world_moves_nothing(taught, staged, difference):
    plan = taught.plan("on(a, x)", scene=scene(A, X))
    taught.set_scene(staged)
    before = now(taught)
    with pytest.raises(Refused, match=difference):
        taught.run(plan)
    assert now(taught) == before


def test_an_arm_that_is_jammed_is_not_planned_for_again_and_a_reset_frees_it(taught):
    plan = planned(taught, scene(A, X, block("crate", 0, 0.8, size=(0.4, 0.4, 0.4), fixed=True)), "on(a, x)")
    into_the_arm = Pose.upright(taught.gateway.state().tool_in_world.position - [0, 0, 0.1])
    taught.simulated_arm.move_object("crate", into_the_arm, at=now(taught) + 0.1)
    run = taught.run(plan)
    assert (run.status, run.replans) == (RunStatus.INTERRUPTED, ())
    with pytest.raises(Refused, match="has not passed"):
        taught.clear_stop()
    taught.set_scene(scene(A, X))
    assert (taught.gateway.state().stopped, taught.gateway.state().run) == ("", None)


@pytest.mark.parametrize(
    ("name", "pose", "at", "message"),
    [
        ("nothing", ELSEWHERE, 0, "unknown object"),
        ("x", ELSEWHERE, 0, "has no body"),
        ("a", None, 0, "both its name and its new pose"),
        ("a", ELSEWHERE, np.nan, "expected seconds"),
    ],
)
def test_a_disturbance_that_makes_no_sense_is_refused(lab, name, pose, at, message):
    lab.set_scene(scene(A, X))
    with pytest.raises(InvalidInput, match=message):
        lab.simulated_arm.move_object(name, pose, at=at)
