"""Machines and cables: network namespaces inside the tests' own, joined by veth pairs."""
import contextlib
import ctypes
import json
import os
import socket
import subprocess
from collections.abc import Iterator

_CLONE_NEWNET = 0x40000000
_EVERY_PROTOCOL = 3
_libc = ctypes.CDLL(None, use_errno=True)


def _check(status: int) -> None:
    if status != 0:
        raise OSError(ctypes.get_errno(), "cannot change network namespace")


def _current() -> int:
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


@contextlib.contextmanager
def _returning() -> Iterator[None]:
    home = _current()
    try:
        yield
    finally:
        _check(_libc.setns(home, _CLONE_NEWNET))
        os.close(home)


class Machine:
    """A network namespace with no name. It goes when this is closed and its last user has gone."""

    def __init__(self) -> None:
        with _returning():
            _check(_libc.unshare(_CLONE_NEWNET))
            self._namespace = _current()
        self.path = f"/proc/{os.getpid()}/fd/{self._namespace}"
        self._taps: list[Tap] = []
        self.run("ip link set lo up")

    def close(self) -> None:
        for tap in self._taps:
            tap.close()
        os.close(self._namespace)

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Sockets and processes made meanwhile belong to this machine, and stay there."""
        with _returning():
            _check(_libc.setns(self._namespace, _CLONE_NEWNET))
            yield

    def run(self, command: str) -> str:
        with self.entered():
            return subprocess.check_output(command.split(), text=True)

    def cable(self, name: str, other: "Machine", address: str, mtu: int = 1500) -> None:
        """Joins this machine's new interface `name` to the other's eth0, which gets `address`."""
        there = other.path
        self.run(f"ip link add {name} mtu {mtu} type veth peer name eth0 mtu {mtu} netns {there}")
        self.run(f"ip link set {name} up")
        other.run(f"ip address add {address}/24 dev eth0")
        other.run("ip link set eth0 up")

    def lose(self, percent: int) -> None:
        """From now on, drops that share of the UDP datagrams that come in."""
        self.run(
            "nft add table ip weather ; add chain ip weather in { type filter hook input priority "
            f"0 ; }} ; add rule ip weather in meta l4proto udp numgen random mod 100 < {percent} "
            "counter drop"
        )

    def lost(self) -> int:
        rule = json.loads(self.run("nft --json list ruleset"))["nftables"][-1]["rule"]
        return rule["expr"][-2]["counter"]["packets"]

    def tap(self) -> "Tap":
        with self.entered():
            self._taps.append(Tap("eth0"))
        return self._taps[-1]


class Tap:
    """Sees the frames on an interface, in both directions."""

    def __init__(self, interface: str) -> None:
        self._frames: list[bytes] = []
        self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32 << 20)
        self._socket.bind((interface, _EVERY_PROTOCOL))
        self._socket.setblocking(False)

    def close(self) -> None:
        self._socket.close()

    def send(self, frame: bytes) -> None:
        self._socket.send(frame)

    def frames(self) -> list[bytes]:
        with contextlib.suppress(BlockingIOError):
            while True:
                self._frames.append(self._socket.recv(1 << 16))
        return self._frames
