"""Which elements of a distributed array a process has."""
from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import NamedTuple

from penstock import _core
from penstock._errors import Error


class Range(NamedTuple):
    """Of the indices from `start` to before `end`, the first `length` in every `stride`."""

    start: int
    end: int
    stride: int = 1
    length: int = 1

    def indices(self) -> list[int]:
        return [index for first in range(self.start, self.end, self.stride)
                for index in range(first, min(first + self.length, self.end))]


Part = Sequence[Range | range | int]


def block(extent: int, rank: int, count: int) -> Range:
    """The share of process `rank` among `count`: one block of nearly equal size."""
    _check_rank(rank, count)
    return Range(*_core.block(_natural(extent), rank, count))


def cyclic(extent: int, rank: int, count: int, length: int = 1) -> Range:
    """The same, where they take blocks of `length` in turn."""
    _check_rank(rank, count)
    return Range(*_core.cyclic(_natural(extent), rank, count, _natural(length)))


def sized(sizes: Sequence[int], rank: int) -> Range:
    """The same, where each has one block of its own size."""
    _check_rank(rank, len(sizes))
    return Range(sum(sizes[:rank]), sum(sizes[:rank + 1]))


def ranges_of(part: Part) -> list[Range]:
    """A number stands for a whole dimension of that extent."""
    if isinstance(part, Range | range):
        raise Error("a part is a list with a range for each dimension; put this one in brackets")
    return [Range(*map(_natural, _numbers_of(each))) for each in part]


def _numbers_of(one: Range | range | int) -> tuple[int, ...]:
    if isinstance(one, range):
        return one.start, one.stop, one.step
    return one if isinstance(one, Range) else (0, one)


def _natural(number: int) -> int:
    if not 0 <= operator.index(number) < 2**64:
        raise Error(f"a range's numbers count from 0, and {number} is not one of them")
    return operator.index(number)


def _check_rank(rank: int, count: int) -> None:
    if not 0 <= rank < count:
        raise Error(f"among {count} processes there is no rank {rank}")
