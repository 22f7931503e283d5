"""A sequence of actions as steps. Where one does not fit, an earlier grasp or placement is chosen again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from showhand.model.facts import Fact
from showhand.model.plan import Step
from showhand.model.scene import TABLE
from showhand.model.world import World
from showhand.planning.actions import Action
from showhand.planning.misfit import Stage
from showhand.planning.refine import Refined, Refiner, Stuck
from showhand.planning.setbacks import Setback, unmoved

_SECOND_THOUGHTS = 4
"""How many earlier choices are made again for the sake of one step."""


@dataclass(frozen=True, eq=False)
class _Choice:
    action: Action
    taken: Refined
    others: Iterator[Refined]


class Draft:
    """It keeps the steps of one sequence for the next, as far as they agree."""

    def __init__(self, refiner: Refiner, start: World, progress: Callable[[str], object]) -> None:
        self._refiner, self._start, self._progress = refiner, start, progress
        self._choices: list[_Choice] = []

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(choice.taken.step for choice in self._choices)

    @property
    def world(self) -> World:
        """As it will be after the steps."""
        return self._choices[-1].taken.after if self._choices else self._start

    def follow(self, actions: Sequence[Action]) -> Setback | None:
        self._refiner.expect({name for action in actions for name in action.moves})
        choices, thoughts, blocked = self._choices, Counter[int](), defaultdict[int, set[frozenset[str]]](set)
        while [choice.action for choice in choices] != list(actions[: len(choices)]):
            choices.pop()
        while (k := len(choices)) < len(actions):
            action = actions[k]
            count = len({later.sets_down for later in actions[k:] if later.anchor == action.anchor} - {""})
            options = self._refiner.options(action, self.world, count)
            try:
                choices.append(_Choice(action, next(options), options))
            except Stuck as stuck:
                blocked[k] |= stuck.blocked_ways
                thoughts[k] += 1
                if (
                    thoughts[k] > _SECOND_THOUGHTS
                    or stuck.stage is Stage.OUTCOME
                    or not self._reconsider(action, stuck)
                ):
                    return self._setback(action, blocked[k], str(stuck))
            self._progress(f"planned {len(choices)}/{len(actions)}: {choices[-1].action}")
        return None

    def _reconsider(self, action: Action, stuck: Stuck) -> bool:
        """Puts what is in the way elsewhere, takes another grasp, or puts the action's own object elsewhere."""
        suspects = [self._last_move(name) for name in sorted({name for way in stuck.blocked_ways for name in way})]
        if action.sets_down and self._choices and self._choices[-1].action.lifts:
            suspects.append(len(self._choices) - 1)
        for k in (*suspects, self._last_move(action.anchor)):
            if k is not None and (other := next((choice := self._choices[k]).others, None)):
                self._choices[k:] = [_Choice(choice.action, other, choice.others)]
                return True
        return False

    def _setback(self, action: Action, blocked: set[frozenset[str]], reason: str) -> Setback:
        given: set[Fact] = set()
        waiting = [action[parameter] for parameter in action.skill.beside] or [action.anchor]
        while waiting:
            if (name := waiting.pop()) != TABLE and (where := self._where(name)) not in given:
                given.add(where)
                waiting += where.arguments[1:]
        least = sorted((way for way in blocked if not any(other < way for other in blocked)), key=sorted)
        ways = tuple(frozenset(map(self._where, way)) for way in sorted(least, key=len))
        fill = 0 if action.anchor == TABLE else sum(self.world.scene[action.anchor].contents.values())
        return Setback(action, frozenset(given), ways, reason, fill)

    def _last_move(self, name: str) -> int | None:
        return max((k for k, choice in enumerate(self._choices) if name in choice.action.moves), default=None)

    def _where(self, name: str) -> Fact:
        if (k := self._last_move(name)) is None:
            return unmoved(name)
        adds = self._choices[k].action.effects.adds
        return next((fact for fact in adds if fact.is_handling and fact.arguments[0] == name), Fact("empty"))
