from itertools import pairwise

import numpy as np
import pytest

from showhand.model.errors import InvalidInput
from showhand.segmentation import Trace, skill_tree, subsets
from showhand.segmentation.options import options_of

FEATURES = ("x", "y", "z")
SHARED = [(1, 0, 0), (1, 1, 0), (1, 1, 1)]
ROUTES = ([(0, 0, 0), *SHARED], [(1, 0, 1), *SHARED])
LIBRARY = subsets(FEATURES, 1)
MIDDLES = np.array([(0.5, 0, 0), (1, 0.5, 0), (1, 1, 0.5), (1, 0, 0.5)])
"""Of the four skills."""


def shown(unit=1.0, steps=(30, 30), tremor=0.002):
    """A point whose action is its move, led along each route with a tremor."""
    rng, traces, actions = np.random.default_rng(0), [], []
    for route, n in zip(ROUTES, steps, strict=True):
        line = np.vstack([*(np.linspace(a, b, n, endpoint=False) for a, b in pairwise(route)), route[-1]])
        states = unit * rng.normal(line, tremor)
        traces.append(Trace(FEATURES, states[:-1]))
        actions.append(np.diff(states, axis=0))
    return skill_tree(traces, LIBRARY), traces, actions


@pytest.fixture(scope="module")
def options():
    return options_of(*shown(), FEATURES)


@pytest.mark.parametrize("steps", [(20, 20), (200, 200), (30, 36)])
def test_routes_merge_where_they_coincide_whatever_their_pace(steps):
    made = options_of(*shown(steps=steps, tremor=0))
    assert [option.successors for option in made] == [(1,), (2,), (), (1,)]
    lengths = [len(option.initiation.shown) for option in made]
    assert lengths == pytest.approx([steps[0], sum(steps), sum(steps), steps[1]], rel=0.15)


def test_a_set_holds_its_own_skills_states_and_nothing_far_from_them(options):
    far = np.random.default_rng(1).uniform(2, 50, (200, 3)) * np.random.default_rng(2).choice([-1, 1], (200, 3))
    for k, option in enumerate(options):
        assert all(state in option.initiation for state in option.initiation.shown)
        assert [middle in option.initiation for middle in MIDDLES] == [k == other for other in range(4)]
        assert option.initiation.log_odds(far).max() < 0


def test_an_option_that_may_take_over_early_knows_the_way_from_there():
    second = options_of(*shown())[1]
    assert MIDDLES[0] in second.initiation
    assert second.policy(MIDDLES[0]) == pytest.approx([1 / 30, 0, 0], abs=0.015)


def test_by_default_a_set_looks_only_at_its_skills_abstraction(options):
    aside = np.array([0.5, 3, 3])
    assert aside in options_of(*shown())[0].initiation
    assert aside not in options[0].initiation


def test_successes_grow_a_set_and_failures_shrink_it_but_never_past_what_was_shown(options):
    first, rng = options[0].initiation, np.random.default_rng(0)
    aside = np.array([0.5, 0.3, 0])
    grown = first.refined(successes=rng.normal(aside, 0.05, (20, 3)))
    shrunk = grown.refined(failures=rng.normal(aside, 0.05, (200, 3)))
    assert [aside in each for each in (first, grown, shrunk)] == [False, True, False]
    assert (first.refined(failures=[*first.shown] * 5).log_odds(first.shown) > 0).all()


@pytest.mark.parametrize("unit", [1, 1000])
def test_the_chain_reaches_the_goal_from_beside_the_route_against_a_drift(unit):
    options, state, used = options_of(*shown(unit), FEATURES), unit * np.array([0.1, 0.1, -0.1]), [0]
    for _ in range(150):
        option = options[used[-1]]
        state = state + option.policy(state) + unit * np.array([0, 0, -0.005])
        if option.arrived(state, options):
            used += option.successors
    assert used == [0, 1, 2]
    assert state / unit == pytest.approx([1, 1, 1], abs=0.05)


def test_what_does_not_match_the_graph_is_refused():
    tree, traces, actions = shown()
    for arguments, cause in [
        ((traces[:1], actions[:1]), "the graph's own traces"),
        ((traces, actions[:1]), "actions for each"),
        ((traces, [actions[0], actions[1][1:]]), r"expected shape \(90, 3\)"),
        ((traces, actions, ["w"]), "unknown feature 'w'"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            options_of(tree, *arguments)
