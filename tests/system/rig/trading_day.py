"""An exchange, and desks that each know what they are due without asking Penstock."""
import bisect
import random
import socket
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rig import mold, network

LOSS = 0.02  # on each line, and on the way to each desk
PACKET = 25  # messages

_SHARES_AT = {**dict.fromkeys(b"AFP", (20, 24)), **dict.fromkeys(b"ECX", (19, 23)),
              ord("U"): (27, 31), ord("Q"): (11, 19)}


def locate_of(message: bytes) -> int:
    return int.from_bytes(message[1:3], "big")


def shares_of(message: bytes) -> int | None:
    where = _SHARES_AT.get(message[0])
    return int.from_bytes(message[slice(*where)], "big") if where else None


def side_of(message: bytes) -> str:
    return chr(message[19]) if message[0] in b"AFP" else ""


def arrivals(receiver: socket.socket) -> Iterator[tuple[bytes, tuple[str, int]]]:
    while True:
        try:
            yield receiver.recvfrom(1 << 16, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return


class Tape:
    """An ITCH file, whose messages are numbered from 1."""

    def __init__(self, file: Path) -> None:
        self._bytes = data = file.read_bytes()
        self._starts = array("Q", [0])
        self.stocks: dict[int, str] = {}
        at = 0
        while at < len(data):
            if data[at + 2] == ord("R"):
                self.stocks[locate_of(data[at + 2:at + 5])] = data[at + 13:at + 21].decode().strip()
            at += 2 + data[at + 1]
            self._starts.append(at)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> bytes:
        return self._bytes[self._starts[number - 1] + 2:self._starts[number]]

    def packet(self, first: int, end: int) -> bytes:
        return mold.packet(first, [self[number] for number in range(first, end)])


class Exchange:
    """Its two lines lose packets, break them at different places, and now and then both fail."""

    def __init__(self, tape: Tape) -> None:
        self.lines = [network.new_address("233.54.12.111"), network.new_address("233.49.196.111")]
        self.server = network.new_address()
        self.socket = network.bound_socket(self.server)
        self.socket.setsockopt(
            socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(network.LOOPBACK))
        self.next = 1
        self._tape = tape
        self._dice = random.Random(1)

    def send_until(self, end: int) -> None:
        """With nothing to send, heartbeats."""
        loss = 0 if self.next == 1 else 1 if self._dice.random() < LOSS else LOSS
        for line, each in zip(self.lines, (PACKET, PACKET - 8)):
            for first in range(self.next, max(end, self.next + 1), each):
                if self._dice.random() >= loss:
                    packet = self._tape.packet(first, min(first + each, end))
                    self.socket.sendto(packet, network.split(line))
        self.next = end

    def answer(self) -> None:
        for request, asker in arrivals(self.socket):
            _, first, count = mold.parse_request(request)
            end = min(first + min(count, PACKET), self.next)
            if first < end:
                self.socket.sendto(self._tape.packet(first, end), asker)


class Session:
    """What a desk has had under one name."""

    def __init__(self) -> None:
        self.packets: list[bytes] = []
        self.next = 1  # it has all before this
        self.end = 1  # the stream has got at least this far
        self._early: list[tuple[int, int]] = []

    def add(self, datagram: bytes) -> None:
        packet = mold.parse(datagram)
        end = packet.first + len(packet.messages)
        self.end = max(self.end, end)
        if packet.messages:
            self.packets.append(datagram)
            bisect.insort(self._early, (packet.first, end))
        while self._early and self._early[0][0] <= self.next:
            self.next = max(self.next, self._early.pop(0)[1])

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        for packet in map(mold.parse, self.packets):
            yield from enumerate(packet.messages, packet.first)

    def messages(self) -> list[bytes]:
        by_number = dict(self.numbered())
        return [by_number[number] for number in range(1, self.next)]


class Desk:
    """A MoldUDP64 handler that asks again for what it has missed."""

    def __init__(self, name: str, host: str = network.LOOPBACK) -> None:
        self.name = name
        self.address = network.new_address(host)
        self.socket = network.bound_socket(self.address)
        self.due = array("I")  # the feed's numbers
        self.sessions: dict[bytes, Session] = defaultdict(Session)
        self.recovery = ""
        self.loss = LOSS
        self._asker = socket.socket(type=socket.SOCK_DGRAM)
        self._dice = random.Random(name)

    def close(self) -> None:
        self.socket.close()
        self._asker.close()

    def latest(self) -> Session:
        return next(reversed(self.sessions.values()), Session())

    def read(self) -> None:
        for receiver in (self.socket, self._asker):
            for datagram, _ in arrivals(receiver):
                if self._dice.random() >= self.loss:
                    self.sessions[datagram[:10]].add(datagram)

    def ask_again(self) -> None:
        session = self.latest()
        if self.recovery and session.next < session.end:
            name = next(reversed(self.sessions))
            for first in range(session.next, session.end, PACKET)[:16]:
                self._asker.sendto(mold.request(name, first, PACKET), network.split(self.recovery))

    def due_from(self, number: int) -> Sequence[int]:
        return self.due[bisect.bisect_left(self.due, number):]


class Wish(NamedTuple):
    """A subscription's filter."""
    locate: int
    side: str  # or empty for any
    least: int
    most: int

    def text(self, tape: Tape) -> str:
        side = f" && side == '{self.side}'" if self.side else ""
        return (f"stock == '{tape.stocks[self.locate]}'{side}"
                f" && shares between {self.least} and {self.most}")


class Wishes:
    """Many subscriptions, each of one desk. A plain loop tells which a message passes."""

    def __init__(self, tape: Tape, desks: Sequence[Desk], count: int) -> None:
        self.dice = random.Random(2)
        self.all: dict[str, tuple[Wish, Desk]] = {}
        self._locates = list(tape.stocks)
        self._by_locate: dict[int, dict[str, tuple[Wish, Desk]]] = defaultdict(dict)
        for number in range(count):
            self.put(f"s{number}", self.draw(), self.dice.choice(desks))

    def draw(self) -> Wish:
        least = self.dice.randrange(1, 1000)
        return Wish(self.dice.choice(self._locates), self.dice.choice(["", "B", "S"]), least,
                    least + self.dice.randrange(100))

    def put(self, name: str, wish: Wish, desk: Desk) -> None:
        if name in self.all:
            del self._by_locate[self.all[name][0].locate][name]
        self.all[name] = self._by_locate[wish.locate][name] = wish, desk

    def desks_for(self, message: bytes) -> set[Desk]:
        shares, side = shares_of(message), side_of(message)
        if shares is None:
            return set()
        return {desk for wish, desk in self._by_locate[locate_of(message)].values()
                if wish.least <= shares <= wish.most and wish.side in ("", side)}


class Follower:
    """Passes the large bids, with all that later happens to them."""
    OPTIONS = ("--filter", "type in ('A', 'F') && side == 'B' && shares >= 500",
               "--follow", "order")

    def __init__(self) -> None:
        self._left: dict[bytes, int] = {}

    def passes(self, message: bytes) -> bool:
        kind, order, shares = message[:1], message[11:19], shares_of(message) or 0
        if kind in b"AF" and side_of(message) == "B" and shares >= 500:
            self._left[order] = shares
            return True
        if kind not in b"ECXDU" or order not in self._left:
            return False
        left = self._left.pop(order)
        if kind == b"U":
            self._left[message[19:27]] = shares
        elif kind != b"D" and left > shares:
            self._left[order] = left - shares
        return True
