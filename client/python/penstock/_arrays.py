"""The two ends of a distributed array."""
from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any, Literal

from penstock import _core
from penstock._end import End
from penstock._errors import Error
from penstock._parts import Part, Range, ranges_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from penstock._dtypes import Dtype


@dataclasses.dataclass(frozen=True, eq=False)
class Step:
    """With a filter or code, `present` is false for the elements that it dropped, which are 0."""

    number: int
    part: list[Range]
    elements: NDArray[Any]
    present: NDArray[np.bool_] | None


class Producer(End):
    """Gives one part of an array, step by step. `Appliance.producer` makes one."""

    def __init__(self, core: _core.Producer, dtype: Dtype, part: list[Range]) -> None:
        super().__init__(core.close)
        self._core = core
        self._dtype = dtype
        self._shape = tuple(_core.shape_of(part))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def await_consumers(self, timeout: float | None = None) -> bool:
        """Whether, within `timeout` seconds, each of its elements has a consumer."""
        return self._wait_for(self._core.await_consumers, timeout)

    def put(self, elements: ArrayLike, timeout: float | None = None) -> bool:
        """Copies the next step. False, with nothing sent, if it was held back for `timeout`."""
        from penstock import _dtypes

        own = _dtypes.bytes_to_put(elements, self._dtype, self._shape)
        return self._wait_for(lambda wait: self._core.put(own, wait), timeout)

    def set_part(self, part: Part) -> None:
        """For the next step on."""
        ranges = ranges_of(part)
        with self._turn.lock:
            self._core.set_part(ranges)
            self._shape = tuple(_core.shape_of(ranges))


class Consumer(End):
    """Takes one part of an array, step by step. `Appliance.consumer` makes one."""

    def __init__(self, core: _core.Consumer, dtype: Dtype) -> None:
        super().__init__(core.close)
        self._core = core
        self._dtype = dtype

    def get(self, timeout: float | None = None) -> Step | None:
        """The next step whole, or `None` after `timeout` seconds.

        `Unavailable` names a step and what it lacks, and the next call goes on after that.
        """
        import numpy as np

        taken = self._wait_for(self._core.get, timeout)
        if taken is None:
            return None
        number, numbers, elements, presence = taken
        part = [Range(*each) for each in numbers]
        shape = _core.shape_of(part)
        return Step(number, part, np.frombuffer(elements, self._dtype).reshape(shape),
                    None if presence is None else np.frombuffer(presence, bool).reshape(shape))

    def set_part(self, part: Part) -> None:
        """For the steps that it has not asked for yet, as is the next."""
        with self._turn.lock:
            self._core.set_part(ranges_of(part))

    def set_code(
        self, filter: str = "", code: str = "", at: Literal["producer", "consumer"] = "producer"
    ) -> None:
        """The code makes an element of each that passes the filter."""
        if at not in ("producer", "consumer"):
            raise Error(f"code runs at the 'producer' or the 'consumer', not at {at!r}")
        with self._turn.lock:
            self._core.set_code(filter, code, at == "consumer")
