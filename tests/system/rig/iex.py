"""IEX-TP packets and TOPS messages."""
import struct
from collections.abc import Sequence
from typing import NamedTuple

_HEADER = struct.Struct("<BxHIIHHqqq")


class Packet(NamedTuple):
    protocol: int
    channel: int
    session: int
    stream_offset: int
    first: int
    messages: list[bytes]


def trade(size: int, symbol: str = "AAPL") -> bytes:
    return struct.pack("<cBq8sIqq", b"T", 0, 10**18 + size, symbol.ljust(8).encode(), size, 15, 1)


def packet(first: int, messages: Sequence[bytes], protocol: int = 0x8003) -> bytes:
    payload = b"".join(len(each).to_bytes(2, "little") + each for each in messages)
    return _HEADER.pack(1, protocol, 7, 42, len(payload), len(messages), 0, first, 0) + payload


def parse(datagram: bytes) -> Packet:
    version, protocol, channel, session, size, count, offset, first, _ = _HEADER.unpack_from(
        datagram
    )
    rest = datagram[_HEADER.size:]
    assert (version, size) == (1, len(rest))
    messages = []
    while rest:
        end = 2 + int.from_bytes(rest[:2], "little")
        messages.append(rest[2:end])
        rest = rest[end:]
    assert len(messages) == count
    return Packet(protocol, channel, session, offset, first, messages)
