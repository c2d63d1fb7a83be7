import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import lorestone
from lorestone.store import migrations, tables


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.both_databases
def test_the_migrations_make_the_tables_that_the_code_expects(codex):
    with codex._runtime.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": migrations.VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []


def newer(path):
    lorestone.open(path).close()
    run_sql(path, f"UPDATE {migrations.VERSION_TABLE} SET version_num = '9999'")


def truncated(path):
    lorestone.open(path).close()
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (newer, "written by a newer Lorestone"),
        (truncated, "is damaged"),
        (lambda path: path.write_text('{"entries": {}}' * 20), "is not a codex"),
        (lambda path: run_sql(path, "CREATE TABLE recipes (name)"), "some other program's database"),
    ],
)
def test_a_file_that_cannot_be_opened_is_refused_untouched(tmp_path, make, cause):
    path = tmp_path / "world.codex"
    make(path)
    before = path.read_bytes()
    with pytest.raises(lorestone.StorageError, match=cause):
        lorestone.open(path)
    assert path.read_bytes() == before


@pytest.mark.both_databases
def test_a_closed_codex_says_so(codex, campaign):
    codex.close()
    with pytest.raises(lorestone.StorageError, match="has been closed"):
        campaign.entries()


@pytest.mark.both_databases
def test_many_can_make_one_codex_at_once(new_location):
    def make(_):
        with lorestone.open(new_location) as codex:
            return codex.campaign("one", create=True).books()[0].id

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(make, range(4)))) == 1
