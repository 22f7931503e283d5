"""`find_path` on MotionBenchMaker's Panda problems, beside the RRT-Connect of OMPL and of roboplan, in one run.

Every planner has Showhand's own Panda: the maker's collision meshes, and the standard gripper with each finger at the
benchmark's 0.065 m. The joint limits are the benchmark's, and there is no table and no margin. Times are the
processor's, and leave out loading the scene.
"""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
from roboplan import core

from benchmarks.figures import SHARED_DATA, Figure
from showhand.kinematics import _sweep, elements, urdf
from showhand.kinematics.arm import Arm, arm_with
from showhand.kinematics.collision import LEAST_GAP, Obstacles, densely
from showhand.kinematics.profiles import arm_profile
from showhand.kinematics.transit import find_path, warm_up
from showhand.model.arrays import Array, lengths
from showhand.model.pose import Pose
from showhand.model.scene import Scene, SceneObject, Shape, Tool, ToolKind
from showhand.model.solids import TABLE_SLAB, solids_of
from showhand.model.world import World

FOLDER = SHARED_DATA / "motion_problems"
PEER_STEP = 0.01
"""Radians between the checks of a peer that samples."""
PEER_SECONDS, FINGER_GAP = 5.0, 0.13
PEER_RANGE = 0.5
"""Radians of a peer's longest step. OMPL's mean time is longer at 0.25, 1 and 2."""
OURS = "find_path"


class Oracle:
    """The same question put to roboplan, which shares no code with `Obstacles`: Pinocchio, and coal on triangles."""

    def __init__(self, arm: Arm, world: World, table: bool = True) -> None:
        robot, loose = urdf.compose(arm.profile, arm.tool), [t for t in world.scene.objects if t.name != world.held]
        links = [link.attrib["name"] for link in robot.findall("link[collision]")]
        chain, hand = links[: links.index(urdf.TOOL_LINK) + 1], links[links.index(urdf.TOOL_LINK) :]
        bodies = [(thing.pose_in_world, solids_of(thing)) for thing in loose] + [(Pose.upright(), [TABLE_SLAB])] * table
        around = [replace(s, pose_in_parent=pose @ s.pose_in_parent) for pose, solids in bodies for s in solids]
        urdf.add_part(robot, "around", around, mass=0)
        elements.add_joint(robot, "fixed", urdf.WORLD_LINK, "around", Pose.upright())
        if world.held:
            urdf.add_part(robot, "held", solids_of(world.scene[world.held]), mass=0)
            elements.add_joint(robot, "fixed", urdf.TOOL_LINK, "held", world.held_in_tool)
            hand.append("held")
        for limit in robot.findall("joint[@type='prismatic']/limit"):
            limit.set("upper", str(FINGER_GAP))
        self.scene = core.Scene("scene", core.loadUrdfSceneDescriptionFromXml(urdf.as_text(robot)))
        self.scene.addGroup("arm", list(arm.joint_names))
        neighbours = [(chain[i], chain[j]) for i, j in combinations(range(len(chain)), 2) if j - i <= 2]
        self.scene.setCollisions([*neighbours, *combinations(hand, 2), *product(chain[:1], ["around"])], False)
        self._fingers = np.full(2 if arm.tool.kind is ToolKind.GRIPPER else 0, world.finger_gap / 2)
        self.scene.setJointPositions(np.concatenate([arm.profile.home, self._fingers]))

    def clear(self, joints: Array, step: float = PEER_STEP / 10) -> bool:
        points = densely(joints, step)
        rows = np.column_stack([points, np.tile(self._fingers, (len(points), 1))])
        return not any(map(self.scene.hasCollisions, rows))


@dataclass(frozen=True)
class Problem:
    ends: Array
    obstacles: Obstacles
    oracle: Oracle
    seed: int


Planner = Callable[[Problem], Callable[[], Array | None]]
"""Sets a problem up, and gives what is timed."""


def problems(every: int) -> Iterator[Problem]:
    limits = elements.read_robot(FOLDER / "panda_spherized.urdf").findall("joint[@type='revolute']/limit")
    lower, upper = (np.array([float(limit.attrib[side]) for limit in limits]) for side in ("lower", "upper"))
    arm = arm_with(replace(arm_profile("panda"), lower=lower, upper=upper), Tool())
    for seed, line in enumerate((FOLDER / "panda_problems.jsonl").read_text().splitlines()[::every]):
        problem = json.loads(line)
        world = World(Scene(objects=tuple(map(_thing, problem["obstacles"]))), gripper=FINGER_GAP)
        obstacles = Obstacles(arm, world.scene, 0.0, table=False)
        obstacles.arrange(world)
        yield Problem(np.array([problem["start"], problem["goal"]]), obstacles, Oracle(arm, world, table=False), seed)


def _thing(obstacle: dict[str, Any]) -> SceneObject:
    shape, dims = Shape(obstacle["type"]), obstacle["dims"]
    size = np.array(dims if shape is Shape.BOX else [2 * dims[1], 2 * dims[1], dims[0]], float)
    centre = Pose(np.array(obstacle["xyz"], float), np.array(obstacle["quat_xyzw"], float))
    return SceneObject(obstacle["id"], "obstacle", shape, size, centre @ Pose.upright([0, 0, -size[2] / 2]), fixed=True)


def ours(problem: Problem) -> Callable[[], Array | None]:
    return lambda: find_path(problem.obstacles, problem.ends[0], problem.ends[1], None, problem.seed)


def with_ompl(sweeps: bool, simplifies: bool) -> Planner:
    """OMPL calls Showhand's compiled check directly: at samples, or, if it `sweeps`, once for a whole line."""
    from ompl import base, geometric, util

    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)

    def set_up(problem: Problem) -> Callable[[], Array | None]:
        profile, layout, n = problem.obstacles.arm.profile, problem.obstacles.layout(), problem.ends.shape[1]
        space, bounds, line = base.RealVectorStateSpace(n), base.RealVectorBounds(n), np.empty((2, n))
        for k in range(n):
            bounds.setLow(k, profile.lower[k])
            bounds.setHigh(k, profile.upper[k])
        space.setBounds(bounds)
        setup, posture = geometric.SimpleSetup(space), line[:1]
        information = setup.getSpaceInformation()

        def valid(state: Any) -> bool:
            line[0] = state[0:n]
            return _sweep.sweep(layout, posture, LEAST_GAP)

        class Sweeps(base.MotionValidator):  # type: ignore[misc]
            def checkMotion(self, start: Any, end: Any) -> bool:
                line[1] = start[0:n]
                return valid(end) and _sweep.sweep(layout, line, LEAST_GAP)

        setup.setStateValidityChecker(valid)
        information.setStateValidityCheckingResolution(PEER_STEP / space.getMaximumExtent())
        if sweeps:
            information.setMotionValidator(Sweeps(information))
        states = [space.allocState(), space.allocState()]
        for state, joints in zip(states, problem.ends, strict=True):
            state[0:n] = joints.tolist()
        setup.setStartAndGoalStates(*states)
        planner = geometric.RRTConnect(information)
        planner.setRange(PEER_RANGE)
        setup.setPlanner(planner)
        setup.setup()

        def plan() -> Array | None:
            setup.solve(PEER_SECONDS)
            if not setup.haveExactSolutionPath():
                return None
            if simplifies:
                simplifier = geometric.PathSimplifier(information)
                simplifier.reduceVertices(setup.getSolutionPath())
                simplifier.partialShortcutPath(setup.getSolutionPath())
            return np.array([state[0:n] for state in setup.getSolutionPath().getStates()])

        return plan

    return set_up


def with_roboplan(problem: Problem) -> Callable[[], Array | None]:
    from roboplan import rrt

    options = rrt.RRTOptions(
        "arm", max_nodes=100_000, collision_check_step_size=PEER_STEP, max_planning_time=PEER_SECONDS, rrt_connect=True
    )
    options.max_connection_distance = PEER_RANGE
    planner, names = rrt.RRT(problem.oracle.scene, options), list(problem.obstacles.arm.joint_names)
    planner.setRngSeed(problem.seed)

    def plan() -> Array | None:
        try:
            return np.array(planner.plan(*(core.JointConfiguration(names, end) for end in problem.ends), []).positions)
        except RuntimeError:
            return None

    return plan


def run(quick: bool) -> Iterator[Figure]:
    warm_up()
    planners: dict[str, Planner] = {
        OURS: ours,
        "OMPL, sampling": with_ompl(sweeps=False, simplifies=False),
        "OMPL, our sweep": with_ompl(sweeps=True, simplifies=False),
        "OMPL, our sweep, shortened": with_ompl(sweeps=True, simplifies=True),
        "roboplan": with_roboplan,
    }
    seconds, paths = defaultdict(list), defaultdict(list)
    # The fine check takes most of the run's time, so it is spared the peers that share our sweep.
    collided = {name: 0 for name in planners if "our sweep" not in name}
    count = blocked = 0
    for problem in problems(every=5 if quick else 1):
        count += 1
        blocked += not all(problem.oracle.clear(end[None]) for end in problem.ends)
        found: dict[str, Array] = {}
        # Whichever goes first finds the processor's caches cold, so they take turns.
        for name in np.roll(list(planners), count).tolist():
            plan, began = planners[name](problem), time.process_time()
            path = plan()
            seconds[name].append(time.process_time() - began)
            if path is not None:
                found[name] = path
                paths[name].append(path)
        for name in found.keys() & collided.keys():
            collided[name] += not problem.oracle.clear(found[name])
    yield Figure("motion problems", count)
    yield Figure("motion problems whose start or goal collides (count as unsolved)", blocked)
    for name in planners:
        is_ours, travels = name == OURS, [lengths(np.diff(path, axis=0)).sum() for path in paths[name]]
        yield Figure(f"{name}: solved", 100 * len(travels) / count, "%", at_least=99 if is_ours else None)
        if name in collided:
            yield Figure(f"{name}: colliding at {PEER_STEP / 10} rad", collided[name], at_most=0 if is_ours else None)
        yield Figure(f"{name}: median time", 1000 * float(np.median(seconds[name])), "ms")
        yield Figure(f"{name}: mean time", 1000 * float(np.mean(seconds[name])), "ms")
        yield Figure(f"{name}: mean length", float(np.mean(travels)), "rad")
    for average, target in ((np.mean, 2), (np.median, None)):
        times = {name: float(average(seconds[name])) for name in planners}
        ratio = min(times[name] for name in planners if name != OURS) / times[OURS]
        yield Figure(f"{OURS}: times faster than the best peer, by the {average.__name__}", ratio, at_least=target)
