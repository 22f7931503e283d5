"""Goals, and the short expressions in which people write them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from showhand.model.errors import InvalidInput, unknown
from showhand.model.facts import Amount, Fact, State
from showhand.model.scene import NAME, SPOT_RADIUS, TABLE, WALL, Scene, SceneObject, Shape, spot

MAX_GOAL_LENGTH = 10_000
MAX_SCOOPS = 200
_ARGUMENTS = {
    "amount": ("container", "material"),
    "on": ("object", "support"),
    "in": ("object", "container"),
    "held": ("object",),
    "carries": ("material",),
    "clear": ("object",),
    "empty": (),
}
_CLAUSE = re.compile(rf"\s*({NAME})\s*\(([^()]*)\)\s*(?:==?\s*([^\s,&]*)\s*)?")
_JOINT = re.compile(r"and\b|,|&&?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")


@dataclass(frozen=True, eq=False)
class Goal:
    facts: tuple[Fact, ...]
    amounts: tuple[Amount, ...]
    places: tuple[SceneObject, ...]
    """Spots for the places that were given as coordinates."""

    def unmet(self, state: State) -> list[Fact | Amount]:
        wrong = [want for want in self.amounts if state.scoops(want.container, want.material) != want.scoops]
        return [*(fact for fact in self.facts if not state.holds(fact)), *wrong]


def demonstration_in(text: str) -> str:
    """The id or name in a goal such as `as in breakfast`. Empty for a goal of clauses."""
    found = re.fullmatch(r"as\s+in\s+(.+)", text.strip(), re.IGNORECASE | re.DOTALL)
    return found[1] if found else ""


def parse_goal(text: str, scene: Scene, lab_predicates: Collection[str] = ()) -> Goal:
    """Reads clauses joined by `and`, such as `on(cup, 0.5, 0.2) and amount(jar, rice) = 2`."""
    if len(text) > MAX_GOAL_LENGTH:
        raise InvalidInput(f"goal: longer than {MAX_GOAL_LENGTH:,} characters")
    if demonstration_in(text):
        raise InvalidInput("goal: only the planner takes 'as in' and a demonstration; here, write the clauses")
    wanted: list[Fact | Amount] = []
    grown, at = scene, 0
    try:
        while True:
            if not (clause := _CLAUSE.match(text, at)):
                raise InvalidInput(f"expected a clause such as on(a, b) or amount(a, b) = 2, got {text[at:][:30]!r}")
            at = clause.start(1)
            arguments = [argument.strip() for argument in clause[2].split(",")] if clause[2].strip() else []
            if clause[1] == "on" and len(arguments) in (3, 4):
                place = _place_at(arguments[1:], grown)
                grown, arguments = grown.updated(place), [arguments[0], place.name]
            want = _meaning(clause[1], arguments, clause[3], grown, lab_predicates)
            if clash := next((other for other in wanted if _contradict(want, other, grown)), None):
                raise InvalidInput(f"{want} contradicts {clash}")
            wanted.append(want)
            if isinstance(want, Fact) and want.is_place and _rests_on_itself(want.arguments[0], wanted):
                raise InvalidInput(f"with {want}, {want.arguments[0]} would rest on itself")
            if (at := clause.end()) == len(text):
                break
            if not (joint := _JOINT.match(text, at)):
                raise InvalidInput(f"expected 'and' or the end, got {text[at:][:30]!r}")
            at = joint.end()
    except InvalidInput as error:
        raise InvalidInput(f"goal, column {at + 1}: {error}") from None
    return Goal(
        tuple(dict.fromkeys(want for want in wanted if isinstance(want, Fact))),
        tuple(dict.fromkeys(want for want in wanted if isinstance(want, Amount))),
        grown.objects[len(scene.objects) :],
    )


def _place_at(coordinates: list[str], scene: Scene) -> SceneObject:
    if not all(_NUMBER.fullmatch(text) for text in coordinates):
        raise InvalidInput(f"expected a place as x, y or x, y, z in metres, got {', '.join(coordinates)!r}")
    numbers = [float(text) for text in coordinates]
    position = np.array([*numbers, 0.0][:3])
    for thing in scene.objects:
        is_point = thing.shape is Shape.SPOT and thing.radius == SPOT_RADIUS
        if is_point and np.allclose(thing.pose_in_world.position, position, rtol=0, atol=1e-6):
            return thing
    return spot(f"({', '.join(f'{number:g}' for number in numbers)})", position)


def _meaning(
    predicate: str, arguments: list[str], count: str | None, scene: Scene, lab_predicates: Collection[str]
) -> Fact | Amount:
    if predicate not in _ARGUMENTS and predicate not in lab_predicates:
        raise unknown("predicate", predicate, [*_ARGUMENTS, *lab_predicates])
    roles = _ARGUMENTS.get(predicate, ("support",) * len(arguments))
    if len(arguments) != len(roles):
        raise InvalidInput(f"expected {predicate}({', '.join(roles)}), got {len(arguments)} arguments")
    for role, name in zip(roles, arguments, strict=True):
        _check_argument(role, name, scene)
    if len(set(arguments)) < len(arguments) and predicate in ("on", "in"):
        raise InvalidInput(f"{arguments[0]!r} cannot be {predicate} itself")
    if predicate != "amount":
        if count is not None:
            raise InvalidInput(f"only amount(...) takes '=', not {predicate}(...)")
        return Fact(predicate, tuple(arguments))
    if not re.fullmatch("[0-9]{1,6}", count or ""):
        raise InvalidInput(f"expected amount(...) = a whole number of scoopfuls, got {count or 'none'}")
    want = Amount(arguments[0], arguments[1], int(count or 0))
    if abs(want.scoops - scene[want.container].contents.get(want.material, 0)) > MAX_SCOOPS:
        raise InvalidInput(f"{want} is over {MAX_SCOOPS} scoopfuls from what is there")
    return want


def _check_argument(role: str, name: str, scene: Scene) -> None:
    if role == "material":
        if name not in scene.materials:
            raise unknown("material", name, scene.materials)
    elif (role, name) != ("support", TABLE):
        shape = scene[name].shape
        if role == "container" and shape is not Shape.CONTAINER:
            raise InvalidInput(f"{name!r} is a {shape}, not a container")


def _contradict(a: Fact | Amount, b: Fact | Amount, scene: Scene) -> bool:
    if isinstance(a, Amount) and isinstance(b, Amount):
        return (a.container, a.material) == (b.container, b.material) and a != b
    if not (isinstance(a, Fact) and isinstance(b, Fact)) or a == b:
        return False
    if a.is_place and b.is_place and a.arguments[0] == b.arguments[0]:
        return not (_marks(a.arguments[1], b.arguments[1], scene) or _marks(b.arguments[1], a.arguments[1], scene))
    return _excludes(a, b) or _excludes(b, a)


def _rests_on_itself(name: str, wanted: list[Fact | Amount]) -> bool:
    supports, under = dict[str, list[str]](), {name}
    for want in wanted:
        if isinstance(want, Fact) and want.is_place:
            supports.setdefault(want.arguments[0], []).append(want.arguments[1])
    while under := {support for thing in under for support in supports.pop(thing, ())}:
        if name in under:
            return True
    return False


def _marks(name: str, place: str, scene: Scene) -> bool:
    """Whether `name` is a spot that may lie on or in that place, so that a thing can be at both."""
    if name == TABLE or scene[name].shape is not Shape.SPOT:
        return False
    point = scene[name].pose_in_world.position
    if place == TABLE:
        return bool(point[2] < WALL)
    return bool(np.hypot(*(point - scene[place].pose_in_world.position)[:2]) < scene[place].radius)


def _excludes(a: Fact, b: Fact) -> bool:
    if a.predicate in ("held", "carries") and b.predicate in ("held", "carries", "empty"):
        return True
    if a.predicate == "on" and b.predicate == "clear":
        return a.arguments[1] == b.arguments[0]
    return a.is_place and b.predicate == "held" and a.arguments[0] == b.arguments[0]
