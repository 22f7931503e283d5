"""What episodes do, in the names of their own scene."""

from collections import Counter
from collections.abc import Iterable, Sequence

from showhand.model.facts import Amount, Effects, Fact
from showhand.model.lists import listed
from showhand.model.world import World
from showhand.skills.episodes import Episode
from showhand.skills.operators import lift
from showhand.skills.setting import is_imagined


def load_of(world: World) -> str:
    return world.held or world.load


def loadings(episodes: Iterable[Episode]) -> set[bool]:
    """Holds True if any of them takes something up, and False if any gives something up."""
    return {bool(load_of(each.at_key)) for each in episodes if load_of(each.at_key) != load_of(each.before)}


def own_effects(episode: Episode) -> Effects:
    """Without whatever happened to bystanders."""
    lifted = lift(episode)
    return lifted.effects.renamed({variable: name for name, variable in lifted.variables.items()})


def net_effects(episodes: Iterable[Episode]) -> Effects:
    adds: set[Fact] = set()
    deletes: set[Fact] = set()
    scoops: Counter[tuple[str, str]] = Counter()
    for episode in episodes:
        step = own_effects(episode)
        made, undone = set(step.adds), set(step.deletes)
        adds, deletes = (adds - undone) | (made - deletes), (deletes - made) | (undone - adds)
        # What goes from the table to a spot on it has been lifted off the table, and is on it again. An imagined
        # scene meets the table only by the accident of its origin.
        if not is_imagined(episode.before.scene):
            adds |= deletes.intersection(episode.effects.adds)
        for gain in step.gains:
            scoops[gain.container, gain.material] += gain.scoops
    gains = tuple(Amount(*key, count) for key, count in scoops.items() if count)
    return Effects(tuple(sorted(adds)), tuple(sorted(deletes)), gains)


def in_words(episodes: Sequence[Episode]) -> str:
    """Such as "picks up can and puts can in bin". What is done several times is said once."""
    times = Counter(map(_phrase, episodes))
    return listed([phrase + f" {count} times" * (count > 1) for phrase, count in times.items()]) or "changes nothing"


def _phrase(episode: Episode) -> str:
    before, after, effects = episode.before, episode.at_key, own_effects(episode)
    if after.held != before.held:
        relation = next((fact.predicate for fact in effects.adds if fact.is_place), "on")
        return f"picks up {after.held}" if after.held else f"puts {before.held} {relation} {episode.anchor}"
    if after.load != before.load:
        return (
            f"scoops {after.load} from {episode.anchor}" if after.load else f"pours {before.load} into {episode.anchor}"
        )
    return f"brings about {listed([*map(str, effects.adds)]) or 'a change'}"
