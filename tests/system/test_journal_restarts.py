"""What a restarted data plane takes up again from its journals, through the built programs."""
import os
import signal

import pytest

from rig import mold, network
from rig.exchange import RequestServer
from rig.itch import adds, message, trades
from rig.journals import on_disk, restart_dataplane, upto
from rig.orders import Orders, numbers_in
from rig.waiting import wait_until


def test_after_a_crash_symbols_orders_and_past_values_are_still_known(appliance, new_handler):
    feed = appliance.add_feed("--journal")
    by_symbol, by_order, rising = new_handler(), new_handler(), new_handler()
    feed.subscribe("symbol", by_symbol.address, "--filter", "stock == 'MSFT' && type == 'D'")
    feed.subscribe("order", by_order.address, "--filter", "shares == 2", "--follow", "order")
    feed.subscribe("rising", rising.address, "--filter", "type == 'P' && price > price{1}")
    before = [message("R", locate=7, stock="MSFT"), *adds(1, 3, "MSFT", 7),
              message("P", locate=7, stock="MSFT", shares=9, price=100)]
    feed.play(before)
    assert on_disk(appliance) == len(before)
    by_order.wait_for(1)
    restart_dataplane(appliance)

    deletes = [message("D", locate=7, order_ref=n) for n in [1, 2, 3]]
    trade = message("P", locate=7, stock="MSFT", shares=9, price=101)
    network.send(feed.address, mold.packets(before))  # a repeat, which it knows for one
    feed.play([*deletes, trade])
    assert by_symbol.wait_for(3) == deletes
    assert by_order.wait_for(2) == [before[2], deletes[1]]
    assert rising.wait_for(1) == [trade]
    assert feed.stats()["lost"] == 0


def test_a_filter_looks_back_over_many_restarts_wherever_it_runs(appliance, new_handler):
    orders, rising = Orders(appliance), "n > n{1}"
    appliance.ctl("sub", "add", "desk", "--channel", "orders", "--to", new_handler().address,
                  "--filter", rising)
    appliance.ctl("queue", "add", "audit", "--channel", "orders", "--durable", "--filter", rising)
    orders.publish(1, 4, "--durable")  # one for each key
    for n in upto(8, 5):
        wait_until(lambda: len(list(orders.folder.glob("*.checkpoint"))) > n - 5, "a checkpoint")
        assert appliance.stop() == 0
        appliance.start()
        orders.publish(n, n, "--durable")
        assert orders.tail(1, "--durable", "audit") == [n]
        assert orders.tail(1, "--from", n, "--filter", rising) == [n]
        answer = appliance.json("why", "desk", n)
        assert (answer["verdict"], answer["result"]) == ("delivered", "true")


def test_orders_stay_followed_though_part_of_the_plant_cannot_start(new_appliance, new_handler):
    port = '[[port]]\nname = "{}"\ndriver = "udp"\n'.format
    appliance = new_appliance(port("main") + port("spare")).start()
    feed, desk = appliance.add_feed("--journal"), new_handler()
    stranded = new_handler()
    for number, to in enumerate([stranded.address, *(network.new_address() for _ in range(16))]):
        feed.subscribe(f"s{number}", to, "--follow", "order", "--via", "spare")
    feed.subscribe("desk", desk.address, "--filter", "shares == 2", "--follow", "order")
    feed.play(adds(1, 3))
    desk.wait_for(1)
    assert appliance.stop() == 0
    appliance.config = port("main")
    appliance.start()
    deletes = [message("D", order_ref=n) for n in [1, 2, 3]]
    feed.play(deletes)
    assert desk.wait_for(2) == [*adds(2, 2), deletes[1]]
    assert "spare" in appliance.json("sub", "show", "s0")["fault"]

    feed.play(adds(4, 4))
    assert appliance.stop() == 0
    appliance.config = port("main") + port("spare")
    appliance.start()
    feed.play(adds(5, 5))
    wait_until(lambda: adds(5, 5)[0] in stranded.messages(), "the stream that was left out")
    assert stranded.numbers()[-1] == 2  # after a gap


def test_a_stream_that_may_have_lost_its_orders_begins_with_a_gap(appliance, new_handler):
    feed = appliance.add_feed("--journal")
    filters = {"plain": "shares > 0", "rising": "shares > shares{1}", "booked": "shares > 0"}
    desks = {name: new_handler() for name in filters}
    for name, each in filters.items():
        booking = ["--at-seq", 1] if name == "booked" else []
        feed.subscribe(name, desks[name].address, "--filter", each, "--follow", "order", *booking)
    appliance.stop(signal.SIGKILL)  # so that it never hears that the booking was made
    feed.send(adds(1, 2))
    desks["booked"].wait_for(2)
    os.kill(appliance.dataplane_pid(), signal.SIGTERM)
    wait_until(lambda: not appliance.dataplane_pid(), "the data plane to stop")
    appliance.start()
    feed.play(later := adds(3, 3))
    for desk in desks.values():
        wait_until(lambda: later[0] in desk.messages(), "the next add")
    assert [desk.numbers()[-1] for desk in desks.values()] == [1, 2, 2]


def test_orders_outlast_their_adds_in_the_journal(appliance):
    feed = appliance.add_feed("--journal")
    wishes = {"plain": ["--filter", "shares == 2", "--follow", "order"],
              "rising": ["--filter", "shares > shares{1}", "--follow", "order"],
              "of_order": ["--filter", "shares == 2 || order.shares == 2"]}
    for name, wish in wishes.items():
        appliance.ctl("queue", "add", name, "--channel", "nasdaq", "--durable", *wish)
    tails = [appliance.tail("nasdaq", "--durable", name, "--json") for name in wishes]
    feed.play(adds(1, 2))
    wait_until(lambda: all(out.read_text() for _, out, _ in tails), "the add")
    appliance.ctl("channel", "set", "nasdaq", "--journal-age", "1s")
    wait_until(lambda: appliance.json("journal", "nasdaq")["first"] is None, "the adds to go")
    appliance.ctl("channel", "set", "nasdaq", "--journal-age", "1h")
    assert appliance.stop() == 0
    appliance.start()
    feed.play([message("D", locate=1, order_ref=2)])
    plain, rising, of_order = tails
    wait_until(lambda: all('"D"' in out.read_text() for _, out, _ in (plain, of_order)), "both")
    wait_until(lambda: "which earlier orders" in rising[2].read_text(), "the gap")
    assert "which earlier orders" not in plain[2].read_text()

    # A new session has no earlier orders.
    network.send(feed.address, [mold.end_of_session(4), mold.packet(1, adds(5, 6), b"DAY2")])
    wait_until(lambda: 6 in numbers_in(rising[1].read_text(), "order_ref"), "the next day")
    told = rising[2].read_text().count("which earlier orders")
    assert appliance.stop() == 0
    appliance.start()
    network.send(feed.address, [mold.packet(3, adds(7, 7), b"DAY2")])
    wait_until(lambda: 7 in numbers_in(rising[1].read_text(), "order_ref"), "its next add")
    assert rising[2].read_text().count("which earlier orders") == told


@pytest.mark.parametrize("is_room_made", [True, False])
def test_a_snapshot_waits_while_others_hold_too_much(new_appliance, new_handler, is_room_made):
    appliance = new_appliance('[dataplane]\njournal_buffer = "1MiB"\n').start()
    feed, small, large = appliance.add_feed("--journal"), new_handler(), new_handler()
    feed.play(adds(1, orders := 50_000))
    assert on_disk(appliance) == orders
    snapshot = "--follow", "order", "--snapshot"
    for number in range(12):
        feed.subscribe(f"slow{number}", network.new_address(), *snapshot, "--rate", 1)
    feed.subscribe("small", small.address, "--filter", "shares == 7", *snapshot)
    feed.subscribe("large", large.address, "--filter", "shares <= 5000", *snapshot)
    feed.play([delete := message("D", order_ref=7)])
    for number in range(12 if is_room_made else 0):
        appliance.ctl("sub", "rm", f"slow{number}")
    assert small.wait_for(2) == [*adds(7, 7), delete]
    sent = adds(1, 5000) if is_room_made else []
    assert large.wait_for(len(sent) + 1) == [*sent, delete]
    assert large.numbers()[-1] == (5001 if is_room_made else 2)  # a gap skips one number


@pytest.mark.parametrize("is_room_made", [True, False])
def test_a_restart_brings_more_snapshots_than_may_be_sent_at_once(
    appliance, new_handler, is_room_made
):
    feed, desk = appliance.add_feed("--journal"), new_handler("127.0.0.10")
    for number in range(1024):
        body = {"name": f"s{number}", "channel": "nasdaq", "to": f"127.0.0.9:{1000 + number}",
                "snapshot": True, "rate": 1}
        assert appliance.call("POST", "/v1/subscriptions", body)[0] == 200
    wait_until(lambda: feed.stats()["catching_up"] == 0, "room")
    feed.subscribe("z", desk.address, "--snapshot", "--filter", "stock == 'S0'")
    feed.play(sent := trades(1, 100, stocks=100))
    assert desk.wait_for(1) == sent[-1:]
    assert appliance.stop() == 0
    appliance.start()
    if is_room_made:
        assert appliance.call("DELETE", "/v1/subscriptions/s0")[0] == 200
    assert appliance.json("status")["faults"] == []
    wait_until(lambda: feed.stats()["catching_up"] == 1024 - is_room_made, "the desk's turn")
    feed.play(later := trades(200, 200, stocks=100))
    expected = [sent[-1], *(sent[-1:] if is_room_made else []), *later]
    assert desk.wait_for(len(expected)) == expected
    assert desk.numbers()[-1] == 2  # after the snapshot, or the gap for it


def test_orders_stay_followed_after_more_filters_than_can_look_back_at_once(appliance, new_handler):
    feed, desk = appliance.add_feed("--journal"), new_handler()
    feed.subscribe("desk", desk.address, "--follow", "order")
    feed.play(adds(1, 1))
    for number in range(300):
        counting = {"filter": f"count(shares > {number}, 1s) > 5"}
        assert appliance.call("PATCH", "/v1/subscriptions/desk", counting)[0] == 200
    assert appliance.stop() == 0
    appliance.start()
    feed.play([delete := message("D", order_ref=1)])
    appliance.ctl("sub", "set", "desk", "--filter", "shares == 2", "--snapshot")
    feed.play(adds(2, 2))
    assert desk.wait_for(3) == [*adds(1, 1), delete, *adds(2, 2)]
    assert desk.numbers() == [1, 1, 2]


def test_orders_stay_followed_after_many_streams_have_all_changed_their_counts(
    appliance, new_handler
):
    feed, desk, streams = appliance.add_feed("--journal"), new_handler(), 130
    for turn in range(2):
        for number in range(streams):
            test = {"filter": f"count(shares != {1000 + turn * streams + number}, 1s) > 0"}
            new = {"name": f"s{number}", "channel": "nasdaq", "follow": "order",
                   "to": f"127.0.0.9:{number}" if number else desk.address}
            status, _ = (appliance.call("PATCH", f"/v1/subscriptions/s{number}", test) if turn
                         else appliance.call("POST", "/v1/subscriptions", {**new, **test}))
            assert status == 200
        feed.play(adds(turn + 1, turn + 1))
    assert appliance.stop() == 0
    appliance.start()
    feed.play(deletes := [message("D", order_ref=n) for n in [1, 2]])
    assert desk.wait_for(4) == [*adds(1, 2), *deletes]


def test_what_the_feed_sent_during_a_crash_is_asked_for(appliance, new_handler, request):
    messages = trades(1, 300)
    server = RequestServer(messages)
    request.addfinalizer(server.close)
    feed, desk = appliance.add_feed("--journal", "--recover-from", server.address), new_handler()
    feed.subscribe("desk", desk.address)
    feed.play(messages[:100])
    assert on_disk(appliance) == 100
    restart_dataplane(appliance)
    feed.next_number = 201
    feed.play(messages[200:])
    assert desk.wait_for(300) == messages
    replayed = appliance.run("tail", "nasdaq", "--from", "start", "--limit", 300, "--json")
    assert numbers_in(replayed.stdout, "shares") == upto(300)


@pytest.mark.parametrize("options, gaps", [((), 1), (("--journal",), 0)])
def test_a_derived_journal_has_a_gap_for_a_stop_that_its_feed_cannot_see(appliance, options, gaps):
    feed = appliance.add_feed(*options)
    appliance.ctl("derive", "slice", "--from", "nasdaq", "--journal")
    feed.play(trades(1, 5))
    wait_until(lambda: feed.stats()["events"] == 5, "the events")
    assert appliance.stop() == 0
    appliance.start()
    wait_until(lambda: on_disk(appliance, "slice") == 5, "the journal")
    assert len(appliance.json("journal", "slice", "--verify")["gaps"]) == gaps
