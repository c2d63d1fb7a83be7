"""Installed outside the checkout, Lorestone still has its migrations, weights, sample and pages."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.shared import PROJECT

MAIN_JOB = """
import lorestone, sys
from importlib.resources import files
from pathlib import Path
from lorestone import installer
from lorestone.lore.sample import ensure_sample

assert lorestone.__file__.startswith(sys.argv[1]), lorestone.__file__
assert all((files("lorestone") / name).is_file() for name in ("py.typed", "server/templates/home.html"))
assert (installer.for_lumiverse(Path("spindle")).folder / "spindle.json").is_file()
with lorestone.open("world.codex") as codex:
    ensure_sample(codex._runtime)
    scene = [{"role": "user", "content": "Is there a quick way across the chasm?"}]
    hits = codex.campaign().recall(scene).hits
    print(next(hit.entry.title for hit in hits if not hit.entry.rules.constant))
"""


def pip(*arguments):
    subprocess.run(
        [sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True, capture_output=True
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_does_the_main_job(source, tmp_path, real_model):
    if source == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", tmp_path, PROJECT)
        package = next(tmp_path.glob("*.whl"))
    elif shutil.which("git") and (PROJECT / ".git").exists():
        package = f"git+{PROJECT.as_uri()}"
    else:
        pytest.skip("needs git and a clone")
    site = tmp_path / "site"
    pip("install", "--no-deps", "--target", site, package)
    done = subprocess.run(
        [sys.executable, "-c", MAIN_JOB, str(site)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "The Basket\n", done.stderr
