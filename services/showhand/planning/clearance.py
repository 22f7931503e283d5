"""Whether a planned step still passes what the run has put down, which never lands just where it was meant to."""

from collections.abc import Collection
from dataclasses import replace

from showhand.kinematics.arm import Arm
from showhand.kinematics.collision import Obstacles
from showhand.model.plan import Step
from showhand.model.skill import Grip
from showhand.model.world import World

_MARGIN = 0.001


def in_the_way(step: Step, put_down: Collection[str], world: World, arm: Arm) -> str:
    """One of these objects that the step would touch where it is seen now, and does not work on."""
    if not (names := set(put_down).intersection(world.scene.names) - {*step.arguments, world.held}):
        return ""
    things = tuple(thing for thing in world.scene.objects if thing.name in names or thing.name == world.held)
    world = replace(world, scene=replace(world.scene, objects=things))
    obstacles = Obstacles(arm, world.scene, _MARGIN, [world.held] if world.held else [], table=False)
    for motion in step.motions:
        obstacles.arrange(world)
        if touched := names & obstacles.touched(motion.joints):
            return min(touched)
        if motion.then is Grip.CLOSE:  # what it lifts leaves by the way that the open fingers came
            break
        if motion.then is Grip.OPEN:
            world = replace(world, held="", gripper=None)
    return ""
