import asyncio
import threading

import pytest

from lorestone.proxy import workers


async def started_of_six(*, waits):
    """Which of six that never end have been started, once as many have as will."""
    pool, started, release = workers.Workers(), [], threading.Event()
    tasks = [
        asyncio.create_task(pool.run(lambda n=n: (started.append(n), release.wait(), n)[2], waits=waits))
        for n in range(6)
    ]
    seen = None
    while seen != started or not started:
        seen = list(started)
        await asyncio.sleep(0.2)
    release.set()
    assert await asyncio.gather(*tasks) == list(range(6))
    pool.close()
    return sorted(seen)


@pytest.mark.parametrize(
    ("waits", "patience", "expected"), [(False, 60, 3), (True, 60, 6), (False, 0.001, 6)]
)
def test_the_first_few_compute_and_work_that_waits_holds_no_one_up(monkeypatch, waits, patience, expected):
    monkeypatch.setattr(workers, "_WAITING_AFTER_SECONDS", patience)
    assert asyncio.run(started_of_six(waits=waits)) == list(range(expected))
