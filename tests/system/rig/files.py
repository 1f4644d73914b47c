"""Files on their way between penctl send and penctl receive."""
import json
import random
import subprocess
from pathlib import Path
from typing import Any

from rig.appliance import Appliance
from rig.waiting import PATIENCE, wait_until

MIB = 1 << 20


def random_file(path: Path, size: int, seed: int = 1) -> Path:
    path.write_bytes(random.Random(seed).randbytes(size))
    return path


def await_exit(process: subprocess.Popen[bytes], said: Path, code: int = 0) -> None:
    assert process.wait(2 * PATIENCE) == code, said.read_text()


class Receiver:
    """A `penctl receive` on the channel `files`."""

    def __init__(self, appliance: Appliance, folder: Path, *options: object) -> None:
        self.folder = folder
        self.process, self._out, self._err = appliance.background(
            "receive", "files", "--into", folder, "--json", *options)

    def ready(self) -> "Receiver":
        self.await_saying("waiting for files")
        return self

    def await_saying(self, words: str) -> None:
        wait_until(lambda: words in self.said() or self.process.poll() is not None, repr(words))
        assert words in self.said()

    def said(self) -> str:
        return self._err.read_text()

    def arrivals(self) -> list[Any]:
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    def names(self) -> list[str]:
        """Of all that is in its folder."""
        return sorted(each.name for each in self.folder.iterdir())

    def await_part(self, source: Path, size: int) -> None:
        """Until it has written the start of the file."""
        wanted = source.read_bytes()[:size]
        wait_until(lambda: any(part.read_bytes()[:size] == wanted
                               for part in self.folder.glob(".*.part")), "a part of the file")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def end(self, code: int = 0) -> None:
        await_exit(self.process, self._err, code)

    def ends_with(self, source: Path) -> None:
        self.end()
        assert self.names() == [source.name]
        assert (self.folder / source.name).read_bytes() == source.read_bytes()


def receivers(appliance: Appliance, count: int, *options: object) -> list[Receiver]:
    """Each takes one file."""
    started = [Receiver(appliance, appliance.home / f"in{number}", "--limit", 1, *options)
               for number in range(count)]
    return [each.ready() for each in started]


class Sender:
    """A `penctl send` on the channel `files`."""

    def __init__(self, appliance: Appliance, file: Path, *options: object) -> None:
        self.process, self._out, self._err = appliance.background(
            "send", "files", file, "--json", *options)

    def report(self) -> Any:
        await_exit(self.process, self._err)
        return json.loads(self._out.read_text())

    def refusal(self) -> str:
        await_exit(self.process, self._err, 1)
        return self._err.read_text()
