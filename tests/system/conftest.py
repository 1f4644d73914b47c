"""Fixtures for tests that drive the built programs, in a network that no packet can leave."""
import contextlib
import itertools
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("rig")

from rig import network  # noqa: E402
from rig.appliance import Appliance  # noqa: E402
from rig.clients import SOURCES, Client, Installation  # noqa: E402
from rig.cluster import Cluster  # noqa: E402
from rig.handler import Handler  # noqa: E402
from rig.topology import Machine  # noqa: E402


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


@pytest.fixture
def machines() -> Iterator[list[Machine]]:
    with contextlib.ExitStack() as cleanup:
        yield [cleanup.enter_context(contextlib.closing(Machine())) for _ in range(3)]


@pytest.fixture
def new_cluster(
    tmp_path: Path, new_appliance: Callable[..., Appliance]
) -> Iterator[Callable[..., Cluster]]:
    """Makes a cluster with no appliance yet, on an etcd of so many members."""
    with contextlib.ExitStack() as cleanup:
        yield lambda members=1: cleanup.enter_context(
            contextlib.closing(Cluster(tmp_path, new_appliance, members)))


@pytest.fixture
def small_disk(tmp_path: Path) -> Iterator[Path]:
    """Of 2 MiB."""
    disk = tmp_path / "disk"
    disk.mkdir()
    network.enter_private_mounts()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture(scope="session")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Installation:
    return Installation(tmp_path_factory.mktemp("installed"))


@pytest.fixture
def new_desk(installed: Installation, tmp_path: Path) -> Iterator[Callable[..., Client]]:
    """Starts programs that join a native stream of ITCH through libpenstock."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as cleanup:

        def start(to: str, local: str = "") -> Client:
            command = [installed.build(SOURCES / "desk.c"), to, local]
            desk = Client(command, dict(os.environ), tmp_path / f"desk{next(numbers)}.out")
            cleanup.callback(desk.close)
            assert desk.line() == "ready"
            return desk

        yield start
