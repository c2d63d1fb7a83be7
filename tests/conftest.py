import os
import subprocess
import sys

import pytest
from hypothesis import settings

import lorestone

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test touches the user's own codex or keys."""
    monkeypatch.setenv("LORESTONE_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("LORESTONE_CODEX", raising=False)


@pytest.fixture
def codex(tmp_path):
    """A codex with no embedder, which is quick. Ask for `embedder` too where meaning matters."""
    with lorestone.open(tmp_path / "test.codex") as opened:
        opened.configure({"embedder.model": "none"})
        yield opened


@pytest.fixture
def campaign(codex):
    return codex.campaign("ashvale", create=True)


@pytest.fixture(scope="session")
def real_model():
    from lorestone.index.embedders import load_embedder
    from lorestone.model.settings import Settings

    try:
        return load_embedder(Settings().embedder)
    except lorestone.UnavailableError as error:
        pytest.skip(f"needs the default embedder: {error}")


@pytest.fixture
def embedder(codex, real_model):
    """Switch the codex to the real default embedder."""
    codex.configure({"embedder.model": None})


@pytest.fixture
def cli(codex, tmp_path):
    """Run the real command on the test's codex."""

    def run(*arguments, stdin=None):
        return subprocess.run(
            [sys.executable, "-m", "lorestone", *map(str, arguments)],
            env=os.environ | {"LORESTONE_CODEX": str(tmp_path / "test.codex")},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every program that a test needs, so there a skip for want of one is a failure."""
    report = yield
    if report.skipped and os.environ.get("LORESTONE_NO_SKIPS") and "shared data" not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"Skipped, though CI should have all it needs: {report.longrepr}"
    return report
