"""Tests wait for a condition, never for a length of time."""
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 30.0  # seconds; only a failing test uses them up


def wait_until(condition: Callable[[], T], what: str) -> T:
    """Returns the condition's first true value."""
    give_up = time.monotonic() + PATIENCE
    while (asked := time.monotonic()) < give_up:
        if value := condition():
            return value
        # A condition that starts a program would otherwise keep a core from what it waits for.
        time.sleep(min(max(time.monotonic() - asked, 0.005), 0.05))
    raise AssertionError(f"gave up waiting for {what}")
