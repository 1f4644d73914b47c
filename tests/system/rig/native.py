"""Reads native streams, written from docs/protocol.md alone."""
import contextlib
import socket
import struct
from collections.abc import Iterator

_HEADER = struct.Struct("<2sBBHHQQ")
_PIECE = struct.Struct("<QII")
_EVENTS, _FRAGMENT, _DESCRIPTION, _REQUEST = 1, 2, 9, 11


def _records(body: bytes) -> Iterator[tuple[int, bytes]]:
    while body:
        size = int.from_bytes(body[:2], "little")
        yield int.from_bytes(body[2:8], "little"), body[8:8 + size]
        body = body[8 + (size + 7) // 8 * 8:]


def events_in(datagram: bytes) -> tuple[int, dict[int, bytes]]:
    """Its session, and its whole events by their numbers."""
    _, _, kind, _, _, session, first = _HEADER.unpack_from(datagram)
    records = _records(datagram[_HEADER.size:] if kind == _EVENTS else b"")
    return session, {number: event for number, (_, event) in enumerate(records, first)}


def request(session: int, first: int, until: int) -> bytes:
    header = _HEADER.pack(b"PS", 1, _REQUEST, 0, 0, session, first)
    return header + struct.pack("<IIQH", 0, 0, until, 1)


class Reader:
    def __init__(self, receiver: socket.socket) -> None:
        receiver.setblocking(False)
        self.fragments = 0
        self._socket = receiver
        self._described: set[int] = set()
        self._events: list[bytes] = []
        self._unfinished = b""

    def events(self) -> list[bytes]:
        with contextlib.suppress(BlockingIOError):
            while True:
                self._take(self._socket.recv(1 << 16))
        return self._events

    def _take(self, datagram: bytes) -> None:
        magic, version, kind, _, _, _, number = _HEADER.unpack_from(datagram)
        assert (magic, version, number) == (b"PS", 1, len(self._events) + 1)
        body = datagram[_HEADER.size:]
        if kind == _DESCRIPTION:
            self._described.add(_PIECE.unpack_from(body)[0])
        elif kind == _FRAGMENT:
            self._take_fragment(body)
        for format_id, event in _records(body if kind == _EVENTS else b""):
            self._add(format_id, event)

    def _take_fragment(self, piece: bytes) -> None:
        format_id, size, offset = _PIECE.unpack_from(piece)
        assert offset == len(self._unfinished)
        self.fragments += 1
        self._unfinished += piece[_PIECE.size:]
        if len(self._unfinished) == size:
            self._add(format_id, self._unfinished)
            self._unfinished = b""

    def _add(self, format_id: int, event: bytes) -> None:
        assert format_id in self._described
        self._events.append(event)
