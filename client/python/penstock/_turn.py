"""How threads take turns at one end of a channel."""
from __future__ import annotations

import os
import threading
import weakref


class Turn:
    """Its lock is free in a forked child, which lacks the thread that may have held it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        _all.add(self)


_all: weakref.WeakSet[Turn] = weakref.WeakSet()


def _free_all() -> None:
    for each in _all:
        each.lock = threading.RLock()


os.register_at_fork(after_in_child=_free_all)
