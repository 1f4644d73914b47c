"""The tests' private network, and UDP sockets in it."""
import ctypes
import itertools
import os
import socket
import subprocess
from collections.abc import Iterable
from pathlib import Path

LOOPBACK = "127.0.0.1"

_CLONE_NEWNS = 0x20000
_CLONE_NEWUSER = 0x10000000
_CLONE_NEWNET = 0x40000000
_ports = itertools.count(20000)  # below those that the kernel hands out
_machines_own = os.open("/proc/self/ns/net", os.O_RDONLY)


def _unshare(flags: int) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(flags) != 0:
        raise OSError(ctypes.get_errno(), "the system tests need a network namespace")


def _become_root_of_a_user_namespace() -> None:
    maps = {"uid_map": f"0 {os.geteuid()} 1", "gid_map": f"0 {os.getegid()} 1"}
    _unshare(_CLONE_NEWUSER)
    Path("/proc/self/setgroups").write_text("deny")
    for name, line in maps.items():
        Path("/proc/self", name).write_text(line)


def enter_private_network() -> None:
    """From now on this process and its children have a loopback of their own and nothing else.

    They may add interfaces to that network, whoever runs the tests.
    """
    try:
        _unshare(_CLONE_NEWNET)
    except PermissionError:
        _become_root_of_a_user_namespace()
        _unshare(_CLONE_NEWNET)
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def enter_private_mounts() -> None:
    """From now on, what this thread and its children mount is seen by them alone."""
    _unshare(_CLONE_NEWNS)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)


def outside() -> list[str]:
    """Words that put a command back in the machine's own network, for apt's downloads."""
    return ["nsenter", f"--net=/proc/{os.getpid()}/fd/{_machines_own}"]


def new_address(host: str = LOOPBACK) -> str:
    """An ADDR:PORT whose port no test of this run has had."""
    return f"{host}:{next(_ports)}"


def split(address: str) -> tuple[str, int]:
    host, _, port = address.partition(":")
    return host, int(port)


def bound_socket(address: str, interface: str = LOOPBACK) -> socket.socket:
    """Receives at `address`. A group is joined on the interface with the address `interface`."""
    host, port = split(address)
    receiver = socket.socket(type=socket.SOCK_DGRAM)
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32 << 20)
    group = socket.inet_aton(host)
    is_group = group[0] >> 4 == 0xE
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, is_group)
    receiver.bind((host, port))
    if is_group:
        membership = group + socket.inet_aton(interface)
        receiver.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
    return receiver


def send(address: str, datagrams: Iterable[bytes], interface: str = LOOPBACK) -> None:
    """Sends at once. For more than a socket's buffer holds, see `Feed.play`."""
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(interface))
        for datagram in datagrams:
            sender.sendto(datagram, split(address))
