"""Recovery, congestion and conflation, through the built programs."""
import contextlib
import json
import signal
import socket

import pytest

from rig import mold, network
from rig.exchange import RequestServer
from rig.itch import adds, trades
from rig.waiting import PATIENCE, wait_until

EXCHANGE, FEED_PORT = "10.1.0.9", "10.1.0.2"
DESK, DESKS_PORT = "10.2.0.9", "10.2.0.2"
TWO_PORTS = f"""
[dataplane]
idle = "sleep"

[[port]]
name = "feed"
driver = "udp"
address = "{FEED_PORT}"

[[port]]
name = "desks"
driver = "udp"
address = "{DESKS_PORT}"
"""


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture
def cabled(machines, new_appliance):
    """exchange ── feed0 [server] desks0 ── desk"""
    exchange, server, desk = machines
    for name, other, far, near in [
        ("feed0", exchange, EXCHANGE, FEED_PORT), ("desks0", desk, DESK, DESKS_PORT)
    ]:
        server.cable(name, other, far)
        server.run(f"ip address add {near}/24 dev {name}")
        # Or the kernel would carry a run of datagrams as one, and lose them together.
        server.run(f"ethtool -K {name} tx-udp-segmentation off")
    with server.entered():
        return new_appliance(TWO_PORTS).start()


def stream_of(appliance, to):
    return next(each for each in appliance.json("stream", "ls") if each["to"] == to)


def test_every_desk_ends_complete_when_both_sides_lose_a_twentieth(
    machines, cabled, cleanup, new_handler, new_desk
):
    exchange, server, desk = machines
    day = trades(1, 20_000)
    with exchange.entered():
        requests = cleanup(RequestServer(day, EXCHANGE))
    feed = cabled.add_feed(
        "--recover-from", requests.address, "--from-start", "--gap-timeout", "20s",
        "--stale-after", "1m", host=FEED_PORT,
    )
    group = network.new_address("239.2.2.2")
    with desk.entered():
        handler = new_handler(DESK)
        programs = [new_desk(group, DESK) for _ in range(3)]
    feed.subscribe("mold", handler.address, "--via", "desks", "--filter", "shares % 2 == 0")
    feed.subscribe("native", group, "--via", "desks", "--framing", "native")

    # A program starts at the first event that it sees, so that one must arrive.
    with exchange.entered():
        feed.play(day[:2])
    for program in programs:
        assert program.lines(2) == ["1", "2"]
    server.lose(5)
    desk.lose(5)

    def has_all_after_a_heartbeat():
        network.send(feed.address, [mold.packet(len(day) + 1, [])])
        return feed.stats()["next_sequence"] == len(day) + 1

    with exchange.entered():
        network.send(feed.address, mold.packets(day[2:], 3))
        wait_until(has_all_after_a_heartbeat, "the channel")

    for program in programs:
        assert program.lines(len(day) - 2) == [str(n) for n in range(3, len(day) + 1)]

    wanted = dict(enumerate(day[1::2], 1))
    recovery = stream_of(cabled, handler.address)["recovery"]

    def has_all_or_asks():
        missing = wanted.keys() - handler.by_number().keys()
        for first in (number for number in missing if number - 1 not in missing):
            handler.ask(recovery, first, 100)
        return not missing

    wait_until(has_all_or_asks, "the handler")
    assert handler.by_number() == wanted
    assert server.lost() > 10 and desk.lost() > 10
    assert feed.stats()["lost"] == 0 and feed.stats()["recovered"] > 0


def test_lines_on_two_ports_with_other_packet_breaks_fill_each_other(
    machines, cabled, new_handler
):
    exchange, _, desk = machines
    line_b = network.new_address(DESKS_PORT)
    feed = cabled.add_feed(
        "--listen", line_b, "--via", "feed", "--via", "desks", "--gap-timeout", "20s",
        host=FEED_PORT,
    )
    with exchange.entered():
        handler = new_handler(EXCHANGE)
    feed.subscribe("all", handler.address)
    day = adds(1, 60)
    with exchange.entered():
        network.send(feed.address, list(mold.packets(day, each=10))[::2])
    handler.wait_for(10)
    with desk.entered():
        network.send(line_b, mold.packets(day, each=7))
    assert handler.wait_for(len(day)) == day
    stats = feed.stats()
    assert (stats["line_a_gaps"], stats["line_b_gaps"], stats["lost"]) == (2, 0, 0)
    assert stats["line_a_wins"] > 0 and stats["line_b_wins"] > 0


def test_a_late_start_fetches_the_day(appliance, cleanup, new_handler):
    day = adds(1, 3000)
    feed = appliance.add_feed(
        "--recover-from", cleanup(RequestServer(day)).address, "--from-start",
        "--gap-timeout", "20s",
    )
    handler = new_handler()
    feed.subscribe("all", handler.address)
    network.send(feed.address, [mold.packet(3000, day[-1:])])
    assert handler.wait_for(len(day)) == day


def test_the_recovery_address_answers_from_itself_and_outlasts_a_restart(appliance, new_handler):
    feed = appliance.add_feed()
    handler = new_handler()
    feed.subscribe("all", handler.address)
    recovery = stream_of(appliance, handler.address)["recovery"]
    assert appliance.stop() == 0
    appliance.start()
    assert appliance.json("sub", "show", "all")["recovery"] == recovery

    feed.play(adds(1, 5))
    handler.wait_for(5)
    with socket.socket(type=socket.SOCK_DGRAM) as asker:
        asker.settimeout(PATIENCE)
        asker.connect(network.split(recovery))
        asker.send(mold.request(handler.sessions()[-1], 2, 3))
        assert mold.parse(asker.recv(1 << 16))[1:3] == (2, adds(2, 4))


def test_a_host_outside_the_allowed_networks_gets_no_repair(new_appliance, new_handler):
    appliance = new_appliance("[repairs]\nallow = ['127.0.1.0/24']").start()
    feed = appliance.add_feed()
    handler = new_handler()
    feed.subscribe("all", handler.address)
    feed.play(adds(1, 1))
    handler.wait_for(1)
    handler.ask(stream_of(appliance, handler.address)["recovery"], 1, 1)
    wait_until(lambda: feed.stats()["foreign_requests"] == 1, "the refusal")
    assert stream_of(appliance, handler.address)["repairs"] == 0


def test_a_slow_stream_is_told_what_it_lost_and_is_named_and_holds_up_nobody(
    appliance, new_handler, new_desk
):
    feed = appliance.add_feed("--stale-after", "1m")
    quick, to = new_handler(), network.new_address()
    slow = new_desk(to)
    feed.subscribe("quick", quick.address)
    feed.subscribe("snail", to, "--framing", "native", "--rate", 50, "--max-queue", 16)
    day = trades(1, 500)
    feed.play(day[:1])
    assert slow.line() == "1"
    feed.play(day[1:])
    assert quick.wait_for(len(day)) == day

    lines = list(iter(slow.line, "500"))
    assert any(line.startswith("notice 1:") for line in lines)
    delivered = 2 + sum(line.isdigit() for line in lines)
    assert delivered + stream_of(appliance, to)["dropped"] == len(day)
    assert stream_of(appliance, quick.address)["slow"] is None
    assert to in appliance.ctl("stats").partition("SLOW STREAM")[2]
    wait_until(lambda: f"{to} ('snail') is slow" in appliance.logs(), "the log")


def test_tail_conflates_and_tells_when_the_feed_stops(appliance):
    feed = appliance.add_feed("--stale-after", "1s")
    assert "order book" in appliance.refusal("tail", "nasdaq", "--conflate", "100ms")
    _, out, err = appliance.tail(
        "nasdaq", "--filter", "type == 'P'", "--conflate", "200ms", "--json"
    )
    feed.send(trades(1, 1000, stocks=100))

    def last_values():
        lines = out.read_text().rpartition("\n")[0].splitlines()
        return {each["stock"]: each["shares"] for each in map(json.loads, lines)}

    wait_until(lambda: sorted(last_values().values()) == list(range(901, 1001)), "last values")
    assert out.read_text().count("\n") < 1000
    wait_until(lambda: "the channel's feed has stopped" in err.read_text(), "the notice")
    feed.send(trades(1001, 1001))
    wait_until(lambda: "live again" in err.read_text(), "the next notice")


@pytest.mark.parametrize("what", ["nothing", "penstockd", "the data plane"])
def test_a_booked_change_is_made_at_its_event_whatever_restarts(appliance, new_handler, what):
    feed = appliance.add_feed()
    handler = new_handler()
    feed.subscribe("desk", handler.address, "--filter", "shares % 2 == 0")
    appliance.ctl("sub", "set", "desk", "--filter", "shares % 2 == 1", "--at-seq", 5)
    if what == "penstockd":
        appliance.stop(signal.SIGKILL)
        appliance.start()
    elif what == "the data plane":
        appliance.kill_dataplane()
        wait_until(lambda: appliance.dataplane_pid() and appliance.is_ready(), "the restart")
    day = adds(1, 9)
    feed.play(day)
    assert handler.wait_for(5) == [day[n - 1] for n in (2, 4, 5, 7, 9)]
    assert "has passed event 9" in appliance.refusal("sub", "rm", "desk", "--at-seq", 9)


def test_bookings_outlast_a_restart_at_which_one_channel_cannot_start(appliance, new_handler):
    feeds = appliance.add_feed(), appliance.add_feed(name="other")
    handlers = new_handler(), new_handler()
    for name, feed, handler in zip("ab", feeds, handlers):
        feed.subscribe(name, handler.address, "--filter", "shares % 2 == 0")
        appliance.ctl("sub", "set", name, "--filter", "shares % 2 == 1", "--at-seq", 5)
    appliance.stop()
    with network.bound_socket(feeds[0].address):
        assert len(appliance.start().json("status")["faults"]) == 1
    wait_until(lambda: not appliance.json("status")["faults"], "the channel to start")
    day = adds(1, 9)
    for feed, handler in zip(feeds, handlers):
        feed.play(day)
        assert handler.wait_for(5) == [day[n - 1] for n in (2, 4, 5, 7, 9)]
