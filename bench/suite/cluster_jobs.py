"""Jobs that run an etcd and a chain of appliances, each at its own address on loopback."""
import json
import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from daemon_jobs import Appliance, itch_adds
from jobs import BUILD, Figures, JobError

sys.path.insert(0, str(BUILD / "client/python"))

TICK = "struct Tick { uint64 id; @key uint32 key; uint32 size; double price; uint64 time; };"
PATIENCE = 30  # seconds
HEADERS = 42  # Ethernet, IP and UDP


def wait_until(condition: Callable[[], object], what: str) -> None:
    give_up = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > give_up:
            raise JobError(f"gave up waiting for {what}")
        time.sleep(0.01)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Chain:
    """The appliances are named 0, 1 and so on."""

    def __init__(self, size: int, folder: Path, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        etcd = shutil.which("etcd") or str(BUILD / "tools/usr/bin/etcd")
        url, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._start(etcd, "--data-dir", folder / "etcd", "--listen-client-urls", url,
                    "--advertise-client-urls", url, "--listen-peer-urls", peer)
        self.appliances = [Appliance(folder / str(number)) for number in range(size)]
        for number, each in enumerate(self.appliances):
            each.folder.mkdir()
            config = each.file("config.toml", iter(
                [f'[cluster]\nname = "{number}"\n[[port]]\naddress = "127.0.2.{number + 1}"']))
            self._start(BUILD / "bin/penstockd", "--state-dir", each.folder, "--config", config,
                        "--cluster", url)
            wait_until(lambda: subprocess.run(
                [*each.penctl, "status"], capture_output=True).returncode == 0, "penstockd")
        self.first = self.appliances[0]
        for number in range(1, size):
            self.first.run("cluster", "link", str(number - 1), str(number))
        self.first.run("schema", "add", self.first.file("tick.idl", iter([TICK])))

    def _start(self, *command: str | Path) -> None:
        try:
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        except OSError as error:
            raise JobError(str(error)) from error
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.terminate)

    def kill(self, number: int) -> None:
        status = json.loads(self.appliances[number].run("status", "--json"))
        for pid in (status["pid"], status["dataplane"]["pid"]):
            os.kill(pid, signal.SIGKILL)

    def stats(self, number: int, channel: str) -> Any:
        return json.loads(self.appliances[number].run("stats", "--json"))["channels"][channel]

    def status(self) -> Any:
        return json.loads(self.first.run("cluster", "status", "--json"))

    def add_ticks(self, name: str, *options: str) -> None:
        self.first.run("channel", "add", name, "--schema", "Tick", *options)
        wait_until(lambda: all(len(each["in_step"]) + 1 == len(each["homes"])
                               for each in self.status()["channels"]), "the standbys")

    def client(self, *numbers: int) -> Any:
        import penstock
        sockets = (str(self.appliances[number].folder / "ctl.sock") for number in numbers)
        return penstock.Appliance(",".join(sockets))


@contextmanager
def new_chain(size: int) -> Iterator[Chain]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        yield Chain(size, Path(folder), cleanup)


def link_bytes(_: Path) -> Figures:
    """Half of the events are adds, and the filter passes 2% of those."""
    figures = {}
    with new_chain(2) as chain:
        for rate in (1_000_000, 100_000):
            day = chain.first.folder / "day.itch"
            day.write_bytes(itch_adds(100_000) * (rate // 100_000))
            sent = {}
            for routing in ("content", "flood"):
                name, line = f"{routing}{rate}", f"127.0.0.1:{free_port()}"
                chain.first.run("channel", "add", name, "--schema", "itch50", "--listen", line,
                                "--routing", routing)
                chain.appliances[1].run(
                    "sub", "add", name, "--channel", name, "--to", "127.0.0.1:9",
                    "--filter", "type == 'A' && shares < 200")
                chain.first.run("replay", day, "--to", line, "--rate", str(rate))
                wait_until(lambda: chain.stats(1, name)["next_sequence"] > 2 * rate, "the feed")
                if chain.stats(1, name)["lost"]:
                    raise JobError("the feed lost events")
                sent[routing] = next(
                    each for each in chain.status()["flows"] if each["channel"] == name)
            for figure, header in (("percent", 0), ("with_headers_percent", HEADERS)):
                few, every = (each["bytes"] + header * each["packets"] for each in sent.values())
                figures[f"link_bytes/rate:{rate} {figure}"] = 100 * few / every
    return figures


@contextmanager
def ticking(client: Any, channel: str) -> Iterator[None]:
    """Publishes about a thousand ticks a second."""
    is_over = threading.Event()

    def publish() -> None:
        with client.publisher(channel) as publisher:
            number = 0
            while not is_over.wait(0.001):
                number += 1
                publisher.publish({"id": number, "key": 0, "size": 0, "price": 0, "time": 0})

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def soft_links(_: Path) -> Figures:
    with new_chain(5) as chain:
        chain.add_ticks("ticks", "--mode", "fast")
        chain.appliances[4].run("sub", "add", "desk", "--channel", "ticks", "--to", "127.0.0.1:9")
        time.sleep(1)
        without = chain.stats(4, "ticks")["hops"]
        with ticking(chain.client(0), "ticks"):
            time.sleep(1)
            hops = chain.stats(4, "ticks")["hops"]
    return {"soft_links hops": hops, "soft_links hops_without": without,
            "soft_links share_of_hops": hops / without}


def modes(_: Path) -> Figures:
    """Events a second, from a publisher at one end of three to a stream at the other."""
    import numpy
    with new_chain(3) as chain:
        client = chain.client(0)
        batch = numpy.zeros(100_000, client.dtype("Tick"))
        for mode in ("reliable", "fast"):
            chain.add_ticks(mode, "--mode", mode)
            chain.appliances[2].run("sub", "add", mode, "--channel", mode, "--to", "127.0.0.1:9")

        def rate_of(mode: str) -> float:
            before = chain.stats(2, mode)
            start = time.monotonic()
            with client.publisher(mode) as publisher:
                for _batch in range(50):
                    publisher.publish_array(batch)
            last = chain.stats(0, mode)["next_sequence"]
            wait_until(lambda: chain.stats(2, mode)["next_sequence"] == last, "the events")
            spent = time.monotonic() - start
            after = chain.stats(2, mode)
            if mode == "reliable" and after["lost"]:
                raise JobError("reliable mode lost events")
            return float(after["events"] - before["events"]) / spent

        turns = [(rate_of("reliable"), rate_of("fast")) for _turn in range(5)]
    return {"modes reliable_a_second": statistics.median(one for one, _other in turns),
            "modes fast_a_second": statistics.median(other for _one, other in turns),
            "modes share_of_fast": statistics.median(one / other for one, other in turns)}


def silence_after_death_of(victim: int, subscribes_at: list[int]) -> float:
    """In milliseconds: the longest wait for the next tick, none of which may be missing."""
    with new_chain(5) as chain:
        chain.add_ticks("ticks")
        with (closing(chain.client(*subscribes_at).subscribe("ticks")) as ticks,
              ticking(chain.client(1), "ticks")):
            longest, latest = 0.0, time.monotonic()
            for number in range(1, 1500):
                if number == 500:
                    threading.Thread(target=chain.kill, args=[victim]).start()
                tick = ticks.poll(PATIENCE)
                if tick is None or tick["id"] != number:
                    raise JobError(f"tick {number} did not come next")
                longest = max(longest, time.monotonic() - latest) if number >= 500 else 0
                latest = time.monotonic()
    return 1000 * longest


def failover(_: Path) -> Figures:
    return {"failover on_the_way_ms": silence_after_death_of(3, [4]),
            "failover subscribers_own_ms": silence_after_death_of(4, [4, 3]),
            "failover home_ms": silence_after_death_of(0, [4])}
