"""Files from `penctl send` to `penctl receive`."""
import filecmp
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torrent
from daemon_jobs import Appliance, new_appliance
from jobs import BUILD, Figures, JobError, output_of

MIB = 1 << 20
RECEIVERS = 8
SIZE = 256 * MIB
UPLOAD_RATE = 16 * MIB


def random_file(path: Path, size: int) -> Path:
    dice = random.Random(1)
    with path.open("wb") as file:
        file.writelines(dice.randbytes(MIB) for _ in range(size // MIB))
    return path


@contextmanager
def checked_folders(file: Path, count: int) -> Iterator[list[Path]]:
    """Each must end up with a copy."""
    with tempfile.TemporaryDirectory(dir=file.parent) as parent:
        folders = [Path(tempfile.mkdtemp(dir=parent)) for _ in range(count)]
        yield folders
        if not all(filecmp.cmp(file, each / file.name, shallow=False) for each in folders):
            raise JobError("a copy differs from the file")


@contextmanager
def started(appliance: Appliance, *words: object) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([*appliance.penctl, *map(str, words)], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def receiving(
    appliance: Appliance, folders: list[Path], *options: object
) -> Iterator[list[subprocess.Popen[bytes]]]:
    with ExitStack() as cleanup:
        takers = [cleanup.enter_context(started(appliance, "receive", "files", "--into", each,
                                                *options)) for each in folders]
        if not all(each.stderr and b"waiting" in each.stderr.readline() for each in takers):
            raise JobError("a receiver did not start")
        yield takers


def by_penstock(appliance: Appliance, file: Path) -> tuple[float, int]:
    """The seconds from the start of `penctl send` to its end, and the bytes that it sent."""
    cap = ["--upload-rate", f"{UPLOAD_RATE}B"]
    with checked_folders(file, RECEIVERS) as folders, receiving(appliance, folders, *cap):
        start = time.monotonic()
        report = appliance.run("send", "files", file, "--json", *cap)
        return time.monotonic() - start, json.loads(report)["uploaded"]


def by_a_copy_to_each(file: Path) -> float:
    """Over TCP, to all at once, under the same cap."""
    def store(connection: socket.socket, folder: Path) -> None:
        with connection, (folder / file.name).open("wb") as copy:
            copy.writelines(iter(lambda: connection.recv(MIB), b""))

    with checked_folders(file, RECEIVERS) as folders, file.open("rb") as source:
        with socket.create_server(("127.0.0.1", 0)) as server:
            lines = [socket.create_connection(server.getsockname()) for _ in folders]
            takers = [threading.Thread(target=store, args=(server.accept()[0], each))
                      for each in folders]
        for each in takers:
            each.start()
        start = time.monotonic()
        while chunk := source.read(64 << 10):
            for line in lines:
                line.sendall(chunk)
            time.sleep(max(start + source.tell() * RECEIVERS / UPLOAD_RATE - time.monotonic(), 0))
        for line, each in zip(lines, takers):
            line.close()
            each.join()
        return time.monotonic() - start


def swarm(_: Path) -> Figures:
    with new_appliance() as appliance:
        appliance.run("channel", "add", "files", "--schema", "file")
        file = random_file(appliance.folder / "file", SIZE)
        seconds, uploaded = by_penstock(appliance, file)
        figures = {"s": seconds, "copies": uploaded / SIZE}
        figures["copy_to_each_s"] = by_a_copy_to_each(file)
        for name, manner in torrent.MANNERS.items():
            with checked_folders(file, RECEIVERS) as folders:
                taken, uploaded = torrent.spread(file, folders, UPLOAD_RATE, manner)
            figures |= {f"{name}_s": taken, f"{name}_copies": uploaded / SIZE}
    figures["times_copy_to_each"] = figures["copy_to_each_s"] / seconds
    figures["share_of_torrent"] = seconds / min(figures["torrent_s"], figures["super_seeded_s"])
    figures["share_of_tuned"] = seconds / figures["tuned_s"]
    return {f"swarm {name}": value for name, value in figures.items()}


def peak_mib(process: subprocess.Popen[bytes]) -> float:
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def large_file(_: Path) -> Figures:
    """10 GB to one receiver, with no cap. Its holes spare the sender's disk, and nothing else."""
    size = 10 * 10**9
    with new_appliance() as appliance:
        appliance.run("channel", "add", "files", "--schema", "file")
        (file := appliance.folder / "file").touch()
        os.truncate(file, size)
        with checked_folders(file, 1) as folders, receiving(appliance, folders) as (taker,):
            start = time.monotonic()
            # It waits for a second receiver, and so can still be asked.
            patient = ["--receivers", 2, "--wait", "1h"]
            with started(appliance, "send", "files", file, *patient) as giver:
                if not (taker.stdout and taker.stdout.readline()):
                    raise JobError("the receiver ended")
                return {"large_file MB_s": size / 1e6 / (time.monotonic() - start),
                        "large_file sender_MiB": peak_mib(giver),
                        "large_file receiver_MiB": peak_mib(taker)}


def live_delays_us(appliance: Appliance) -> list[float]:
    sys.path.insert(0, str(BUILD / "client/python"))
    import penstock
    client, delays = penstock.Appliance(appliance.folder / "ctl.sock"), []
    with client.subscribe("ticks") as desk, client.publisher("ticks") as feed:
        for number in range(200):
            time.sleep(0.005)
            start = time.monotonic()
            feed.publish({"n": number})
            desk.poll()
            delays.append(1e6 * (time.monotonic() - start))
    return delays


def shape_loopback(queue: str) -> None:
    output_of(*"tc qdisc replace dev lo root handle 1: tbf rate 200mbit burst 8k limit 4m".split())
    output_of(*f"tc qdisc replace dev lo parent 1:1 {queue}".split())


def measure_beside_a_file() -> Figures:
    output_of(*"ip link set lo up mtu 1500".split())
    figures = {}
    with new_appliance() as appliance:
        appliance.run("schema", "add", appliance.file("t.idl", iter(["struct T { int64 n; };"])))
        appliance.run("channel", "add", "ticks", "--schema", "T")
        appliance.run("channel", "add", "files", "--schema", "file")
        file = random_file(appliance.folder / "file", SIZE)
        shape_loopback("pfifo_fast")
        figures["alone_us"] = statistics.median(live_delays_us(appliance))
        with receiving(appliance, [appliance.folder / name for name in "abc"]), \
                started(appliance, "send", "files", file):
            while not list(appliance.folder.glob("a/.*.part")):
                time.sleep(0.01)
            for queue in ("pfifo_fast", "pfifo"):
                shape_loopback(queue)
                figures[f"{queue}_us"] = statistics.median(live_delays_us(appliance))
    return {f"beside_a_file {name}": value for name, value in figures.items()}


def beside_a_file(_: Path) -> Figures:
    """An event's delay on a full link. It shapes a loopback, so it needs one of its own."""
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    return dict(json.loads(output_of("unshare", "--map-root-user", "--net", "env", f"PATH={path}",
                                     sys.executable, "-B", __file__)))


if __name__ == "__main__":
    print(json.dumps(measure_beside_a_file()))
