"""A desk's book of open orders, built from ITCH 5.0 as its specification says."""
import struct
from collections.abc import Iterable

Order = tuple[int, bytes, int, int]  # its number, side, shares and price


def messages_of(file: bytes) -> list[bytes]:
    messages, offset = [], 0
    while offset < len(file):
        start = offset + 2
        offset = start + int.from_bytes(file[offset:start], "big")
        messages.append(file[start:offset])
    return messages


def book_of(messages: Iterable[bytes]) -> list[Order]:
    """In the order of their priority. Fails on a message about an order that is not open."""
    book: dict[int, tuple[bytes, int, int]] = {}
    for message in messages:
        kind, body = message[:1], message[11:]
        if kind in b"AF":
            order, side, shares, _, price = struct.unpack_from("!QcI8sI", body)
            assert order not in book
            book[order] = side, shares, price
        elif kind in b"ECX":
            order, gone = struct.unpack_from("!QI", body)
            side, shares, price = book[order]
            book[order] = side, shares - gone, price
            if shares == gone:
                del book[order]
        elif kind == b"D":
            del book[int.from_bytes(body, "big")]
        elif kind == b"U":
            order, successor, shares, price = struct.unpack("!QQII", body)
            book[successor] = book.pop(order)[0], shares, price
    return [(order, *rest) for order, rest in book.items()]
