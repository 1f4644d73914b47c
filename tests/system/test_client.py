"""libpenstock, as programs that are built against an installed copy use it."""
import contextlib
import itertools
import os
import re
import secrets
import signal
import subprocess
import sys

import pytest

from rig import network, programs
from rig.clients import SOURCES, Client, preloading
from rig.topology import Machine
from rig.waiting import PATIENCE, wait_until

EXAMPLES = programs.ROOT / "examples"
GAP, NEW_SESSION, END_OF_SESSION = "notice 1:", "notice 2:", "notice 3:"
LARGEST_PAYLOAD = (16 << 20) - 44  # the struct has 40 bytes, and its symbol 4


class Ticks:
    """A channel of tick.idl, and programs that use it."""

    def __init__(self, appliance, installed, folder, cleanup):
        appliance.ctl("schema", "add", SOURCES / "tick.idl")
        appliance.ctl("channel", "add", "ticks", "--schema", "test::Tick")
        self.appliance = appliance
        self.environment = dict(appliance.environment)
        self._probe = installed.build(SOURCES / "probe.cpp")
        self._logs = (folder / f"client{number}.out" for number in itertools.count())
        self._cleanup = cleanup

    def launch(self, *command):
        client = Client(command, self.environment, next(self._logs))
        return self._cleanup.enter_context(contextlib.closing(client))

    def start(self, *command):
        client = self.launch(*command)
        assert client.line() == "ready"
        return client

    def publisher(self, layout="Tick", timeout_ms=int(PATIENCE * 1000)):
        return self.start(self._probe, "publish", layout, timeout_ms)

    def subscriber(self, layout="Tick", filter=""):
        return self.start(self._probe, "subscribe", layout, filter)

    def joiner(self, to):
        return self.start(self._probe, "join", "Tick", to)

    def error_of(self, *words):
        client = self.launch(self._probe, *words)
        assert client.finish() == 1
        return client.line()

    def leases(self):
        return self.appliance.json("status")["leases"]


@pytest.fixture
def new_ticks(installed, tmp_path):
    with contextlib.ExitStack() as cleanup:
        yield lambda appliance: Ticks(appliance, installed, tmp_path, cleanup)


@pytest.fixture
def ticks(appliance, new_ticks):
    return new_ticks(appliance)


@pytest.fixture
def stock_ticks(tmp_path, new_appliance, new_ticks, monkeypatch):
    for name, value in preloading("stock_buffers", tmp_path).items():
        monkeypatch.setenv(name, value)
    return new_ticks(new_appliance().start())


def publish(publisher, first, count=1, payload=0):
    assert publisher.ask(f"{first} {count} {payload}") == "flushed"


def expect(subscriber, ids, payload=0):
    ending = f" {payload}" if payload else ""
    wanted = [f"test::Tick {id} C++{ending}" for id in ids]
    pairs = zip(subscriber.lines(len(wanted)), wanted)
    assert next((pair for pair in pairs if pair[0] != pair[1]), None) is None


def test_the_library_exports_just_what_its_header_declares(installed):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", installed.library], text=True)
    exported = set(re.findall(r" [^A] (\w+)", symbols))
    header = "".join(next(installed.root.rglob(name)).read_text()
                     for name in ("penstock.h", "arrays.h", "files.h"))
    assert exported == set(re.findall(r"\b(penstock_\w+)\(", header))
    needs = subprocess.check_output(["readelf", "-d", installed.library], text=True)
    assert "[libpenstock.so.1]" in needs and "librte" not in needs and "jemalloc" not in needs


@pytest.mark.parametrize("source, output", [
    ("quotes.c", "AAPL 300 at 150.25\nAAPL 200 at 150.26\n"),
    ("quotes.cpp", "AAPL offered at 150.26\nMSFT offered at 410.15\n"),
])
def test_an_example_runs_on_the_installed_programs(
    installed, new_appliance, monkeypatch, tmp_path, source, output
):
    monkeypatch.setattr(programs, "BIN", installed.bin)
    appliance = new_appliance().start()
    idl = EXAMPLES / "quote.idl"
    appliance.ctl("schema", "add", idl)
    appliance.ctl("channel", "add", "quotes", "--schema", "md::Quote")
    appliance.ctl("schema", "gen", idl, "--lang", "c", "--out", tmp_path / "quote.h")
    example = installed.build(EXAMPLES / source, f"-I{tmp_path}")
    assert programs.output_of(programs.run(example, env=appliance.environment)) == output


@pytest.mark.parametrize("loss", [0, 5])
def test_a_matrix_goes_from_four_processes_to_three(installed, new_appliance, loss):
    with contextlib.closing(Machine()) as machine, machine.entered():
        for words in ("ip link set lo mtu 1500", "ethtool -K lo tx-udp-segmentation off"):
            machine.run(words)
        machine.lose(loss)
        appliance = new_appliance().start()
        appliance.ctl("channel", "add", "matrix", "--schema", "array")
        done = programs.run(installed.build(EXAMPLES / "transpose.cpp"), env=appliance.environment)
        assert machine.lost() >= 50 * loss
    assert sorted(programs.output_of(done).splitlines()) == [
        f"consumer {rank} has columns {200 * rank} to {200 * rank + 199} of 10 steps"
        for rank in range(3)]


def test_three_languages_exchange_events_each_in_its_own_layout(ticks, installed):
    from rig import python

    ticks.environment = python.environment(ticks.appliance)
    cpp_subscriber, cpp_publisher = ticks.subscriber("Tick"), ticks.publisher("More")
    in_c = ticks.start(installed.build(SOURCES / "peer.c"))
    in_python = ticks.start(sys.executable, "-uB", SOURCES / "peer.py")
    publish(cpp_publisher, 1)
    in_c.tell(2)
    in_python.tell(3)
    seen = in_c.lines(3)
    assert sorted(seen) == ["1 C++", "2 C", "3 Python"]
    assert in_python.lines(3) == seen
    assert cpp_subscriber.lines(3) == [f"test::Tick {each}" for each in seen]
    assert [each.finish() for each in (in_c, in_python, cpp_subscriber, cpp_publisher)] == [0] * 4


def test_a_sender_may_have_more_fields_and_a_subscriber_fewer(ticks):
    whole, fewer = ticks.subscriber("Tick"), ticks.subscriber("Fewer", "id % 2 == 1")
    publish(ticks.publisher("More"), 1, count=5, payload=3)
    expect(whole, range(1, 6), payload=3)
    expect(fewer, [1, 3, 5])


def test_a_subscription_gets_derived_types_and_not_its_base(ticks):
    base, derived = ticks.subscriber("Tick"), ticks.subscriber("Firm")
    publish(ticks.publisher("Tick"), 1)
    publish(ticks.publisher("Firm"), 2)
    assert base.lines(2) == ["test::Tick 1 C++", "test::Firm 2 C++"]
    assert derived.line() == "test::Firm 2 C++"


def test_refusals_name_their_cause(ticks):
    assert re.match(r"failed: .*\bid\b", ticks.error_of("publish", "Signed", 0))
    assert re.match(r"failed: .*\bid\b", ticks.error_of("subscribe", "Signed", ""))
    assert re.match(r"failed: .*'symbl'", ticks.error_of("subscribe", "Tick", "symbl == 'A'"))
    assert ticks.leases() == 0

    publisher = ticks.publisher()
    assert re.match(r"failed: .*\bpayload\b", publisher.ask(f"1 1 {LARGEST_PAYLOAD + 1}"))
    publish(publisher, 1)


def test_nothing_is_lost_with_stock_socket_buffers(stock_ticks):
    ticks = stock_ticks
    running, paused, publisher = ticks.subscriber(), ticks.subscriber(), ticks.publisher()
    sockets = subprocess.check_output(["ss", "-uamn"], text=True)
    assert max(map(int, re.findall(r"\brb(\d+)", sockets))) == 212992

    for count, payload in (200_000, 0), (1, LARGEST_PAYLOAD), (500, 5000):
        assert paused.ask("pause") == "paused"
        publish(publisher, 1, count, payload)
        paused.tell("resume")
        expect(running, range(1, count + 1), payload)
        expect(paused, range(1, count + 1), payload)


def test_threads_share_a_publisher(ticks):
    subscriber = ticks.subscriber()
    ticks.publisher().tell("threads")
    ids = [int(line.split()[1]) for line in subscriber.lines(40_000)]
    assert sorted(ids, key=lambda id: id > 20_000) == list(range(1, 40_001))


def test_programs_share_a_group_with_no_lease(ticks):
    group = network.new_address("239.1.1.7")
    members = [ticks.joiner(group), ticks.joiner(group)]
    ticks.appliance.ctl("sub", "add", "all", "--channel", "ticks", "--to", group)
    publish(ticks.publisher(), 1, count=100, payload=2000)
    for member in members:
        expect(member, range(1, 101), payload=2000)
    assert ticks.leases() == 0


@pytest.mark.parametrize("what", ["data plane", "penstockd", "both", "stop and start"])
def test_clients_carry_on_after_a_restart(ticks, what):
    appliance, subscriber, publisher = ticks.appliance, ticks.subscriber(), ticks.publisher()
    publish(publisher, 1)
    expect(subscriber, [1])

    if what != "data plane":
        appliance.stop(signal.SIGTERM if what == "stop and start" else signal.SIGKILL)
    if what in ("data plane", "both"):
        appliance.kill_dataplane()
    if what != "data plane":
        appliance.start()
    wait_until(lambda: appliance.is_ready() and ticks.leases() == 1, "the lease")

    publish(publisher, 2, count=2)
    notices = []
    while (line := subscriber.line()).startswith("notice"):
        notices.append(line)
    assert [line, subscriber.line()] == ["test::Tick 2 C++", "test::Tick 3 C++"]
    # A data plane that lives on may keep the stream.
    assert (what == "penstockd" and not notices) or notices[-1].startswith(NEW_SESSION)


def test_a_subscriber_that_has_had_nothing_yet_learns_that_its_lease_lapsed(ticks):
    subscriber = ticks.subscriber()
    subscriber.process.send_signal(signal.SIGSTOP)
    ticks.appliance.stop()
    ticks.appliance.start()
    publisher = ticks.publisher()
    publish(publisher, 1)
    subscriber.process.send_signal(signal.SIGCONT)
    wait_until(lambda: ticks.leases() == 1, "the lease")
    publish(publisher, 2)
    assert subscriber.line().startswith(NEW_SESSION)
    expect(subscriber, [2])


def test_a_publisher_in_full_flow_outlasts_the_data_plane(ticks):
    subscriber, publisher = ticks.subscriber(filter="id % 500000 == 1"), ticks.publisher()
    publisher.tell("1 2000001 0")
    expect(subscriber, [1])
    ticks.appliance.kill_dataplane()
    assert publisher.line() == "flushed"
    publish(publisher, 2500001)
    while (line := subscriber.line()) != "test::Tick 2500001 C++":
        assert re.match(f"{NEW_SESSION}|{GAP}|test::Tick [0-9]+00001 ", line)


def test_a_subscriber_that_falls_behind_the_history_learns_what_it_lost(stock_ticks):
    ticks = stock_ticks
    subscriber, publisher, count = ticks.subscriber("Fewer"), ticks.publisher(), 50
    assert subscriber.ask("pause") == "paused"
    publish(publisher, 1, count, payload=4 << 20)
    subscriber.tell("resume")
    accounted, lost = [], 0
    while count not in accounted:
        line = subscriber.line()
        numbers = [int(word) for word in re.findall(r"\d+", line.removeprefix(GAP))]
        accounted += range(numbers[0], numbers[-1] + 1)
        lost += line.startswith(GAP)
    assert accounted == list(range(1, count + 1)) and lost


def test_calls_time_out_on_a_stopped_appliance_and_then_lose_nothing(ticks):
    @contextlib.contextmanager
    def stopped(pid):
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    subscriber, publisher = ticks.subscriber(), ticks.publisher(timeout_ms=1000)
    with stopped(ticks.appliance.dataplane_pid()):
        assert re.match(r"unavailable: timed out: .*'ticks' at 127.0.0.1:", publisher.ask("1 2 0"))
    expect(subscriber, [1, 2])

    with stopped(ticks.appliance.daemon.pid):
        error = ticks.error_of("publish", "Tick", 100)
        assert error.startswith("unavailable: timed out") and str(ticks.appliance.socket) in error
        assert subscriber.finish() == 0


def test_a_subscriber_can_tell_that_penstockd_is_down(ticks):
    def standing():
        answer = subscriber.ask("pause")
        subscriber.tell("resume")
        return answer

    subscriber = ticks.subscriber()
    ticks.appliance.stop(signal.SIGKILL)
    wait_until(lambda: "cannot reach penstockd" in standing(), "a renewal to fail")


def test_a_lease_ends_with_its_subscriber(ticks):
    closed, killed = ticks.subscriber(), ticks.subscriber()
    assert ticks.leases() == 2
    assert closed.finish() == 0
    assert ticks.leases() == 1
    killed.process.kill()
    wait_until(lambda: ticks.leases() == 0, "the lease to run out")


def test_clients_fail_for_good_once_their_channel_is_removed(ticks):
    subscriber, publisher = ticks.subscriber(), ticks.publisher()
    publish(publisher, 1)
    expect(subscriber, [1])
    ticks.appliance.ctl("channel", "rm", "ticks")
    assert subscriber.line().startswith(END_OF_SESSION)
    assert re.match(r"failed: the subscription has ended: .*'ticks'", subscriber.line())
    assert re.match(r"failed: .*'ticks'", publisher.ask("2 1 0"))


def test_a_forked_child_leaves_its_parents_handles_alone(ticks):
    publisher = ticks.publisher()
    publisher.tell("fork")
    assert publisher.lines(3) == [
        "failed: a publisher cannot be used after fork; open another",
        "failed: a subscriber cannot be used after fork; open another",
        "child 0, parent 77",
    ]


class TestFromAnotherHost:
    @pytest.fixture
    def start(self, new_appliance, new_ticks, tmp_path):
        token = tmp_path / "token"
        token.touch(0o600)
        token.write_text(secrets.token_urlsafe(24))

        def start_with_port_at(address):
            with server.entered():
                ticks = new_ticks(new_appliance(
                    f'[api]\nlisten = "10.3.0.2:7400"\ntoken_file = "{token}"\n'
                    'plaintext = true\n'
                    f'[[port]]\nname = "main"\naddress = "{address}"\n'
                ).start())
            ticks.environment.update(
                PENSTOCK_SOCKET="10.3.0.2:7400", PENSTOCK_TOKEN=token.read_text()
            )
            return ticks

        with contextlib.closing(Machine()) as server, contextlib.closing(Machine()) as desk:
            server.cable("desks0", desk, "10.3.0.9")
            server.run("ip address add 10.3.0.2/24 dev desks0")
            with desk.entered():
                yield start_with_port_at

    def test_the_token_lets_a_client_publish_and_subscribe(self, start):
        ticks = start("10.3.0.2")
        subscriber = ticks.subscriber(filter="id > 1")
        publish(ticks.publisher(), 1, count=3, payload=1 << 20)
        expect(subscriber, [2, 3], payload=1 << 20)

        ticks.environment["PENSTOCK_TOKEN"] = "another"
        assert re.match(r"failed: .*token", ticks.error_of("subscribe", "Tick", ""))

    def test_a_channel_on_the_appliances_loopback_is_refused(self, start):
        assert "no other host can reach" in start("127.0.0.1").error_of("subscribe", "Tick", "")
