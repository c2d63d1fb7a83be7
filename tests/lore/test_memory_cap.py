import weakref

import pytest

from lorestone.index.cache import Indexes
from lorestone.turns import service
from tests.support.playing import Chat
from tests.support.server import provider, serving  # noqa: F401
from tests.support.story import recalled


@pytest.fixture
def three(codex):
    """Each is estimated at 0.44 MB."""
    made = [codex.campaign(name, create=True) for name in ("first", "second", "third")]
    for each in made:
        each.record(f"The {each.name} ferry", "Crosses the river.", keys=["ferry"])
        each.record("The chronicle", "Rain fell. " * 4500)
    return made


def held(codex):
    return [each.name for each in codex.campaigns() if each._record.id in codex._runtime.derived(Indexes)]


@pytest.mark.parametrize(("cap", "kept"), [(1, ["first", "third"]), (0, ["first", "second", "third"])])
def test_the_longest_idle_index_is_dropped_over_the_cap(codex, three, cap, kept):
    codex.configure({"cache.megabytes": cap})
    first, second, third = three
    for each in (first, second, first, third, third):
        recalled(each, "The ferry?")
    assert held(codex) == kept


def test_a_dropped_index_is_freed_and_comes_back_up_to_date(codex, three):
    codex.configure({"cache.megabytes": 1})
    first, second, third = three
    recalled(first, "The ferry?")
    dropped = weakref.ref(codex._runtime.derived(Indexes).of(codex._runtime, first._record.id))
    for each in (second, third, third):
        recalled(each, "The ferry?")
    assert dropped() is None
    first.record("The toll", "Two coins.", keys=["ferry"])
    assert sorted(recalled(first, "The ferry?")) == ["The first ferry", "The toll"]


def test_a_chat_goes_on_after_its_ledger_was_dropped(codex, three, provider, monkeypatch):  # noqa: F811
    codex.configure({"cache.megabytes": 1})
    monkeypatch.setattr(service, "_IDLE_SECONDS", 0)
    made, make = [], service.Ledger
    monkeypatch.setattr(service, "Ledger", lambda *given: made.append(given[1]) or make(*given))
    with serving(codex.location, provider.url) as server:
        first, second, third = (Chat(server, provider, campaign=each.name) for each in three)
        for chat in (first, second, third, third, first):
            chat.say("The ferry?")
            server.get(f"/api/campaigns/{chat.campaign}/traces")
        chats = server.get("/api/campaigns/first/chats").json()
        traces = server.get("/api/campaigns/first/traces").json()
    assert made.count(three[0]._record.id) > 1
    assert (len(chats), len(traces)) == (1, 2)
