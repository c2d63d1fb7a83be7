import threading
from concurrent.futures import ThreadPoolExecutor

from propcache.api import cached_property


def test_each_instance_works_its_value_out_once_and_waits_for_no_other():
    together, calls = threading.Barrier(2, timeout=10), []

    class Campaign:
        @cached_property
        def index(self):
            calls.append(self)
            return together.wait()

    campaigns = Campaign(), Campaign()
    with ThreadPoolExecutor(2) as pool:
        first = list(pool.map(lambda each: each.index, campaigns))
    assert sorted(first) == [0, 1]
    assert [each.index for each in campaigns] == first
    assert len(calls) == 2
