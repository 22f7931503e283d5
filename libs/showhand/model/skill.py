"""Skills, in three tiers: which object to use, where to work on it, and how to move there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from showhand.model.errors import InvalidInput
from showhand.model.facts import Effects, Fact
from showhand.model.pose import Pose
from showhand.model.primitive import Primitive
from showhand.model.scene import ToolKind


class Grip(StrEnum):
    KEEP = "keep"
    CLOSE = "close"
    OPEN = "open"


@dataclass(frozen=True)
class Parameter:
    name: str
    """Begins with a question mark."""
    kinds: tuple[str, ...] = ()
    """The kinds of object that it may stand for; any, if there are none."""
    is_material: bool = False


@dataclass(frozen=True)
class Operator:
    """What a skill needs and does, in terms of its parameters."""

    parameters: tuple[Parameter, ...]
    preconditions: tuple[Fact, ...]
    effects: Effects
    constraints: tuple[Fact, ...] = ()
    """Facts that hold all the way to the skill's object."""


@dataclass(frozen=True, eq=False)
class Phase:
    """A motion of the tool in the skill's key frame, and what the gripper does at its end."""

    primitive: Primitive
    then: Grip = Grip.KEEP


@dataclass(frozen=True)
class Source:
    """A stretch of a demonstration, in seconds from its first sample."""

    demonstration_id: str
    start: float
    end: float
    demonstration_version: int = 0


@dataclass(frozen=True, eq=False)
class Skill:
    """The key frame is upright, lies where the tool was when the skill took effect, and faces as the tool did."""

    name: str
    tool: ToolKind
    operator: Operator
    anchor: str
    """The parameter whose object the motion is tied to."""
    key_in_anchor: Pose
    """For a skill that puts an object down, the position is that of the object's bottom, not the tool's."""
    heading: float
    """Which way the key frame faced in the world when it was shown."""
    bearing: float
    """In which direction it lay from the arm's base."""
    phases: tuple[Phase, ...]
    sources: tuple[Source, ...] = ()
    id: str = ""
    version: int = 0
    beside: Mapping[str, Pose] = field(default_factory=dict)
    """Only for a sub-task that was kept as taught and makes several changes: where each object that it touches stood.

    Its key frame then lies at the anchor's bottom with the world's axes, and these poses, the anchor's too, are in it.
    The motion is made just as shown, so it fits only while they stand like that.
    """

    def __post_init__(self) -> None:
        self.key_in_anchor.checked("key_in_anchor")
        if self.anchor not in [parameter.name for parameter in self.operator.parameters if not parameter.is_material]:
            raise InvalidInput(f"skill {self.name!r}: its anchor {self.anchor!r} is not one of its objects")
        primitives = [phase.primitive for phase in self.phases]
        if not primitives or any(len(each.start) != 3 or each.start_quat_xyzw is None for each in primitives):
            raise InvalidInput(f"skill {self.name!r}: expected one or more phases, each a motion of a pose")

    @cached_property
    def sets_down(self) -> bool:
        """Whether all that it does is to put what is held on or in its anchor."""
        effects = self.operator.effects
        lands = any(fact.is_place and fact.arguments[1] == self.anchor for fact in effects.adds)
        return lands and not self.beside and any(fact.predicate == "held" for fact in effects.deletes)

    def parameter(self, name: str) -> Parameter:
        return next(parameter for parameter in self.operator.parameters if parameter.name == name)

    def does(self, grip: Grip) -> bool:
        return any(phase.then is grip for phase in self.phases)
