"""Plays a feed through five appliances while they and their links fail, and checks every desk."""
import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from appliance import (
    PATIENCE, Appliance, DemoError, Processes, command, conclude, free_address, run, scan)
from sandbox import Sandbox
from timeline import Step, read_timeline

HERE = Path(__file__).resolve().parent
NAMES = ["newyork", "london", "paris", "milan", "zurich"]
HOSTS = {name: f"127.0.1.{number}" for number, name in enumerate(NAMES, 1)}
ETCD = "127.0.0.1:2379"
RATE = 10_000
SECONDS_AFTER_LAST_STEP = 2
SECONDS_FOR_STRAGGLERS = 10
ADDS = 'type in ("A", "F")'


class Plan(NamedTuple):
    name: str
    appliances: list[str]
    filter: str


PLANS = [
    Plan("blocks", ["newyork"], f"{ADDS} && shares >= 1000"),
    Plan("bids", ["zurich"], f'{ADDS} && side == "B"'),
    Plan("roaming", ["london", "paris", "milan"], f"{ADDS} && shares >= 200"),
]


class Desk(Processes):
    """A `penctl tail`, which goes on at another of its appliances when one fails."""

    def __init__(self, plan: Plan, cluster: dict[str, Appliance], feed: Path) -> None:
        super().__init__(feed.with_name(f"{plan.name}.log"))
        self.plan = plan
        self.expected = scan(feed, "--filter", plan.filter).splitlines()
        self._output = feed.with_name(f"{plan.name}.out")
        sockets = ",".join(str(cluster[name].socket) for name in plan.appliances)
        print(f"$ penctl --socket {','.join(plan.appliances)} tail nasdaq --filter '{plan.filter}'")
        tail = self.start(
            command("penctl", "--socket", sockets, "tail", "nasdaq", "--filter", plan.filter),
            self._output)
        while "listening" not in self.log():
            if tail.poll() is not None:
                raise DemoError(f"penctl tail failed:\n{self.log()}")
            time.sleep(0.02)

    def received(self) -> list[str]:
        return self._output.read_text().splitlines()

    def is_complete(self) -> bool:
        return self.received() == self.expected and "gap" not in self.log()


def start_etcd(folder: Path, cleanup: ExitStack) -> None:
    etcd = shutil.which("etcd") or shutil.which(f"{HERE.parents[1]}/build/tools/usr/bin/etcd")
    if not etcd:
        raise DemoError("there is no etcd; install Debian's etcd-server")
    print("$ etcd &")
    cleanup.enter_context(closing(Processes(folder / "etcd.log"))).start(
        [str(etcd), "--data-dir", str(folder / "etcd"), "--listen-client-urls", f"http://{ETCD}",
         "--advertise-client-urls", f"http://{ETCD}"])


def start_cluster(folder: Path, cleanup: ExitStack) -> dict[str, Appliance]:
    cluster = {}
    for name in NAMES:
        print(f"$ penstockd --cluster {ETCD} &    # {name}")
        (folder / name).mkdir()
        settings = f'[cluster]\nname = "{name}"\n[[port]]\naddress = "{HOSTS[name]}"\n'
        appliance = Appliance(folder / name, settings, ["--cluster", ETCD])
        cluster[name] = cleanup.enter_context(closing(appliance))
        appliance.wait_until_ready()
    for a, b in zip(NAMES, NAMES[1:]):
        cluster[NAMES[0]].show_and_run("cluster", "link", a, b)
    return cluster


def make_happen(step: Step, cluster: dict[str, Appliance], sandbox: Sandbox) -> None:
    if step.verb == "cut":
        sandbox.cut(*(HOSTS[name] for name in step.names))
    elif step.verb == "heal":
        sandbox.heal(*(HOSTS[name] for name in step.names))
    for name in step.names:
        if step.verb == "kill":
            cluster[name].kill()
        elif step.verb == "restart":
            cluster[name].restart()


def print_row(label: str, cells: list[str]) -> None:
    print(f"{label:<32}" + "".join(f"{cell:>10}" for cell in cells))


def print_counts(label: str, desks: list[Desk]) -> None:
    print_row(label, [f"{len(desk.received()):,}" for desk in desks])


def play(steps: list[Step], replay: subprocess.Popen[bytes], desks: list[Desk],
         cluster: dict[str, Appliance], sandbox: Sandbox) -> None:
    started = time.monotonic()
    print_row("", [desk.plan.name for desk in desks])
    for step in steps:
        time.sleep(max(0, started + step.seconds - time.monotonic()))
        make_happen(step, cluster, sandbox)
        print_counts(f"{step.seconds:>4g} s  {step.verb} {' '.join(step.names)}", desks)
    if replay.wait(SECONDS_AFTER_LAST_STEP + PATIENCE) != 0:
        raise DemoError("penctl replay failed")
    give_up = time.monotonic() + SECONDS_FOR_STRAGGLERS
    while time.monotonic() < give_up and any(
            desk.received()[-1:] != desk.expected[-1:] for desk in desks):
        time.sleep(0.1)
    print_counts("   end", desks)
    print_row("   what penctl scan selects", [f"{len(desk.expected):,}" for desk in desks])


def judge(desks: list[Desk]) -> bool:
    wrong = [desk for desk in desks if not desk.is_complete()]
    for desk in wrong:
        print(f"\nDesk '{desk.plan.name}' is not complete. It said:\n{desk.log()}")
    if not wrong:
        print("\nEvery desk is complete: each got its events once and in order, with no gap.")
    return not wrong


def demonstrate(timeline: Path, keep: bool, cleanup: ExitStack) -> bool:
    steps = read_timeline(timeline, NAMES)
    sandbox = Sandbox()
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="penstock-demo-")))
    feed = folder / "feed.itch"
    events = int((steps[-1].seconds + SECONDS_AFTER_LAST_STEP) * RATE)
    run("penstock-feedgen", feed, "--events", events)
    start_etcd(folder, cleanup)
    cluster = start_cluster(folder, cleanup)
    home = cluster[NAMES[0]]
    line = free_address()
    home.show_and_run(
        "channel", "add", "nasdaq", "--schema", "itch50", "--listen", line, "--tolerance", "2")
    desks = [cleanup.enter_context(closing(Desk(plan, cluster, feed))) for plan in PLANS]
    console = f"http://{sandbox.expose(home.address)}/#token={home.token}"
    print(f"The console is at {console}")

    print(f"\nPlaying {events:,} events at {RATE:,} a second, through {timeline}:\n")
    replay = ("replay", feed, "--to", line, "--rate", RATE)
    play(steps, home.background(*replay), desks, cluster, sandbox)
    print("\n$ penctl cluster status")
    subprocess.run(command("penctl", "--socket", home.socket, "cluster", "status"))
    is_whole = judge(desks)
    with suppress(KeyboardInterrupt):
        if keep:
            print(f"Playing the feed again and again, until Ctrl-C. Watch it at {console}")
        while keep and home.background(*replay).wait() == 0:
            pass
    return is_whole


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo cluster", description=__doc__)
    parser.add_argument("TIMELINE", nargs="?", type=Path, default=HERE / "failures.txt",
                        help="what fails, and when (default: examples/demo/failures.txt)")
    parser.add_argument("--keep", action="store_true",
                        help="then go on playing, for the console, until Ctrl-C")
    arguments = parser.parse_args()
    return conclude(lambda cleanup: demonstrate(arguments.TIMELINE, arguments.keep, cleanup))


sys.exit(main())
