"""What episodes have in common, in symbols."""

from collections.abc import Sequence
from dataclasses import dataclass

from showhand.model.facts import LEVEL, Effects, Fact
from showhand.model.scene import TABLE
from showhand.model.skill import Operator, Parameter
from showhand.predicates import state_of
from showhand.skills.episodes import Episode
from showhand.skills.setting import ANY_KIND

_VERBS = {("held", True): "pick", ("held", False): "place", ("carries", True): "scoop", ("carries", False): "pour"}


@dataclass(frozen=True, eq=False)
class Lifted:
    """An episode with a numbered variable for each thing in its effects. The anchor is one of them."""

    episode: Episode
    variables: dict[str, str]
    effects: Effects

    @property
    def signature(self) -> tuple[object, ...]:
        """Equal for repeats of one skill."""
        episode = self.episode
        return self.effects, self.variables[episode.anchor], self.kind(episode.anchor), episode.before.scene.tool

    def kind(self, name: str) -> str:
        return TABLE if name == TABLE else self.episode.before.scene[name].kind

    def is_material(self, name: str) -> bool:
        effects = self.episode.effects
        return any(gain.material == name for gain in effects.gains) or Fact("carries", (name,)) in (
            effects.adds + effects.deletes
        )

    def facts_before(self) -> set[Fact]:
        materials = [name for name in self.variables if self.is_material(name)]
        true = state_of(self.episode.before).about(self.variables.keys() - materials, materials)
        return {fact.renamed(self.variables) for fact in true}


def lift(episode: Episode) -> Lifted:
    effects = _about_the_work(episode)
    names = [name for fact in sorted(effects.adds + effects.deletes) for name in fact.arguments]
    names += [name for gain in effects.gains for name in (gain.material, gain.container)]
    variables = {name: f"?{k}" for k, name in enumerate(dict.fromkeys([*names, episode.anchor]))}
    return Lifted(episode, variables, effects.renamed(variables))


def learn_operator(repeats: Sequence[Lifted], level_throughout: bool) -> tuple[Operator, str]:
    """The operator and its anchor. It needs whatever held before every one of the repeats."""
    first, handled = repeats[0], {repeats[0].episode.before.held, repeats[0].episode.at_key.held}
    parameters: dict[str, Parameter] = {}
    for position, (name, variable) in enumerate(first.variables.items()):
        kinds: set[str] = set()
        if first.is_material(name):
            role = "material"
        elif name in handled or name == first.episode.anchor:
            kinds = {repeat.kind(list(repeat.variables)[position]) for repeat in repeats}
            role = "object" if name in handled else first.kind(name) or "place"
        else:
            role = "support"
        taken = sum(other.name.rstrip("0123456789") == f"?{role}" for other in parameters.values())
        kinds = set() if ANY_KIND in kinds else kinds
        parameters[variable] = Parameter(
            f"?{role}{taken + 1 if taken else ''}", tuple(sorted(kinds)), role == "material"
        )
    names = {variable: parameter.name for variable, parameter in parameters.items()}
    always = set.intersection(*(repeat.facts_before() for repeat in repeats))
    if first.episode.before.held and not first.episode.at_key.held:
        always = _with_room(always, first)
    loaded = any(fact.predicate in ("held", "carries") for fact in always)
    operator = Operator(
        tuple(parameters.values()),
        tuple(sorted(fact.renamed(names) for fact in always)),
        first.effects.renamed(names),
        (LEVEL,) if loaded and level_throughout else (),
    )
    return operator, names[first.variables[first.episode.anchor]]


def _with_room(preconditions: set[Fact], lifted: Lifted) -> set[Fact]:
    """A place need not be bare, as it may have been when shown: it needs room. A container must still have no lid."""
    for place in (fact for fact in lifted.effects.adds if fact.is_place):
        if place.arguments == (lifted.variables[lifted.episode.before.held], lifted.variables[lifted.episode.anchor]):
            bare = {Fact("clear", place.arguments[1:])} if place.predicate == "on" else set()
            return preconditions - bare | {Fact("room", place.arguments)}
    return preconditions


def name_for(effects: Effects) -> str:
    changes = [(fact.predicate, fact in effects.adds) for fact in effects.adds + effects.deletes]
    if verb := next((_VERBS[change] for change in changes if change in _VERBS), None):
        return verb
    return "move" if not changes else f"{'make' if changes[0][1] else 'undo'}-{changes[0][0]}"


def _about_the_work(episode: Episode) -> Effects:
    """The effects with one place for each object that is worked on: the anchor, or else any that it leaves.

    A bystander that seemed to settle elsewhere is noise, or someone else's doing.
    """
    worked_on = {episode.anchor, episode.before.held}

    def kept(facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
        places = [fact for fact in facts if fact.is_place and fact.arguments[0] in worked_on]
        places.sort(key=lambda fact: (fact.arguments[1] == episode.anchor, fact.predicate == "in"))
        one_each = {fact.arguments[0]: fact for fact in places}.values()
        return tuple(fact for fact in facts if not fact.is_place or fact in one_each)

    return Effects(kept(episode.effects.adds), kept(episode.effects.deletes), episode.effects.gains)
