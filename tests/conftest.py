import gc
import os
import shutil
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


def pytest_generate_tests(metafunc):
    """A test marked `both_databases` runs on each. LORESTONE_TEST_DATABASE names the one for the rest."""
    if "database" in metafunc.fixturenames and metafunc.definition.get_closest_marker("both_databases"):
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: runs on SQLite and on PostgreSQL")
    config.addinivalue_line("markers", "database(name): runs on that database only")


@pytest.fixture
def database(request):
    only = request.node.get_closest_marker("database")
    usual = os.environ.get("LORESTONE_TEST_DATABASE", "sqlite")
    return getattr(request, "param", only.args[0] if only else usual)


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import NotInstalledError, running

    try:
        with running("-c", "fsync=off") as server:
            # It sorts text as people do, as most servers will, and unlike SQLite.
            server.run("CREATE DATABASE blank TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
            lorestone.open(f"{server.url}/blank").close()
            yield server
    except NotInstalledError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def blank_codex(tmp_path_factory):
    """Copying one is far quicker than making its tables."""
    lorestone.open(path := tmp_path_factory.mktemp("blank") / "blank.codex").close()
    return path


@pytest.fixture
def location(request, database, tmp_path):
    """Where the test's codex is."""
    if database == "sqlite":
        yield str(shutil.copy(request.getfixturevalue("blank_codex"), tmp_path / "test.codex"))
        return
    server = request.getfixturevalue("postgres")
    server.run("CREATE DATABASE test TEMPLATE blank STRATEGY file_copy")
    yield f"{server.url}/test"
    server.run("DROP DATABASE test WITH (FORCE)")


@pytest.fixture
def new_location(request, database, tmp_path):
    """Where there is no codex yet."""
    if database == "sqlite":
        return str(tmp_path / "new.codex")
    return request.getfixturevalue("postgres").new_url()


@pytest.fixture
def codex(location):
    """A codex with no embedder, which is quick. Ask for `embedder` too where meaning matters."""
    with lorestone.open(location) as opened:
        opened.configure({"embedder.model": "none"})
        yield opened


@pytest.fixture
def campaign(codex):
    return codex.campaign("ashvale", create=True)


@pytest.fixture(scope="session")
def real_model():
    from lorestone.core.settings.recall import ENGLISH, EmbedderSettings
    from lorestone.index.embedders import load_embedder

    try:
        return load_embedder(EmbedderSettings(model=ENGLISH))
    except lorestone.UnavailableError as error:
        pytest.skip(f"needs the default embedder: {error}")


@pytest.fixture
def embedder(codex, real_model):
    """Switch the codex to the real default embedder."""
    codex.configure({"embedder.model": None})


@pytest.fixture(scope="session")
def llama_server():
    """The base URL of llama.cpp's real server. Its model is named `small`, with a context of 2,048."""
    from tests.support.programs import llama_cpp

    with llama_cpp() as url:
        yield url


@pytest.fixture
def cli(codex):
    """Run the real command on the test's codex."""

    def run(*arguments, stdin=None):
        return subprocess.run(
            [sys.executable, "-m", "lorestone", *map(str, arguments)],
            env=os.environ | {"LORESTONE_CODEX": codex.location},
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


def pytest_collection_finish():
    """Each full collection walks all that the tests import, so have fewer."""
    gc.set_threshold(20_000)
