import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from showhand.client import read_scene
from showhand.model.belief import Belief, Formula
from showhand.model.errors import InvalidInput, NoPlan, NotFound, Refused
from showhand.model.labels import Labels
from showhand.model.plan import Run, RunStatus
from showhand.model.skill import Source
from tests.factories import EXAMPLES, assert_same_samples, carrying, noise

TINY = noise(2)


def names(summaries):
    return [each.name for each in summaries]


def test_a_list_longer_than_a_page_comes_whole_and_newest_first_while_more_is_stored(lab):
    lab.add(*(replace(TINY, name=f"take {k}") for k in range(1100)))
    listing = lab.store.demonstrations()
    first = next(listing)
    lab.add(TINY)
    lab.relabel("take 3", task="changed")
    assert names([first, *listing]) == [f"take {k}" for k in reversed(range(1100))]
    assert names(lab.demonstrations(limit=2)) == ["noise", "take 1099"]


def test_a_search_finds_what_a_plain_filter_finds(lab):
    draw = random.Random(0)

    def labels():
        return Labels(*(draw.choice(["", "a", "b"]) for _ in range(3)), tuple(draw.sample("xyz", draw.randrange(3))))

    def day():
        return f"2026-05-{draw.randint(1, 9):02}T00:00:00.000000+00:00"

    shown = [
        replace(TINY, name=str(k), labels=labels(), recorded=day(), by_robot=draw.random() < 0.3) for k in range(300)
    ]
    binned = {each.name: each.id for each in lab.add(*shown)[::4]}
    lab.store.delete(*binned.values())
    found_any = 0
    for _ in range(80):
        want, since, until = labels(), draw.choice(["", day()]), draw.choice(["", day()])
        by_robot, deleted = draw.random() < 0.3, draw.random() < 0.3
        expected = [
            each.name
            for each in reversed(shown)
            if all(getattr(want, key) in ("", getattr(each.labels, key)) for key in ("task", "robot", "teacher"))
            and set(want.tags) <= set(each.labels.tags)
            and since <= each.recorded < (until or "9")
            and (each.by_robot, each.name in binned) == (by_robot, deleted)
        ]
        found = lab.demonstrations(labels=want, since=since, until=until, by_robot=by_robot, deleted=deleted)
        assert names(found) == expected
        found_any += bool(found)
    assert found_any > 20


def test_a_search_ignores_letter_case_takes_no_wildcards_and_counts_a_whole_last_day(lab):
    lab.add(replace(TINY, labels=Labels("Große  Tasse", tags=("Café", "土" * 500)), recorded="2026-05-31T23:30"))
    assert lab.demonstrations(labels=Labels("grosse tasse ", tags=("CAFE\u0301", "土" * 500)))
    assert lab.demonstrations(since="2026-05-31", until="2026-05-31")
    assert not lab.demonstrations(until="2026-05-30")
    for text in ("%", "Gro_e Tasse", "' OR ''='"):
        assert not lab.demonstrations(labels=Labels(text))
    with pytest.raises(InvalidInput, match="since: expected a date"):
        lab.demonstrations(since="31/05/2026")


def test_an_unknown_id_is_not_found(lab):
    for fetch in (
        lab.demonstration,
        lab.store.skill,
        lab.store.belief,
        lab.store.plan,
        lab.store.run,
        lab.store.delete,
    ):
        with pytest.raises(NotFound, match="has the id 'nothing'"):
            fetch("nothing")
        with pytest.raises(InvalidInput, match="NUL"):
            fetch("\0")
    (stored,) = lab.add(replace(TINY, name="take@7"))
    assert lab.demonstration("take@7").id == lab.demonstration("take@7@1").id == stored.id
    with pytest.raises(NotFound, match="has no version 2"):
        lab.demonstration(f"{stored.id}@2")
    with pytest.raises(NotFound):
        lab.store.skill(stored.id)


def test_what_is_deleted_comes_back_whole_until_it_is_purged(lab):
    kept, gone = lab.store.save_demonstrations("both", shown := [noise(20, 1, "kept"), noise(9000, 2, "gone")])
    lab.trim("gone", 1)
    with pytest.raises(NotFound):
        lab.store.delete(gone.id, "nothing")
    with pytest.raises(InvalidInput, match="delete it first"):
        lab.store.purge(gone.id)
    with pytest.raises(InvalidInput, match="leave out the version"):
        lab.store.delete(f"{gone.id}@1")
    lab.store.delete(gone.id)
    assert (names(lab.demonstrations()), names(lab.demonstrations(deleted=True))) == (["kept"], ["gone"])
    assert lab.store.describe("gone")[0].deleted
    for use in (lab.demonstration, lab.learn, lambda name: lab.trim(name, 1)):
        with pytest.raises(NotFound, match="is in the bin"):
            use("gone")
    lab.store.restore(gone.id)
    assert_same_samples(lab.demonstration("gone@1").trajectory, shown[1].trajectory)
    lab.store.delete(gone.id)
    for _ in range(2):
        lab.store.purge(gone.id)
    assert lab.store.save_demonstrations("both", shown) == lab.demonstrations() == [kept]
    assert lab.demonstrations(deleted=True) == []
    assert_same_samples(lab.demonstration("kept").trajectory, shown[0].trajectory)


def test_learning_again_makes_the_next_version_and_a_run_names_the_one_it_used(lab):
    first, other = lab.add(carrying(), replace(carrying(10), name="other"))
    pick, place = lab.learn("carrying")
    lab.set_scene(read_scene(EXAMPLES / "bench.yaml"))
    plan = lab.plan("held(block)")
    lab.trim("carrying", 0.2)
    again = lab.learn("carrying", "other")
    assert [(skill.id, skill.version) for skill in again] == [(pick.id, 2), (place.id, 2)]
    sources = [
        [(s.demonstration_id, s.demonstration_version) for s in each.sources]
        for each in lab.store.skills(versions_of=pick.id)
    ]
    assert list(map(set, sources)) == [{(first.id, 2), (other.id, 1)}, {(first.id, 1)}]
    assert {skill.id for skill in lab.learn("other")}.isdisjoint({pick.id, place.id})
    lab.learn("carrying", "other")
    assert lab.skills()[0].version == 3
    run = lab.run(plan)
    assert (run.plan_id, run.goal, run.skills, run.status) == (plan.id, "held(block)", (f"{pick.id}@1",), "succeeded")
    assert list(lab.store.runs(skill_id=pick.id)) == list(lab.store.runs()) == [run] == [lab.store.run(run.id)]
    assert list(lab.store.runs(skill_id=place.id)) == []
    assert names(lab.demonstration(run.recording_id).marks) == [str(step) for step in plan.steps]
    with pytest.raises(NotFound, match="no plan"):
        lab.store.save_run("stray", Run("nothing", RunStatus.FAILED))


def test_a_deleted_skill_is_not_planned_with_and_frees_its_demonstration(lab):
    (shown,) = lab.add(carrying())
    pick, place = lab.learn(shown.id)
    lab.set_scene(read_scene(EXAMPLES / "bench.yaml"))
    plan = lab.plan("on(block, target)")
    lab.store.delete(shown.id, place.id)
    with pytest.raises(NotFound, match=f"{place.id} is in the bin"):
        lab.run(plan)
    assert (list(lab.store.runs()), lab.store.skill(place.id, even_in_bin=True).name) == ([], "place")
    with pytest.raises(NoPlan):
        lab.plan("on(block, target)", scene=read_scene(EXAMPLES / "bench.yaml"))
    with pytest.raises(Refused, match=f"the skill {pick.id} was learned from"):
        lab.store.purge(shown.id)
    assert lab.store.describe(shown.id)[0].samples == shown.samples
    lab.store.delete(pick.id)
    lab.store.purge(shown.id)
    assert names(lab.store.skills(deleted=True)) == ["place", "pick"]


def test_a_belief_has_versions_that_name_their_demonstrations(lab):
    (shown,) = lab.add(carrying())
    lab.relabel(shown.id, task="lay")
    belief = Belief("lay", (Formula("F a", 0.75), Formula("G b", 0.25)), (Source(shown.id, 0, 9),))
    first = lab.store.save_belief("first", belief)
    assert first == replace(belief, id=first.id, version=1, sources=(Source(shown.id, 0, 9, 2),))
    revised = replace(first, formulas=(Formula("F a", 1),))
    with ThreadPoolExecutor() as pool:
        versions = pool.map(lambda request: lab.store.save_belief(request, revised).version, "abcabc")
    assert sorted(versions) == [2, 2, 3, 3, 4, 4]
    assert lab.store.belief(f"{first.id}@1") == first
    assert list(lab.store.beliefs(learned_from=shown.id)) == [replace(revised, version=4)]
    with pytest.raises(NotFound, match="no demonstration"):
        lab.store.save_belief("stray", replace(belief, sources=(Source("nothing", 0, 1),)))
    with pytest.raises(InvalidInput, match="add up to at most 1"):
        Belief("sure twice", (Formula("F a", 1), Formula("G b", 1)))
