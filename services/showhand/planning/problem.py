"""A goal, a world and skills as a problem in symbols: which actions a state allows, and where they lead."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from showhand.model.facts import Amount, Effects, Fact, State
from showhand.model.goal import Goal
from showhand.model.scene import TABLE, Scene, SceneObject, Shape
from showhand.model.skill import Parameter, Skill
from showhand.planning.actions import Action
from showhand.planning.placements import is_roomy
from showhand.planning.setbacks import Setback, unmoved
from showhand.predicates import geometry, places_under

_BYSTANDERS = 12
"""How many objects that have nothing to do with the goal are considered as places to put things."""


def on_open_ground(effects: Effects) -> Effects:
    """What a skill that puts things in containers does on the table, or at a spot."""
    return replace(effects, adds=tuple(replace(f, predicate="on") if f.is_place else f for f in effects.adds))


def marked_by(spot: SceneObject, scene: Scene) -> list[str]:
    """The surface under a spot, and the wider spots around it."""
    others = [thing for thing in scene.objects if thing.shape is not Shape.SPOT or thing.radius > spot.radius]
    standing = replace(spot, size=np.full(3, 0.01))
    return [place.arguments[1] for place in places_under(standing, spot.top_in_world, others)]


class Problem:
    def __init__(
        self, skills: Sequence[Skill], scene: Scene, start: State, goal: Goal, setbacks: Sequence[Setback] = ()
    ) -> None:
        self.scene, self.goal, self.setbacks = scene, goal, setbacks
        known = {fact.arguments[0] for each in setbacks for way in (each.given, *each.ways) for fact in way}
        self.start = replace(start, facts=start.facts.union(map(unmoved, known)))
        self.skills = [skill for skill in skills if skill.tool is scene.tool.kind]
        self.wanted = {(want.container, want.material): want.scoops for want in goal.amounts}
        self.sharing, self.roomy = cache(self._sharing), cache(self._roomy)
        self._materials = scene.materials
        spots = [thing for thing in scene.objects if thing.shape is Shape.SPOT]
        marked = {name for spot in spots for name in (spot.name, *marked_by(spot, scene))} - {TABLE}
        self._ground = {TABLE, *(name for name in marked if scene[name].shape is not Shape.CONTAINER)}
        objects = self._relevant_objects(known)
        self.domains = {
            skill: {
                parameter.name: self._materials
                if parameter.is_material
                else [name for name in objects if self._fits(name, parameter, skill)]
                for parameter in skill.operator.parameters
            }
            for skill in self.skills
        }

    def actions(self, state: State) -> Iterator[Action]:
        """Skills in the order given, but one that was shown on the very place before one that is only lent to it."""
        lent = []
        for skill in self.skills:
            for binding in self._bindings(skill, state, {}):
                action = self.action(skill, binding)
                if not all(self._asked_for(gain, state) for gain in action.effects.gains):
                    continue
                if action.lifts in state.loads or self.set_back(action, state):
                    continue
                if action.sets_down and not self._is_of_kind(action.anchor, skill.parameter(skill.anchor)):
                    lent.append(action)
                else:
                    yield action
        yield from lent

    def action(self, skill: Skill, binding: dict[str, str]) -> Action:
        effects = skill.operator.effects.renamed(binding)
        if skill.sets_down and self.is_open_ground(binding[skill.anchor]):
            effects = on_open_ground(effects)
        return Action(skill, tuple(binding[parameter.name] for parameter in skill.operator.parameters), effects)

    def set_back(self, action: Action, state: State) -> bool:
        return any(each.action == action and each.stands_in(state) for each in self.setbacks)

    def holds(self, fact: Fact, state: State) -> bool:
        if fact.predicate != "room" or state.holds(fact):
            return state.holds(fact)
        # What lies in a container takes no room from its lid.
        name, place = fact.arguments
        lid = self.scene[name].radius >= self.scene[place].radius
        return self.roomy(name, place) or (lid and all(load.predicate == "in" for load in state.loads[place]))

    def after(self, state: State, action: Action) -> State:
        """An object leaves every place that it lay on, and comes to lie on all that share the point where it goes."""
        effects = action.effects
        lifted = {fact.arguments[0] for fact in effects.deletes if fact.is_place}
        left = [*(fact for name in lifted for fact in state.places.get(name, ())), *map(unmoved, lifted)]
        reached = [shared for fact in effects.adds if fact.predicate == "on" for shared in self.sharing(fact)]
        return state.after(Effects((*effects.adds, *reached), (*effects.deletes, *left), effects.gains))

    def _roomy(self, name: str, place: str) -> bool:
        return place == TABLE or is_roomy(self.scene[place], self.scene[name])

    def _sharing(self, on: Fact) -> list[Fact]:
        name, support = on.arguments
        if support == TABLE:
            return []
        # What stands on a body is on that body, wherever the plan has taken it, and on the spots that mark its top.
        marked = self.scene[support].shape is Shape.SPOT
        others = [t for t in self.scene.objects if t.name != name and (marked or t.shape is Shape.SPOT)]
        places = places_under(self.scene[name], self.scene[support].top_in_world, others)
        if not self.roomy(name, support):
            return [place for place in places if marked or TABLE not in place.arguments]
        # It may come to lie anywhere on a roomy one.
        wider = (
            p for p in places if TABLE in p.arguments or self.scene[p.arguments[1]].radius > self.scene[support].radius
        )
        return list(wider) if marked else []

    def _asked_for(self, gain: Amount, state: State) -> bool:
        """Material goes only where the goal wants more, and leaves a goal's container only if there is too much."""
        now = state.scoops(gain.container, gain.material)
        wanted = self.wanted.get((gain.container, gain.material), now)
        if gain.scoops > 0:
            return now + gain.scoops <= wanted
        if gain.material != geometry.scooped_from(
            {each: state.scoops(gain.container, each) for each in self._materials}
        ):
            return False
        return now + gain.scoops >= (wanted if any(gain.container == name for name, _ in self.wanted) else 0)

    def _bindings(self, skill: Skill, state: State, bound: dict[str, str]) -> Iterator[dict[str, str]]:
        domains, newest = self.domains[skill], next(reversed(bound), None)
        for fact in skill.operator.preconditions:
            if newest is None or newest in fact.arguments:
                decidable = all(name in bound or name not in domains for name in fact.arguments)
                if decidable and not self.holds(fact.renamed(bound), state):
                    return
        if (name := next((name for name in domains if name not in bound), None)) is None:
            yield bound
            return
        values = domains[name]
        for fact in skill.operator.preconditions:
            if fact.is_place and fact.arguments[1] == name and fact.arguments[0] in bound:
                under = {place.arguments[1] for place in state.places.get(bound[fact.arguments[0]], ())}
                values = [value for value in values if value in under]
        for value in values:
            if value not in bound.values() or value == TABLE or value in self._materials:
                yield from self._bindings(skill, state, {**bound, name: value})

    def _fits(self, name: str, parameter: Parameter, skill: Skill) -> bool:
        effects, thing = skill.operator.effects, None if name == TABLE else self.scene[name]
        # Whatever can be put down on something can be put down on the table, or at a spot.
        if skill.sets_down and parameter.name == skill.anchor and self.is_open_ground(name):
            return True
        if not self._is_of_kind(name, parameter):
            return False
        if any(fact.arguments[:1] == (parameter.name,) for fact in effects.adds + effects.deletes if fact.is_handling):
            return thing is not None and thing.movable
        hollow = thing is not None and thing.shape is Shape.CONTAINER
        receives = {fact.predicate for fact in effects.adds if fact.arguments[1:] == (parameter.name,)}
        if "in" in receives or any(gain.container == parameter.name for gain in effects.gains):
            return hollow
        # A container takes a lid only from a skill that was shown on its kind.
        return not (hollow and "on" in receives and not parameter.kinds) and bool(
            thing or parameter.name not in skill.beside
        )

    def _is_of_kind(self, name: str, parameter: Parameter) -> bool:
        return not parameter.kinds or (TABLE if name == TABLE else self.scene[name].kind) in parameter.kinds

    def is_open_ground(self, name: str) -> bool:
        """Whether it is the table, a spot, or a flat top that a spot marks."""
        return name in self._ground

    def _relevant_objects(self, blockers: set[str]) -> list[str]:
        """The table, what the goal names or is in the way, all that is piled with those or holds material, and more."""
        near = {name for fact in self.goal.facts for name in fact.arguments} | {name for name, _ in self.wanted}
        near |= blockers | {amount.container for amount in self.start.amounts}
        near |= {fact.arguments[0] for fact in self.start.facts if fact.predicate == "held"}
        links = [set(fact.arguments) - {TABLE} for fact in self.start.facts]
        while grown := {name for link in links if link & near for name in link} - near:
            near |= grown
        things = sorted(self.scene.objects, key=lambda thing: thing.shape is not Shape.SPOT)
        others = [thing.name for thing in things if thing.name not in near][:_BYSTANDERS]
        return [TABLE, *(thing.name for thing in things if thing.name in near or thing.name in others)]
