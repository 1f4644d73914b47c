"""Fixtures for tests that drive the built programs, in a network that no packet can leave."""
import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("rig")

from rig import network  # noqa: E402
from rig.appliance import Appliance  # noqa: E402
from rig.handler import Handler  # noqa: E402


def pytest_configure() -> None:
    # Now, because a process with threads cannot enter a user namespace.
    network.enter_private_network()


@pytest.fixture
def new_appliance(tmp_path: Path) -> Iterator[Callable[..., Appliance]]:
    """Makes appliances, not yet started, each from the text of a TOML file or from the defaults.

    Afterwards they are stopped, and a sanitizer's report in their logs fails the test.
    """
    numbers = itertools.count(1)
    with contextlib.ExitStack() as cleanup:

        def make(config: str | None = None, state: Path | None = None) -> Appliance:
            home = tmp_path / f"appliance{next(numbers)}"
            return cleanup.enter_context(contextlib.closing(Appliance(home, config, state)))

        yield make


@pytest.fixture
def appliance(new_appliance: Callable[..., Appliance]) -> Appliance:
    """A running appliance with the default configuration."""
    return new_appliance().start()


@pytest.fixture
def new_handler() -> Iterator[Callable[..., Handler]]:
    """Makes feed handlers, with the arguments of `Handler`."""
    with contextlib.ExitStack() as cleanup:
        yield lambda *where, **named: cleanup.enter_context(
            contextlib.closing(Handler(*where, **named))
        )
