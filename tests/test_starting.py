"""The start script's installer, with a stand-in for uv; and starting where a port is taken."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests.support.server import provider, server  # noqa: F401
from tests.support.shared import PROJECT

# It makes an environment whose Python says how it was called. It can't fetch a Python, or install offline.
UV = """#!/bin/sh
for last; do :; done
case "$*" in
    "venv "*" 3.13 "*) exit 1 ;;
    venv*) mkdir -p "$last/bin"; cd "$last/bin"; printf '#!/bin/sh\\necho "$@"' > python; chmod +x python ;;
    pip*) echo installed >> "$last/installs"; test -z "$OFFLINE" ;;
esac
"""


@pytest.fixture
def start(tmp_path):
    folder = tmp_path / "my Lorestone"
    (folder / "scripts").mkdir(parents=True)
    for name in ("start.sh", "scripts/start.py", "pyproject.toml"):
        shutil.copy(PROJECT / name, folder / name)
    (uv := tmp_path / "uv").write_text(UV)
    uv.chmod(0o755)

    def run(**more):
        environment = os.environ | {"UV": str(uv), "PIP_NO_INDEX": "1", "PYTHON": ""} | more
        return subprocess.run(
            [folder / "start.sh", "--port", "1"], env=environment, capture_output=True, text=True
        )

    return folder, run


def test_a_failed_install_blocks_nothing_and_a_good_one_is_done_once(start):
    folder, run = start
    failed = run(OFFLINE="1")
    assert failed.returncode == 1 and "Check that you are online" in failed.stderr
    assert not (folder / ".venv").exists() and (folder / "install.log").exists()
    (folder / "installs").unlink()
    for _ in range(2):
        assert run().stdout.endswith("-m lorestone serve --open --port 1\n")
    assert (folder / "installs").read_text() == "installed\n" and not (folder / "install.log").exists()


def test_starting_twice_opens_the_running_one(cli, server, tmp_path, monkeypatch):  # noqa: F811
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    assert "running already" in cli("serve", "--open", "--port", server.base_url.port).stdout
    assert (tmp_path / "opened").read_text() == f"{server.base_url}/\n"
    assert "is running. Close its window" in cli("serve", "--port", server.base_url.port).stderr


def test_a_port_that_another_program_has_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use by another program" in cli("serve", "--port", taken.getsockname()[1]).stderr


def test_postgresql_without_its_driver_says_how_to_get_it():
    code = "import sys; sys.modules['psycopg'] = None; from lorestone.cli import main; main()"
    command = [sys.executable, "-c", code, "list", "--codex", "postgresql://127.0.0.1:1/lore"]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    assert 'pip install ".[postgresql]"' in said and "Traceback" not in said
