"""Jobs that drive a new `penstockd` through `penctl`."""
import json
import random
import statistics
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jobs import BUILD, Figures, JobError, output_of

SYMBOLS = 8000
STREAMS = 100


class Appliance:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.penctl = [str(BUILD / "bin/penctl"), "--socket", str(folder / "ctl.sock")]

    def run(self, *words: str | Path) -> str:
        return output_of(*self.penctl, *words)

    def file(self, name: str, lines: Iterator[str]) -> Path:
        with (self.folder / name).open("w") as file:
            file.writelines(line + "\n" for line in lines)
        return self.folder / name


@contextmanager
def new_appliance() -> Iterator[Appliance]:
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [BUILD / "bin/penstockd", "--state-dir", folder], stderr=subprocess.DEVNULL) as daemon:
        try:
            appliance = Appliance(Path(folder))
            while subprocess.run([*appliance.penctl, "status"], capture_output=True).returncode:
                if daemon.poll() is not None:
                    raise JobError("penstockd did not start")
            yield appliance
        finally:
            daemon.terminate()


def subscription_rows(count: int) -> Iterator[str]:
    dice = random.Random(1)
    yield "name,channel,filter,to"
    for row in range(count):
        test = (f"stock == 'S{dice.randrange(SYMBOLS)}' && price > {dice.random() * 500:.4f}"
                f" && shares >= {dice.randrange(10000)}")
        yield f"s{row},feed,{test},127.0.0.1:{40000 + row % STREAMS}"


def seconds_to_import(count: int) -> float:
    with new_appliance() as appliance:
        rows = appliance.file("rows.csv", subscription_rows(count))
        appliance.run("channel", "add", "feed", "--schema", "itch50", "--framing", "native")
        start = time.monotonic()
        appliance.run("sub", "import", rows)
        return time.monotonic() - start


def imports(_: Path) -> Figures:
    few = sorted(seconds_to_import(100_000) for _ in range(3))[1]
    many = seconds_to_import(1_000_000)
    return {"imports 100k_s": few, "imports 1M_s": many, "imports ratio": many / few}


def bytes_published(place: str) -> int:
    """What reaches the appliance, if a filter that passes 1% runs at that place."""
    with new_appliance() as appliance:
        schema = appliance.file("tick.idl", iter(["struct Tick { string symbol; int64 n; };"]))
        ticks = (json.dumps({"symbol": "AAPL", "n": n}) for n in range(100_000))
        appliance.run("schema", "add", schema)
        appliance.run("channel", "add", "ticks", "--schema", "Tick")
        appliance.run("derive", "few", "--from", "ticks", "--filter", "n % 100 == 0", "--at", place)
        appliance.run("sub", "add", "desk", "--channel", "few", "--to", "127.0.0.1:40000")
        appliance.run("publish", "ticks", appliance.file("ticks.json", ticks))
        channels = json.loads(appliance.run("stats", "--json"))["channels"]
        if channels["few"]["events"] != 1000:
            raise JobError(f"{channels['few']['events']} events passed the filter, not 1,000")
        return int(channels["ticks"]["bytes"])


def source_filter(_: Path) -> Figures:
    return {"source_filter times_fewer": bytes_published("appliance") / bytes_published("source")}


def itch_adds(count: int) -> bytes:
    """Length-prefixed. Each is deleted a thousand adds later, as books stay small."""
    dice = random.Random(1)
    messages = []
    for order in range(count):
        locate = 1 + order % SYMBOLS
        messages.append(struct.pack(
            "!HcH8xQcI8sI", 36, b"A", locate, order, b"B", dice.randrange(10000),
            f"S{locate}".ljust(8).encode(), dice.randrange(5_000_000)))
        gone = (order - 1000) % count
        messages.append(struct.pack("!HcH8xQ", 19, b"D", 1 + gone % SYMBOLS, gone))
    return b"".join(messages)


def replay(_: Path) -> Figures:
    """Whole commands, which print the same 1% of the adds among 20 million events."""
    with new_appliance() as appliance:
        day, line = appliance.folder / "day.itch", "127.0.0.1:40001"
        day.write_bytes(itch_adds(200_000) * 50)
        appliance.run("channel", "add", "feed", "--schema", "itch50", "--listen", line, "--journal")
        appliance.run("replay", day, "--to", line, "--rate", "2000000")
        wish = ["--filter", "type == 'A' && shares < 100", "--json"]
        scan = ["scan", str(day), "--schema", "itch50", *wish]
        wanted = appliance.run(*scan)
        if json.loads(appliance.run("journal", "feed", "--verify", "--json"))["gaps"]:
            raise JobError("the journal did not get all of the feed")

        def seconds(*words: str) -> float:
            start = time.monotonic()
            printed = appliance.run(*words)
            spent = time.monotonic() - start
            if printed != wanted:
                raise JobError(f"{words[0]} printed other events")
            return spent

        tail = ["tail", "feed", "--from", "start", "--limit", str(wanted.count("\n")), *wish]
        turns = [(seconds(*scan), seconds(*tail)) for _turn in range(5)]
        return {"replay scan_s": statistics.median(scanned for scanned, _tailed in turns),
                "replay tail_s": statistics.median(tailed for _scanned, tailed in turns),
                "replay share_of_scan": statistics.median(one / other for one, other in turns)}
