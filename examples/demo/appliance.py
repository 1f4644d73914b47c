"""Runs Penstock's programs for the demo."""
import json
import os
import secrets
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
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


class Appliance:
    """A penstockd that serves its console on loopback, with its state in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._socket = folder / "state/ctl.sock"
        self._log = folder / "log"
        self._processes: list[subprocess.Popen[bytes]] = []
        address, token = free_address(socket.SOCK_STREAM), secrets.token_urlsafe(24)
        self.console = f"http://{address}/#token={token}"
        token_file, config = folder / "token", folder / "penstock.toml"
        token_file.touch(0o600)
        token_file.write_text(token)
        quoted = json.dumps(str(token_file), ensure_ascii=False)
        config.write_text(f'[api]\nlisten = "{address}"\ntoken_file = {quoted}\n', "utf-8")
        self._daemon = self._start(
            "penstockd", "--config", config, "--state-dir", self._socket.parent)

    def _start(self, program: str, *arguments: object) -> subprocess.Popen[bytes]:
        # In a session of its own, so that Ctrl-C reaches only the demo, which stops it in order.
        with self._log.open("ab") as log, interrupts_deferred():
            self._processes.append(subprocess.Popen(
                command(program, *arguments), stdout=log, stderr=log, start_new_session=True))
        return self._processes[-1]

    def close(self) -> None:
        for process in reversed(self._processes):
            process.terminate()
            process.wait(PATIENCE)

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def wait_until_ready(self) -> None:
        give_up = time.monotonic() + PATIENCE
        while True:
            try:
                self._penctl("status")
                return
            except DemoError as error:
                if self._daemon.poll() is not None or time.monotonic() > give_up:
                    raise DemoError(f"penstockd is not ready: {error}\n{self.log()}") from None
                time.sleep(0.05)

    def show_and_run(self, *words: str) -> None:
        print("$ penctl", shlex.join(words))
        self._penctl(*words)

    def background(self, *words: object) -> subprocess.Popen[bytes]:
        return self._start("penctl", *words)

    def channel_stats(self) -> Any:
        return json.loads(self._penctl("stats", "--json"))["channels"]["nasdaq"]

    def _penctl(self, *words: str) -> str:
        return run("penctl", "--socket", self._socket, *words)
