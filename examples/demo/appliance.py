"""Runs Penstock's programs for the demo."""
import json
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

BIN = Path(os.environ.get("PENSTOCK_BIN") or Path(__file__).resolve().parents[2] / "build/bin")
LOOPBACK = "127.0.0.1"
PATIENCE = 30  # seconds
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class DemoError(Exception):
    pass


def command(program: str, *arguments: object) -> list[str]:
    return [str(BIN / program), *map(str, arguments)]


def run(program: str, *arguments: object, quiet: bool = True) -> str:
    """Returns the program's output. Unless `quiet`, its warnings reach the user."""
    done = subprocess.run(command(program, *arguments), text=True, errors="replace",
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE if quiet else None)
    if done.returncode != 0:
        raise DemoError(f"{program} failed. {done.stderr or ''}".strip())
    return done.stdout


def scan(file: Path | str, *options: object, quiet: bool = True) -> str:
    return run("penctl", "scan", file, "--schema", "itch50", *options, quiet=quiet)


def free_address(kind: socket.SocketKind = socket.SOCK_DGRAM) -> str:
    with socket.socket(type=kind) as probe:
        probe.bind((LOOPBACK, 0))
        return f"{LOOPBACK}:{probe.getsockname()[1]}"


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """One that came between a process's start and its being noted would leave it running."""
    caught: list[int] = []
    before = {each: signal.signal(each, lambda number, _: caught.append(number)) for each in STOPS}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
    if caught:
        raise KeyboardInterrupt


def conclude(demonstrate: Callable[[ExitStack], bool]) -> int:
    """Runs a demo, stops all that it has started, and returns the exit code."""
    for stop in STOPS:
        signal.signal(stop, signal.default_int_handler)
    try:
        with closing(ExitStack()) as cleanup:
            return 0 if demonstrate(cleanup) else 1
    except (DemoError, OSError, subprocess.SubprocessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nInterrupted; everything has stopped.", file=sys.stderr)
        return 128 + signal.SIGINT


class Processes:
    """Those that write to one log. They are stopped in the reverse of their order."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._all: list[subprocess.Popen[bytes]] = []

    def start(self, words: list[str], output: Path | None = None) -> subprocess.Popen[bytes]:
        # In a session of its own, so that Ctrl-C reaches only the demo, which stops it in order.
        with (self._log.open("ab") as log, (output or self._log).open("ab") as out,
              interrupts_deferred()):
            self._all.append(
                subprocess.Popen(words, stdout=out, stderr=log, start_new_session=True))
        return self._all[-1]

    def close(self) -> None:
        for process in reversed(self._all):
            process.terminate()
            process.wait(PATIENCE)

    def log(self) -> str:
        return self._log.read_text(errors="replace")


class Appliance(Processes):
    """A penstockd that serves its console on loopback, with its state in `folder`."""

    def __init__(self, folder: Path, settings: str = "", options: Sequence[str] = ()) -> None:
        super().__init__(folder / "log")
        self.socket = folder / "state/ctl.sock"
        self.address, self.token = free_address(socket.SOCK_STREAM), secrets.token_urlsafe(24)
        self.console = f"http://{self.address}/#token={self.token}"
        token_file, config = folder / "token", folder / "penstock.toml"
        token_file.touch(0o600)
        token_file.write_text(self.token)
        quoted = json.dumps(str(token_file), ensure_ascii=False)
        config.write_text(
            f'[api]\nlisten = "{self.address}"\ntoken_file = {quoted}\n{settings}', "utf-8")
        self._command = command(
            "penstockd", "--config", config, "--state-dir", self.socket.parent, *options)
        self.restart()

    def restart(self) -> None:
        self._daemon = self.start(self._command)

    def kill(self) -> None:
        """As a loss of power would."""
        self.wait_until_ready()
        with interrupts_deferred():
            dataplane = json.loads(self.penctl("status", "--json"))["dataplane"]["pid"]
            self._daemon.kill()
            os.kill(dataplane, signal.SIGKILL)
        self._daemon.wait()

    def wait_until_ready(self) -> None:
        give_up = time.monotonic() + PATIENCE
        while True:
            try:
                self.penctl("status")
                return
            except DemoError as error:
                if self._daemon.poll() is not None or time.monotonic() > give_up:
                    raise DemoError(f"penstockd is not ready: {error}\n{self.log()}") from None
                time.sleep(0.05)

    def show_and_run(self, *words: str) -> None:
        print("$ penctl", shlex.join(words))
        self.penctl(*words)

    def background(self, *words: object) -> subprocess.Popen[bytes]:
        return self.start(command("penctl", *words))

    def channel_stats(self) -> Any:
        return json.loads(self.penctl("stats", "--json"))["channels"]["nasdaq"]

    def penctl(self, *words: str) -> str:
        return run("penctl", "--socket", self.socket, *words)
