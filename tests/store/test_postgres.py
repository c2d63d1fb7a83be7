"""What is different on a server: URLs, passwords, and going away."""

import os
import traceback
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

import lorestone
from lorestone.store import migrations
from tests.support.server import serving

pytestmark = pytest.mark.database("postgresql")

SECRET = "hunter2"


@pytest.fixture(scope="module")
def guest(postgres):
    """The URL, without a database, of a role that needs its password and may make nothing."""
    password = f"{SECRET}@/?%{SECRET}"
    postgres.run(f"CREATE ROLE guest LOGIN PASSWORD '{password}'")
    postgres.run("CREATE DATABASE guests OWNER guest")
    return f"postgresql://guest:{quote(password, safe='')}@127.0.0.1:{postgres.port}"


def refusal(url, cause, kind=lorestone.StorageError):
    with pytest.raises(kind, match=cause) as caught:
        lorestone.open(url)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_password_is_used_and_never_shown_or_kept(guest, postgres, cli, tmp_path):
    with lorestone.open(f"{guest}/guests") as codex:
        codex.campaign("ashvale", create=True).record("Oath", "We swore.")
        assert (codex.location, codex.path) == (f"postgresql://guest@127.0.0.1:{postgres.port}/guests", None)
        said = [repr(codex)]
    for command in (
        ("backup", tmp_path / "a.codex", "--codex", f"{guest}/guests"),
        ("backup", tmp_path / "a.codex", "--restore", "--codex", f"{guest}/guests"),
        ("copy", f"{guest}/guests", tmp_path / "b.codex"),
    ):
        done = cli(*command, stdin="y\n")
        assert done.returncode == 0, done.stderr
        said += [done.stdout + done.stderr]
    files = [*tmp_path.rglob("*"), *Path(os.environ["LORESTONE_HOME"]).rglob("*")]
    assert [each for each in said if SECRET in each or "guests" not in each] == []
    assert [each for each in files if each.is_file() and SECRET.encode() in each.read_bytes()] == []


def test_a_refusal_names_the_cause_and_not_the_password(guest, postgres, tmp_path):
    here = f"127.0.0.1:{postgres.port}"
    refusal(f"postgresql://guest:{SECRET}@{here}/guests", "password authentication failed")
    refusal(f"postgres://{here}/guests?user=guest&password={SECRET}", "password authentication failed")
    refusal(f"{guest}/absent", "doesn't exist, and this role may not make it")
    refusal(f"postgresql://guest:{SECRET}@{quote(str(tmp_path), safe='')}/x", "can't be reached")


@pytest.mark.parametrize(
    "url",
    [
        f"postgresql://guest:a@{SECRET}@localhost/lore",
        f"postgresql://guest:12/{SECRET}@localhost/lore",
        f"postgresql://guest:{SECRET}%zz@localhost/lore",
        f"postgresql://guest:{SECRET}/lore",
        f"postgresql://localhost?password={SECRET}@x/lore",
        f"postgresql://localhost/lore?password=a&{SECRET}",
        f"postgresql://guest:{SECRET}@localhost",
        f"mysql://guest:{SECRET}@localhost/lore",
        Path(f"postgresql://guest:{SECRET}@localhost/lore"),
    ],
)
def test_a_url_that_would_be_misread_is_refused_unquoted(url):
    refusal(url, "In a password write @ as %40", lorestone.InvalidError)


@pytest.mark.parametrize(
    ("making", "statement", "cause"),
    [
        ("TEMPLATE blank", f"UPDATE {migrations.VERSION_TABLE} SET version_num = '9999'", "newer Lorestone"),
        ("", "CREATE TABLE recipes (name text)", "some other program's database"),
        ("TEMPLATE template0 ENCODING 'LATIN1'", "SELECT", "is in LATIN1"),
    ],
)
def test_a_database_that_cannot_be_opened_is_refused_untouched(postgres, making, statement, cause):
    url = postgres.new_url()
    postgres.run(f"CREATE DATABASE {url.rpartition('/')[2]} {making}")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)
        before = connection.execute("SELECT count(*) FROM pg_tables").fetchone()
        refusal(url, cause)
        assert connection.execute("SELECT count(*) FROM pg_tables").fetchone() == before


def test_a_codex_outlives_a_restart_of_its_server(postgres, campaign):
    campaign.record("Oath", "We swore.")
    postgres.stop()
    try:
        with pytest.raises(lorestone.StorageError, match="can't be reached"):
            campaign.record("Lie", "We lied.")
    finally:
        postgres.start()
    assert [each.title for each in campaign.entries()] == ["Oath"]


def test_a_backup_over_rest_is_a_file_and_goes_back_in(codex, campaign):
    campaign.record("Oath", "We swore.")
    with serving(codex.location) as server:
        backup = server.get("/api/backup").content
        campaign.record("Lie", "We lied.")
        kept = server.put("/api/backup", content=backup).json()["backup"]
    assert [each.title for each in campaign.entries()] == ["Oath"]
    with lorestone.open(kept) as replaced:
        assert [each.title for each in replaced.campaign().entries()] == ["Oath", "Lie"]
