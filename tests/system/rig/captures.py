"""Makes capture files, and finds the real ones."""
import struct
from collections.abc import Iterable
from pathlib import Path

import pytest

from rig import network, programs

LINE_A = "233.54.12.111:26477"
LINE_B = "233.49.196.111:26477"


def frame(payload: bytes, to: str = LINE_A) -> bytes:
    """A UDP datagram in an Ethernet frame with a VLAN tag."""
    host, port = network.split(to)
    addresses = bytes([192, 0, 2, 1, *map(int, host.split("."))])
    ip = struct.pack("!HHIBBH", 0x4500, 28 + len(payload), 0, 1, 17, 0) + addresses
    checksum = -int.from_bytes(ip, "big") % 0xFFFF  # a one's complement sum is a remainder
    ip = ip[:10] + checksum.to_bytes(2, "big") + ip[12:]
    udp = struct.pack("!4H", port, port, 8 + len(payload), 0)
    return bytes(12) + bytes.fromhex("8100 008d 0800") + ip + udp + payload


def pcap(frames: Iterable[bytes], ms_apart: int = 1, nanoseconds: bool = False) -> bytes:
    magic, ticks = (0xA1B23C4D, 10**9) if nanoseconds else (0xA1B2C3D4, 10**6)
    content = struct.pack("<IHHQII", magic, 2, 4, 0, 65535, 1)
    for index, each in enumerate(frames, 1):
        time = divmod(index * ms_apart * ticks // 1000, ticks)
        content += struct.pack("<4I", *time, len(each), len(each)) + each
    return content


def _block(kind: int, body: bytes) -> bytes:
    padded = body.ljust((len(body) + 3) // 4 * 4, b"\0")
    length = (len(padded) + 12).to_bytes(4, "big")
    return kind.to_bytes(4, "big") + length + padded + length


def pcapng(frames: Iterable[bytes]) -> bytes:
    """One section, whose two interfaces take turns."""
    content = _block(0x0A0D0D0A, struct.pack("!IHHq", 0x1A2B3C4D, 1, 0, -1))
    for snap_length in (2000, 65535):
        content += _block(1, struct.pack("!HHI", 1, 0, snap_length))
    for index, each in enumerate(frames):
        content += _block(6, struct.pack("!IQII", index % 2, index, len(each), len(each)) + each)
    return content


def saved(folder: Path, content: bytes) -> Path:
    """The name is the same whatever the content, since only that may tell a file's kind."""
    path = folder / "day.pcap"
    path.write_bytes(content)
    return path


def real(name: str) -> Path:
    """An exchange's own data, which the project may not ship. Skips the test if it is absent."""
    path = programs.ROOT.parent / "shared/feeds" / name
    if not path.exists():
        pytest.skip(f"the real feed {name} is not beside this project")
    return path
