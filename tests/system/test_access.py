"""Users, tokens, TLS, entitlements and the audit log, through the built programs."""
import contextlib
import http.client
import json
import signal
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import mold, network, programs
from rig.certificates import make_certificate
from rig.itch import adds, message
from rig.waiting import PATIENCE, wait_until

ROLES = ["view", "subscribe", "publish", "admin"]


def tls_table(address, certificate, key):
    return f'[api]\nlisten = "{address}"\ncertificate_file = "{certificate}"\nkey_file = "{key}"\n'


class Floor:
    """An appliance that serves TLS, with the feed `nasdaq` and the native channel `quotes`."""

    def __init__(self, new_appliance, folder):
        self.address = network.new_address()
        self.certificate, key = make_certificate(folder, "own")
        self.appliance = new_appliance(tls_table(self.address, self.certificate, key)).start()
        self.ctl = self.appliance.ctl
        self.feed = self.appliance.add_feed("--journal")
        (folder / "q.idl").write_text("struct Quote { @key string symbol; int64 n; };")
        self.ctl("schema", "add", folder / "q.idl")
        self.ctl("channel", "add", "quotes", "--schema", "Quote")

    def user(self, name, *options):
        self.ctl("user", "add", name, *options)
        return self.token(name)

    def desk(self, read="nasdaq:stock == 'AAPL'", *options, name="desk"):
        return self.user(name, "--role", "subscribe", "--read", read, "--to", "127.0.0.1", *options)

    def token(self, name):
        return Holder(self, **self.appliance.json("token", "add", name))

    def request(self, method, path, token=None, body=None):
        context = ssl.create_default_context(cafile=self.certificate)
        client = http.client.HTTPSConnection(self.address, timeout=PATIENCE, context=context)
        with contextlib.closing(client):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            client.request(method, path, body and json.dumps(body), headers)
            response = client.getresponse()
            return response.status, response.read()

    def subscriptions(self):
        return [each["name"] for each in self.appliance.json("sub", "ls")]


class Holder:
    """Someone with a token."""

    def __init__(self, floor, id, token):
        self.id, self.token, self._floor = id, token, floor
        self.environment = dict(
            floor.appliance.environment, PENSTOCK_SOCKET=f"https://{floor.address}",
            PENSTOCK_TOKEN=token, PENSTOCK_CA_FILE=str(floor.certificate))

    def run(self, *words, **options):
        return programs.run("penctl", *words, env=self.environment, **options)

    def ctl(self, *words):
        return programs.output_of(self.run(*words))

    def refusal(self, *words):
        return programs.refusal_of(self.run(*words))

    def subscribe(self, name, *options, to="127.0.0.1:9"):
        return self.run("sub", "add", name, "--channel", "nasdaq", "--to", to, *options)

    def tail(self, *words):
        appliance = self._floor.appliance
        own, appliance.environment = appliance.environment, self.environment
        try:
            return appliance.tail(*words, "--json")
        finally:
            appliance.environment = own


@pytest.fixture
def floor(new_appliance, tmp_path):
    return Floor(new_appliance, tmp_path)


def lines_of(file):
    return [json.loads(line) for line in file.read_text().split("\n")[:-1]]


def test_every_route_with_each_role_and_with_none(floor):
    tokens = {role: floor.user(role, "--role", role).token for role in ROLES}
    paths = json.loads(floor.request("GET", "/v1/openapi.json", tokens["view"])[1])["paths"]
    allowed = {role: set() for role in [*ROLES, None]}
    for path, methods in paths.items():
        for method, operation in methods.items():
            for role in allowed:
                status, reply = floor.request(
                    method.upper(), path.replace("{name}", "x"), tokens.get(role))
                is_turned_away = status == 401 or b"lacks the role" in reply
                is_due = "x-roles" not in operation or role in operation["x-roles"]
                assert is_turned_away != is_due, (method, path, role, reply)
                assert status < 500
                if is_due:
                    allowed[role].add(f"{method} {path}")

    # The description comes from the same table as the checks, so this says it independently.
    assert allowed[None] == {"get /", "get /console/{name}", "get /healthz", "get /readyz"}
    common = allowed[None] | {"get /v1/status", "get /v1/openapi.json"} | {
        f"get /v1/{what}{one}" for what in ["schemas", "channels"] for one in ["", "/{name}"]}
    listing = {"get /v1/subscriptions", "get /v1/subscriptions/{name}",
               "get /v1/queues", "get /v1/queues/{name}"}
    assert allowed["publish"] == common | {"put /v1/publishers/{name}",
                                           "delete /v1/publishers/{name}"}
    assert allowed["subscribe"] == common | listing | {
        "post /v1/previews", "post /v1/subscriptions", "patch /v1/subscriptions/{name}",
        "delete /v1/subscriptions/{name}", "get /v1/why/{name}", "post /v1/queues",
        "post /v1/queues/{name}", "delete /v1/queues/{name}", "get /v1/set-aside/{name}",
        "delete /v1/set-aside/{name}",
        *(f"{method} /v1/leases/{{name}}" for method in ["put", "patch", "delete"])}
    assert allowed["view"] == common | listing | {
        "get /v1/stats", "get /v1/streams", "get /v1/overview", "get /metrics",
        "get /v1/journals/{name}", "get /v1/cluster"}
    assert len(allowed["admin"]) == sum(map(len, paths.values())) >= 37


def test_a_forced_filter_holds_for_subscriptions_changes_and_leases(floor):
    desk = floor.desk()
    with network.bound_socket(to := network.new_address()) as receiver:
        receiver.settimeout(PATIENCE)
        programs.output_of(desk.subscribe("all", to=to))
        desk.ctl("sub", "set", "all", "--filter", "stock == 'MSFT' || shares > 1")
        _, out, _ = desk.tail("nasdaq")
        floor.feed.play(adds(1, 3, "MSFT", 2) + adds(1, 3))
        got = []
        while len(got) < 2:
            got += mold.parse(receiver.recv(65536)).messages
    assert got == adds(2, 3)
    wait_until(lambda: len(lines_of(out)) == 3, "the tail")
    assert {each["stock"] for each in lines_of(out)} == {"AAPL"}
    shown = json.loads(desk.ctl("sub", "show", "all", "--json"))
    assert (shown["filter"], shown["owner"]) == ("stock == 'MSFT' || shares > 1", desk.id)


@pytest.mark.parametrize("options, reason", [
    (["--filter", "shares > 0) || (shares > 0"], "error"),
    (["--filter", "price{1} > 5"], "events that you may not read"),
    (["--follow", "order"], "events that you may not read"),
    (["--include", "status"], "events that you may not read"),
    (["--priority", 3], "for administrators"),
    (["--at-seq", 9], "for administrators"),
])
def test_nothing_reaches_round_a_forced_filter(floor, options, reason):
    desk = floor.desk("nasdaq:shares < 100")
    assert reason in programs.refusal_of(desk.subscribe("sly", *options))
    assert floor.subscriptions() == []


def test_channels_destinations_quotas_and_others_things_are_out_of_reach(floor):
    desk, other = floor.desk("nasdaq", "--max-subscriptions", 1), floor.desk(name="other")
    programs.output_of(other.subscribe("theirs", "--follow", "order", to="127.0.0.1:8"))
    assert "may not read channel 'quotes'" in desk.refusal(
        "sub", "add", "q", "--channel", "quotes", "--to", "127.0.0.1:9")
    assert "may not use channel 'quotes'" in desk.refusal("tail", "quotes")
    assert [each["name"] for each in json.loads(desk.ctl("channel", "ls", "--json"))] == ["nasdaq"]
    for to, reason in [("127.0.0.2:9", "may not send"), ("auto", "may not send"),
                       ("127.0.0.1:8", "someone else's")]:
        assert reason in programs.refusal_of(desk.subscribe("own", to=to))
    for words in ["show"], ["rm"], ["set", "--filter", ""]:
        assert "you have no subscription" in desk.refusal("sub", *words, "theirs")
    for key in "owner", "own_filter":
        body = {"name": "own", "channel": "nasdaq", "to": "127.0.0.1:9", key: other.id}
        assert floor.request("POST", "/v1/subscriptions", desk.token, body)[0] == 400
    programs.output_of(desk.subscribe("own"))
    assert "quota of 1" in programs.refusal_of(desk.subscribe("second"))
    assert "quota of 1" in desk.refusal("tail", "nasdaq")
    assert [each["name"] for each in json.loads(desk.ctl("sub", "ls", "--json"))] == ["own"]

    lease = {"channel": "nasdaq", "to": "127.0.0.1:7"}
    assert floor.request("PUT", "/v1/leases/same", other.token, lease)[0] == 200
    assert floor.request("DELETE", "/v1/leases/same", desk.token)[0] == 404


def test_a_preview_shows_only_what_its_user_may_read(floor):
    desk = floor.user("desk", "--role", "subscribe", "--read", "nasdaq:stock == 'AAPL'")
    assert floor.request("POST", "/v1/previews", desk.token, {"channel": "quotes"})[0] == 403
    wanted = {"channel": "nasdaq", "limit": 1, "wait": "2s"}
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(floor.request, "POST", "/v1/previews", desk.token, wanted)
        while not reply.done():
            floor.feed.play(adds(1, 9, "MSFT", 2) + adds(10, 10))
    [event] = json.loads(reply.result()[1])["events"]
    assert "AAPL" in event


@pytest.mark.parametrize("way", [
    ["--from", "start"], ["--snapshot", "--follow", "order"],
    ["--durable", "mine", "--from", 1], ["--queue", "ours", "--from", 1]])
def test_the_past_holds_only_what_its_reader_may_read(floor, way):
    floor.feed.play(adds(1, 3, "MSFT", 2) + adds(4, 5))
    printed = floor.desk().ctl("tail", "nasdaq", *way, "--limit", 2, "--json")
    assert [json.loads(line)["shares"] for line in printed.splitlines()] == [4, 5]
    stranger = floor.desk("quotes", name="stranger")
    assert stranger.run("tail", "nasdaq", *way).returncode == 1


def test_why_tells_only_of_ones_own_subscriptions_and_events(floor):
    desk = floor.desk()
    programs.output_of(desk.subscribe("own"))
    floor.feed.subscribe("plants", "127.0.0.1:10")
    floor.feed.play(adds(1, 1, "MSFT", 2) + adds(2, 2))
    hidden = desk.ctl("why", "own", 1, "--json")
    assert json.loads(hidden)["verdict"] == "not_entitled" and "MSFT" not in hidden
    assert desk.ctl("why", "own", 2).startswith("delivered")
    assert "no journal knows" in desk.refusal("why", "plants", 1)


def test_why_tells_of_the_status_messages_that_a_desk_was_sent(floor):
    desk = floor.desk()
    programs.output_of(desk.subscribe("own", "--include", "status"))
    floor.feed.play([message("S", event_code="O"), message("H", locate=2, stock="MSFT")])
    verdicts = [json.loads(desk.ctl("why", "own", n, "--json"))["verdict"] for n in (1, 2)]
    assert verdicts == ["delivered", "not_entitled"]


@pytest.mark.parametrize("way", [["--follow", "order"], ["--from", "start", "--rate", 1]])
def test_what_a_narrower_right_would_not_reach_ends(floor, way):
    desk = floor.desk("nasdaq:stock in ('AAPL', 'MSFT')")
    floor.feed.play(adds(1, 3000, "MSFT", 2))
    programs.output_of(desk.subscribe("deep", "--max-queue", 1024, *way))
    programs.output_of(desk.subscribe("plain", to="127.0.0.1:10"))
    for stocks, left in [("'AAPL', 'MSFT', 'IBM'", ["deep", "plain"]), ("'AAPL'", ["plain"])]:
        floor.ctl("user", "set", "desk", "--read", f"nasdaq:stock in ({stocks})")
        assert floor.subscriptions() == left


def test_a_narrower_right_ends_a_stream_that_followed_by_an_earlier_filter(floor):
    desk = floor.desk("nasdaq:stock in ('AAPL', 'MSFT')")
    programs.output_of(desk.subscribe("deep", "--follow", "order"))
    floor.feed.play(adds(1, 3, "MSFT", 2))
    desk.ctl("sub", "set", "deep", "--filter", "stock == 'AAPL'")
    floor.ctl("user", "set", "desk", "--read", "nasdaq:stock in ('AAPL', 'MSFT', 'IBM')")
    assert floor.subscriptions() == ["deep"]
    floor.ctl("user", "set", "desk", "--read", "nasdaq:stock == 'AAPL'")
    assert floor.subscriptions() == []


def test_an_export_keeps_the_forced_filter(floor, tmp_path):
    programs.output_of(floor.desk().subscribe("own", "--filter", "shares > 1"))
    before = floor.appliance.json("sub", "show", "own")["filter_in_force"]
    assert "users own 1" in floor.appliance.run("sub", "export", file := tmp_path / "s.csv").stderr
    floor.ctl("sub", "rm", "own")
    floor.ctl("sub", "import", file)
    assert floor.appliance.json("sub", "show", "own")["filter"] == before


def test_a_queue_gives_nobody_more_than_they_may_read(floor):
    desk, other = floor.desk(), floor.desk(name="other")
    floor.ctl("queue", "add", "everything", "--channel", "nasdaq")
    desk.ctl("queue", "add", "private", "--channel", "nasdaq")
    assert "may not read" in desk.refusal("tail", "nasdaq", "--queue", "everything")
    assert "may not read" in desk.refusal("queue", "show", "everything")
    assert [each["name"] for each in json.loads(desk.ctl("queue", "ls", "--json"))] == ["private"]
    assert "not yours" in desk.refusal("queue", "rm", "everything")
    assert "is taken" in other.refusal("tail", "nasdaq", "--queue", "private")
    assert "there is no queue" in other.refusal("queue", "aside", "private")

    floor.feed.play(adds(1, 2) + adds(3, 3, "MSFT", 2))
    floor.ctl("user", "set", "desk", "--read", "nasdaq:stock == 'MSFT'")
    printed = desk.ctl("tail", "nasdaq", "--queue", "private", "--limit", 1, "--json")
    assert json.loads(printed)["stock"] == "MSFT"
    floor.ctl("user", "rm", "desk")
    assert [each["name"] for each in floor.appliance.json("queue", "ls")] == ["everything"]


def test_a_change_of_entitlement_reaches_what_runs(floor):
    desk = floor.desk()
    programs.output_of(desk.subscribe("own"))
    _, out, _ = desk.tail("nasdaq")
    floor.ctl("user", "set", "desk", "--read", "nasdaq:stock == 'MSFT'")
    floor.feed.play(adds(1, 2) + adds(3, 3, "MSFT", 2))
    wait_until(lambda: lines_of(out), "the tail")
    assert [each["stock"] for each in lines_of(out)] == ["MSFT"]
    assert floor.appliance.json("sub", "show", "own")["matches"] == 1
    floor.ctl("user", "set", "desk", "--to", "10.0.0.0/8")
    assert floor.subscriptions() == [] and floor.appliance.json("status")["leases"] == 0


def test_revoking_a_token_ends_its_subscriptions_and_no_others(floor):
    first, boss = floor.desk(), floor.user("boss", "--role", "admin")
    second = floor.token("desk")
    for name, holder in {"first": first, "second": second, "plant": boss}.items():
        programs.output_of(holder.subscribe(name, to=network.new_address()))
    tail, _, err = first.tail("nasdaq")
    floor.ctl("token", "rm", first.id)
    floor.ctl("user", "rm", "boss")
    assert floor.subscriptions() == ["plant", "second"]
    assert tail.wait(PATIENCE) == 1 and "revoked" in err.read_text()

    floor.appliance.stop(signal.SIGKILL)
    floor.appliance.start()
    assert "revoked" in first.refusal("status") and "revoked" in boss.refusal("status")
    second.ctl("sub", "rm", "second")
    for file in floor.appliance.state.iterdir():
        assert not file.is_file() or second.token.encode() not in file.read_bytes(), file


def test_a_stream_that_is_not_running_holds_up_no_revocation(floor):
    desk, other = floor.desk(), floor.desk("quotes", name="other")
    programs.output_of(desk.subscribe("stuck"))
    other.ctl("sub", "add", "live", "--channel", "quotes", "--to", "127.0.0.1:8")
    assert "not for a user's own" in floor.appliance.refusal("sub", "rm", "stuck", "--at-seq", 9)
    floor.appliance.stop()
    with network.bound_socket(floor.feed.address):
        floor.appliance.start()
        floor.ctl("user", "set", "desk", "--read", "nasdaq:stock == 'MSFT'")
        floor.ctl("token", "rm", other.id)
        assert floor.subscriptions() == []


def test_a_direct_subscriber_gets_each_forced_filter_without_a_break(floor):
    floor.ctl("channel", "add", "near", "--schema", "Quote", "--direct")
    _, out, err = floor.desk("near:n == 1").tail("near")
    for forced in 1, 2:
        floor.ctl("user", "set", "desk", "--read", f"near:n == {forced}")
        programs.output_of(programs.run(
            "penctl", "publish", "near", stdin=None, env=floor.appliance.environment,
            input="".join(f'{{"symbol": "A", "n": {n}}}\n' for n in [3, 2, 1])))
    wait_until(lambda: len(lines_of(out)) == 2, "both events")
    assert [each["n"] for each in lines_of(out)] == [1, 2]
    assert floor.appliance.json("stats")["channels"]["near"]["events"] == 0


def test_a_forced_filter_that_needs_the_appliance_is_served_through_it(floor):
    floor.ctl("channel", "add", "near", "--schema", "Quote", "--direct")
    _, out, _ = floor.desk('near:symbol matches "^A+"').tail("near")
    programs.output_of(programs.run(
        "penctl", "publish", "near", stdin=None, env=floor.appliance.environment,
        input='{"symbol": "B", "n": 1}\n{"symbol": "A", "n": 2}\n'))
    assert [each["n"] for each in wait_until(lambda: lines_of(out), "the event")] == [2]


def test_a_token_that_is_revoked_during_a_request_is_refused(floor):
    boss, body = floor.user("boss", "--role", "admin"), b'{"name": "heir", "roles": ["admin"]}'
    context = ssl.create_default_context(cafile=floor.certificate)
    client = http.client.HTTPSConnection(floor.address, timeout=PATIENCE, context=context)
    with contextlib.closing(client):
        client.request("POST", "/v1/users", headers={
            "Authorization": f"Bearer {boss.token}", "Content-Length": len(body)})
        floor.ctl("token", "rm", boss.id)
        client.send(body)
        assert client.getresponse().status == 401


def test_no_user_can_fill_the_disk_through_the_audit_log(floor):
    desk, path = floor.desk(), "/v1/subscriptions?x=" + "%01" * 8000
    statuses = (floor.request("POST", path, desk.token, "x" * 20_000)[0] for _ in range(999))
    assert 429 in statuses
    assert (floor.appliance.state / "audit.jsonl").stat().st_size < 17 << 20
    floor.ctl("token", "rm", desk.id)


def test_only_registered_publishers_get_in(floor):
    writer = floor.user("writer", "--role", "publish", "--write", "quotes")
    _, out, _ = floor.appliance.tail("quotes", "--json")
    for holder in floor.desk("quotes"), floor.user("viewer", "--role", "view"):
        assert "may not publish" in holder.refusal("publish", "quotes")
        assert "pass" not in json.loads(holder.ctl("channel", "show", "quotes", "--json"))

    with subprocess.Popen(programs.command("penctl", "publish", "quotes"), text=True, bufsize=1,
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                          env=writer.environment) as publisher:
        print('{"symbol": "A", "n": 1}', file=publisher.stdin)
        wait_until(lambda: lines_of(out), "the first event")
        floor.ctl("token", "rm", writer.id)
        _, error = publisher.communicate('{"symbol": "A", "n": 2}\n', PATIENCE)
    assert publisher.returncode == 1 and "revoked" in error
    programs.output_of(programs.run("penctl", "publish", "quotes", input='{"symbol": "A", "n": 3}',
                                    stdin=None, env=floor.appliance.environment))
    wait_until(lambda: len(lines_of(out)) == 2, "the operator's event")
    assert [each["n"] for each in lines_of(out)] == [1, 3]
    assert floor.appliance.json("stats")["channels"]["quotes"]["refusals"] > 0


def test_a_feed_is_taken_only_from_allowed_sources(appliance):
    feed = appliance.add_feed("--allow-from", "127.0.0.9")
    feed.send(adds(1, 1))
    wait_until(lambda: feed.stats()["foreign_packets"] == 1, "the refusal")
    appliance.ctl("channel", "set", "nasdaq", "--allow-from", "127.0.0.0/24")
    feed.play(adds(2, 3))
    assert (feed.stats()["events"], feed.stats()["foreign_packets"]) == (2, 1)


def test_the_audit_log_has_each_change_and_refusal(floor):
    desk = floor.desk()
    programs.output_of(desk.subscribe("own", "--filter", "stock == 'A'"))
    desk.refusal("channel", "rm", "nasdaq")
    desk.refusal("sub", "rm", "nothing")
    desk.ctl("status")
    with (floor.appliance.state / "audit.jsonl").open("a") as log:
        log.write('{"id": "cut sho')
    floor.ctl("token", "rm", desk.id)
    entries = floor.appliance.json("audit", "--limit", 4)
    assert [(each["user"], each["method"], each["path"], each["status"]) for each in entries] == [
        ("desk", "POST", "/v1/subscriptions", None),
        ("desk", "DELETE", "/v1/channels/nasdaq", 403),
        ("desk", "DELETE", "/v1/subscriptions/nothing", 404),
        (None, "DELETE", f"/v1/tokens/{desk.id}", None)]
    assert json.loads(entries[0]["body"])["filter"] == "stock == 'A'"
    assert (entries[0]["from"], entries[3]["from"]) == ("127.0.0.1", "uid 0")


def test_a_change_that_cannot_be_audited_is_not_made(appliance):
    feed = appliance.add_feed()
    (appliance.state / "audit.jsonl").unlink()
    (appliance.state / "audit.jsonl").symlink_to("/dev/full")
    assert "No space left" in appliance.refusal("channel", "rm", "nasdaq")
    _, out, _ = appliance.tail("nasdaq", "--json")
    feed.play(adds(1, 1))
    wait_until(lambda: lines_of(out), "the event")


def test_tls_faults_name_their_cause(floor, new_appliance, tmp_path):
    desk = floor.desk()
    strangers, strangers_key = make_certificate(tmp_path, "stranger")
    desk.environment["PENSTOCK_CA_FILE"] = str(strangers)
    assert "PENSTOCK_CA_FILE" in desk.refusal("status")
    assert "https://" in desk.refusal("--socket", floor.address, "status")
    mismatched = new_appliance(tls_table(network.new_address(), floor.certificate, strangers_key))
    assert mismatched.launch().wait(PATIENCE) == 1
    assert "a certificate and its own key" in mismatched.logs()


def test_a_request_that_trickles_is_cut_off(new_appliance):
    address = network.new_address()
    new_appliance(f'[api]\nlisten = "{address}"\n').start()
    with socket.create_connection(network.split(address), 0.5) as slow:
        slow.sendall(b"GET /v1/status HTTP/1.1\r\nX: ")

        def is_cut_off():
            try:
                slow.sendall(b"x")
                return slow.recv(1) == b""
            except OSError as error:
                return not isinstance(error, TimeoutError)

        wait_until(is_cut_off, "the server to hang up")
