"""The sending end of a channel."""
from __future__ import annotations

import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from penstock import _core
from penstock._errors import Error
from penstock._turn import Turn

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from penstock._dtypes import Dtype

    # A session has one layout: a dtype's, or for dicts the schema's. The last one is in use.
    Sessions = dict[Dtype | None, _core.Publisher]

_MAX_SESSIONS = 8


class Publisher:
    """Sends events in the order of its calls. `Appliance.publisher` makes one."""

    def __init__(
        self, appliance: _core.Appliance, channel: str, schema: _core.Format, durable: bool
    ) -> None:
        self._appliance = appliance
        self._channel = channel
        self._schema = schema
        self._durable = durable
        self._turn = Turn()
        self._sessions: Sessions = {None: self._open(None)}
        # What is still unacknowledged is not lost if the program forgets to close.
        self._finalizer = weakref.finalize(self, _close, self._sessions, True)

    def publish(self, event: Mapping[str, object]) -> None:
        """Waits only while too much is unacknowledged. A refused event is not sent."""
        with self._turn.lock:
            self._session_for(None).publish_dict(event)

    def publish_array(self, array: NDArray[Any]) -> None:
        """Sends each row of a structured array as an event, laid out as its dtype is."""
        from penstock import _dtypes

        dtype, rows = _dtypes.bytes_to_publish(array)
        with self._turn.lock:
            self._session_for(dtype).publish_rows(rows)

    def flush(self) -> None:
        """Waits until the appliance has every event; on its disk, if the publisher is durable."""
        with self._turn.lock:
            self._sessions[self._layout()].flush()

    def close(self) -> None:
        """Flushes, and closes even if that fails."""
        with self._turn.lock:
            if not self._finalizer.detach():
                return
            try:
                self.flush()
            finally:
                _close(self._sessions, waits=False)

    def __enter__(self) -> Publisher:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()
        elif self._finalizer.detach():
            # The exception in flight is the one to tell of, and Ctrl-C must not start a new wait.
            _close(self._sessions, waits=not issubclass(kind, KeyboardInterrupt))

    def _layout(self) -> Dtype | None:
        if not self._sessions:
            raise Error("the publisher has been closed")
        return next(reversed(self._sessions))

    def _session_for(self, layout: Dtype | None) -> _core.Publisher:
        current = self._layout()
        if current != layout:
            self._sessions[current].flush()  # sessions do not keep order with one another
            is_open = layout in self._sessions
            self._sessions[layout] = self._sessions.pop(layout) if is_open else self._open(layout)
            if len(self._sessions) > _MAX_SESSIONS:
                self._sessions.pop(next(iter(self._sessions))).close(True)
        return self._sessions[layout]

    def _open(self, layout: Dtype | None) -> _core.Publisher:
        format_ = self._schema
        if layout is not None:
            from penstock import _dtypes

            format_ = _dtypes.format_to_publish(layout, self._schema)
        return _core.Publisher(self._appliance, self._channel, format_, self._durable)


def _close(sessions: Sessions, waits: bool) -> None:
    while sessions:
        sessions.popitem()[1].close(waits)
