"""An exchange's re-request server."""
import select
import socket
import threading
from collections.abc import Sequence

from rig import mold, network


class RequestServer:
    """Answers for `messages`, which are numbered from 1, at a new address on `host`."""

    def __init__(self, messages: Sequence[bytes], host: str = network.LOOPBACK) -> None:
        self.address = network.new_address(host)
        self._messages = messages
        self._socket = network.bound_socket(self.address)
        self._closed, self._closer = socket.socketpair()
        self._server = threading.Thread(target=self._serve, daemon=True)
        self._server.start()

    def _serve(self) -> None:
        while self._closed not in select.select([self._socket, self._closed], [], [])[0]:
            request, asker = self._socket.recvfrom(1 << 16)
            session, first, count = mold.parse_request(request)
            wanted = self._messages[first - 1:first - 1 + min(count, 25)]
            self._socket.sendto(mold.packet(first, wanted, session), asker)

    def close(self) -> None:
        self._closer.close()
        self._server.join()
        self._closed.close()
        self._socket.close()
