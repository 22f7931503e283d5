"""Decides success from the simulator's own state. It shares no code with the predicates and never sees a plan."""

import math

from showhand.model import quaternions
from showhand.model.facts import Fact
from showhand.model.goal import Goal
from showhand.model.scene import TABLE, WALL, Scene, SceneObject, Shape
from showhand.model.truth import Truth
from showhand.model.verdict import Verdict

_FLUSH = 0.004
_UPRIGHT = math.cos(math.radians(10))


def judge(goal: Goal, truth: Truth) -> Verdict:
    scene = truth.world.scene.updated(*goal.places)
    checks = [_check_fact(fact, scene, truth) for fact in goal.facts]
    for container in dict.fromkeys(want.container for want in goal.amounts):
        # A material that the goal does not name must be as it was.
        asked = {want.material: want.scoops for want in goal.amounts if want.container == container}
        wanted, found = {**truth.staged[container].contents, **asked}, scene[container].contents
        right = all(wanted.get(material, 0) == found.get(material, 0) for material in {*wanted, *found})
        listed = ", ".join(f"{scoops} {material}" for material, scoops in sorted(found.items()) if scoops)
        checks.append((right, f"{container} holds {listed or 'nothing'}"))
    faults = [finding for met, finding in checks if not met]
    if truth.spilled:
        faults.append(f"{truth.spilled} spilled")
    return Verdict((*faults, *truth.hits), tuple(finding for _, finding in checks))


def _check_fact(fact: Fact, scene: Scene, truth: Truth) -> tuple[bool, str]:
    in_tool = truth.world.held or truth.world.load
    match fact.predicate, fact.arguments:
        case (("held" | "carries"), (name,)):
            return in_tool == name, f"the tool holds {in_tool or 'nothing'}"
        case "empty", ():
            return not in_tool, f"the tool holds {in_tool or 'nothing'}"
        case (("on" | "in"), (name, _)) if name == truth.world.held:
            return False, f"{name} is still in the gripper"
        case "on", (name, support):
            return _stands_on(scene[name], None if support == TABLE else scene[support])
        case "in", (name, container):
            x, y, z = scene[container].pose_in_world.inverse().apply(scene[name].pose_in_world.position)
            inside = bool(math.hypot(x, y) < scene[container].radius - WALL and 0 < z < scene[container].height)
            return inside, f"{name} is {'in' if inside else 'not in'} {container}"
        case "clear", (name,):
            bodies = (thing for thing in scene.objects if thing.shape is not Shape.SPOT and thing.name != name)
            above = [thing.name for thing in bodies if _stands_on(thing, scene[name])[0]]
            return not above, f"{', '.join(above) or 'nothing'} is on {name}"
    return False, f"the judge cannot decide {fact}"


def _stands_on(thing: SceneObject, support: SceneObject | None) -> tuple[bool, str]:
    if quaternions.rotate(thing.pose_in_world.quat_xyzw, [0, 0, 1])[2] < _UPRIGHT:
        return False, f"{thing.name} is not upright"
    if support is None:
        height = float(thing.pose_in_world.position[2])
        return abs(height) < _FLUSH, f"{thing.name} is {1000 * abs(height):.1f} mm above the table"
    x, y, z = support.pose_in_world.inverse().apply(thing.pose_in_world.position) - [0, 0, support.height]
    if support.shape is Shape.BOX:
        over = abs(x) <= support.size[0] / 2 and abs(y) <= support.size[1] / 2
    else:
        over = math.hypot(x, y) <= support.radius
    return bool(
        over and abs(z) < _FLUSH
    ), f"{thing.name} is {1000 * math.hypot(x, y, z):.1f} mm from the centre of {support.name}"
