"""Appliances and etcd's members, each on a machine of its own, on one switch."""
import base64
import contextlib
import http.client
import json
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from rig import programs
from rig.appliance import Appliance
from rig.topology import Machine
from rig.waiting import PATIENCE, wait_until

ETCD = shutil.which("etcd") or shutil.which(programs.ROOT / "build/tools/usr/bin/etcd")
needs_etcd = pytest.mark.skipif(not ETCD, reason="no etcd; scripts/test fetches it")

OWN_ADDRESS = "10.9.0.1"
TICK = "struct Tick { uint64 id; @key uint32 key; string note; };"


class Switch:
    """A bridge in the tests' own network, which has `OWN_ADDRESS` on it."""

    def __init__(self) -> None:
        self.machines: dict[str, Machine] = {}
        self._core = Machine()
        self._core.run("ip link add bridge type bridge")
        self._core.run("ip link set bridge up")
        for words in (f"link add cluster0 type veth peer name own netns {self._core.path}",
                      f"address add {OWN_ADDRESS}/24 dev cluster0", "link set cluster0 up"):
            subprocess.run(["ip", *words.split()], check=True)
        self._core.run("ip link set own master bridge up")

    def close(self) -> None:
        subprocess.run("ip link delete cluster0".split(), check=True)
        for machine in [self._core, *self.machines.values()]:
            machine.close()

    def add(self) -> str:
        """Returns the new machine's address."""
        number = len(self.machines) + 2
        address = f"10.9.0.{number}"
        self.machines[address] = machine = Machine()
        self._core.cable(f"port{number}", machine, address)
        self._core.run(f"ip link set port{number} master bridge")
        machine.run("nft add table ip cuts ; add chain ip cuts in { type filter hook input "
                    "priority 0 ; }")
        return address

    def cut(self, these: list[str], those: list[str]) -> None:
        for ours, theirs in ((these, those), (those, these)):
            for address in ours:
                self.machines[address].run(
                    f"nft add rule ip cuts in ip saddr {{ {','.join(theirs)} }} drop")

    def heal(self) -> None:
        for machine in self.machines.values():
            machine.run("nft flush chain ip cuts in")


class Etcd:
    def __init__(self, switch: Switch, folder: Path, size: int) -> None:
        self.hosts = [switch.add() for _ in range(size)]
        self.endpoints = ",".join(f"{host}:2379" for host in self.hosts)
        self._switch = switch
        self._folder = folder
        self._members: dict[str, subprocess.Popen[bytes]] = {}
        self.start()

    def start(self) -> None:
        """Those that are not running."""
        peers = ",".join(f"{host}=http://{host}:2380" for host in self.hosts)
        for host in set(self.hosts) - set(self._members):
            words = [str(ETCD), "--name", host, "--data-dir", str(self._folder / host),
                     "--initial-cluster", peers, "--heartbeat-interval", "50",
                     "--election-timeout", "500"]
            for flag in ("listen-client", "advertise-client"):
                words += [f"--{flag}-urls", f"http://{host}:2379"]
            for flag in ("listen-peer", "initial-advertise-peer"):
                words += [f"--{flag}-urls", f"http://{host}:2380"]
            with self._switch.machines[host].entered(), (self._folder / "log").open("ab") as log:
                self._members[host] = subprocess.Popen(words, stdout=log, stderr=log)
        wait_until(self.leader, "etcd to have a leader")

    def kill(self, *hosts: str) -> None:
        """With no host, all of them."""
        for host in hosts or list(self._members):
            member = self._members.pop(host)
            member.kill()
            member.wait()

    close = kill

    def call(self, path: str, body: Any, host: str = "") -> Any:
        connection = http.client.HTTPConnection(host or next(iter(self._members)), 2379, PATIENCE)
        with contextlib.closing(connection):
            connection.request("POST", f"/v3/{path}", json.dumps(body))
            return json.load(connection.getresponse())

    def leader(self) -> str | None:
        for host in self._members:
            with contextlib.suppress(OSError):
                status = self.call("maintenance/status", {}, host)
                if status.get("leader") == status["header"]["member_id"]:
                    return host
        return None

    def put(self, key: str, value: str) -> int:
        """Returns the revision."""
        pair = {"key": encoded(f"/penstock/{key}"), "value": encoded(value)}
        return int(self.call("kv/put", pair)["header"]["revision"])

    def keys(self, prefix: str) -> list[str]:
        whole = f"/penstock/{prefix}"
        found = self.call("kv/range", {"key": encoded(whole), "range_end": encoded(whole + "~")})
        return [base64.b64decode(each["key"]).decode() for each in found.get("kvs", [])]


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


class Cluster:
    """Its appliances are found by their names, which are single letters."""

    def __init__(self, folder: Path, make: Callable[..., Appliance], members: int = 1) -> None:
        (folder / "etcd").mkdir()
        self.switch = Switch()
        self.etcd = Etcd(self.switch, folder / "etcd", members)
        self.hosts: dict[str, str] = {}
        self._folder = folder
        self._make = make
        self._appliances: dict[str, Appliance] = {}

    def __getitem__(self, name: str) -> Appliance:
        return self._appliances[name]

    def close(self) -> None:
        self.etcd.close()
        self.switch.close()

    def prepare(self, name: str, more: str = "", port: str = "") -> Appliance:
        """An appliance with a new state folder, not yet started."""
        if name not in self.hosts:
            self.hosts[name] = self.switch.add()
        port = port or f'address = "{self.hosts[name]}"'
        appliance = self._appliances[name] = self._make(
            f'[cluster]\nname = "{name}"\nlease = "2s"\n[[port]]\n{port}\n'
            f'[repairs]\nallow = ["10.9.0.0/24"]\n{more}')
        appliance.options = ["--cluster", self.etcd.endpoints]
        return appliance

    def start(self, names: str) -> None:
        for name in names:
            appliance = self._appliances.get(name) or self.prepare(name)
            with self.switch.machines[self.hosts[name]].entered():
                appliance.launch()
        for name in names:
            wait_until(self[name].is_ready, f"{name} to be ready")
            if self[name].options:
                wait_until(lambda: not self[name].json("status")["cluster"]["fault"], "etcd")

    def start_chain(self, names: str) -> None:
        self.start(names)
        for a, b in zip(names, names[1:]):
            self[names[0]].ctl("cluster", "link", a, b)

    def signal(self, names: str, how: signal.Signals) -> None:
        """Both processes of each, as nearly at once as can be."""
        daemons = [self[name].daemon for name in names]
        dataplanes = [self[name].dataplane_pid() for name in names]
        for pid in [*(each.pid for each in daemons if each), *filter(None, dataplanes)]:
            os.kill(pid, how)
        for name, daemon in zip(names, daemons):
            if how == signal.SIGKILL and daemon:
                daemon.wait()
                wait_until(lambda: not self[name].dataplane_pid(), "the data plane to die")

    def cut(self, these: str, those: str) -> None:
        self.switch.cut([self.hosts[name] for name in these], [self.hosts[name] for name in those])

    def at(self, names: str) -> list[str]:
        """The words that give penctl all of them."""
        return ["--socket", ",".join(str(self[name].socket) for name in names)]

    def status(self, name: str) -> Any:
        return json.loads(self[name].run("cluster", "status", "--json").stdout)

    def channel(self, name: str, channel: str = "ticks") -> Any:
        return next(each for each in self.status(name)["channels"] if each["name"] == channel)

    def flows(self, name: str) -> dict[str, str]:
        """As in {"a>b": "usual"}."""
        return {f"{each['from']}>{each['to']}": each["kind"]
                for each in self.status(name)["flows"] if each["kind"] != "idle"}

    def add_ticks(self, name: str, *options: object) -> None:
        """Adds the native channel `ticks`, and waits for its standbys."""
        file = self._folder / "tick.idl"
        file.write_text(TICK)
        self[name].ctl("schema", "add", file)
        self[name].ctl("channel", "add", "ticks", "--schema", "Tick", *options)
        self.await_standbys(name)

    def publish(self, name: str, ids: Iterable[int], *options: object) -> None:
        """Ticks whose key is 0."""
        file = self._folder / "ticks"
        file.write_text("\n".join(json.dumps({"id": each, "key": 0, "note": ""}) for each in ids))
        self[name].ctl("publish", "ticks", file, *options)

    def await_standbys(self, name: str) -> None:
        def are_in_step() -> bool:
            channel = self.channel(name)
            return sorted([channel["home"] or "", *channel["in_step"]]) == sorted(channel["homes"])
        wait_until(are_in_step, "the standbys")


class Publisher:
    """A `penctl publish` that is given ticks all the time, until `finish`."""

    def __init__(self, where: list[str]) -> None:
        self.count = 0
        self._process = subprocess.Popen(
            programs.command("penctl", *where, "--timeout", "30s", "publish", "ticks"),
            stdin=subprocess.PIPE, text=True)
        self._is_finished = threading.Event()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def _write(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError), self._process.stdin as lines:
            while not self._is_finished.wait(0.005):
                for _ in range(5):
                    self.count += 1
                    print(json.dumps({"id": self.count, "key": self.count % 10, "note": ""}),
                          file=lines)
                lines.flush()

    def finish(self) -> int:
        """Returns how many it has published, once all are safe."""
        self._is_finished.set()
        self._writer.join()
        assert self._process.wait(2 * PATIENCE) == 0
        return self.count

    def close(self) -> None:
        self._is_finished.set()
        self._process.kill()
        self._process.wait()


class Tail:
    """A `penctl tail` of the ticks whose key is below `keys`."""

    def __init__(self, appliance: Appliance, keys: int = 10, where: list[str] | None = None,
                 channel: str = "ticks") -> None:
        self._keys = keys
        self.process, self._out, self._err = appliance.tail(
            channel, "--json", "--filter", f"key < {keys}", *(where or []))

    def ids(self) -> list[int]:
        return [json.loads(line)["id"] for line in self._out.read_text().split("\n")[:-1]]

    def notices(self) -> str:
        return self._err.read_text()

    def await_more(self) -> None:
        had = self._out.stat().st_size
        wait_until(lambda: self._out.stat().st_size > had + 5000, "more ticks")

    def assert_complete(self, count: int) -> None:
        wanted = [each for each in range(1, count + 1) if each % 10 < self._keys]
        with contextlib.suppress(AssertionError):
            wait_until(lambda: self.ids()[-1:] == wanted[-1:], "the last tick")
        assert self.ids() == wanted, self.notices()
        assert "gap" not in self.notices() and "session" not in self.notices()


@contextlib.contextmanager
def publishing(where: list[str]) -> Iterator[Publisher]:
    with contextlib.closing(Publisher(where)) as publisher:
        yield publisher
