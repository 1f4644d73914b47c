"""The way to an appliance's channels."""
from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from penstock import _core
from penstock._publisher import Publisher
from penstock._subscriber import Notice, Subscriber, log_notice

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import DTypeLike, NDArray


class Appliance:
    """How to reach an appliance. It holds no connection, and so outlasts restarts.

    `address` is the path of a control socket or HOST:PORT. It defaults to PENSTOCK_SOCKET, and then
    to this user's appliance. `token`, for TCP, defaults to PENSTOCK_TOKEN. A call that hears
    nothing for `timeout` seconds raises `Unavailable`.
    """

    def __init__(
        self, address: str | os.PathLike[str] = "", *, token: str = "", timeout: float = 10
    ) -> None:
        self._core = _core.Appliance(os.fsencode(address), token, timeout)

    def publisher(self, channel: str, *, schema: str = "") -> Publisher:
        """`schema` names a type other than the channel's, such as one derived from it."""
        return Publisher(self._core, channel, self._format(channel, schema))

    def subscribe(
        self,
        channel: str,
        filter: str = "",
        *,
        schema: str = "",
        follow: str = "",
        include_status: bool = False,
        on_notice: Callable[[Notice], object] = log_notice,
    ) -> Subscriber[dict[str, Any]]:
        """Gives each matching event as a dict. Returns once the subscription is in force.

        `on_notice` is called from `receive`, in its place among the events.
        """
        format_ = self._format(channel, schema)
        core = _core.Subscriber(self._core, channel, filter, follow, include_status, format_)
        return Subscriber(core, _core.Subscriber.take_dict, on_notice)

    def subscribe_arrays(
        self,
        channel: str,
        filter: str = "",
        *,
        dtype: DTypeLike = None,
        max_rows: int = 4096,
        schema: str = "",
        follow: str = "",
        include_status: bool = False,
        on_notice: Callable[[Notice], object] = log_notice,
    ) -> Subscriber[NDArray[Any]]:
        """As `subscribe`, but gives the events that have arrived as one structured array."""
        from penstock import _dtypes

        batches = _dtypes.Batches(dtype, self._format(channel, schema), max_rows)
        core = _core.Subscriber(self._core, channel, filter, follow, include_status, batches.format)
        return Subscriber(core, batches.take, on_notice)

    def dtype(self, schema: str) -> np.dtype[Any]:
        """A dtype with every field of the schema but its sequences."""
        from penstock import _dtypes

        return _dtypes.default_dtype(self._core.schema_format(schema))

    def _format(self, channel: str, schema: str) -> _core.Format:
        return self._core.schema_format(schema) if schema else self._core.channel_format(channel)
