"""A desk's feed handler: it knows MoldUDP64, and nothing of Penstock."""
import select
import socket
import threading

from rig import mold, network
from rig.waiting import wait_until


class Handler:
    """Keeps every datagram that comes to `address`, a new one on `host`."""

    def __init__(self, host: str = network.LOOPBACK, interface: str = network.LOOPBACK) -> None:
        self.address = network.new_address(host)
        self.datagrams: list[bytes] = []
        self._packets: list[mold.Packet] = []
        self._socket = network.bound_socket(self.address, interface)
        self._closed, self._closer = socket.socketpair()
        self._receiver = threading.Thread(target=self._receive, daemon=True)
        self._receiver.start()

    def _receive(self) -> None:
        while self._closed not in select.select([self._socket, self._closed], [], [])[0]:
            self.datagrams.append(self._socket.recv(1 << 16))

    def close(self) -> None:
        self._closer.close()
        self._receiver.join()
        self._closed.close()
        self._socket.close()

    def ask(self, server: str, first: int, count: int) -> None:
        """Requests messages of the latest session. The reply joins the other datagrams."""
        self._socket.sendto(mold.request(self.sessions()[-1], first, count), network.split(server))

    def by_number(self) -> dict[int, bytes]:
        """Fails if one number has stood for two messages."""
        found: dict[int, bytes] = {}
        for packet in self.packets():
            for number, message in enumerate(packet.messages, packet.first):
                assert found.setdefault(number, message) == message
        return found

    def packets(self) -> list[mold.Packet]:
        # Parsed here, so that a malformed packet fails the test and not the receiving thread.
        self._packets += map(mold.parse, self.datagrams[len(self._packets):])
        return self._packets

    def messages(self) -> list[bytes]:
        return [message for packet in self.packets() for message in packet.messages]

    def numbers(self) -> list[int]:
        """The sequence number of each message."""
        return [each.first + i for each in self.packets() for i in range(len(each.messages))]

    def sessions(self) -> list[bytes]:
        """In the order of their first packets."""
        return list(dict.fromkeys(packet.session for packet in self.packets()))

    def heartbeats(self) -> list[mold.Packet]:
        return [each for each in self.packets() if not each.messages and not each.ends_session]

    def wait_for(self, count: int) -> list[bytes]:
        """All the messages so far, once there are at least `count`.

        To show that a message was not sent, wait for a later one that was.
        """
        wait_until(lambda: len(self.messages()) >= count, f"{count} messages at {self.address}")
        return self.messages()
