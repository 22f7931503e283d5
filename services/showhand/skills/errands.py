"""One-clause goals of a scene, with the kinds of change that each calls for. Reach and collisions are left out."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

from showhand.model.facts import Amount, Effects, Fact
from showhand.model.scene import TABLE, Scene, SceneObject, Shape, ToolKind
from showhand.model.skill import Skill
from showhand.model.world import World
from showhand.planning.anchors import THINNEST
from showhand.planning.gripping import WIDEST
from showhand.predicates import geometry, state_of

_SHALLOWEST = 0.035
"""Metres of loose material under which a scoop cannot dip."""


@dataclass(frozen=True)
class Need:
    """A kind of change. What is None may be of any kind."""

    tool: ToolKind
    takes_up: bool
    relation: str | None
    """Whether the place that is left or reached is one to be on or in. Loose material is always in."""
    thing_kind: str | None
    place_kind: str | None

    def is_met_by(self, skill: Skill) -> bool:
        effects, kinds = skill.operator.effects, {each.name: each.kinds for each in skill.operator.parameters}
        return skill.tool is self.tool and any(
            self.relation in (None, relation)
            and all(
                kind in (None, *kinds[name]) or not kinds[name] for kind, name in zip(self._kinds, names, strict=True)
            )
            for relation, *names in _moves(effects, self.takes_up)
        )

    def includes(self, other: "Need") -> bool:
        """Whether a skill for this one serves the other too."""
        return all(wanted in (None, mine) for mine, wanted in zip(astuple(self), astuple(other), strict=True))

    @property
    def _kinds(self) -> tuple[str | None, str | None]:
        return self.thing_kind, self.place_kind


@dataclass(frozen=True)
class Errand:
    clause: Fact | Amount
    needs: frozenset[Need]
    words: str
    """What to do, such as "pick up can and put it in bin"."""


class Errands:
    def __init__(self, world: World, skills: Sequence[Skill]) -> None:
        self._scene, self._state, self._skills = world.scene, state_of(world), skills
        self._places = {name: min(facts) for name, facts in self._state.places.items()}

    def of_the_scene(self) -> Iterator[Errand]:
        """Each that takes one cycle: a clear object to a clear place, or a scoopful to where it spoils no stock."""
        scene, state = self._scene, self._state
        if scene.tool.kind is ToolKind.SCOOP:
            clauses: list[Fact | Amount] = [
                Amount(thing.name, material, state.scoops(thing.name, material) + 1)
                for thing in scene.objects
                for material in scene.materials
                if thing.shape is Shape.CONTAINER and self._scoopable(thing) in ("", material)
            ]
        else:
            free = [thing for thing in scene.objects if thing.name not in state.loads]
            places = [("on", TABLE), *(("in" if t.shape is Shape.CONTAINER else "on", t.name) for t in free)]
            facts = (Fact(how, (t.name, place)) for t in free for how, place in places if place != t.name)
            clauses = [fact for fact in facts if not state.holds(fact)]
        return filter(None, map(self.to_reach, clauses))

    def to_reach(self, clause: Fact | Amount) -> Errand | None:
        """None if the tool cannot do it, or if it is no matter of taking up and giving up."""
        if isinstance(clause, Amount):
            more = clause.scoops > self._state.scoops(clause.container, clause.material)
            return self._with_scoop(clause, clause.material, clause.container) if more else None
        if clause.predicate == "carries":
            return self._with_scoop(clause, clause.arguments[0], "")
        return self._with_gripper(clause) if clause.is_place or clause.predicate == "held" else None

    def _with_scoop(self, clause: Fact | Amount, material: str, into: str) -> Errand | None:
        def need(takes_up: bool, container: SceneObject) -> Need:
            return Need(ToolKind.SCOOP, takes_up, "in", None, container.kind)

        sources = [t for t in self._scene.objects if t.name != into and self._scoopable(t) == material]
        if not sources or self._scene.tool.kind is not ToolKind.SCOOP:
            return None
        source = max(sources, key=lambda thing: any(map(need(True, thing).is_met_by, self._skills)))
        needs = {need(True, source), *([need(False, self._scene[into])] if into else [])}
        return Errand(
            clause, frozenset(needs), f"scoop {material} from {source.name}" + f" and pour it into {into}" * bool(into)
        )

    def _with_gripper(self, clause: Fact) -> Errand | None:
        scene, thing = self._scene, self._scene[clause.arguments[0]]
        if not _graspable(thing, scene):
            return None
        needs, words = {self._taking(thing)}, f"pick up {thing.name}"
        if inside := next((f.arguments[1] for f in self._state.places.get(thing.name, ()) if f.predicate == "in"), ""):
            words = f"take {thing.name} out of {inside}"
        if clause.is_place:
            place = None if clause.arguments[1] == TABLE else scene[clause.arguments[1]]
            if place and clause.predicate == "in" and thing.radius >= place.radius:
                return None
            if place and place.shape is not Shape.SPOT:
                needs.add(Need(ToolKind.GRIPPER, False, clause.predicate, thing.kind, place.kind))
            else:
                needs.add(_setting_aside(thing))
            words += f" and put it {clause.predicate} {place.name if place else 'the table'}"
        lids = [cover for cover in self._piled_on(inside) if self._places[cover.name].predicate == "on"]
        for cover in (*self._piled_on(thing.name), *lids):
            needs |= {self._taking(cover), _setting_aside(cover)}
            words = f"set {cover.name} aside, then {words}"
        return Errand(clause, frozenset(needs), words)

    def _taking(self, thing: SceneObject) -> Need:
        place = self._places.get(thing.name)
        return Need(ToolKind.GRIPPER, True, place.predicate if place else None, thing.kind, None)

    def _piled_on(self, name: str) -> Iterator[SceneObject]:
        """From the bottom up."""
        for above, _ in sorted(fact.arguments for fact in self._state.loads.get(name, ())):
            yield self._scene[above]
            yield from self._piled_on(above)

    def _scoopable(self, container: SceneObject) -> str:
        depth = geometry.surface_height(container, self._scene.tool) - container.pose_in_world.position[2]
        return geometry.scooped_from(container.contents) if container.contents and depth >= _SHALLOWEST else ""


def _setting_aside(thing: SceneObject) -> Need:
    """The planner lends any way of putting a thing down to the table, and to a spot."""
    return Need(ToolKind.GRIPPER, False, None, thing.kind, None)


def _graspable(thing: SceneObject, scene: Scene) -> bool:
    fits = thing.size[:2].min() <= WIDEST and thing.height >= THINNEST
    return bool(scene.tool.kind is ToolKind.GRIPPER and thing.movable and fits)


def _moves(effects: Effects, takes_up: bool) -> Iterator[tuple[str, ...]]:
    """The relation, the thing and the place, of whatever leaves a place or else of whatever comes to one."""
    yield from (
        (fact.predicate, *fact.arguments) for fact in (effects.deletes if takes_up else effects.adds) if fact.is_place
    )
    yield from (("in", gain.material, gain.container) for gain in effects.gains if (gain.scoops < 0) == takes_up)
