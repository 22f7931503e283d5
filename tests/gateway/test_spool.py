from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showhand.client import connect
from showhand.gateway.spool import Spool
from showhand.gateway.take_file import TakeWriter, read_take
from showhand.model.errors import Refused
from showhand.model.labels import Mark
from showhand.rpc.convert import pack
from showhand.v1.spool_pb2 import SpoolEntry, TakeHead
from tests.factories import assert_same_samples, noise

SAMPLES = noise(20).trajectory


def write(path, batches, *more, **head):
    """Gives the file's length after its head and after each batch."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(TakeWriter(path, TakeHead(demonstration={"name": path.stem}, **head))) as writer:
        lengths = [path.stat().st_size]
        for batch in batches:
            writer.append([pack(SpoolEntry, samples=batch)])
            lengths.append(path.stat().st_size)
        writer.append(more)
    return lengths


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    path = tmp_path_factory.mktemp("spool") / "whole.take"
    lengths = write(path, SAMPLES.chunks(2))
    return path, path.read_bytes(), lengths


@given(st.data(), st.binary(max_size=40))
def test_a_take_that_is_torn_anywhere_gives_every_batch_before_the_tear(take, data, rubbish):
    path, whole, lengths = take
    kept = data.draw(st.integers(lengths[1], len(whole)))
    path.write_bytes(torn := whole[:kept] + rubbish)
    batches = sum(torn[:length] == whole[:length] for length in lengths[1:])
    assert_same_samples(read_take(path).shown.whole().trajectory, SAMPLES[: 2 * batches])


@given(st.data())
def test_a_damaged_byte_costs_only_its_own_frame(take, data):
    path, whole, lengths = take
    at = data.draw(st.integers(0, len(whole) - 1))
    path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
    hit = np.searchsorted(lengths, at, side="right") - 1
    assert_same_samples(read_take(path).shown.whole().trajectory, SAMPLES[np.flatnonzero(np.arange(20) // 2 != hit)])


def test_an_object_that_appears_late_was_unseen_before_and_marks_stay_within_the_take(tmp_path):
    batches = [replace(SAMPLES[5:10], objects={}), SAMPLES[10:15], replace(SAMPLES[15:], objects={})]
    write(path := tmp_path / "a.take", batches, *(pack(SpoolEntry, mark=Mark(time)) for time in (0, 0.1, 9)))
    shown = read_take(path).shown.whole()
    assert np.flatnonzero(~np.isnan(shown.trajectory.objects["pan"].position[:, 0])).tolist() == [6, 7, 8, 9]
    assert np.allclose([mark.time for mark in shown.marks], [0, 0.05, 0.14])


def test_a_take_that_cannot_be_stored_is_kept_and_holds_up_no_other(tmp_path):
    spool = tmp_path / "spool"
    write(spool / "1-backward.take", [SAMPLES[10:], SAMPLES[:10]])
    (spool / "2-unreadable.take").write_bytes(b"something else")
    (spool / "3-empty.take").touch()
    write(spool / "4-rehearsal.take", [SAMPLES], whole_or_none=True)
    write(spool / "5-good.take", [SAMPLES], SpoolEntry(ended=True))
    with connect(home=tmp_path) as lab:
        assert [each.name for each in lab.demonstrations()] == ["5-good"]
    assert sorted(path.name for path in spool.glob("*-*")) == ["1-backward.refused", "2-unreadable.refused"]


def test_a_take_that_was_stored_but_not_removed_is_stored_once(tmp_path):
    for _ in range(2):
        write(tmp_path / "spool" / "1-same.take", noise(30_000).trajectory.chunks())
        with connect(home=tmp_path) as lab:
            assert len(lab.demonstrations()) == 1


def test_a_spool_in_use_is_left_to_its_gateway(tmp_path):
    write(tmp_path / "spool" / "1-under way.take", [SAMPLES])
    with closing(Spool(tmp_path / "spool")), connect(home=tmp_path) as lab:
        assert lab.demonstrations() == []
        with pytest.raises(Refused, match="another gateway is using"):
            lab.gateway.state()
