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
    assert max(sizes) < 1.1 * max(sizes[:13])
    assert mistakes(times, meetings)[0] == 0
    assert abs(len(times) - len(segment(recording))) < 0.03 * len(times)
    assert np.diff(times).min() > 0.1


def test_parts_must_follow_one_another():
    cutter = LiveCutter()
    cutter.push(Trajectory(np.arange(5.0)))
    with pytest.raises(InvalidInput, match="expected them to rise"):
        cutter.push(Trajectory(np.arange(2.0)))
    with pytest.raises(InvalidInput, match="no samples"):
        LiveCutter().finish()
