"""Two appliances that send the same streams."""
import signal

import pytest

from rig import mold, network
from rig.itch import trades
from rig.orders import numbers_in
from rig.waiting import wait_until


class Twin:
    def __init__(self, appliance, handler, own, other):
        self.appliance = appliance.start()
        self.handler = handler
        self.native = network.new_address()
        self.feed = appliance.add_feed("--twin", other, "--twin-listen", own, "--stale-after", "1m")
        self.feed.subscribe("mold", handler.address, "--filter", "shares % 3 == 0")
        self.feed.subscribe("native", self.native, "--framing", "native")

    def kill(self):
        self.appliance.stop(signal.SIGKILL)
        self.appliance.kill_dataplane()

    def wait_until_it_is(self, state):
        wait_until(lambda: self.feed.stats()["twin"] == state, f"the twin to be {state}")


@pytest.fixture
def twins(new_appliance, new_handler):
    one, other = network.new_address(), network.new_address()
    return [
        Twin(new_appliance(), new_handler(), one, other),
        Twin(new_appliance(), new_handler(), other, one),
    ]


def play(twins, first, last):
    for packet in mold.packets(trades(first, last), first):
        for twin in twins:
            network.send(twin.feed.address, [packet])


def pair(twins):
    play(twins, 1, 100)
    for twin in twins:
        twin.wait_until_it_is("paired")


def arbitrated(twins):
    """What a handler that hears both has, once it is known that they agree."""
    one, other = (twin.handler for twin in twins)
    assert len({*one.sessions(), *other.sessions()}) == 1
    first, second = one.by_number(), other.by_number()
    assert first | second == second | first
    return first | second


def test_a_pair_is_journaled_by_a_channel_behind_it(twins, appliance):
    one, other = network.new_address(), network.new_address()
    add = "channel", "add", "kept", "--schema", "itch50", "--listen", one, "--journal"
    assert "as its A and B lines" in appliance.refusal(
        *add, "--twin", other, "--twin-listen", network.new_address())
    appliance.ctl(*add, "--listen", other)
    for twin, line in zip(twins, (one, other)):
        twin.feed.subscribe("all", line)
    pair(twins)
    twins[0].kill()
    play(twins, 101, 200)
    twins[0].appliance.start()
    play(twins, 201, 250)
    twins[0].wait_until_it_is("paired")
    twins[1].kill()
    play(twins, 251, 300)
    printed = appliance.ctl("tail", "kept", "--from", "start", "--json", "--limit", 300)
    assert numbers_in(printed, "shares") == list(range(1, 301))
    assert appliance.json("journal", "kept", "--verify")["gaps"] == []


def test_either_may_be_killed_in_mid_feed_and_rejoin_at_no_cost(twins, new_desk):
    desk = new_desk(",".join(twin.native for twin in twins))
    pair(twins)
    last = 100
    for twin in twins:
        play(twins, last + 1, last + 1000)
        twin.kill()
        play(twins, last + 1001, last + 2000)
        twin.appliance.start()
        play(twins, last + 2001, last + 3000)
        last += 3000
        for each in twins:
            each.wait_until_it_is("paired")

    play(twins, last + 1, last + 2)
    day = trades(1, last + 2)
    assert desk.lines(len(day)) == [str(n) for n in range(1, len(day) + 1)]
    wait_until(lambda: arbitrated(twins) == dict(enumerate(day[2::3], 1)), "the handlers")


def test_one_whose_lines_are_dead_is_fed_by_the_other(twins):
    pair(twins)
    play(twins[:1], 101, 600)
    for twin in twins:
        assert twin.handler.wait_for(200) == trades(1, 600)[2::3]
    assert twins[0].feed.stats()["served_to_twin"] > 0


def test_a_change_needs_a_place_and_is_made_there_by_both(twins):
    pair(twins)
    change = ["sub", "set", "mold", "--filter", "shares > 190"]
    assert "--at-seq" in twins[0].appliance.refusal(*change)
    for twin in twins:
        twin.appliance.ctl(*change, "--at-seq", 160)
    play(twins, 101, 200)
    wanted = trades(1, 159)[2::3] + trades(191, 200)
    for twin in twins:
        assert twin.handler.wait_for(len(wanted)) == wanted
    assert list(arbitrated(twins).values()) == wanted
