"""Plays a day through an appliance while its subscriptions change, and keeps every desk's dues."""
import contextlib
import csv
import json
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rig.appliance import Appliance
from rig.trading_day import Desk, Exchange, Follower, Tape, Wishes, locate_of, shares_of
from rig.waiting import wait_until

TICK = 0.005  # seconds
BLOCKS = "{ return input.price * input.shares >= 20000; }"


def is_block(message: bytes) -> bool:
    price = int.from_bytes(message[32:36], "big")
    return message[:1] == b"P" and price * (shares_of(message) or 0) >= 20_000 * 10_000


class Floor:
    """One thread plays and reads, and another changes subscriptions."""

    def __init__(self, appliance: Appliance, tape: Tape, rate: int, subscriptions: int) -> None:
        self.appliance = appliance
        self.tape = tape
        self.exchange = Exchange(tape)
        self.crowd = [Desk(f"desk{number}", "239.1.1.7") for number in range(100)]
        self.wishes = Wishes(tape, self.crowd, subscriptions)
        self.named = {name: Desk(name) for name in
                      ("all", "bids", "blocks", "stalled", "snail", "replayer", "latecomer")}
        self.desks = [*self.crowd, *self.named.values()]
        self.stalled: set[Desk] = set()
        self.changes = 0
        self.pause_changes = threading.Lock()
        self.limit = 0  # the exchange sends no further
        self._rate = rate
        self._follower = Follower()
        self._lock = threading.Lock()
        self._in_flux: set[int] = set()
        self._latest: dict[int, int] = {}  # each locate's number
        self._is_closing = threading.Event()

    def call(self, method: str, path: str, body: Any = None) -> Any:
        status, text = self.appliance.call(method, path, body)
        assert status == 200, text
        return json.loads(text)

    def stats(self) -> Any:
        return self.call("GET", "/v1/stats")

    def reached(self) -> int:
        """The channel has dealt with all before this number."""
        return int(self.stats()["channels"]["nasdaq"]["next_sequence"])

    def settled_stats(self) -> Any:
        """None while a replay or the derived channel has work left."""
        stats = self.stats()
        channels = stats["channels"]
        return None if channels["nasdaq"]["catching_up"] or channels["blocks"]["queued"] else stats

    def subscribe(self, name: str, *options: object, channel: str = "nasdaq") -> None:
        desk = self.named[name]
        self.appliance.ctl("sub", "add", name, "--channel", channel, "--to", desk.address, *options)
        desk.recovery = self.appliance.json("sub", "show", name)["recovery"]

    def set_up(self) -> None:
        ctl, home = self.appliance.ctl, self.appliance.home
        ctl("channel", "add", "nasdaq", "--schema", "itch50", "--journal", "--gap-timeout", "60s",
            "--listen", self.exchange.lines[0], "--listen", self.exchange.lines[1],
            "--recover-from", self.exchange.server, "--stale-after", "60s")
        (home / "blocks.tc").write_text(BLOCKS)
        ctl("derive", "blocks", "--from", "nasdaq", "--filter", "type == 'P'",
            "--code", home / "blocks.tc")
        with (home / "crowd.csv").open("w") as file:
            csv.writer(file).writerows([("name", "channel", "filter", "to"), *(
                (name, "nasdaq", wish.text(self.tape), desk.address)
                for name, (wish, desk) in self.wishes.all.items())])
        ctl("sub", "import", home / "crowd.csv")
        self.subscribe("all")
        self.subscribe("bids", *Follower.OPTIONS)
        self.subscribe("blocks", channel="blocks")
        self.subscribe("stalled", "--filter", "type == 'E'")
        self.subscribe("snail", "--filter", "type == 'E'", "--rate", 5, "--max-queue", 16)
        self.named["snail"].recovery = ""
        recovery = {each["to"]: each["recovery"] for each in self.stats()["streams"]}
        for desk in self.crowd:
            desk.recovery = recovery[desk.address]

    @contextlib.contextmanager
    def trading(self) -> Iterator[None]:
        with ThreadPoolExecutor() as threads:
            self._work = [threads.submit(self._play), threads.submit(self._change)]
            try:
                yield
            finally:
                self._is_closing.set()
                for each in self._work:
                    each.result()
                for each in [self.exchange.socket, *self.desks]:
                    each.close()

    def wait(self, condition: Callable[[], object], what: str, progress: Callable[[], int]) -> None:
        """For as long as there is progress."""
        while not condition():
            before = progress()
            wait_until(lambda: any(each.done() and not each.result() for each in self._work)
                       or condition() or progress() != before, what)

    def await_feed(self, share: float) -> None:
        number = int(share * len(self.tape))
        self.wait(lambda: self.exchange.next > number, "the feed", lambda: self.exchange.next)

    def await_desks(self, desks: list[Desk]) -> None:
        """Until each has all that its stream has sent by now."""
        sent = {each["to"]: each for each in self.stats()["streams"]}
        for desk in desks:
            stream = sent[desk.address]

            def has() -> int:
                session = desk.sessions.get(stream["session"].encode())
                return session.next if session else 0
            self.wait(lambda: has() >= stream["next_sequence"], desk.name, has)

    def _deal(self, number: int) -> None:
        message = self.tape[number]
        self._latest[locate_of(message)] = number
        names = ["all"]
        names += ["bids"] * self._follower.passes(message) + ["blocks"] * is_block(message)
        names += ["stalled", "snail", "replayer"] * (message[:1] == b"E")
        for desk in [*self.wishes.desks_for(message), *map(self.named.__getitem__, names)]:
            desk.due.append(number)

    def _play(self) -> None:
        ticked, number = time.monotonic(), 1
        while not self._is_closing.wait(TICK):
            elapsed = time.monotonic() - ticked
            ticked += elapsed
            end = min(number + int(min(elapsed, 0.1) * self._rate), self.limit + 1)
            with self._lock:
                while number < end and locate_of(self.tape[number]) not in self._in_flux:
                    self._deal(number)
                    number += 1
            if number > 1:
                self.exchange.send_until(number)
            self.exchange.answer()
            for desk in self.desks:
                if desk not in self.stalled:
                    desk.read()
                    desk.ask_again()

    def _change(self) -> None:
        """Other symbols trade meanwhile, but none of a change's own is on its way.

        So it does not matter between which two events the change takes effect.
        """
        names, dice = list(self.wishes.all), self.wishes.dice
        while not self._is_closing.wait(0.1):
            with self.pause_changes:
                reached = self.reached()
                for name in dice.sample(names, 5):
                    wish, desk = self.wishes.all[name]
                    new = self.wishes.draw()
                    with self._lock:
                        locates = {wish.locate, new.locate}
                        if any(self._latest.get(each, 0) >= reached for each in locates):
                            continue
                        self._in_flux = locates
                    path, text = f"/v1/subscriptions/{name}", new.text(self.tape)
                    if dice.random() < 0.5:
                        self.call("PATCH", path, {"filter": text})
                    else:
                        self.call("DELETE", path)
                        desk = dice.choice(self.crowd)
                        self.call("POST", "/v1/subscriptions", {
                            "name": name, "channel": "nasdaq", "filter": text, "to": desk.address})
                    with self._lock:
                        self.wishes.put(name, new, desk)
                        self._in_flux = set()
                    self.changes += 1
