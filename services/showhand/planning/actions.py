"""A skill with its parameters filled in."""

from dataclasses import dataclass, field

from showhand.model.facts import Effects, State
from showhand.model.skill import Skill
from showhand.planning.misfit import Misfit, Stage


@dataclass(frozen=True)
class Action:
    skill: Skill
    arguments: tuple[str, ...]
    effects: Effects = field(compare=False)

    def __str__(self) -> str:
        return f"{self.skill.name}({', '.join(self.arguments)})"

    def __getitem__(self, parameter: str) -> str:
        return self.arguments[[each.name for each in self.skill.operator.parameters].index(parameter)]

    @property
    def anchor(self) -> str:
        return self[self.skill.anchor]

    @property
    def lifts(self) -> str:
        """The object that it leaves in the gripper, if that is all it does."""
        held = (fact.arguments[0] for fact in self.effects.adds if fact.predicate == "held")
        return "" if self.skill.beside else next(held, "")

    @property
    def sets_down(self) -> str:
        """The object that it puts on or in its anchor, if that is all it does."""
        held = (fact.arguments[0] for fact in self.effects.deletes if fact.predicate == "held")
        return next(held) if self.skill.sets_down else ""

    @property
    def moves(self) -> set[str]:
        return {fact.arguments[0] for fact in self.effects.adds + self.effects.deletes if fact.is_handling}

    def require_effects(self, before: State, after: State) -> None:
        if missed := before.missed(self.effects, after):
            reason = f"the motion that was shown does not work on {self.anchor} (after it, {missed[0]})"
            raise Misfit(Stage.EFFECT, reason)
