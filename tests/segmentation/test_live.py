import pickle
from dataclasses import replace

import numpy as np
import pytest

from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory
from showhand.segmentation import LiveCutter, segment
from tests.segmentation.strokes import mistakes, scooping


def followed(cutter, parts, cuts=()):
    for revision in filter(None, map(cutter.push, parts)):
        cuts = revision.applied_to(cuts)
    return cuts


@pytest.mark.parametrize("size", [1, 17, 10_000])
def test_in_the_end_the_cuts_are_those_of_the_whole_recording(size):
    recording, _ = scooping(size, rounds=1)
    recording, cutter = replace(recording, times=recording.times + 1e9), LiveCutter()
    cuts = followed(cutter, recording.chunks(size))
    assert cutter.finish().applied_to(cuts) == segment(recording)


def test_a_cut_is_told_within_a_second():
    recording, meetings = scooping(0, rounds=1, hesitation=0)
    for end, begin in meetings:
        so_far = followed(LiveCutter(), recording[: int(30 * (max(end, begin) + 1))].chunks(15))
        assert mistakes([cut.time for cut in so_far], [(end, begin)])[0] == 0


def test_a_mark_is_told_at_once_even_if_it_comes_before_its_samples_or_late():
    recording, cutter = scooping(0, rounds=1)[0], LiveCutter()
    assert cutter.push(None, [0.5]) is None
    cuts = followed(cutter, [recording[:200]])
    cuts = cutter.push(None, [3.21]).applied_to(cuts)
    assert [cut.time for cut in cuts if cut.cue == "mark"] == [0.5, 3.21]


def test_a_long_recording_takes_no_more_memory_and_loses_no_cut():
    recording, meetings = scooping(3, rounds=45, hesitation=0)
    cutter, cuts, sizes = LiveCutter(), (), []
    for part in recording.chunks(300):
        cuts = followed(cutter, [part], cuts)
        sizes.append(len(pickle.dumps(cutter)))
    times = [cut.time for cut in cutter.finish().applied_to(cuts)]
    assert recording.duration > 400
    assert max(sizes) < 1.15 * max(sizes[:13])
    assert mistakes(times, meetings)[0] == 0
    assert abs(len(times) - len(segment(recording))) < 0.03 * len(times)
    assert np.diff(times).min() > 0.1


def test_an_arm_left_idle_gets_no_cuts_and_a_very_late_mark_is_kept():
    recording, times = scooping(0, rounds=1)[0], np.arange(9000) / 30
    positions = recording.positions[np.minimum(np.arange(9000), len(recording) - 1)]
    positions += 4e-5 * np.sin(np.outer(times, [1.0, 1.7, 2.9]))
    cuts = followed(cutter := LiveCutter(), Trajectory(times, positions).chunks(300))
    assert 0 < cuts[-1].time < recording.duration + 0.5
    marked = cutter.finish().applied_to(cutter.push(None, [3.21]).applied_to(cuts))
    assert [cut.time for cut in marked] == sorted([3.21, *(cut.time for cut in cuts)])


def test_a_part_that_does_not_follow_on_is_refused_and_changes_nothing():
    recording, cutter = scooping(0, rounds=1)[0], LiveCutter()
    cuts = followed(cutter, [recording[:30]])
    with pytest.raises(InvalidInput, match="expected them to rise"):
        cutter.push(recording[29:60])
    cuts = followed(cutter, [recording[30:]], cuts)
    assert cutter.finish().applied_to(cuts) == segment(recording)
    with pytest.raises(InvalidInput, match="no samples"):
        LiveCutter().finish()
