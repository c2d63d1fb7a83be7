import warnings
from contextlib import closing

import pytest

from lorestone.facade.opening import open_runtime
from lorestone.server.app import create_app
from lorestone.server.guard import Access


@pytest.mark.database("postgresql")
def test_the_server_is_unhealthy_while_its_database_is_away(server, postgres):
    assert server.get("/healthz").json() == {"status": "ok"}
    postgres.run("ALTER DATABASE test ALLOW_CONNECTIONS false")
    postgres.run("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = 'test'")
    away = server.get("/healthz")
    postgres.run("ALTER DATABASE test ALLOW_CONNECTIONS true")
    assert (away.status_code, away.json()) == (503, {"error": {"message": "The codex can't be read."}})
    assert server.get("/healthz").status_code == 200


def test_routes_are_built_quietly_though_another_thread_restores_the_warning_filters(codex, monkeypatch):
    with closing(open_runtime(codex.location)) as runtime, warnings.catch_warnings(record=True) as shown:
        app = create_app(runtime, Access())
        # What FastAPI's own filter comes to when another thread leaves a `catch_warnings`.
        monkeypatch.setattr(warnings, "simplefilter", lambda *_, **__: None)
        app.openapi()
    assert [str(each.message) for each in shown] == []
