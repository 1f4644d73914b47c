"""Reads the manual's examples, and types its commands as a reader would."""
import contextlib
import itertools
import os
import re
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rig import programs
from rig.waiting import PATIENCE, wait_until

PAGES = {each.stem: each for each in [programs.ROOT / "README.md",
                                      *sorted(programs.ROOT.glob("docs/*.md"))]}

_EXAMPLE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
_GOES_ON = re.compile(r"^penstockd (?!.*--restore)|^penctl .*\b(tail|receive|capture) |&$")
_HAS_BEGUN = re.compile(r"listening|waiting for files|capturing|ready on|serving .* client")


def examples_of(page: str) -> dict[str, str]:
    """Each is named by its place among those of its language, as in `2.sh`."""
    seen: Counter[str] = Counter()
    examples = {}
    for language, text in _EXAMPLE.findall(PAGES[page].read_text()):
        seen[language] += 1
        examples[f"{seen[language]}.{language}"] = text
    return examples


def commands_in(text: str) -> Iterator[str]:
    for line in text.replace("\\\n", "").splitlines():
        if command := re.sub(r"(^|\s+)# .*", "", line).strip():
            yield command


class Terminal:
    """A command that does not end by itself is left running, as if in another window."""

    def __init__(self, home: Path, environment: dict[str, str]) -> None:
        self.home = home
        self._start = environment
        self._numbers = itertools.count()
        self._running: list[tuple[str, subprocess.Popen[bytes], Path]] = []
        self.reset()

    def reset(self) -> None:
        self._environment = dict(self._start, PWD=str(self.home))

    def type(self, command: str) -> str:
        """Returns what it has printed."""
        log = self.home / f".output{next(self._numbers)}"
        goes_on = _GOES_ON.search(command)
        if goes_on:
            script = ("" if " | " in command else "exec ") + command.removesuffix("&")
        else:
            script = f"{command}\nenv -0 >~/.environment"
        with log.open("wb") as output:
            process = subprocess.Popen(
                ["bash", "-eo", "pipefail", "-c", script], env=self._environment,
                cwd=self._environment["PWD"], stdin=subprocess.DEVNULL, stdout=output,
                stderr=output, start_new_session=True)
        self._running.append((command, process, log))
        if goes_on:
            wait_until(lambda: process.poll() is not None or _HAS_BEGUN.search(
                log.read_text(errors="replace")), command)
        elif process.wait(4 * PATIENCE) == 0:
            saved = (self.home / ".environment").read_text().split("\0")[:-1]
            self._environment = dict(each.split("=", 1) for each in saved)
        printed = log.read_text(errors="replace")
        assert process.poll() in (None, 0), f"{command}\n{printed}"
        return printed

    def close(self) -> None:
        """Fails if anything that was left running has failed."""
        failures = []
        for command, process, log in reversed(self._running):
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
            if process.wait(PATIENCE) not in (0, -signal.SIGTERM):
                failures.append(f"{command}\n{log.read_text(errors='replace')}")
        assert not failures, "\n".join(failures)
