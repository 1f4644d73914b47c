"""What the ends of arrays and files have in common."""
from __future__ import annotations

import math
import time
import weakref
from collections.abc import Callable
from typing import TypeVar

from penstock._turn import Turn

_Outcome = TypeVar("_Outcome")
_Self = TypeVar("_Self", bound="End")


class End:
    def __init__(self, close: Callable[[bool], None]) -> None:
        self._turn = Turn()
        self._finalizer = weakref.finalize(self, close, True)

    def close(self) -> None:
        """Returns once its peers have all that it has sent them."""
        self._finalizer()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wait_for(self, attempt: Callable[[float], _Outcome], timeout: float | None) -> _Outcome:
        """Each attempt is short, so that signals and other threads get their turn."""
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            with self._turn.lock:
                outcome = attempt(end - time.monotonic())
            if outcome or not time.monotonic() < end:
                return outcome
