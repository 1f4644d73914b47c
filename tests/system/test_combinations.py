"""Any two options either work together, or are refused in words that name one of them."""
import itertools
import json

import pytest

from rig import itch, network
from rig.appliance import Feed
from rig.orders import IDL, order
from rig.waiting import wait_until

STREAM_OPTIONS = ["--follow order", "--include status", "--on-gap continue", "--framing native",
                  "--rate 1000", "--priority 3", "--max-queue 16", "--on-full conflate",
                  "--on-full close", "--conflate 1ms", "--from start", "--snapshot", "--at-seq 9"]
CHANNEL_OPTIONS = ["--journal", "--workers 2", "--on-demand", "--direct", "--from-start",
                   "--recover-from 127.0.0.1:9", "--allow-from 127.0.0.0/8",
                   "--publishers registered", "--twin 127.0.0.1:9 --twin-listen {}"]


def pairs_of(options):
    for pair in itertools.combinations(options, 2):
        if pair[0].split()[0] != pair[1].split()[0]:
            yield " ".join(pair).format(network.new_address()).split()


def is_taken(finished, words):
    if finished.returncode != 0:
        names = [word[2:] for word in words if word.startswith("--")]
        names += ["conflation"] * any("conflate" in word for word in words)
        assert finished.returncode in (1, 2) and any(each in finished.stderr for each in names), (
            words, finished.stderr)
    return finished.returncode == 0


@pytest.mark.parametrize("journal", [[], ["--journal"]])
@pytest.mark.parametrize("wanted", ["type in ('A', 'P')", "type == 'P'"])
def test_of_a_stream(appliance, journal, wanted):
    feed, taken = appliance.add_feed(*journal), {}
    feed.play(itch.adds(1, 1))
    for number, words in enumerate(pairs_of(STREAM_OPTIONS)):
        to = network.new_address()
        finished = appliance.run("sub", "add", f"s{number}", "--channel", "nasdaq", "--to", to,
                                 "--filter", wanted, *words)
        if is_taken(finished, words):
            taken[network.bound_socket(to)] = words
    assert 20 < len(taken) < number
    trade = itch.message("P", locate=1, stock="AAPL", match=0x1234567890)
    feed.play([*[itch.message("S")] * 10, trade])
    for receiver, words in taken.items():
        with receiver:
            receiver.settimeout(30)
            wait_until(lambda: trade in receiver.recv(2048), f"the trade with {words}")


@pytest.mark.parametrize("schema", ["itch50", "Order"])
def test_of_a_channel(new_appliance, tmp_path, schema):
    appliance = new_appliance('[dataplane]\nworkers = 2\ntwin_log = "1MiB"').start()
    (tmp_path / "order.idl").write_text(IDL)
    (tmp_path / "order.json").write_text(json.dumps(order(7)))
    appliance.ctl("schema", "add", tmp_path / "order.idl")
    taken = 0
    for words in pairs_of(CHANNEL_OPTIONS):
        address = network.new_address()
        finished = appliance.run("channel", "add", "c", "--schema", schema, "--listen", address,
                                 *words)
        if not is_taken(finished, words):
            continue
        taken += 1
        tail, out, _ = appliance.tail("c", "--limit", 1)
        if schema == "Order":
            appliance.ctl("publish", "c", tmp_path / "order.json")
        else:
            Feed(appliance, "c", address).send(itch.adds(7, 7))
        wait_until(lambda: tail.poll() is not None, f"an event with {words}")
        assert "=7" in out.read_text(), words
        appliance.ctl("channel", "rm", "c", "--force")
    assert taken > 5
