"""The HTTP API, as a client other than penctl uses it."""
import contextlib
import http.client
import json
import os
import socket

from rig import itch, network
from rig.waiting import PATIENCE, wait_until


def connect(appliance):
    end = socket.socket(socket.AF_UNIX)
    end.settimeout(PATIENCE)
    folder = os.open(appliance.state, os.O_PATH)  # its own path may be too long
    end.connect(f"/proc/self/fd/{folder}/ctl.sock")
    os.close(folder)
    return end


def call(appliance, method, path, body=None, headers=None):
    with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
        connection.sock = connect(appliance)
        encoded = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, encoded, headers or {})
        response = connection.getresponse()
        return response.status, json.load(response)


def test_bad_requests_are_refused_with_the_reason(appliance):
    appliance.add_feed().subscribe("desk", network.new_address())
    channel = {"name": "b", "schema": "itch50", "listen": [network.new_address()]}
    nested = '{"filter": ' + "[" * 200_000 + "]" * 200_000 + "}"
    for request, status, mention in [
        (("GET", "/v2/status"), 404, "version 1"),
        (("GET", "/v1/channels/nasdaq/more"), 404, "no route"),
        (("PUT", "/v1/channels"), 405, "GET or POST"),
        (("GET", "/v1/stats?all"), 400, "parameter 'all'"),
        (("GET", "/v1/subscriptions/desk%00"), 404, "no subscription"),
        (("DELETE", "/v1/channels/nasdaq?force=maybe"), 400, "true or false"),
        (("POST", "/v1/channels"), 400, "not valid JSON"),
        (("POST", "/v1/channels", b'{"name": "\xff"}'), 400, "not valid JSON"),
        (("POST", "/v1/channels", "[]"), 400, "expected an object"),
        (("POST", "/v1/channels", {**channel, "vai": "x"}), 400, "did you mean 'via'?"),
        (("POST", "/v1/channels", {**channel, "incarnation": 3}), 400, "'incarnation'"),
        (("POST", "/v1/channels", {**channel, "idl": "struct b {};"}), 400, "'idl'"),
        (("POST", "/v1/schemas", {"idl": 7}), 400, "expected a string"),
        (("POST", "/v1/schemas", {"idl": f'#include "{__file__}"'}), 400, "#include"),
        (("DELETE", "/v1/schemas/md::Book"), 404, "no schema"),
        (("PATCH", "/v1/subscriptions/desk", {"to": "10.0.0.1:1"}), 400, "only 'filter'"),
        (("PATCH", "/v1/subscriptions/desk", {}), 400, "expected a string"),
        (("PATCH", "/v1/subscriptions/desk", nested), 400, "expected a string"),
        (("POST", "/v1/channels", None, {"Content-Length": 1 << 40}), 413, "1048576 bytes"),
        (("POST", "/v1/channels", iter([b" " * 65536] * 17)), 413, "1048576 bytes"),
    ]:
        got, reply = call(appliance, *request)
        assert (got, mention in reply["error"]) == (status, True), reply
    assert call(appliance, "POST", "/v1/channels", channel) == (200, {})


def test_idle_and_half_sent_requests_hold_nobody_up(appliance):
    with contextlib.ExitStack() as open_ends:
        for _ in range(50):
            open_ends.enter_context(connect(appliance)).sendall(b"POST /v1/channels HTTP/1.1\r\n")
        assert appliance.is_ready()
        assert appliance.stop() == 0


def test_a_lease_outlives_the_data_plane_but_not_its_renewals(appliance, new_handler):
    feed, client = appliance.add_feed(), new_handler()
    lease = {"channel": "nasdaq", "to": client.address, "filter": "shares > 1"}
    assert call(appliance, "PUT", "/v1/leases/mine", lease) == (200, {})
    assert appliance.json("sub", "ls") == []

    appliance.kill_dataplane()
    wait_until(
        lambda: call(appliance, "PATCH", "/v1/leases/mine")[0] == 200 and appliance.is_ready(),
        "a new data plane",
    )
    feed.send(itch.adds(1, 2))
    assert client.wait_for(1) == itch.adds(2, 2)
    wait_until(lambda: appliance.json("stream", "ls") == [], "the lease to run out")
    assert call(appliance, "PATCH", "/v1/leases/mine")[0] == 404
    assert call(appliance, "DELETE", "/v1/leases/mine")[0] == 404
