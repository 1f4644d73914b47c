"""A network of the demo's own, where it can cut links and disturb nothing else."""
import ctypes
import os
import select
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from appliance import LOOPBACK, DemoError

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000


class Sandbox:
    """Moves this process, which must have just one thread, into a new network namespace."""

    def __init__(self) -> None:
        self._door = socket.create_server((LOOPBACK, 0))  # stays outside
        self._cuts: set[frozenset[str]] = set()
        unshare = ctypes.CDLL(None, use_errno=True).unshare
        maps = {"uid_map": f"0 {os.geteuid()} 1", "gid_map": f"0 {os.getegid()} 1"}
        if unshare(CLONE_NEWNET) != 0:
            if unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
                raise DemoError("it needs a network namespace, which this user may not make")
            for name, line in {"setgroups": "deny", **maps}.items():
                Path("/proc/self", name).write_text(line)
        os.environ["PATH"] += ":/usr/sbin:/sbin"
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)

    def cut(self, a: str, b: str) -> None:
        self._cuts.add(frozenset((a, b)))
        self._filter()

    def heal(self, *ends: str) -> None:
        """With no ends, every link."""
        self._cuts = self._cuts - {frozenset(ends)} if ends else set()
        self._filter()

    def _filter(self) -> None:
        rules = "".join(
            f"ip saddr {{ {a}, {b} }} ip daddr {{ {a}, {b} }} udp dport 7600-7855 drop\n"
            for a, b in self._cuts)
        chain = f"chain arriving {{ type filter hook input priority 0\n{rules}}}"
        script = f"flush ruleset\ntable ip cuts {{\n{chain}\n}}\n"
        subprocess.run(["nft", "--file", "-"], input=script, text=True, check=True)

    def expose(self, address: str) -> str:
        """Returns an address outside, on loopback, that leads to a TCP address inside."""
        host, _, port = address.partition(":")
        threading.Thread(target=self._admit, args=[(host, int(port))], daemon=True).start()
        return f"{LOOPBACK}:{self._door.getsockname()[1]}"

    def _admit(self, inside: tuple[str, int]) -> None:
        while True:
            threading.Thread(
                target=relay, args=[self._door.accept()[0], inside], daemon=True).start()


def relay(visitor: socket.socket, inside: tuple[str, int]) -> None:
    with visitor, suppress(OSError), socket.create_connection(inside) as server:
        while True:
            source = select.select([visitor, server], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            (server if source is visitor else visitor).sendall(data)
