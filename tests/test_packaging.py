"""Installs Showhand away from the checkout, and does both main jobs there."""

import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.commands import Commands
from tests.factories import EXAMPLES, ROOT


def call(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="git lists the source files, and this is no checkout")
@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_an_installed_showhand_does_the_main_jobs(tmp_path, source):
    uv, copy, venv = find_uv_bin(), tmp_path / "source", tmp_path / "lab's env"
    for name in call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    if source == "wheel":
        call(uv, "build", "--python", sys.executable, "--out-dir", tmp_path, copy)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Copy"]):
            call("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *step, cwd=copy)
        requirement = f"git+{copy.as_uri()}"
    call(uv, "venv", "--python", sys.executable, venv)
    call(uv, "pip", "install", "--python", venv, "--constraints", "requirements.lock", requirement, cwd=ROOT)
    shutil.rmtree(copy)

    showhand = Commands(tmp_path, venv / "bin" / "showhand")
    showhand("import", EXAMPLES / "pick_place.csv")
    showhand("learn", "pick_place")
    assert showhand.json("run", "on(block, target)", "--scene", EXAMPLES / "bench.yaml")["verdict"]["solved"]
    assert [task["solved"] for task in showhand.json("demo", "--seed", "1")["tasks"]] == [True] * 10
