import numpy as np
import pytest

from showhand.formats.lesson_file import read_lesson, read_scene
from showhand.model.errors import InvalidInput

SCENE = """\
objects:
  shelf: {shape: box, size: [0.2, 0.2, 1e-1], position: [0.5, 0], fixed: yes}
  tasse_à_café:
    shape: Cylinder
    radius: 0.03
    height: 0.08
    on: shelf
"""
LESSON = """\
scene: room.yaml
gestures:
  take: [{at: [0, 0, 0], gripper: close}]
takes:
  first: [take tasse_à_café]
tasks:
  lift: {goal: held(tasse_à_café)}
"""


def written(folder, text, name="room.yaml", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_a_scene_reads_the_same_however_it_was_saved(tmp_path, newline, encoding):
    scene = read_scene(written(tmp_path, SCENE.replace("\n", newline), encoding=encoding))
    cup = scene["tasse_à_café"]
    assert (scene.name, scene["shelf"].fixed, cup.fixed, cup.kind) == ("room", True, False, "cylinder")
    assert np.allclose([*cup.pose_in_world.position, *cup.size], [0.5, 0, 0.1, 0.06, 0.06, 0.08])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("height:", "hieght:", "6: objects.tasse_à_café.hieght: unknown key; did you mean 'height'?"),
        ("0.03", "0,03", "5: objects.tasse_à_café.radius: input should be a valid number"),
        ("0.03", "-1", "5: objects.tasse_à_café.radius: input should be greater than 0"),
        ("0.03", "30", "3: objects.tasse_à_café: 'tasse_à_café': sizes must be above 0 and at most 5 (metres)"),
        ("Cylinder", "ball", "4: objects.tasse_à_café.shape: input should be 'box', 'cylinder'"),
        ("on: shelf", "on: shlef", "3: objects.tasse_à_café: unknown object 'shlef'; did you mean 'shelf'?"),
        ("on: shelf", "position: [0.5, 0]", "3: objects.tasse_à_café: it overlaps shelf"),
        ("on: shelf", "position: [0, 0.5, 0.04]", "3: objects.tasse_à_café: nothing is under its centre at z = 0.04"),
        ("0.2, 0.2, 1e-1", "2, 2, 1", "2: objects.shelf: it overlaps the arm"),
        ("tasse_à_café", "shelf", "3: objects.shelf: given twice"),
        ("tasse_à_café", "table", "3: objects.table: the name 'table' is taken"),
        ("    radius", "\tradius", "5: not YAML"),
    ],
)
def test_a_bad_scene_names_its_line_and_cause(tmp_path, old, new, message):
    with pytest.raises(InvalidInput) as failure:
        read_scene(path := written(tmp_path, SCENE.replace(old, new)))
    assert str(failure.value).startswith(f"{path}:{message}")


def test_aliases_cannot_blow_a_small_file_up(tmp_path):
    levels = [f"a{k}: &a{k} [{', '.join([f'*a{k - 1}' if k else 'x'] * 9)}]" for k in range(12)]
    with pytest.raises(InvalidInput, match="too many values"):
        read_scene(written(tmp_path, "\n".join(levels)))


def test_a_lesson_finds_its_scene_beside_it(tmp_path):
    written(tmp_path, SCENE)
    lesson = read_lesson(written(tmp_path, LESSON, "tea.yaml"))
    assert (lesson.name, lesson.scene.names, lesson.tasks[0].name) == ("tea", ["shelf", "tasse_à_café"], "lift")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("room", "hall", r"tea.yaml:1: scene: .*hall.yaml: No such file"),
        (r"[take tasse", "[grab tasse", r"tea.yaml:5: takes.first\[0\]: unknown gesture 'grab'"),
        ("held(tasse_à_café)", "held(mug)", "tea.yaml:7: tasks.lift: goal, column 1: unknown object 'mug'"),
    ],
)
def test_a_bad_lesson_names_its_line_and_cause(tmp_path, old, new, message):
    written(tmp_path, SCENE)
    with pytest.raises(InvalidInput, match=message):
        read_lesson(written(tmp_path, LESSON.replace(old, new), "tea.yaml"))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("add: {x: {shape: spot, beside: shelf}}", "tasks.lift.add.x: expected a position, measured from shelf"),
        ("add: {x: {shape: box, size: [0.1, 0.1, 0.1], beside: shelf, position: [0.01, 0]}}", "it overlaps shelf"),
        ("add: {x: {shape: spot, in: shelf}}", "'shelf' is a box, not a container"),
        ("put: {shelf: shelf}", "tasks.lift.put.shelf: 'shelf' cannot be put on itself"),
        ("put: {x: shelf}\n    add: {x: {shape: box, size: [0.1, 0.1, 0.1]}}", "tasks.lift.put.x: it overlaps tasse"),
        ("put: {shelf: mug}", "unknown object 'mug'"),
    ],
)
def test_a_task_that_cannot_be_set_up_says_why(tmp_path, more, message):
    written(tmp_path, SCENE)
    lesson = LESSON[: LESSON.index("tasks:")] + f"tasks:\n  lift:\n    goal: empty()\n    {more}\n"
    with pytest.raises(InvalidInput, match=message):
        read_lesson(written(tmp_path, lesson, "tea.yaml"))
