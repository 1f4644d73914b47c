"""One penstockd with its data plane, driven through penctl."""
import contextlib
import fcntl
import http.client
import json
import os
import re
import select
import signal
import socket
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rig import mold, network, programs
from rig.waiting import PATIENCE, wait_until


class Appliance:
    """`config` is the text of its TOML file, and may be changed between starts."""

    def __init__(self, home: Path, config: str | None = None, state: Path | None = None) -> None:
        home.mkdir()
        self.config = config
        self.options: list[str] = []  # penstockd's
        self.state = state or home / "state"
        self.socket = self.state / "ctl.sock"
        self.environment = dict(os.environ, PENSTOCK_SOCKET=str(self.socket))
        self.daemon: subprocess.Popen[bytes] | None = None
        self.home = home
        self._log = home / "penstockd.log"
        self._background: list[subprocess.Popen[bytes]] = []

    def launch(self) -> subprocess.Popen[bytes]:
        """Starts penstockd, and does not wait for it."""
        command = programs.command("penstockd", "--state-dir", self.state, *self.options)
        if self.config is not None:
            file = self.home / "penstock.toml"
            file.write_text(self.config)
            command += ["--config", str(file)]
        with self._log.open("ab") as log:
            self.daemon = subprocess.Popen(command, stdout=log, stderr=log)
        return self.daemon

    def start(self) -> "Appliance":
        daemon = self.launch()
        wait_until(lambda: daemon.poll() is not None or self.is_ready(), "penstockd to be ready")
        assert daemon.poll() is None, self.logs()
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signals penstockd, and returns its exit code."""
        assert self.daemon
        self.daemon.send_signal(how)
        return self.daemon.wait(PATIENCE)

    def close(self) -> None:
        try:
            if self.daemon and self.daemon.poll() is None:
                assert self.stop() == 0
        finally:
            for process in filter(None, [self.daemon, *self._background]):
                process.kill()
                process.wait()
            if self.dataplane_pid():
                self.kill_dataplane()
            print(self.logs())  # pytest shows it if the test has failed
        programs.assert_no_sanitizer_report(self.logs())
        # A restart would otherwise hide a crash. Signal 9 is a test's own.
        assert not re.search(r"killed by signal (?!9\b)", self.logs()), self.logs()

    def logs(self) -> str:
        files = sorted({*self.home.glob("*.log"), *self.state.glob("dataplane.log*")})
        return "".join(file.read_text(errors="replace") for file in files)

    def is_ready(self) -> bool:
        return self.run("status").returncode == 0

    def dataplane_pid(self) -> int | None:
        """The holder of the data plane's lock, which is known even with penstockd dead."""
        layout = struct.Struct("hhqqi4x")  # struct flock
        path = self.state / "dataplane.lock"
        if not path.exists():
            return None
        with path.open() as lock:
            held = fcntl.fcntl(lock, fcntl.F_GETLK, layout.pack(fcntl.F_WRLCK, 0, 0, 0, 0))
        return layout.unpack(held)[-1] or None

    def kill_dataplane(self) -> None:
        """Returns once it is dead."""
        pid = self.dataplane_pid()
        assert pid
        with open(os.pidfd_open(pid)) as process:
            signal.pidfd_send_signal(process.fileno(), signal.SIGKILL)
            assert select.select([process], [], [], PATIENCE)[0]

    def run(self, *words: object) -> programs.Finished:
        """Runs penctl, whatever its exit code."""
        return programs.run("penctl", *words, env=self.environment)

    def ctl(self, *words: object) -> str:
        return programs.output_of(self.run(*words))

    def refusal(self, *words: object) -> str:
        return programs.refusal_of(self.run(*words))

    def json(self, *words: object) -> Any:
        return json.loads(self.ctl(*words, "--json"))

    def call(self, method: str, path: str, body: Any = None) -> tuple[int, str]:
        """Asks the API on the control socket. Returns the reply's status and text."""
        with contextlib.closing(http.client.HTTPConnection("localhost")) as api:
            api.sock = socket.socket(socket.AF_UNIX)
            api.sock.settimeout(PATIENCE)
            api.sock.connect(str(self.socket))
            api.request(method, path, None if body is None else json.dumps(body))
            reply = api.getresponse()
            return reply.status, reply.read().decode()

    def background(self, *words: object) -> tuple[subprocess.Popen[bytes], Path, Path]:
        """Starts penctl. Returns it, and the files of its standard output and standard error."""
        out = self.home / f"penctl{len(self._background)}.out"
        err = out.with_suffix(".log")
        with out.open("wb") as stdout, err.open("wb") as stderr:
            command = programs.command("penctl", *words)
            process = subprocess.Popen(command, env=self.environment, stdout=stdout, stderr=stderr)
        self._background.append(process)
        return process, out, err

    def tail(self, *words: object) -> tuple[subprocess.Popen[bytes], Path, Path]:
        """Starts penctl tail as `background` does, and waits until it listens."""
        process, out, err = self.background("tail", *words)
        wait_until(lambda: "listening" in err.read_text() or process.poll() is not None, "tail")
        assert "listening" in err.read_text(), err.read_text()
        return process, out, err

    def add_feed(
        self, *options: object, name: str = "nasdaq", host: str = network.LOOPBACK
    ) -> "Feed":
        """Adds an ITCH channel that listens at a new address on `host`."""
        address = network.new_address(host)
        self.ctl("channel", "add", name, "--schema", "itch50", "--listen", address, *options)
        return Feed(self, name, address)


class Feed:
    """The exchange's end of a channel."""

    def __init__(self, appliance: Appliance, name: str, address: str) -> None:
        self.name = name
        self.address = address
        self.next_number = 1
        self._appliance = appliance

    def subscribe(self, name: str, to: str, *options: object) -> None:
        self._appliance.ctl("sub", "add", name, "--channel", self.name, "--to", to, *options)

    def stats(self) -> Any:
        return self._appliance.json("stats")["channels"][self.name]

    def send(self, messages: Sequence[bytes]) -> None:
        """Sends the feed's next messages at once."""
        network.send(self.address, mold.packets(messages, self.next_number))
        self.next_number += len(messages)

    def play(self, messages: Sequence[bytes]) -> None:
        """Sends any number of messages, and returns once the channel has taken them all."""
        batch = 1000  # fits the smallest socket buffer that Linux gives
        for start in range(0, len(messages), batch):
            self.send(messages[start:start + batch])
            wait_until(lambda: self.stats()["next_sequence"] == self.next_number, "the channel")
