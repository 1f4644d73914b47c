"""Durable subscriptions and queues, through penctl and the Python package."""
import concurrent.futures
import contextlib
import json
import shutil
import signal
import sqlite3
import subprocess
import threading
import time

import pytest

from rig import mold, network, programs
from rig.itch import trades
from rig.orders import IDL, Orders, numbers_in, order
from rig.python import penstock, take
from rig.waiting import PATIENCE, wait_until


@pytest.fixture
def orders(appliance):
    return Orders(appliance)


@pytest.fixture
def client(appliance):
    return penstock.Appliance(appliance.socket, timeout=PATIENCE)


def numbers(subscriber, count):
    return [each["n"] for each in take(subscriber, count)]


def drain(members, total):
    """What each takes and acknowledges, until they have had so many between them."""
    had = [[] for _ in members]

    def take_turns():
        for member, own in zip(members, had):
            while event := member.poll(0):
                own.append(event["n"])
                member.ack()
        return sum(map(len, had)) >= total

    wait_until(take_turns, f"{total} events")
    return had


def test_a_durable_subscription_resumes_across_restarts_of_both_sides(appliance, orders, client):
    with client.subscribe("orders", durable="audit", filter="n != 5") as first:
        orders.publish(1, 10, "--durable")
        assert numbers(first, 3) == [1, 2, 3]
        first.ack()
        assert numbers(first, 2) == [4, 6]

    appliance.stop(signal.SIGKILL)
    appliance.kill_dataplane()
    appliance.start()
    orders.publish(11, 12, "--durable")
    notices = []
    with client.subscribe("orders", durable="audit", on_notice=notices.append) as second:
        assert numbers(second, 8) == [4, 6, 7, 8, 9, 10, 11, 12]
        appliance.stop()
        appliance.start()
        second.ack()
        orders.publish(13, 14, "--durable")
        assert numbers(second, 2) == [13, 14]
    assert notices == []
    assert orders.tail(2, "--durable", "audit") == [13, 14]


def test_each_durable_tail_goes_on_where_the_last_stopped(orders):
    orders.publish(1, 3000)
    assert orders.tail(5, "--durable", "d", "--from", 11) == list(range(11, 16))
    assert orders.tail(2000, "--durable", "d", "--from", 11) == list(range(16, 2016))
    assert orders.tail(1, "--durable", "d") == [2016]


def test_the_newest_client_takes_over_and_may_not_change_the_filter(appliance, orders, client):
    first = client.subscribe("orders", durable="d", filter="n > 1")
    assert "has the filter 'n > 1'" in appliance.refusal(
        "tail", "orders", "--durable", "d", "--filter", "n > 2")
    with client.subscribe("orders", durable="d") as second:
        with pytest.raises(penstock.Error, match="taken over"):
            first.poll(PATIENCE)
        orders.publish(1, 2)
        assert numbers(second, 1) == [2]


def test_a_durable_subscription_is_told_what_left_the_journal_without_it(appliance, client):
    orders = Orders(appliance, "--journal-age", "1s")
    appliance.ctl("queue", "add", "d", "--channel", "orders", "--durable")
    orders.publish(1, 5)
    wait_until(lambda: appliance.json("journal", "orders")["first"] is None, "the events to go")
    appliance.ctl("channel", "set", "orders", "--journal-age", "1h")
    orders.publish(6, 6)
    assert orders.tail(1, "--durable", "d") == [6]
    assert "have left the journal" in orders.said


def test_each_event_goes_to_one_member(appliance, orders, client):
    members = [client.subscribe("orders", queue="work", filter="n > 100") for _ in range(3)]
    orders.publish(1, 1000)
    had = drain(members, 900)
    assert sorted(sum(had, [])) == list(range(101, 1001)) and all(had)
    shown = appliance.json("queue", "show", "work")
    assert (shown["members"], shown["acknowledged"], shown["unacknowledged"]) == (3, 900, 0)


def test_the_events_of_a_key_go_to_one_member_in_order(appliance, orders, client):
    appliance.ctl("queue", "add", "work", "--channel", "orders", "--key", "account")
    members = [client.subscribe("orders", queue="work") for _ in range(2)]
    with client.publisher("orders") as publisher:
        for n in range(640):
            publisher.publish(order(n, accounts=64))
    for own in drain(members, 640):
        keys = {n % 64 for n in own}
        assert keys
        for key in keys:
            assert [n for n in own if n % 64 == key] == list(range(key, 640, 64))


def test_an_event_that_is_never_acknowledged_is_tried_again_and_set_aside(
    appliance, orders, client
):
    appliance.ctl("queue", "add", "work", "--channel", "orders", "--ack-within", "300ms",
                  "--max-tries", 3)
    member, seen = client.subscribe("orders", queue="work"), []
    orders.publish(1, 3)
    while len(seen) < 5:
        seen.append((numbers(member, 1)[0], member.tries))
        if seen[-1][0] != 2:
            member.ack()
    assert seen == [(1, 1), (2, 1), (3, 1), (2, 2), (2, 3)]
    aside = wait_until(lambda: appliance.ctl("queue", "aside", "work"), "it to be set aside")
    assert json.loads(aside) == {"number": 2, "tries": 3, "event": order(2)}

    appliance.ctl("queue", "aside", "work", "--retry")
    assert numbers(member, 1) == [2]
    member.ack()
    shown = appliance.json("queue", "show", "work")
    assert (shown["acknowledged"], shown["set_aside"]) == (3, 0)


def test_a_retry_keeps_what_has_left_the_journal(appliance, client):
    orders = Orders(appliance, "--journal-age", "3s")
    appliance.ctl("queue", "add", "work", "--channel", "orders", "--ack-within", "100ms",
                  "--max-tries", 1)
    with client.subscribe("orders", queue="work") as member:
        orders.publish(1, 1)
        assert numbers(member, 1) == [1]
        aside = wait_until(lambda: appliance.ctl("queue", "aside", "work"), "it to be set aside")
    wait_until(lambda: appliance.json("journal", "orders")["first"] is None, "the event to go")
    assert "1 of the events cannot" in appliance.refusal("queue", "aside", "work", "--retry")
    assert appliance.ctl("queue", "aside", "work") == aside


def test_a_retry_gives_no_member_the_work_of_another(appliance, orders, client):
    appliance.ctl("queue", "add", "work", "--channel", "orders", "--key", "account")
    members = [client.subscribe("orders", queue="work") for _ in range(2)]
    had = []

    def take_all(total):
        for member in members:
            had.extend(each["n"] for each in iter(lambda: member.poll(0), None))
        return len(had) >= total

    orders.publish(1, 40)
    wait_until(lambda: take_all(40), "the events")
    appliance.ctl("queue", "aside", "work", "--retry")
    orders.publish(41, 44)
    wait_until(lambda: take_all(44), "one more of each key")
    assert sorted(had) == list(range(1, 45))


def test_each_thread_acknowledges_its_own_event_while_another_waits(appliance, orders, client):
    with concurrent.futures.ThreadPoolExecutor(1) as other:
        with client.subscribe("orders", queue="work") as shared:
            orders.publish(1, 2)
            assert numbers(shared, 1) + other.submit(numbers, shared, 1).result() == [1, 2]
            waiting = other.submit(shared.poll)
            assert shared.poll(0.01) is None
            shared.ack()
        assert waiting.result() is None
    assert orders.tail(1, "--queue", "work") == [2]


def test_threads_acknowledge_a_durable_subscription_in_any_order(orders, client):
    with concurrent.futures.ThreadPoolExecutor(1) as other:
        with client.subscribe("orders", durable="audit") as shared:
            orders.publish(1, 5001)
            assert numbers(shared, 1) == [1]
            assert other.submit(numbers, shared, 4999).result()[-1] == 5000
            other.submit(shared.ack).result()
            shared.ack()
    assert orders.tail(1, "--durable", "audit") == [5001]


@pytest.mark.parametrize("way", ["durable", "queue"])
def test_an_acknowledgement_is_not_for_the_same_number_of_another_session(appliance, client, way):
    feed = appliance.add_feed("--journal")
    feed.play(trades(1, 1))
    network.send(feed.address, [mold.end_of_session(2), mold.packet(1, trades(2, 3), b"DAY2")])
    with concurrent.futures.ThreadPoolExecutor(1) as other:
        with client.subscribe("nasdaq", from_="start", on_notice=id, **{way: "q"}) as shared:
            assert shared.poll(PATIENCE)["shares"] == 1
            assert other.submit(shared.poll, PATIENCE).result()["shares"] == 2
            shared.ack()
    left = appliance.run("tail", "nasdaq", f"--{way}", "q", "--json", "--limit", 1)
    assert numbers_in(left.stdout, "shares") == [2]


def test_a_tail_outlasts_a_reader_that_is_slower_than_the_queue_allows(appliance, orders):
    appliance.ctl("queue", "add", "work", "--channel", "orders", "--ack-within", "100ms",
                  "--max-tries", 1000)
    (file := appliance.home / "large").write_text(
        "".join(json.dumps({"account": "x" * 10_000, "n": n}) + "\n" for n in range(20)))
    appliance.ctl("publish", "orders", file, "--durable")
    command = programs.command("penctl", "tail", "orders", "--json", "--queue", "work")
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=appliance.environment) as tail:
        try:
            tail.stdout.peek()
            time.sleep(1)  # the reader's stall
            threading.Thread(target=tail.stdout.read, daemon=True).start()
            wait_until(lambda: appliance.json("queue", "show", "work")["acknowledged"] == 20
                       or tail.poll(), "all to be acknowledged")
        finally:
            tail.terminate()
    assert tail.returncode == 0


def test_a_client_that_waits_out_the_loss_of_the_journal_is_told(appliance, orders, client):
    notices = []
    with client.subscribe("orders", durable="audit", on_notice=notices.append) as subscriber:
        appliance.stop()
        shutil.rmtree(orders.folder)
        appliance.start()
        orders.publish(1, 1)
        assert numbers(subscriber, 1) == [1]
    assert ["new journal" in each.message for each in notices].count(True) == 1


def test_a_dry_run_removes_no_queue(new_appliance, tmp_path):
    address = network.new_address()
    appliance = new_appliance(f'[api]\nlisten = "{address}"\n').start()
    Orders(appliance)
    appliance.ctl("backup", backup := tmp_path / "backup.db")
    appliance.ctl("user", "add", "bob", "--role", "subscribe", "--read", "orders")
    (plant := tmp_path / "plant.toml").write_text(appliance.ctl("export"))
    token = appliance.ctl("token", "add", "bob")
    penstock.Appliance(address, token=token).subscribe("orders", durable="bobs").close()
    appliance.stop()
    programs.output_of(
        programs.run("penstockd", "--state-dir", appliance.state, "--restore", backup))
    appliance.start().ctl("apply", plant, "--dry-run")
    appliance.ctl("apply", plant)
    assert [each["name"] for each in appliance.json("queue", "ls")] == ["bobs"]


def test_what_a_member_held_when_it_left_or_died_goes_to_another(appliance, orders, client):
    tail, out, _ = appliance.tail("orders", "--queue", "work", "--json")
    orders.publish(1, 5)
    wait_until(lambda: appliance.json("queue", "show", "work")["acknowledged"] == 5, "the tail")
    tail.send_signal(signal.SIGSTOP)
    with client.subscribe("orders", queue="work") as leaver:
        orders.publish(6, 20)
        assert numbers(leaver, 1)
    tail.kill()
    [had] = drain([client.subscribe("orders", queue="work")], 15)
    assert sorted(numbers_in(out.read_text()) + had) == list(range(1, 21))


def test_a_queue_keeps_its_place_and_its_open_events_across_a_crash(appliance, orders, client):
    with client.subscribe("orders", queue="work") as member:
        orders.publish(1, 6, "--durable")
        for n in range(1, 5):
            assert numbers(member, 1) == [n]
            if n != 2:
                member.ack()
    appliance.stop(signal.SIGKILL)
    appliance.kill_dataplane()
    appliance.start()
    orders.publish(7, 7)
    assert sorted(orders.tail(4, "--queue", "work")) == [2, 5, 6, 7]


@pytest.mark.parametrize("options, reason", [
    (["--key", "acount"], "--key"),
    (["--key", "n) || has(n"], "--key takes one field"),
    (["--max-tries", 0], "--max-tries must be from 1"),
    (["--ack-within", "1ms"], "--ack-within"),
    (["--durable", "--key", "n"], "has one client"),
    (["--filter", "n >"], "n >"),
])
def test_a_queue_that_cannot_work_is_refused(appliance, orders, options, reason):
    assert reason in appliance.refusal("queue", "add", "q", "--channel", "orders", *options)
    assert appliance.json("queue", "ls") == []


def test_a_queue_is_made_at_whichever_lone_appliance_has_the_journal(orders, new_appliance):
    orders.publish(1, 1)
    bare = Orders(new_appliance().start()).appliance
    bare.ctl("channel", "rm", "orders", "--force")
    bare.ctl("channel", "add", "orders", "--schema", "Order")
    both = f"{bare.socket},{orders.appliance.socket}"
    assert orders.tail(1, "--queue", "work", "--from", "start", "--socket", both) == [1]


def test_the_members_of_a_removed_queue_are_told(appliance, orders, client):
    member = client.subscribe("orders", queue="work")
    appliance.ctl("queue", "rm", "work")
    with pytest.raises(penstock.Error, match="work"):
        member.poll(PATIENCE)


def test_a_member_of_a_narrower_type_destroys_no_work(appliance, orders, client):
    (file := appliance.home / "firm.idl").write_text(IDL + "struct Firm : Order { uint8 size; };")
    appliance.ctl("schema", "add", file)
    notices = []
    with client.subscribe("orders", schema="Firm", queue="q", on_notice=notices.append) as narrow:
        orders.publish(1, 2)
        wait_until(lambda: narrow.poll(0) or len(notices) == 2, "the notices")
    assert "not of this member's type" in notices[0].message
    assert orders.tail(2, "--queue", "q") == [1, 2]


def test_what_a_resting_member_had_fetched_comes_once(appliance, orders, client):
    appliance.ctl("queue", "add", "work", "--channel", "orders", "--ack-within", "350ms")
    member = client.subscribe("orders", queue="work")
    orders.publish(1, 10)
    time.sleep(1.5)  # they go overdue and are dealt again, several times
    [had] = drain([member], 10)
    orders.publish(11, 11)
    assert sorted(had) + numbers(member, 1) == list(range(1, 12))


def test_a_batch_with_two_sessions_is_acknowledged_whole(appliance, client):
    feed = appliance.add_feed("--journal")
    feed.play(trades(1, 3))
    network.send(feed.address, [mold.end_of_session(4), mold.packet(1, trades(4, 7), b"DAY2")])
    wait_until(lambda: feed.stats()["next_sequence"] == 5, "the second session")
    with client.subscribe_arrays("nasdaq", dtype=[("shares", "u8")], queue="q", from_="start") as q:
        assert len(q.poll(PATIENCE)) == 7
        q.ack()
    assert appliance.json("queue", "show", "q")["acknowledged"] == 7


@pytest.mark.parametrize("way", ["--durable", "--queue"])
def test_it_follows_a_channel_that_is_added_again(appliance, orders, way):
    orders.publish(1, 1)
    assert orders.tail(1, way, "d", "--from", "start") == [1] and "gap" not in orders.said
    (empty := appliance.home / "empty.toml").write_text("version = 1\n")
    appliance.ctl("apply", empty)
    orders.folder.rename(appliance.home / "moved")
    Orders(appliance).publish(2, 2)
    assert orders.tail(1, way, "d") == [2] and "has a new journal" in orders.said
    orders.publish(3, 3)
    assert orders.tail(1, way, "d") == [3] and "gap" not in orders.said


def test_the_queues_of_a_newer_release_are_refused(appliance):
    appliance.stop()
    with contextlib.closing(sqlite3.connect(appliance.state / "queues.db")) as database:
        database.execute("PRAGMA user_version = 2")
    assert appliance.launch().wait(PATIENCE) == 1
    assert "queues.db was written by a newer release" in appliance.logs()
