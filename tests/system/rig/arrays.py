"""The ends of a distributed array, through the Python package."""
import concurrent.futures

from rig.python import penstock
from rig.waiting import PATIENCE


class Ends:
    """Opens ends of the channel `grid`, and closes them when the test is over."""

    def __init__(self, appliance, cleanup):
        appliance.ctl("channel", "add", "grid", "--schema", "array")
        self._client = penstock.Appliance(appliance.socket, timeout=PATIENCE)
        self._cleanup = cleanup

    def producer(self, part, dtype="i8", **options):
        return self._cleanup.enter_context(self._client.producer("grid", dtype, part, **options))

    def consumer(self, part, dtype="i8", **options):
        return self._cleanup.enter_context(self._client.consumer("grid", dtype, part, **options))


def met(*producers):
    for each in producers:
        assert each.await_consumers(PATIENCE)


def exchange(consumer, puts):
    """Returns the step. The consumer asks for it while the producers wait to put it."""
    with concurrent.futures.ThreadPoolExecutor() as threads:
        done = [threads.submit(each.put, elements, PATIENCE) for each, elements in puts]
        try:
            return consumer.get(PATIENCE)
        finally:
            assert all(each.result() for each in done)
