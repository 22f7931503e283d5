"""A sub-task that makes several changes in one motion. It is made just as it was shown, or not at all."""

from collections.abc import Iterator

import numpy as np

from showhand.model.pose import Pose
from showhand.model.scene import Scene, Shape, ToolKind
from showhand.model.world import World
from showhand.planning.actions import Action
from showhand.planning.misfit import Misfit, Stage
from showhand.planning.tool_paths import WORKING_MARGIN, Way, moved, shown

_SHIFT_ALLOWED = {ToolKind.SCOOP: 0.02, ToolKind.GRIPPER: 0.005}
_TURN_ALLOWED = np.radians(6)


def ways(action: Action, world: World) -> Iterator[Way]:
    if reason := misplaced(action, world.scene):
        raise Misfit(Stage.EFFECT, reason)
    yield Way(moved(_key(action, world.scene), shown(action.skill)), WORKING_MARGIN)


def misplaced(action: Action, scene: Scene, only_fixed: bool = False) -> str:
    """In words, which of the action's objects does not stand beside the others as it did."""
    skill = action.skill
    things = {parameter: scene[action[parameter]] for parameter in skill.beside}
    if only_fixed and skill.tool is ToolKind.GRIPPER and any(thing.movable for thing in things.values()):
        return ""
    for parameter, thing in things.items():
        then = _key(action, scene) @ skill.beside[parameter]
        turn = np.abs(np.arcsin(np.sin(2 * (thing.pose_in_world.yaw - then.yaw)))) / 2
        if (shift := np.linalg.norm(thing.pose_in_world.position - then.position)) > _SHIFT_ALLOWED[skill.tool]:
            change = f"and {action.anchor} have shifted by {100 * shift:.1f} cm against each other"
        elif thing.shape is Shape.BOX and thing.movable and turn > _TURN_ALLOWED:
            change = f"has turned by {np.degrees(turn):.0f} degrees"
        else:
            continue
        return f"it touches {len(things)} objects in one motion, and {thing.name} {change}"
    return ""


def _key(action: Action, scene: Scene) -> Pose:
    return Pose.upright(scene[action.anchor].pose_in_world.position)
