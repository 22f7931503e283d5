"""How many tasks the simulator's judge finds solved: by teacher, by lesson, by arm, and as the sensing gets worse."""

from collections.abc import Iterator, Sequence

from benchmarks.figures import Figure, rate
from benchmarks.sweeps import Outcome, Trial, outcomes

AS_IN_THE_STUDY = {"whole": 3, "pick-and-pour": 7, "fine": 10}
OTHER_ARMS = ("iiwa", "xarm6", "sawyer", "jaco")
OTHER_LESSONS = ("clients/examples/pantry.yaml", "clients/examples/tea.yaml")


def run(quick: bool) -> Iterator[Figure]:
    def seeds(full: int) -> range:
        return range(1 if quick else full)

    yield from _as_taught(seeds(5))
    for teacher in ("pick-and-pour", "fine", "sloppy", "once"):
        found = outcomes(Trial("soil", seed, teacher=teacher) for seed in seeds(5))
        yield from _solved(f"soil, {teacher}, repaired", found, 100)
    for lesson in ("soil", "blocks"):
        yield from _solved(f"{lesson}, panda", outcomes(Trial(lesson, seed) for seed in seeds(30)), 99)
        for arm in OTHER_ARMS:
            yield from _solved(f"{lesson}, {arm}", outcomes(Trial(lesson, seed, arm) for seed in seeds(10)), 95)
    for lesson in OTHER_LESSONS:
        yield from _solved(lesson.rpartition("/")[2], outcomes(Trial(lesson, seed) for seed in seeds(10)), 95)
    yield from _solved("soil, poor sensing", outcomes(Trial("soil", seed, poor=1.0) for seed in seeds(20)), 95)
    for times in () if quick else (1.5, 2.0, 3.0):
        found = outcomes(Trial("soil", seed, poor=times) for seed in seeds(6))
        yield from _solved(f"soil, sensing {times:g} times as poor", found, None)


def _as_taught(seeds: range) -> Iterator[Figure]:
    below = 0
    for teacher, tasks in AS_IN_THE_STUDY.items():
        found = outcomes(Trial("soil", seed, teacher=teacher, as_taught=True) for seed in seeds)
        name, scores = f"soil, {teacher}, as taught", [(*each.scores, 0)[0] for each in found]
        yield rate(
            f"{name}: seeds with exactly {tasks} solved", sum(each.solved == tasks for each in found), len(found), 100
        )
        yield Figure(f"{name}: runs with a collision", sum(each.collisions for each in found), at_most=0)
        yield Figure(f"{name}: lowest abstraction score", min(scores), at_least=below + 1)
        below = max(scores)


def _solved(name: str, found: Sequence[Outcome], at_least: float | None) -> Iterator[Figure]:
    yield rate(name, sum(each.solved for each in found), sum(len(each.faults) for each in found), at_least)
    collisions = sum(each.collisions for each in found)
    yield Figure(f"{name}: runs with a collision", collisions, at_most=None if at_least is None else 0)
    yield Figure(f"{name}: replans", sum(each.replans for each in found))
