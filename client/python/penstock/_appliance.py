"""The way to an appliance's channels."""
from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from penstock import _core
from penstock._arrays import Consumer, Producer
from penstock._files import Receiver, Sender, attributes_text, checked_count
from penstock._parts import Part, ranges_of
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

    def publisher(self, channel: str, *, schema: str = "", durable: bool = False) -> Publisher:
        """`schema` names a type other than the channel's, such as one derived from it.

        A `durable` publisher's events are acknowledged only once they are on the journal's disk.
        """
        return Publisher(self._core, channel, self._format(channel, schema), durable)

    def subscribe(
        self,
        channel: str,
        filter: str = "",
        *,
        schema: str = "",
        follow: str = "",
        include_status: bool = False,
        from_: int | str = "",
        snapshot: bool = False,
        durable: str = "",
        queue: str = "",
        member: str = "",
        on_notice: Callable[[Notice], object] = log_notice,
    ) -> Subscriber[dict[str, Any]]:
        """Gives each matching event as a dict. Returns once the subscription is in force.

        `on_notice` is called from `poll`, in its place among the events. The other options are the
        flags of `penctl tail`.
        """
        settings = _settings(
            channel, self._format(channel, schema), filter=filter, follow=follow,
            include_status=include_status, start=str(from_), snapshot=snapshot, durable=durable,
            queue=queue, member=member,
        )
        core = _core.Subscriber(self._core, [settings], False)
        return Subscriber(core, _core.Subscriber.take_dict, on_notice, [channel])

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
        from_: int | str = "",
        snapshot: bool = False,
        durable: str = "",
        queue: str = "",
        member: str = "",
        on_notice: Callable[[Notice], object] = log_notice,
    ) -> Subscriber[NDArray[Any]]:
        """As `subscribe`, but gives the events that have arrived as one structured array."""
        from penstock import _dtypes

        batches = _dtypes.Batches(dtype, self._format(channel, schema), max_rows)
        settings = _settings(
            channel, batches.format, filter=filter, follow=follow, include_status=include_status,
            start=str(from_), snapshot=snapshot, durable=durable, queue=queue, member=member,
        )
        core = _core.Subscriber(self._core, [settings], False)
        return Subscriber(core, batches.take, on_notice, [channel])

    def subscribe_causal(
        self,
        filters: Mapping[str, str],
        *,
        member: str = "",
        on_notice: Callable[[Notice], object] = log_notice,
    ) -> Subscriber[tuple[str, dict[str, Any]]]:
        """Takes several channels, each with its filter, and gives `(channel, event)`.

        No event comes before one that its publisher had received.
        """
        channels = list(filters)
        settings = [
            _settings(each, self._format(each, ""), filter=filters[each], member=member)
            for each in channels
        ]

        def take(
            core: _core.Subscriber, wait: float
        ) -> tuple[tuple[str, dict[str, Any]] | None, _core._Notice | None]:
            event, notice = core.take_dict(wait)
            return None if event is None else (channels[core.source], event), notice

        return Subscriber(_core.Subscriber(self._core, settings, True), take, on_notice, channels)

    def producer(
        self, channel: str, dtype: DTypeLike, part: Part, *, first_step: int = 0, schema: str = ""
    ) -> Producer:
        """Gives one part of the channel's array. `schema` says which integers are decimals."""
        own, element = self._element(dtype, schema)
        ranges = ranges_of(part)
        core = _core.Producer(self._core, channel, element, ranges, first_step)
        return Producer(core, own, ranges)

    def consumer(
        self,
        channel: str,
        dtype: DTypeLike,
        part: Part,
        *,
        ahead: int = 1,
        skips: bool = False,
        schema: str = "",
    ) -> Consumer:
        """Takes one part of it. When it is slow it holds producers back, unless it `skips`."""
        own, element = self._element(dtype, schema)
        core = _core.Consumer(self._core, channel, element, ranges_of(part), ahead, skips)
        return Consumer(core, own)

    def sender(
        self,
        channel: str,
        path: str | os.PathLike[str],
        *,
        name: str = "",
        attributes: Mapping[str, object] | None = None,
        receivers: int = 1,
        wait: float = 10,
        leave_early: bool = False,
        upload_rate: int = 0,
        multicast: str = "",
        address: str = "",
    ) -> Sender:
        """Starts to send a file, with the options of `penctl send`."""
        return Sender(_core.Sender(self._core, {
            "channel": channel, "path": os.fsencode(path), "name": os.fsencode(name),
            "attributes": attributes_text(attributes), "wait": float(wait),
            "receivers": checked_count("receivers", receivers), "leave_early": bool(leave_early),
            "upload_rate": checked_count("upload_rate", upload_rate), "multicast": multicast,
            "address": address,
        }))

    def receiver(
        self,
        channel: str,
        folder: str | os.PathLike[str],
        *,
        filter: str = "",
        attributes: Mapping[str, object] | None = None,
        limit: int | None = None,
        upload_rate: int = 0,
        address: str = "",
    ) -> Receiver:
        """Starts to fetch files into the folder, with the options of `penctl receive`."""
        return Receiver(_core.Receiver(self._core, {
            "channel": channel, "folder": os.fsencode(folder), "filter": filter,
            "attributes": attributes_text(attributes), "address": address,
            "limit": None if limit is None else checked_count("limit", limit),
            "upload_rate": checked_count("upload_rate", upload_rate),
        }))

    def dtype(self, schema: str) -> np.dtype[Any]:
        """A dtype with every field of the schema but its sequences."""
        from penstock import _dtypes

        return _dtypes.default_dtype(self._core.schema_format(schema))

    def _element(self, dtype: DTypeLike, schema: str) -> tuple[np.dtype[Any], _core.Format]:
        from penstock import _dtypes

        return _dtypes.element_of(dtype, self._core.schema_format(schema) if schema else None)

    def _format(self, channel: str, schema: str) -> _core.Format:
        return self._core.schema_format(schema) if schema else self._core.channel_format(channel)


def _settings(channel: str, format_: _core.Format, **options: object) -> _core.Settings:
    settings = _core.Settings(channel, format_)
    for name, value in options.items():
        try:
            setattr(settings, name, value)
        except TypeError:
            wanted = type(getattr(settings, name)).__name__
            raise TypeError(f"{name} takes a {wanted}, not {value!r:.60}") from None
    return settings
