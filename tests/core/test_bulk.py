import gc

from lorestone.core.bulk import in_bulk


def test_the_collector_is_on_again_when_one_pause_ends_just_as_another_begins(monkeypatch):
    (first := in_bulk()).__enter__()
    is_enabled = gc.isenabled

    def overtaken():
        answer = is_enabled()
        first.__exit__(None, None, None)
        return answer

    monkeypatch.setattr(gc, "isenabled", overtaken)
    with in_bulk():
        pass
    assert is_enabled()
