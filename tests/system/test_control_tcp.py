"""The API's TCP listener and its token."""
import contextlib
import http.client
import secrets
import signal
import socket

import pytest

from rig import network, programs
from rig.waiting import PATIENCE, wait_until

TOKEN = secrets.token_urlsafe(24)


def api_table(folder, address, token=TOKEN):
    file = folder / "token"
    file.touch(0o600)
    file.write_text(token + "\n")
    return f'[api]\nlisten = "{address}"\ntoken_file = "{file}"\n'


def penctl(address, token, *words):
    return programs.run("penctl", "--socket", address, *words, env={"PENSTOCK_TOKEN": token})


@pytest.fixture
def address():
    return network.new_address()


@pytest.fixture
def served(new_appliance, tmp_path, address):
    return new_appliance(api_table(tmp_path, address)).start()


def test_only_the_token_lets_penctl_in(served, address):
    add = ["channel", "add", "nasdaq", "--schema", "itch50", "--listen", network.new_address()]
    assert "PENSTOCK_TOKEN" in programs.refusal_of(penctl(address, "", *add))
    assert "token is missing or wrong" in programs.refusal_of(penctl(address, TOKEN[:-1], *add))
    assert served.json("channel", "ls") == []

    programs.output_of(penctl(address, TOKEN, *add))
    assert [each["name"] for each in served.json("channel", "ls")] == ["nasdaq"]
    assert TOKEN[:-1] not in served.logs() + (served.state / "dataplane.toml").read_text()


def test_a_request_without_the_token_learns_nothing_and_is_not_read(served, address):
    for path in "/v1/status", "/nowhere":
        with contextlib.closing(http.client.HTTPConnection(address, timeout=PATIENCE)) as client:
            client.request("POST", path, headers={"Content-Length": "1000"})
            response = client.getresponse()
            assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
            assert response.will_close


def test_one_hosts_connections_are_limited_and_leave_room_for_others(served, address):
    def connect():
        return socket.create_connection(network.split(address), PATIENCE, ("127.0.0.2", 0))

    with contextlib.ExitStack() as open_ends:
        *_, one_too_many = [open_ends.enter_context(connect()) for _ in range(129)]
        assert one_too_many.recv(1) == b""
        programs.output_of(penctl(address, TOKEN, "status"))
        assert served.is_ready()


def test_a_new_token_and_address_leave_the_data_plane_running(served, address, tmp_path):
    dataplane, moved, token = served.dataplane_pid(), network.new_address(), secrets.token_hex(16)
    served.stop(signal.SIGKILL)
    served.config = api_table(tmp_path, moved, token)
    served.start()
    assert served.dataplane_pid() == dataplane
    programs.output_of(penctl(moved, token, "status"))
    programs.refusal_of(penctl(moved, TOKEN, "status"))
    assert "cannot reach" in programs.refusal_of(penctl(address, token, "status"))


def test_penstockd_does_not_start_without_its_listener(new_appliance, tmp_path, address):
    def reason(config):
        appliance = new_appliance(config)
        assert appliance.launch().wait(PATIENCE) == 1
        return appliance.logs()

    assert "token: the token must have 32" in reason(api_table(tmp_path, address, "hunter2"))
    config = api_table(tmp_path, address)
    with socket.create_server(network.split(address)):
        assert f"cannot listen at {address}: Address already in use" in reason(config)
    (tmp_path / "token").unlink()
    assert "token: No such file" in reason(config)


def test_a_token_that_all_can_read_gets_a_warning(new_appliance, tmp_path, address):
    config = api_table(tmp_path, address)
    (tmp_path / "token").chmod(0o644)
    appliance = new_appliance(config).start()
    wait_until(lambda: "every user can read the token" in appliance.logs(), "the warning")
