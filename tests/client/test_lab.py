import pytest

from showhand.client import read_recording
from showhand.model.errors import InvalidInput
from tests.factories import EXAMPLES


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda lab: lab.add(read_recording(str(EXAMPLES / "pick_place.csv"))), "expected a Demonstration, got Rec"),
        (lambda lab: lab.set_scene("bench.yaml"), "scene: expected a Scene, got 'bench.yaml'"),
        (lambda lab: lab.run_lesson("soil"), "lesson: expected a Lesson, got 'soil'"),
        (lambda lab: lab.learn(3), "demonstration_ids: expected a list of strings"),
        (lambda lab: lab.plan("empty()", skill_ids="s1"), "skill_ids: expected a list of strings, got 's1'"),
        (lambda lab: lab.plan("empty()", seed=-1), "seed: -1 is out of range"),
    ],
)
def test_a_wrong_argument_is_named(lab, mistake, message):
    with pytest.raises(InvalidInput, match=message):
        mistake(lab)
