"""What guides the search: which objects must still move, how far the goal seems, and which actions are of any use."""

from collections import defaultdict
from functools import cache

from showhand.model.facts import EMPTY, Fact, State
from showhand.model.scene import TABLE
from showhand.planning.actions import Action
from showhand.planning.problem import Problem
from showhand.predicates import lab_predicates


class Guide:
    def __init__(self, problem: Problem) -> None:
        self._problem, facts = problem, problem.goal.facts
        self._places: dict[str, set[Fact]] = defaultdict(set)
        for fact in facts:
            if fact.is_place:
                self._places[fact.arguments[0]].add(fact)
        self._places = dict(self._places)
        self._to_hold, self._to_clear = ({f.arguments[0] for f in facts if f.predicate == p} for p in ("held", "clear"))
        self._others = [fact for fact in facts if not fact.is_handling and fact.predicate not in ("clear", "empty")]
        self._opaque = any(fact.predicate in lab_predicates() for fact in facts)
        """Nothing is known of what a lab's own predicate needs."""
        self._liftable = {
            name
            for skill, domains in problem.domains.items()
            for fact in skill.operator.effects.deletes
            if fact.is_place
            for name in domains.get(fact.arguments[0], ())
        }
        self.astray = cache(self._astray)

    def estimate(self, state: State) -> int:
        """Roughly how many actions are left. Moving an object or a scoopful takes two, and four by way of the table."""
        missing = {key: scoops - state.scoops(*key) for key, scoops in self._problem.wanted.items()}
        left = 2 * sum(map(abs, missing.values())) + sum(not state.holds(fact) for fact in self._others)
        left -= any(scoops > 0 and state.holds(Fact("carries", (key[1],))) for key, scoops in missing.items())
        astray = self.astray(state)
        for name in astray:
            if name != state.held:
                left += 4 if self._covers_its_place(name, state) else 2 - (name in self._to_hold)
            else:
                left += 1 if all(self._ready(place, state) for place in self._places.get(name, ())) else 3
        return left + bool(state.held and state.held not in astray and (left or EMPTY in self._problem.goal.facts))

    def piled(self, state: State) -> int:
        """Breaks ties: how many of the objects that must move still lie on another such, or where the held one goes."""
        astray = self.astray(state)
        taken = astray.union(place.arguments[1] for place in self._places.get(state.held, ())) - {TABLE}
        return sum(place.arguments[1] in taken for name in astray for place in state.places.get(name, ()))

    def of_use(self, action: Action, state: State) -> bool:
        """Only what must move is lifted. It goes where it belongs, or else on the table if that has room."""
        if self._opaque or action.skill.beside:
            return True
        if action.lifts:
            return action.lifts in self.astray(state)
        if not action.sets_down or action.anchor == TABLE:
            return True
        name = action.sets_down
        if any(place.arguments[1] == action.anchor for place in self._places.get(name, ())):
            return True
        return any(
            each.action.sets_down == name and each.action.anchor == TABLE and each.stands_in(state)
            for each in self._problem.setbacks
        )

    def _astray(self, state: State) -> frozenset[str]:
        """What is not where it belongs, and all that lies on those, in their places or in their way."""
        found: set[str] = set()
        waiting = [name for name, places in self._places.items() if not places <= state.facts]
        waiting += self._to_hold - {state.held}
        waiting += (f.arguments[0] for p in self._to_clear for f in state.loads.get(p, ()) if f.predicate == "on")
        while waiting:
            if (name := waiting.pop()) in found:
                continue
            found.add(name)
            waiting += (fact.arguments[0] for fact in state.loads.get(name, ()))
            for place in self._places.get(name, ()):
                waiting += self._occupants(place, state)
            for each in self._problem.setbacks:
                if each.ways and self._is_needed_for(name, each.action, state) and each.stands_in(state):
                    ways = [{fact.arguments[0] for fact in way & state.facts} for way in each.ways]
                    waiting += min(ways, key=lambda way: (not way <= self._liftable, bool(way & found), len(way)))
        return frozenset(found)

    def _occupants(self, place: Fact, state: State) -> list[str]:
        """What must leave for an object to take its place. A lid must, however large the container is."""
        name, support = place.arguments
        roomy = self._problem.roomy(name, support)
        return [
            fact.arguments[0]
            for fact in state.loads.get(support, ())
            if fact.arguments[0] != name
            and (not roomy if fact.predicate == place.predicate else fact.predicate == "on")
        ]

    def _is_needed_for(self, name: str, action: Action, state: State) -> bool:
        if action.lifts:
            return action.lifts == name != state.held
        return action.sets_down == name and any(p.arguments[1] == action.anchor for p in self._places.get(name, ()))

    def _ready(self, place: Fact, state: State) -> bool:
        return place.arguments[1] not in self.astray(state) and not self._occupants(place, state)

    def _covers_its_place(self, name: str, state: State) -> bool:
        """Whether something that belongs under it lies under it now, so that it cannot go straight there."""
        now, later = set[str](), set[str]()
        for found, places in ((now, state.places), (later, self._places)):
            waiting = [name]
            while waiting:
                under = {fact.arguments[1] for fact in places.get(waiting.pop(), ())} - found - {TABLE}
                found |= under
                waiting += under
        return any(each in self.astray(state) or not self._problem.roomy(name, each) for each in now & later)
