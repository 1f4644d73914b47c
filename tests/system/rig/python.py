"""The built Python package, and a channel for it to use."""
import os
import sys
from pathlib import Path
from typing import Any

import pytest

from rig import programs
from rig.appliance import Appliance
from rig.waiting import PATIENCE

FOLDER = programs.BIN.parent / "client/python"
if not (FOLDER / "penstock").exists():
    pytest.skip("a build for a sanitizer has no Python package", allow_module_level=True)
sys.path.insert(0, str(FOLDER))

import penstock  # noqa: E402


def connect(appliance: Appliance, idl: str, schema: str, **options: Any) -> penstock.Appliance:
    """Adds the native channel `events`."""
    file = Path(appliance.state.parent, "events.idl")
    file.write_text(idl)
    appliance.ctl("schema", "add", file)
    appliance.ctl("channel", "add", "events", "--schema", schema)
    return penstock.Appliance(appliance.socket, **{"timeout": PATIENCE, **options})


def environment(appliance: Appliance) -> dict[str, str]:
    """For a Python program of its own."""
    return dict(appliance.environment, PYTHONPATH=os.fspath(FOLDER))


def take(subscriber: penstock.Subscriber[Any], count: int) -> list[Any]:
    """The next events, as dicts or as the rows of arrays."""
    events: list[Any] = []
    while len(events) < count:
        received = subscriber.poll(PATIENCE)
        assert received is not None, f"only {len(events)} of {count} events came"
        events.extend([received] if isinstance(received, dict) else received)
    return events
