"""Replays and snapshots that join the live stream, through the built programs."""
import datetime
import signal
import subprocess
import threading

import pytest

from rig import captures, mold, network, programs
from rig.clients import SOURCES
from rig.itch import adds, message, trades
from rig.order_book import book_of, messages_of
from rig.orders import Orders, numbers_in
from rig.waiting import PATIENCE, wait_until

HOUR = 3600 * 10**9


@pytest.fixture
def feed(appliance):
    return appliance.add_feed("--journal")


def tailed(appliance, count, *options, field="shares"):
    done = appliance.run("tail", "nasdaq", "--json", "--limit", count, *options)
    assert done.returncode == 0, done.stderr
    return numbers_in(done.stdout, field)


def test_replays_join_a_running_feed_with_no_gap_and_no_duplicate(appliance, feed, new_handler):
    messages = trades(1, 60_000, stocks=3)
    feed.play(messages[:20_000])
    player = threading.Thread(target=feed.play, args=[messages[20_000:]])
    player.start()
    desk = new_handler()
    feed.subscribe("late", desk.address, "--from", 5000, "--filter", "stock == 'S0'")
    tail, out, err = appliance.tail("nasdaq", "--from", "start", "--json", "--limit", 60_000)
    player.join()

    assert desk.wait_for(18_334) == messages[5000::3]
    assert desk.numbers() == list(range(1, 18_335)) and len(desk.sessions()) == 1
    assert tail.wait(PATIENCE) == 0, err.read_text()
    assert numbers_in(out.read_text(), "shares") == list(range(1, 60_001))
    wait_until(lambda: feed.stats()["catching_up"] == 0, "the streams to be live")


def test_a_replay_begins_at_a_time_of_day_a_moment_or_some_time_ago(appliance, feed):
    feed.play([message("P", timestamp=9 * HOUR + n * 10**9, shares=n) for n in range(1, 4000)])
    appliance.ctl("journal", "nasdaq")
    moment = datetime.datetime.now(datetime.timezone.utc)
    feed.play([message("P", timestamp=11 * HOUR, shares=4000)])
    assert tailed(appliance, 2, "--from", "09:30") == [1800, 1801]
    assert tailed(appliance, 1, "--from", "09:30:00.5") == [1801]
    assert tailed(appliance, 1, "--from", "08:00") == [1]
    assert tailed(appliance, 1, "--from", moment.isoformat()) == [4000]
    assert tailed(appliance, 1, "--from", "10m") == [1]


def test_a_replay_crosses_sessions_and_can_begin_in_an_earlier_one(appliance, feed, new_handler):
    feed.play(trades(1, 5))
    network.send(feed.address, [mold.end_of_session(6), mold.packet(1, trades(6, 8), b"DAY2")])
    wait_until(lambda: feed.stats()["next_sequence"] == 4, "the second session")
    assert tailed(appliance, 2, "--from", 2) == [7, 8]
    assert tailed(appliance, 5, "--from", "TESTFEED01:4") == [4, 5, 6, 7, 8]
    assert "lost" not in appliance.run("tail", "nasdaq", "--from", "start", "--limit", 8).stderr
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--from", "start")
    assert desk.wait_for(8) == trades(1, 8)
    assert desk.numbers() == [1, 2, 3, 4, 5, 1, 2, 3] and len(desk.sessions()) == 2


def test_a_replay_goes_live_though_an_earlier_session_had_nothing_for_it(
    appliance, feed, new_handler
):
    feed.play(trades(1, 5))
    network.send(feed.address, [mold.end_of_session(6), mold.packet(1, trades(6, 8), b"DAY2")])
    wait_until(lambda: feed.stats()["next_sequence"] == 4, "the second session")
    desk, wish = new_handler(), ("--from", "start", "--filter", "shares > 6")
    feed.subscribe("desk", desk.address, *wish)
    _, out, said = appliance.tail("nasdaq", "--json", *wish)
    wait_until(lambda: "caught up" in said.read_text() and not feed.stats()["catching_up"], "both")
    network.send(feed.address, [mold.packet(4, trades(9, 9), b"DAY2")])
    assert desk.wait_for(3) == trades(7, 9)
    assert desk.numbers() == [1, 2, 3]
    wait_until(lambda: numbers_in(out.read_text(), "shares") == [7, 8, 9], "the live event")
    assert "ended" not in said.read_text()


def test_a_change_overnight_does_not_join_one_days_snapshot_to_the_next_day(
    appliance, feed, new_handler
):
    feed.play(adds(1, 2))
    network.send(feed.address, [mold.end_of_session(3)])
    wait_until(lambda: feed.stats()["state"] == "ended", "the night")
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--filter", "shares == 1", "--follow", "order",
                   "--snapshot")
    desk.wait_for(1)
    appliance.ctl("sub", "set", "desk", "--filter", "shares > 0")
    wait_until(lambda: not feed.stats()["catching_up"], "the change")
    network.send(feed.address, [mold.packet(1, adds(7, 7), b"DAY2")])
    assert desk.wait_for(2) == [*adds(1, 1), *adds(7, 7)]
    assert desk.numbers() == [1, 1] and len(desk.sessions()) == 2


def test_a_start_from_before_the_channel_joined_its_feed_is_refused(appliance, feed):
    feed.next_number = 500
    feed.play(trades(500, 501))
    assert "never had event 7: it began at 500" in appliance.refusal("tail", "nasdaq", "--from", 7)
    assert tailed(appliance, 1, "--from", 500) == tailed(appliance, 1, "--from", "start") == [500]


def test_a_replay_follows_its_orders_into_the_live_stream(appliance, feed, new_handler):
    feed.play(adds(1, 6))
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--from", 2, "--filter", "shares < 4", "--follow", "order")
    desk.wait_for(2)
    wait_until(lambda: feed.stats()["catching_up"] == 0, "the stream to be live")
    deletes = [message("D", locate=1, order_ref=n) for n in [1, 5, 2, 3]]
    feed.play(deletes)
    assert desk.wait_for(4) == adds(2, 3) + deletes[2:]


def test_a_filter_that_looks_back_sees_the_past_before_its_start(appliance, feed):
    def trade(n):
        return message("P", locate=1, stock="A", shares=n, price=n % 3)

    feed.play([trade(n) for n in range(1, 10)])
    tail, out, _ = appliance.tail(
        "nasdaq", "--from", 3, "--filter", "price < price{1}", "--json", "--limit", 4)
    feed.play([trade(n) for n in range(10, 14)])
    assert tail.wait(PATIENCE) == 0
    assert numbers_in(out.read_text(), "shares") == [3, 6, 9, 12]


def test_a_snapshot_has_the_last_value_of_each_matching_key_and_then_goes_live(appliance):
    orders = Orders(appliance)
    orders.publish(1, 10)
    tail, out, err = appliance.tail(
        "orders", "--snapshot", "--filter", "account != 'A0'", "--json", "--limit", 5)
    orders.publish(11, 13)
    assert tail.wait(PATIENCE) == 0
    assert numbers_in(out.read_text()) == [7, 9, 10, 11, 13]


@pytest.mark.parametrize("noon", [2500, 7001])
def test_a_book_from_a_snapshot_of_the_real_file_equals_one_from_its_start(feed, new_handler, noon):
    messages = messages_of(captures.real("itch/aapl-20200130-10k.itch").read_bytes())
    early, late = new_handler(), new_handler()
    wish = ["--filter", "stock == 'AAPL'", "--follow", "order"]
    feed.subscribe("early", early.address, *wish)
    feed.play(messages[:noon])
    feed.subscribe("late", late.address, *wish, "--snapshot")
    locate = int.from_bytes(messages[noon][1:3], "big")
    last = [message("A", locate=locate, order_ref=2**40, side="B", shares=1, stock="AAPL")]
    feed.play(messages[noon:] + last)
    for desk in [early, late]:
        wait_until(lambda: desk.messages()[-1:] == last, "the last order")

    assert book_of(late.messages()) == book_of(early.messages())
    assert len(book_of(late.messages())) > 100
    assert len(late.messages()) < len(early.messages())


def test_a_snapshot_gives_open_orders_as_adds_for_what_remains(feed, new_handler):
    def add(order, shares, price=5):
        return message(
            "A", locate=1, order_ref=order, side="S", shares=shares, stock="AAPL", price=price)

    feed.play([add(1, 100), add(2, 100), add(3, 100), add(4, 100),
               message("U", locate=1, order_ref=1, new_order_ref=9, shares=70, price=6),
               message("E", locate=1, order_ref=2, shares=30),
               message("X", locate=1, order_ref=3, shares=100)])
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--follow", "order", "--snapshot")
    feed.play([delete := message("D", locate=1, order_ref=9)])
    assert desk.wait_for(4) == [add(2, 70), add(4, 100), add(9, 70, 6), delete]


def test_symbols_added_in_mid_day_come_with_their_open_orders(appliance, feed, new_handler):
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--filter", "stock == 'AAPL'", "--follow", "order")
    apple, microsoft = adds(1, 3), adds(4, 6, "MSFT", 2)
    feed.play(apple + microsoft + adds(7, 9, "IBM", 3) + [message("D", locate=2, order_ref=5)])
    appliance.ctl("sub", "set", "desk", "--filter", "stock in ('AAPL', 'MSFT')", "--snapshot")
    later = [message("D", locate=2, order_ref=4), message("D", locate=1, order_ref=1)]
    feed.play([message("D", locate=3, order_ref=7), *later])
    assert desk.wait_for(7) == apple + [microsoft[0], microsoft[2]] + later
    assert desk.numbers() == list(range(1, 8)) and len(desk.sessions()) == 1


def test_a_subscription_with_a_snapshot_has_a_new_one_after_a_restart(appliance, feed, new_handler):
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--follow", "order", "--snapshot")
    feed.play(adds(1, 3) + [message("D", locate=1, order_ref=2)])
    desk.wait_for(4)
    appliance.ctl("sub", "set", "desk", "--filter", "shares > 0")
    appliance.stop()
    appliance.start()
    assert desk.wait_for(6)[4:] == [*adds(1, 1), *adds(3, 3)]
    assert len(desk.sessions()) == 2


def test_a_derived_channel_has_a_journal_of_its_own(appliance, tmp_path):
    orders = Orders(appliance)
    code = tmp_path / "double.tc"
    code.write_text("{ output.account = input.account; output.n = 2 * input.n; return 1; }")
    appliance.ctl("derive", "doubled", "--from", "orders", "--schema", "Order", "--code", code,
                  "--journal")
    orders.publish(1, 5)
    done = appliance.ctl("tail", "doubled", "--from", 2, "--limit", 4, "--json")
    assert numbers_in(done) == [4, 6, 8, 10]


def test_streams_on_several_workers_catch_up(new_appliance, new_handler):
    appliance = new_appliance("[dataplane]\nworkers = 2\n").start()
    feed = appliance.add_feed("--journal", "--workers", 2)
    messages, desks = trades(1, 9000, stocks=3), [new_handler() for _ in range(4)]
    feed.play(messages[:3000])
    player = threading.Thread(target=feed.play, args=[messages[3000:]])
    player.start()
    for index, desk in enumerate(desks):
        feed.subscribe(f"desk{index}", desk.address, "--from", 1, "--filter", "stock == 'S1'")
    player.join()
    for desk in desks:
        assert desk.wait_for(3000) == messages[::3]


def test_a_program_in_cpp_has_every_way_in(appliance, installed):
    Orders(appliance)
    appliance.ctl("channel", "add", "replies", "--schema", "Order")
    printed = subprocess.check_output(
        [installed.build(SOURCES / "past.cpp")], env=appliance.environment, text=True)
    assert printed.splitlines() == [
        "from 2 3 4 caught up", "snapshot 3 4 caught up", "durable 1 2", "queue 1 2",
        "durable 3 4", "queue 2 again 3", "member view 1 ann", "causal 5"]


def test_subscription_files_and_plants_have_the_past_too(appliance, feed, new_handler, tmp_path):
    feed.play(trades(1, 3))
    replayed, late = new_handler(), new_handler()
    (file := tmp_path / "file").write_text(
        f"name,channel,filter,to,from,snapshot\nearly,nasdaq,,{replayed.address},2,\n"
        f"late,nasdaq,,{late.address},,Yes\n")
    appliance.ctl("sub", "import", file)
    assert (replayed.wait_for(2), late.wait_for(1)) == (trades(2, 3), trades(3, 3))

    file.write_text(appliance.ctl("export").replace('"168h"', '"2h"'))
    assert appliance.json("apply", file)["step_count"] == 1
    assert appliance.json("channel", "show", "nasdaq")["journal"]["age"] == "2h"
    assert appliance.json("sub", "show", "late")["snapshot"]


@pytest.mark.parametrize("options, reason", [
    (["--from", 99], "event 99 is yet to come: the next is 4"),
    (["--from", "NOSUCH:1"], "no session 'NOSUCH'"),
    (["--from", "yesterday"], "--from"),
    (["--from", "25:00"], "--from"),
    (["--from", 1, "--snapshot"], "--snapshot"),
])
def test_a_start_that_cannot_be_had_is_refused(appliance, feed, options, reason):
    feed.play(trades(1, 3))
    done = appliance.run("sub", "add", "d", "--channel", "nasdaq", "--to", "127.0.0.1:9", *options)
    assert done.returncode != 0 and reason in done.stderr
    assert appliance.json("sub", "ls") == []


@pytest.mark.parametrize("option", [["--from", 1], ["--snapshot"], ["--durable", "d"]])
def test_the_past_needs_a_journal(appliance, option):
    appliance.add_feed()
    assert "was added without --journal" in appliance.refusal("tail", "nasdaq", *option)


def test_a_running_stream_cannot_go_back(appliance, feed):
    feed.subscribe("one", "127.0.0.1:9")
    assert "cannot go back" in appliance.refusal(
        "sub", "add", "two", "--channel", "nasdaq", "--to", "127.0.0.1:9", "--from", "start")


@pytest.mark.parametrize("victim", ["penstockd", "the data plane"])
def test_a_replay_that_a_restart_cuts_short_says_so(appliance, victim):
    orders = Orders(appliance)
    orders.publish(1, 200_000, "--durable")
    command = programs.command("penctl", "tail", "orders", "--from", "start")
    said = appliance.home / "said"
    with said.open("w") as err, subprocess.Popen(
            command, env=appliance.environment, stdout=subprocess.PIPE, stderr=err) as tail:
        tail.stdout.readline()  # and no more for now, so the replay waits
        if victim == "penstockd":
            appliance.stop(signal.SIGKILL)
            appliance.start()
        else:
            appliance.kill_dataplane()
        threading.Thread(target=tail.stdout.read).start()
        try:
            wait_until(lambda: "rest of the replay is lost" in said.read_text(), "the gap")
        finally:
            tail.kill()


def test_a_replay_of_a_session_that_has_ended_says_that_it_has_caught_up(appliance, feed):
    feed.play(trades(1, 5))
    network.send(feed.address, [mold.end_of_session(6)])
    wait_until(lambda: feed.stats()["state"] == "ended", "the end")
    _, _, said = appliance.tail("nasdaq", "--from", 1)
    wait_until(lambda: "has ended" in said.read_text(), "the replay")
    assert "caught up" in said.read_text()
