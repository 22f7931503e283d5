"""A goal, a world and skills as a problem in symbols: which actions a state allows, and how far the goal seems."""

from collections.abc import Iterator, Sequence
from functools import cache

from showhand.model.facts import Amount, Effects, Fact, State
from showhand.model.goal import Goal
from showhand.model.scene import TABLE, Scene, Shape
from showhand.model.skill import Parameter, Skill
from showhand.planning.actions import Action
from showhand.predicates import geometry, places_under

_BYSTANDERS = 12
"""How many objects that have nothing to do with the goal are considered as places to put things."""


class Problem:
    def __init__(self, skills: Sequence[Skill], scene: Scene, start: State, goal: Goal) -> None:
        self.scene, self.start, self.goal = scene, start, goal
        self.skills = [skill for skill in skills if skill.tool is scene.tool.kind]
        self._wanted = {(want.container, want.material): want.scoops for want in goal.amounts}
        self._supports = {fact.arguments[0]: fact.arguments[1] for fact in goal.facts if fact.predicate == "on"}
        self._sharing = cache(self._places_sharing)
        objects, self._materials = self._relevant_objects(), scene.materials
        self.domains = {
            skill: {
                parameter.name: self._materials
                if parameter.is_material
                else [name for name in objects if self._fits(name, parameter, skill.operator.effects)]
                for parameter in skill.operator.parameters
            }
            for skill in self.skills
        }

    def actions(self, state: State) -> Iterator[Action]:
        for skill in self.skills:
            for binding in self._bindings(skill, state, {}):
                effects = skill.operator.effects.renamed(binding)
                if all(self._asked_for(gain, state) for gain in effects.gains):
                    yield Action(skill, tuple(binding.values()), effects)

    def after(self, state: State, action: Action) -> State:
        """An object leaves every place that it lay on, and comes to lie on all that share the point where it goes."""
        effects = action.effects
        lifted = {fact.arguments[0] for fact in effects.deletes if fact.is_place}
        left = [fact for fact in state.facts if fact.is_place and fact.arguments[0] in lifted]
        reached = [shared for fact in effects.adds if fact.predicate == "on" for shared in self._sharing(fact)]
        return state.after(Effects((*effects.adds, *reached), (*effects.deletes, *left), effects.gains))

    def estimate(self, state: State) -> int:
        """Roughly how many actions are left. Moving an object or a scoopful takes two."""
        in_tool = {fact.arguments[0] for fact in state.facts if fact.predicate in ("held", "carries")}
        missing = {key: scoops - state.scoops(*key) for key, scoops in self._wanted.items()}
        on = sorted((fact for fact in state.facts if fact.predicate == "on"), key=self._bearing_on_goal)
        below = {fact.arguments[0]: fact.arguments[1] for fact in on}
        astray = {name for name in {*below, *self._supports} if self._must_move(name, below)}
        other = [fact for fact in self.goal.facts if fact.predicate != "on" and not state.holds(fact)]
        under_way = astray | {material for (_, material), scoops in missing.items() if scoops > 0}
        under_way |= {name for fact in other if fact.predicate == "in" for name in fact.arguments[:1]}
        return 2 * (sum(map(abs, missing.values())) + len(astray) + len(other)) - len(in_tool & under_way)

    def _bearing_on_goal(self, on: Fact) -> tuple[object, ...]:
        """Of an object's several supports, the one that matters most sorts last."""
        name, support = on.arguments
        return self._supports.get(name) == support, support in self._supports.values(), support != TABLE, support

    def _places_sharing(self, on: Fact) -> list[Fact]:
        name, support = on.arguments
        if support == TABLE:
            return []
        # What stands on a body is on that body, wherever the plan has taken it, and on the spots that mark its top.
        marked = self.scene[support].shape is Shape.SPOT
        others = [t for t in self.scene.objects if t.name != name and (marked or t.shape is Shape.SPOT)]
        places = places_under(self.scene[name], self.scene[support].top_in_world, others)
        return [place for place in places if marked or TABLE not in place.arguments]

    def _must_move(self, name: str, below: dict[str, str]) -> bool:
        """Whether the object, or any in the pile under it, is in the wrong place or in another's."""
        for _ in range(len(below) + 1):
            support = below.get(name)
            if self._supports.get(name, support) != support:
                return True
            if support in (None, TABLE):
                return False
            if name not in self._supports and support in self._supports.values():
                return True
            name = str(support)
        return False

    def _asked_for(self, gain: Amount, state: State) -> bool:
        """Material goes only where the goal wants more, and leaves a goal's container only if there is too much."""
        now = state.scoops(gain.container, gain.material)
        wanted = self._wanted.get((gain.container, gain.material), now)
        if gain.scoops > 0:
            return now + gain.scoops <= wanted
        if gain.material != geometry.scooped_from(
            {each: state.scoops(gain.container, each) for each in self._materials}
        ):
            return False
        return now + gain.scoops >= (wanted if any(gain.container == name for name, _ in self._wanted) else 0)

    def _bindings(self, skill: Skill, state: State, bound: dict[str, str]) -> Iterator[dict[str, str]]:
        domains, newest = self.domains[skill], next(reversed(bound), None)
        for fact in skill.operator.preconditions:
            decidable = all(name in bound or name not in domains for name in fact.arguments)
            if decidable and (newest is None or newest in fact.arguments) and not state.holds(fact.renamed(bound)):
                return
        if (name := next((name for name in domains if name not in bound), None)) is None:
            yield bound
            return
        for value in domains[name]:
            if value not in bound.values() or value in self._materials:
                yield from self._bindings(skill, state, {**bound, name: value})

    def _fits(self, name: str, parameter: Parameter, effects: Effects) -> bool:
        thing = None if name == TABLE else self.scene[name]
        if parameter.kinds and (thing.kind if thing else TABLE) not in parameter.kinds:
            return False
        hollow = thing is not None and thing.shape is Shape.CONTAINER
        if Fact("held", (parameter.name,)) in effects.adds + effects.deletes:
            return thing is not None and thing.movable
        receives = {fact.predicate for fact in effects.adds if fact.arguments[1:] == (parameter.name,)}
        if "in" in receives or any(gain.container == parameter.name for gain in effects.gains):
            return hollow
        return not (hollow and "on" in receives)

    def _relevant_objects(self) -> list[str]:
        """The table, what the goal names, all that is piled with those or holds material, and a few more."""
        near = {name for fact in self.goal.facts for name in fact.arguments} | {name for name, _ in self._wanted}
        near |= {amount.container for amount in self.start.amounts}
        near |= {fact.arguments[0] for fact in self.start.facts if fact.predicate == "held"}
        links = [set(fact.arguments) - {TABLE} for fact in self.start.facts]
        while grown := {name for link in links if link & near for name in link} - near:
            near |= grown
        things = sorted(self.scene.objects, key=lambda thing: thing.shape is not Shape.SPOT)
        others = [thing.name for thing in things if thing.name not in near][:_BYSTANDERS]
        return [TABLE, *(thing.name for thing in things if thing.name in near or thing.name in others)]
