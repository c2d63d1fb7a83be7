import gc
import sys
from concurrent.futures import ThreadPoolExecutor

from lorestone.model.bulk import in_bulk


def test_the_collector_is_on_again_however_threads_race():
    def pause(_):
        for _ in range(2000):
            with in_bulk(), in_bulk():
                pass

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(pause, range(8)))
    finally:
        sys.setswitchinterval(usual)
    assert gc.isenabled()
