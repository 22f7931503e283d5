import re
import shlex
import subprocess
import sys

import pytest

from tests.factories import EXAMPLES, ROOT

PRINTED = {
    "drive_the_arm.py": "holding block",
    "fit_a_primitive.py": "ends at [0.3, 0.1, 0.2]",
    "move_a_block.py": "succeeded",
    "try_a_lesson.py": "another tower: solved",
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_an_example_runs(showhand, name):
    command = [sys.executable, EXAMPLES / name]
    done = subprocess.run(command, cwd=showhand.folder, env=showhand.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert PRINTED[name] in done.stdout


def test_the_readmes_commands_for_a_recording_move_the_block(showhand):
    (showhand.folder / "clients").symlink_to(ROOT / "clients")
    commands = re.search(r"```sh\n(showhand import clients.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    printed = [showhand(*shlex.split(line, comments=True)[1:]).stdout for line in commands.splitlines()]
    assert "succeeded" in printed[-1]


def test_the_manuals_scene_reads_and_its_lesson_is_solved(showhand):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "scenes.md").read_text(), re.DOTALL)
    for name, text in zip(("scene.yaml", "lesson.yaml"), examples, strict=True):
        (showhand.folder / name).write_text(text)
    assert showhand.json("demo", "lesson.yaml")["tasks"][0]["solved"]
    assert showhand.json("plan", "on(can, shelf)", "--scene", "scene.yaml")["steps"] == []


@pytest.mark.parametrize("page", ["store.md", "takes.md", "moving.md", "segmentation.md"])
def test_the_manuals_python_runs(bench, page):
    bench("import", EXAMPLES / "pick_place.csv", "--task", "pour")
    bench("demos", "relabel", "pick_place", "--name", "long take")
    (bench.folder / "take.csv").symlink_to(EXAMPLES / "pick_place.csv")
    stand_ins = (
        "import time\ninput = lambda _: time.sleep(0.2)\nsightings_of_the_cup = lambda: [([0.5, 0, 0], [0, 0, 0, 1])]"
    )
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    script = "\n".join([stand_ins, *blocks])
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=bench.folder, env=bench.env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr, len(blocks) > 0) == (0, "", True)


def test_every_link_in_the_docs_leads_to_a_file():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
