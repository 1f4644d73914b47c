"""penctl tail."""
import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from rig import iex, itch, mold, network, programs
from rig.itch import adds
from rig.waiting import PATIENCE, wait_until


def test_it_prints_what_its_subscription_passes_up_to_the_limit(appliance):
    feed = appliance.add_feed()
    process, out, _ = appliance.tail(
        "nasdaq", "--filter", "shares == 2", "--follow", "order", "--include", "status",
        "--limit", 3, "--json",
    )
    deletes = [itch.message("D", locate=1, order_ref=n) for n in (1, 2)]
    closing = itch.message("S", event_code="M")
    feed.send([itch.message("S", event_code="Q"), *adds(1, 2), *deletes, closing])
    assert process.wait(PATIENCE) == 0
    events = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(each["type"], each.get("order_ref"), each.get("stock")) for each in events] == [
        ("S", None, None), ("A", 2, "AAPL"), ("D", 2, "AAPL")
    ]
    assert appliance.json("stream", "ls") == []


def test_it_reports_gaps_and_new_sessions(appliance):
    feed = appliance.add_feed()
    process, out, err = appliance.tail("nasdaq", "--limit", 4)
    network.send(feed.address, [mold.packet(1, adds(1, 2)), mold.packet(9, adds(9, 9))])
    wait_until(lambda: "shares=9" in out.read_text(), "the event after the gap")
    network.send(feed.address, [mold.packet(1, adds(1, 1), b"TOMORROW")])
    assert process.wait(PATIENCE) == 0
    assert "gap at number 3" in err.read_text() and "new session" in err.read_text()


def test_it_prints_an_iex_feed(appliance):
    line = network.new_address(network.LOOPBACK)
    appliance.ctl("channel", "add", "iex", "--schema", "iex_tops", "--listen", line)
    process, out, _ = appliance.tail("iex", "--filter", "size > 1", "--limit", 1)
    network.send(line, [iex.packet(1, [iex.trade(1), iex.trade(2)])])
    assert process.wait(PATIENCE) == 0
    assert out.read_text() == (
        "type=T flags=0 timestamp=2001-09-09T01:46:40.000000002Z symbol=AAPL size=2 price=0.0015 "
        "trade_id=1\n"
    )


def test_its_socket_has_a_large_buffer(appliance):
    appliance.add_feed()
    appliance.tail("nasdaq")
    [stream] = appliance.json("stream", "ls")
    shown = subprocess.check_output(["ss", "-uamn", "src", stream["to"]], text=True)
    allowed = int(Path("/proc/sys/net/core/rmem_max").read_text())
    assert int(re.search(r"\brb(\d+)", shown)[1]) >= 2 * min(allowed, 64 << 20)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_its_subscription(appliance, how):
    appliance.add_feed()
    process, _, _ = appliance.tail("nasdaq")
    assert len(appliance.json("stream", "ls")) == 1
    process.send_signal(how)
    assert process.wait(PATIENCE) == 0
    assert appliance.json("stream", "ls") == []


@pytest.mark.parametrize("events", [0, 500])
def test_a_closed_pipe_ends_its_subscription(appliance, events):
    feed = appliance.add_feed()
    command = programs.command("penctl", "--socket", appliance.socket, "tail", "nasdaq")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert b"listening" in process.stderr.readline()
            feed.send(adds(1, events))
            process.stdout.close()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
    assert appliance.json("stream", "ls") == []


def test_it_outlasts_a_restart_of_the_appliance(appliance):
    feed = appliance.add_feed()
    process, out, err = appliance.tail("nasdaq", "--limit", 1)
    appliance.stop()
    wait_until(lambda: "may lapse" in err.read_text(), "a warning")
    appliance.start()
    wait_until(lambda: "in force again" in err.read_text(), "the subscription")
    feed.send(adds(7, 7))
    assert process.wait(PATIENCE) == 0
    assert "shares=7" in out.read_text()


def test_mistakes_are_refused_before_it_listens(appliance):
    appliance.add_feed()
    for words, mention in [
        (["nyse"], "nyse"),
        (["nasdaq", "--filter", "sharez > 0"], "shares"),
        (["nasdaq", "--address", "239.1.1.1"], "one address of this host"),
        (["nasdaq", "--via", "nosuch"], "nosuch"),
    ]:
        said = appliance.refusal("tail", *words)
        assert mention in said and "listening" not in said
