"""The receiving end of a channel."""
from __future__ import annotations

import dataclasses
import logging
import math
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Generic, Literal, TypeVar

from penstock import _core
from penstock._errors import Error
from penstock._turn import Turn

T = TypeVar("T")
_LONGEST_WAIT = 0.1  # seconds, for the turn of another thread


@dataclasses.dataclass(frozen=True)
class View:
    """A channel's members from here on, the eldest first, and what has changed."""

    number: int
    members: list[str]
    joined: list[str]
    left: list[str]
    failed: list[str]


@dataclasses.dataclass(frozen=True)
class Notice:
    """A break in a stream, around which events may be missing, or news of its channel."""

    kind: Literal["gap", "new_session", "end_of_session", "stale", "live", "caught_up", "view"]
    lost: int  # a gap took at least this many events; 0 if nothing is known
    message: str
    view: View | None = None
    channel: str = ""


def log_notice(notice: Notice) -> None:
    level = logging.INFO if notice.kind in ("caught_up", "view") else logging.WARNING
    logging.getLogger("penstock").log(level, "%s", notice.message)


class Subscriber(Generic[T]):
    """Gives dicts or arrays. `Appliance.subscribe` and its like make one."""

    def __init__(
        self,
        core: _core.Subscriber,
        take: Callable[[_core.Subscriber, float], tuple[T | None, _core._Notice | None]],
        on_notice: Callable[[Notice], object],
        channels: list[str],
    ) -> None:
        self._channels = channels
        self._core = core
        self._take = take
        self._on_notice = on_notice
        self._notice: _core._Notice | None = None  # it comes after what was last returned
        self._latest = core.take_receipt()  # of any thread
        self._own = threading.local()
        self._turn = Turn()
        self._closed = threading.Event()
        self._finalizer = weakref.finalize(self, _close, core, self._turn, self._closed, False)

    def poll(self, timeout: float | None = None) -> T | None:
        """The next event or batch. None if `timeout` seconds pass first, or if it is closed."""
        if timeout is not None and not timeout >= 0:
            raise Error(f"the timeout must be None or at least 0, not {timeout}")
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not self._closed.is_set():
            lock = self._turn.lock
            if not lock.acquire(False) and not lock.acquire(
                    timeout=max(0, min(deadline - time.monotonic(), _LONGEST_WAIT))):
                if time.monotonic() >= deadline:
                    break
                continue
            try:
                taken = self._step(deadline - time.monotonic())
            finally:
                lock.release()
            if taken is not None or (self._notice is None and time.monotonic() >= deadline):
                return taken
        return None

    def ack(self) -> None:
        """Acknowledges what `poll` last returned; in a durable subscription, all before it too.

        A thread that has polled means its own. Returns once the appliance has stored that.
        """
        self._core.acknowledge(self._receipt())

    @property
    def tries(self) -> int:
        """How often a queue has delivered the latest event, counting this time."""
        return self._receipt().tries

    def fileno(self) -> int:
        """For an event loop. When it is readable, call `poll(0)` until that gives None."""
        return self._core.fileno()

    def close(self) -> None:
        """Ends the subscription. Any thread may call it, and so end another's wait."""
        self._close(waits=True)

    def __iter__(self) -> Iterator[T]:
        while (taken := self.poll()) is not None:
            yield taken

    def __enter__(self) -> Subscriber[T]:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._close(waits=kind is None)

    def _step(self, wait: float) -> T | None:
        if self._notice is not None:
            (kind, lost, message, seen, source), self._notice = self._notice, None
            view = None if seen is None else View(
                seen.number, seen.members, seen.joined, seen.left, seen.failed)
            self._on_notice(Notice(kind, lost, message, view, self._channels[source]))
        if self._closed.is_set():
            return None
        taken, self._notice = self._take(self._core, wait)
        if taken is not None:
            self._own.receipt = self._latest = self._core.take_receipt()
        return taken

    def _receipt(self) -> _core.Receipt:
        return getattr(self._own, "receipt", self._latest)

    def _close(self, waits: bool) -> None:
        if self._finalizer.detach():
            _close(self._core, self._turn, self._closed, waits)


def _close(core: _core.Subscriber, turn: Turn, closed: threading.Event, waits: bool) -> None:
    closed.set()  # first, so that a thread in `poll` lets go of the lock for good
    with turn.lock:
        core.close(waits)
