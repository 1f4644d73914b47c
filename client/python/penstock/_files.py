"""The two ends of a file's way."""
from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path

from penstock import _core
from penstock._end import End
from penstock._errors import Error


@dataclasses.dataclass(frozen=True)
class SendProgress:
    """`done` is the bytes that have been read, and then that a receiver has on average."""

    is_reading: bool
    size: int
    done: int
    uploaded: int
    fetching: int
    stored: int


@dataclasses.dataclass(frozen=True)
class ReceiveProgress:
    """Of the files that are on their way."""

    files: int
    size: int
    done: int


@dataclasses.dataclass(frozen=True)
class File:
    path: Path
    size: int
    attributes: dict[str, str]


def attributes_text(attributes: Mapping[str, object] | None) -> str:
    pairs = {key: f"{key}={value}" for key, value in (attributes or {}).items()}
    for key, pair in pairs.items():
        if ";" in pair or "=" in key:
            raise Error(f"the attribute {key!r} has a semicolon, or an equals sign in its key")
    return ";".join(pairs.values())


def checked_count(name: str, value: int) -> int:
    if not isinstance(value, int) or not 0 <= value < 1 << 64:
        raise Error(f"{name} is a whole number from 0 on, not {value!r}")
    return value


class Sender(End):
    """Gives one file to those who subscribe, until it is closed. `Appliance.sender` makes one."""

    def __init__(self, core: _core.Sender) -> None:
        super().__init__(core.close)
        self._core = core

    def wait(self, timeout: float | None = None) -> bool:
        """True once every receiver that came has the file. An error names those that have not."""
        return self._wait_for(self._core.wait, timeout)

    @property
    def progress(self) -> SendProgress:
        return SendProgress(*self._core.progress())


class Receiver(End):
    """Fetches the files that pass its filter. `Appliance.receiver` makes one."""

    def __init__(self, core: _core.Receiver) -> None:
        super().__init__(core.close)
        self._core = core

    def receive(self, timeout: float | None = None) -> File | None:
        """`Unavailable` tells of one file that did not come, and the next call goes on."""
        file = self._wait_for(self._core.receive, timeout)
        return file and File(Path(os.fsdecode(file[0])), file[1], file[2])

    @property
    def progress(self) -> ReceiveProgress:
        return ReceiveProgress(*self._core.progress())

    def linger(self, timeout: float | None = None) -> bool:
        """Takes no more files. True once no other receiver needs those that it has."""
        return self._wait_for(self._core.linger, timeout)
