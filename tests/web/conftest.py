"""The real server and the real embedder, driven in the system's Chromium.

A test fails on any console error, and on any request to another origin.
"""

import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

import lorestone
from lorestone.facade.opening import open_runtime
from lorestone.index import embedding
from lorestone.lore.sample import ensure_sample
from tests.support.models import model  # noqa: F401
from tests.support.server import provider, serving  # noqa: F401
from tests.support.sillytavern import find_chromium
from tests.web.visitor import PATIENCE, Visitor

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    # The window's own pages cost a second for each tab.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    # This flag replaces Playwright's own, which keeps these from calling out.
    "MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled,LensOverlay",
]


@pytest.fixture(scope="module")
def launch():
    """By module, since Playwright's loop would stand in the way of other folders' async tests."""
    program = find_chromium()
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=program, args=[*_FLAGS, *flags])


@pytest.fixture(scope="module")
def browser(launch):
    with launch() as running:
        yield running


@pytest.fixture(scope="session")
def sample_file(tmp_path_factory, real_model):
    """The sample with its vectors, made once."""
    with closing(open_runtime(path := tmp_path_factory.mktemp("sample") / "sample.codex")) as runtime:
        ensure_sample(runtime)
        assert embedding.make_vectors(runtime, runtime.campaign().id) == []
    return path


@pytest.fixture(scope="module")
def served(sample_file, tmp_path_factory):
    """By module, since a server spends seconds on its first requests."""
    path = shutil.copy(sample_file, tmp_path_factory.mktemp("served") / "test.codex")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LORESTONE_HOME", str(path.parent))
        with serving(path) as client:
            yield path, client


@pytest.fixture
def codex(served, sample_file):
    """The sample, as it is on a first visit."""
    path, client = served
    client.put("/api/backup", content=sample_file.read_bytes()).raise_for_status()
    with lorestone.open(path) as opened:
        yield opened


@pytest.fixture
def campaign(codex):
    return codex.campaign("harkwell")


@pytest.fixture
def server(served, campaign, provider):  # noqa: F811
    campaign.configure({"proxy.upstream": provider.url})
    return served[1]


@pytest.fixture(scope="module")
def regular(browser, served):
    """One visitor for a module, who has the scripts in their cache."""
    with Visitor(browser, served[1]) as visiting:
        yield visiting


@pytest.fixture
def visitor(regular, server):
    regular.faults, regular.expected_statuses = [], set()
    yield regular
    for tab in regular.context.pages:
        tab.close()
    assert regular.faults == []
