"""MoldUDP64 packets."""
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

SESSION = b"TESTFEED01"

_HEADER = struct.Struct("!10sQH")
_END_OF_SESSION = 0xFFFF


class Packet(NamedTuple):
    session: bytes
    first: int
    messages: list[bytes]
    ends_session: bool


def length_prefixed(messages: Iterable[bytes]) -> bytes:
    """A packet's body, and also the whole of an ITCH file."""
    return b"".join(len(message).to_bytes(2, "big") + message for message in messages)


def packet(first: int, messages: Sequence[bytes], session: bytes = SESSION) -> bytes:
    """With no messages, a heartbeat."""
    return _HEADER.pack(session.ljust(10), first, len(messages)) + length_prefixed(messages)


def end_of_session(next_number: int, session: bytes = SESSION) -> bytes:
    return _HEADER.pack(session.ljust(10), next_number, _END_OF_SESSION)


def request(session: bytes, first: int, count: int) -> bytes:
    return _HEADER.pack(session, first, count)


def parse_request(datagram: bytes) -> tuple[bytes, int, int]:
    return _HEADER.unpack(datagram)


def packets(
    messages: Sequence[bytes], first: int = 1, session: bytes = SESSION, each: int = 25
) -> Iterator[bytes]:
    """25 of the longest ITCH message fit an Ethernet frame."""
    for start in range(0, len(messages), each):
        yield packet(first + start, messages[start:start + each], session)


def parse(datagram: bytes) -> Packet:
    """Fails on anything that is not exactly one well-formed packet."""
    session, first, count = _HEADER.unpack_from(datagram)
    messages = []
    offset = _HEADER.size
    for _ in range(0 if count == _END_OF_SESSION else count):
        start = offset + 2
        offset = start + int.from_bytes(datagram[offset:start], "big")
        messages.append(datagram[start:offset])
    assert offset == len(datagram), f"the messages end at {offset} of {len(datagram)} bytes"
    return Packet(session, first, messages, count == _END_OF_SESSION)
