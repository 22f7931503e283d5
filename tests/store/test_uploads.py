from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from showhand.model.demonstration import DemonstrationStream
from showhand.model.errors import InvalidInput, NotFound, Refused, Unavailable
from showhand.model.labels import Labels, Mark
from showhand.model.world import World
from showhand.rpc.convert import pack
from showhand.rpc.remote import Remote, new_request_id, open_channel
from showhand.store import schema
from showhand.store.database import Database
from showhand.v1 import store_pb2 as pb
from tests.factories import assert_same_samples, carrying, kitchen, noise


@pytest.fixture
def send(lab):
    """One call of SaveDemonstrations, as a program in another language makes it."""

    def send(request_id, first_part, parts, finish=False):
        messages = [pack(pb.SaveDemonstrationsRequest, **part) for part in [*parts, {"finish": finish}]]
        messages[0].request_id, messages[0].first_part = request_id, first_part
        return remote.send("SaveDemonstrations", messages)

    with open_channel(lab.address) as channel:
        remote = Remote(channel, pb.DESCRIPTOR.services_by_name["StoreService"])
        yield send


def parts_of(shown, size):
    first, *rest = shown.trajectory.chunks(size)
    return [{"demonstration": replace(shown, trajectory=first)}, *({"more": part} for part in rest)]


def failing_after(shown, parts, error):
    stream = shown.streamed()

    def rest():
        yield from list(stream.rest())[:parts]
        raise error

    return DemonstrationStream(stream.head, rest)


def test_every_value_of_a_recording_outlives_the_stack(open_lab, new_database):
    labels, marks = Labels("Füllen 土", "left", "O'Neil", ("%", "a_b")), (Mark(0.5, "dip"), Mark(3, ""))
    shown = noise(
        50_000, name="é'; --", start=World(kitchen()), labels=labels, marks=marks, recorded="2020-01-01T01:00+01"
    )
    with open_lab(url := new_database()) as lab:
        (summary,) = lab.add(shown)
    with open_lab(url) as lab:
        found = lab.demonstration(shown.name)
    assert (summary.samples, summary.duration, found.id, found.version) == (50_000, 499.99, summary.id, 1)
    assert (found.labels, found.marks, found.recorded) == (labels, marks, "2020-01-01T00:00:00.000000+00:00")
    assert_same_samples(found.trajectory, shown.trajectory)
    assert (found.start.scene["bag"].contents, found.start.scene.tool) == ({"rice": 45}, kitchen().tool)


@pytest.mark.parametrize("samples", [10, 70_000])
def test_a_retried_write_is_stored_once_also_when_the_tries_overlap(lab, samples):
    with ThreadPoolExecutor() as pool:
        tries = list(pool.map(lambda _: lab.store.save_demonstrations("retried", [noise(samples)]), range(3)))
    tries.append(lab.store.save_demonstrations("retried", [noise(samples)]))
    assert tries == [lab.demonstrations()] * 4
    assert_same_samples(lab.demonstration("noise").trajectory, noise(samples).trajectory)


def test_a_request_id_that_was_used_for_something_else_is_refused(lab):
    lab.store.save_demonstrations("reused", [noise(10)])
    for other in (noise(10, seed=1), noise(10, name="other")):
        with pytest.raises(InvalidInput, match="used for other demonstrations"):
            lab.store.save_demonstrations("reused", [other])
    with pytest.raises(Refused, match="holds 1 parts"):
        lab.store.save_demonstrations("reused", [noise(10), noise(10)])
    assert_same_samples(lab.demonstration("noise").trajectory, noise(10).trajectory)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=6))
def test_calls_that_overlap_repeat_or_leave_gaps_still_give_each_sample_once(lab, send, calls):
    request, shown, held = new_request_id(), [noise(50, name=new_request_id()), noise(40, 1, new_request_id())], 0
    parts = [part for each in shown for part in parts_of(each, 10)]
    for first, end in calls:
        if held < first < end:
            with pytest.raises(Refused, match=f"holds {held} parts"):
                send(request, first, parts[first:end])
        else:
            held = max(held, end) if first < end else held
            assert send(request, first, parts[first:end]).parts == held == lab.store.uploaded_parts(request)
    with pytest.raises(NotFound):
        lab.demonstration(shown[0].name)
    assert [each.samples for each in send(request, held, parts[held:], finish=True).demonstrations] == [50, 40]
    for each in shown:
        assert_same_samples(lab.demonstration(each.name).trajectory, each.trajectory)


def test_an_upload_that_was_cut_off_goes_on_from_where_it_was(lab, monkeypatch):
    shown = noise(150_000)
    with pytest.raises(Unavailable):
        lab.store.save_demonstrations("cut off", [failing_after(shown, 28, Unavailable("the link broke"))])
    assert (lab.demonstrations(), lab.store.uploaded_parts("cut off") > 20) == ([], True)
    sent, really_send = [], Remote.send
    monkeypatch.setattr(
        Remote, "send", lambda self, name, messages: sent.extend(messages) or really_send(self, name, messages)
    )
    lab.store.save_demonstrations("cut off", [shown])
    assert len(sent) < 25 < lab.store.uploaded_parts("cut off")
    assert_same_samples(lab.demonstration("noise").trajectory, shown.trajectory)


def test_a_source_that_fails_midway_leaves_nothing_behind(lab):
    with pytest.raises(InvalidInput, match="line 9"):
        lab.store.save_demonstrations("bad", [carrying(), failing_after(noise(80_000), 15, InvalidInput("line 9"))])
    assert (lab.demonstrations(), lab.store.uploaded_parts("bad")) == ([], 0)


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (carrying().trajectory, "expected them to rise"),
        (noise(2000).trajectory[1990:], "the same channels"),
        (noise(20_000).trajectory, "a part may take 4,000,000 bytes"),
    ],
)
def test_a_part_that_does_not_fit_is_refused_within_a_call_or_across_two(lab, send, later, message):
    with pytest.raises(InvalidInput, match=message):
        send("one call", 0, [{"demonstration": carrying()}, {"more": later}], finish=True)
    send("two calls", 0, [{"demonstration": carrying()}])
    with pytest.raises(InvalidInput, match=message):
        send("two calls", 1, [{"more": later}], finish=True)
    assert lab.demonstrations() == []


def test_an_upload_must_have_an_id_and_a_beginning(send):
    for request, parts, message in [
        ("", [{"demonstration": carrying()}], "needs a request_id"),
        ("a", [{"more": carrying().trajectory}], "must begin a demonstration"),
        ("b", [], "no demonstrations"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            send(request, 0, parts, finish=True)


def test_a_download_keeps_to_the_version_that_it_began_with(lab):
    lab.add(shown := noise(30_000))
    stream = lab.stream("noise")
    lab.trim("noise", 100)
    assert_same_samples(stream.whole().trajectory, shown.trajectory)


def test_damaged_samples_are_refused_and_a_forgotten_upload_is_dropped(open_lab, new_database):
    with open_lab(url := new_database()) as lab, closing(Database(url)) as database:
        lab.add(noise(10))
        with pytest.raises(Unavailable):
            lab.store.save_demonstrations("forgotten", [failing_after(noise(60_000), 12, Unavailable())])
        with database.writing() as connection:
            body = connection.scalar(sa.select(schema.parts.c.body).where(schema.parts.c.samples == 10))
            changed = body.replace(np.float64(0.01).tobytes(), np.float64(0.015).tobytes())
            connection.execute(schema.parts.update().where(schema.parts.c.samples == 10).values(body=changed))
        with pytest.raises(Refused, match="damaged"):
            lab.demonstration("noise")
        lab.add(carrying())
        assert lab.store.uploaded_parts("forgotten") > 0
        with database.writing() as connection:
            connection.execute(schema.uploads.update().values(touched="2020"))
        lab.add(carrying())
        assert (lab.store.uploaded_parts("forgotten"), len(lab.demonstrations())) == (0, 3)
