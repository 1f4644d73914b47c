"""The way to etcd: over TLS, and through a relay that holds a write back."""
import contextlib
import itertools
import json
import re
import select
import socket
import socketserver
import subprocess
import threading

import pytest

from rig import network
from rig.certificates import make_certificate
from rig.cluster import ETCD, OWN_ADDRESS, Tail, encoded, needs_etcd
from rig.waiting import PATIENCE, wait_until

pytestmark = needs_etcd


@pytest.fixture
def secure_etcd(tmp_path):
    """It wants its own certificate from clients. Gives its address, the certificate and the key."""
    certificate, key = make_certificate(tmp_path, "etcd")
    address, peers = network.new_address(), network.new_address()
    member = subprocess.Popen(
        [ETCD, "--data-dir", tmp_path / "etcd", "--cert-file", certificate, "--key-file", key,
         "--client-cert-auth", "--trusted-ca-file", certificate,
         "--listen-client-urls", f"https://{address}", "--listen-peer-urls", f"http://{peers}",
         "--advertise-client-urls", f"https://{address}"], stderr=subprocess.DEVNULL)
    host, port = address.split(":")

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    try:
        wait_until(listens, "etcd")
        yield address, certificate, key
    finally:
        member.kill()
        member.wait()


def test_each_side_checks_the_others_certificate(secure_etcd, new_appliance, tmp_path):
    address, certificate, key = secure_etcd
    strangers, _ = make_certificate(tmp_path, "stranger")
    own = f'certificate_file = "{certificate}"\nkey_file = "{key}"'

    def member(name, settings):
        appliance = new_appliance(f'[cluster]\nname = "{name}"\n{settings}\n')
        appliance.options = ["--cluster", address]
        return appliance

    good = member("a", f'ca_file = "{certificate}"\n{own}').start()
    wait_until(lambda: good.run("cluster", "status").returncode == 0, "all to be well")
    good.ctl("channel", "add", "files", "--schema", "file")
    refused = {
        "if it speaks TLS, give ca_file": member("b", ""),
        "certificate problem": member("c", f'ca_file = "{strangers}"\n{own}'),
        "bad certificate": member("d", f'ca_file = "{certificate}"'),
    }
    for each in refused.values():
        each.launch()
    for reason, each in refused.items():
        assert each.daemon.wait(PATIENCE) == 1 and reason in each.logs()
    assert [each["name"] for each in good.json("cluster", "status")["appliances"]] == ["a"]


class Relay(socketserver.ThreadingTCPServer):
    """Once `wanted` is set, it keeps the first transaction that holds it, and hangs up."""
    daemon_threads = True

    def __init__(self, member):
        super().__init__((OWN_ADDRESS, 0), Call)
        self.member, self.wanted, self.kept = member, None, None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Call(socketserver.StreamRequestHandler):
    def handle(self):
        relay = self.server
        head = b"".join(itertools.takewhile(bytes.strip, self.rfile))
        body = self.rfile.read(int(re.search(rb"Content-Length: (\d+)", head)[1]))
        if b"/txn" in head and relay.wanted and relay.wanted in body and not relay.kept:
            relay.kept = json.loads(body)
            return
        with contextlib.suppress(OSError), socket.create_connection((relay.member, 2379)) as etcd:
            etcd.sendall(head + b"\r\n" + body)
            while select.select([etcd, self.request], [], [])[0] == [etcd] and (
                    part := etcd.recv(1 << 16)):
                self.request.sendall(part)


def test_a_write_that_comes_late_takes_no_filter_away(new_cluster):
    cluster = new_cluster()
    with contextlib.closing(Relay(cluster.etcd.hosts[0])) as relay:
        b = cluster.prepare("b")
        b.options = ["--cluster", "{}:{}".format(*relay.server_address)]
        cluster.start("ab")
        cluster.add_ticks("a", "--home", "a")
        b.ctl("sub", "add", "desk", "--channel", "ticks", "--to", f"{OWN_ADDRESS}:9",
              "--filter", "key == 7")
        relay.wanted = encoded("/penstock/state/channels/ticks/interests/b").encode()
        b.ctl("sub", "rm", "desk")
        wait_until(lambda: relay.kept, "the narrower request")
        tail = Tail(b, 3)
        assert not cluster.etcd.call("kv/txn", relay.kept).get("succeeded")
        cluster.publish("a", [1, 2])
        wait_until(lambda: tail.ids() == [1, 2], "the ticks")
