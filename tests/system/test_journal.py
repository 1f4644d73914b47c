"""Journals under crashes, damage and disks that fail them, through the built programs."""
import ctypes
import os
import random
import select
import signal
import struct
import subprocess

import pytest

from rig import native, network, programs
from rig.clients import preloading
from rig.itch import trades
from rig.journals import on_disk, restart_dataplane, upto
from rig.orders import Orders, numbers_in
from rig.waiting import PATIENCE, wait_until

FRAME = 104


def latest_segment(orders):
    return max(orders.folder.glob("*.events"))


@pytest.mark.parametrize("seed", [1, 2])
def test_kills_at_random_moments_neither_lose_nor_repeat_a_durable_event(appliance, seed):
    orders, chance, total = Orders(appliance), random.Random(seed), programs.scaled(400_000)
    file = orders.file_of(upto(total))
    publisher, _, err = appliance.background("publish", "orders", file, "--durable")
    kills = 0
    for _ in range(4):
        enough = orders.stats()["journal_written"] + chance.randrange(1, total // 2)
        wait_until(lambda: publisher.poll() is not None
                   or orders.stats()["journal_written"] >= enough, "more events")
        kills += publisher.poll() is None
        restart_dataplane(appliance)
    assert publisher.wait(4 * PATIENCE) == 0, err.read_text()
    assert kills

    assert orders.tail(total, "--from", "start") == upto(total)
    verified = appliance.json("journal", "orders", "--verify")
    assert (verified["events"], verified["gaps"]) == (total, [])


def test_a_crash_that_may_have_lost_events_is_a_gap_in_a_replay(appliance):
    orders = Orders(appliance)
    orders.publish(1, 5)
    assert on_disk(appliance, "orders") == 5
    restart_dataplane(appliance)
    orders.publish(6, 8)
    assert orders.tail(8, "--from", "start") == upto(8)
    assert "lost" in orders.said
    [gap] = appliance.json("journal", "orders", "--verify")["gaps"]
    assert gap["number"] == 6 and "died" in gap["cause"]


def test_a_clean_restart_leaves_no_gap_and_the_numbers_go_on(appliance):
    orders = Orders(appliance)
    orders.publish(1, 5)
    assert appliance.stop() == 0
    appliance.start()
    orders.publish(6, 8)
    assert orders.tail(2, "--from", 7) == [7, 8]
    assert appliance.json("journal", "orders", "--verify")["gaps"] == []


@pytest.mark.parametrize("kept", [0, 50, FRAME + 1])
def test_acknowledged_events_that_a_file_has_lost_are_reported(appliance, kept):
    orders = Orders(appliance)
    orders.publish(1, 100, "--durable")
    whole = latest_segment(orders).stat().st_size
    orders.publish(101, 110, "--durable")
    appliance.stop()
    os.truncate(latest_segment(orders), whole + kept)

    appliance.start()
    orders.publish(111, 112, "--durable")
    assert orders.tail(102, "--from", "start") == upto(100) + [111, 112]
    assert "lost" in orders.said
    assert "is damaged" in appliance.run("journal", "orders", "--verify").stderr


def test_a_record_that_a_crash_tore_before_it_was_acknowledged_costs_nothing(appliance):
    orders = Orders(appliance)
    orders.publish(1, 100, "--durable")
    appliance.stop(signal.SIGKILL)
    appliance.kill_dataplane()
    segment = latest_segment(orders)
    segment.write_bytes(segment.read_bytes() + b"PSJB\x01\x00\x00\x00 and no more")

    appliance.start()
    orders.publish(101, 102, "--durable")
    assert orders.tail(102, "--from", "start") == upto(102)
    assert appliance.json("journal", "orders", "--verify")["gaps"] == []


@pytest.mark.parametrize("where", ["payload", "frame"])
def test_a_flipped_byte_costs_one_block_and_is_reported(appliance, where):
    orders = Orders(appliance)
    for first, last in [(1, 14), (7777, 7777), (16, 30)]:
        orders.publish(first, last, "--durable")
    segment = latest_segment(orders)
    content = bytearray(segment.read_bytes())
    place = content.index(struct.pack("<Q", 7777))
    content[place if where == "payload" else content.rindex(b"PSJB", 0, place) + 40] ^= 4
    with segment.open("r+b") as file:
        file.write(content)

    _, live, _ = appliance.tail("orders", "--json")
    orders.publish(31, 31)
    assert orders.tail(30, "--from", "start") == upto(14) + upto(31, 16)
    assert "lost" in orders.said
    verified = appliance.run("journal", "orders", "--verify")
    assert verified.returncode == 1 and "has lost at least 1 event" in verified.stderr
    wait_until(lambda: numbers_in(live.read_text()) == [31], "the live event")


def test_the_journal_of_a_newer_release_is_refused_by_all_who_would_read_it(appliance):
    orders = Orders(appliance)
    orders.publish(1, 1, "--durable")
    assert appliance.stop() == 0
    [segment] = orders.folder.glob("*.events")
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    xxh3.restype = ctypes.c_uint64
    frame = b"PSJB\2" + segment.read_bytes()[5:96]
    checksum = xxh3(frame, ctypes.c_size_t(96), ctypes.c_uint64(1 << 32))
    newer = frame + checksum.to_bytes(8, "little")
    segment.write_bytes(newer)
    appliance.start()
    assert "newer release" in appliance.json("channel", "show", "orders")["fault"]
    for words in ["journal", "orders"], ["queue", "add", "work", "--channel", "orders"]:
        assert "newer release" in appliance.refusal(*words)
    assert segment.read_bytes() == newer


def test_a_checkpoint_whose_events_were_lost_is_removed(appliance):
    orders = Orders(appliance)
    orders.publish(1, 1, "--durable")
    kept = wait_until(lambda: list(orders.folder.glob("*.checkpoint")), "a checkpoint")[0]
    assert appliance.stop() == 0
    ahead = kept.with_stem(str(int(kept.stem) + 1000))
    ahead.write_bytes(kept.read_bytes())
    appliance.start()
    assert not ahead.exists() and kept.exists()


def test_a_full_disk_makes_a_counted_hole_and_holds_up_no_desk(
    small_disk, new_appliance, new_handler
):
    config = f'[dataplane]\njournals = "{small_disk}"\njournal_buffer = "4MiB"\n'
    appliance = new_appliance(config).start()
    feed, desk = appliance.add_feed("--journal"), new_handler()
    feed.subscribe("desk", desk.address, "--filter", "stock == 'S0'")
    messages = trades(1, 130_000, stocks=100)
    feed.play(messages[:1000])
    assert on_disk(appliance) == 1000
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(2 << 20))

    feed.play(messages[1000:])
    assert desk.wait_for(1300) == messages[99::100]
    stats = feed.stats()
    assert stats["journal_holes"] == 1 and stats["journal_missed"] > 0
    assert "No space left" in appliance.ctl("stats")

    (small_disk / "filler").unlink()
    # Its old options name an owner that a user namespace does not know.
    subprocess.run(["mount", "--options-mode=ignore", "-o", "remount,size=64m", small_disk],
                   check=True)
    wait_until(lambda: "No space left" not in appliance.ctl("stats"), "the journal to go on")
    feed.play(trades(130_001, 130_010))
    wait_until(lambda: on_disk(appliance) == 130_010, "the last events")
    verified = appliance.json("journal", "nasdaq", "--verify")
    [hole] = verified["gaps"]
    assert "did not keep up" in hole["cause"]
    assert hole["count"] == feed.stats()["journal_missed"] == 130_010 - verified["events"]


def test_a_durable_publisher_is_not_acknowledged_while_the_disk_is_full(small_disk, new_appliance):
    appliance = new_appliance(f'[dataplane]\njournals = "{small_disk}"\n').start()
    orders = Orders(appliance)
    orders.publish(1, 1, "--durable")
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(2 << 20))
    _, live, _ = appliance.tail("orders", "--json")

    file = orders.file_of(upto(1000, 2))
    publisher, _, _ = appliance.background("publish", "orders", file, "--durable")
    wait_until(lambda: numbers_in(live.read_text()) == upto(1000, 2), "live delivery")
    wait_until(lambda: orders.stats()["journal_failures"] > 2, "the writer to try again")
    assert publisher.poll() is None

    (small_disk / "filler").unlink()
    assert publisher.wait(PATIENCE) == 0
    assert orders.tail(1000, "--from", "start") == upto(1000)


@pytest.fixture
def failing_syncs(tmp_path, monkeypatch):
    """A file that fails the syncs of events while it exists, and lists what became of them."""
    for name, value in preloading("failing_syncs", tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("FAILING_SYNCS", str(tmp_path / "syncs"))
    return tmp_path / "syncs"


def test_after_a_failed_sync_nothing_is_acknowledged_until_a_restart(failing_syncs, new_appliance):
    appliance = new_appliance().start()
    orders = Orders(appliance)
    orders.publish(1, 1, "--durable")
    _, live, _ = appliance.tail("orders", "--json")
    failing_syncs.touch()
    file = orders.file_of(upto(100, 2))
    publisher, _, _ = appliance.background("publish", "orders", file, "--durable")
    wait_until(lambda: "until the data plane restarts" in appliance.ctl("stats"), "the fault")
    assert "dropped" in failing_syncs.read_text()

    failing_syncs.unlink()
    wait_until(lambda: numbers_in(live.read_text()) == upto(100, 2), "live delivery")
    with pytest.raises(subprocess.TimeoutExpired):
        publisher.wait(1)
    restart_dataplane(appliance)
    assert publisher.wait(PATIENCE) == 0
    assert orders.tail(100, "--from", "start") == upto(100)
    assert appliance.json("journal", "orders", "--verify")["events"] == 100


@pytest.mark.parametrize("fails", [False, True])
def test_a_checkpoint_is_saved_only_once_its_events_are_synced(failing_syncs, new_appliance, fails):
    appliance = new_appliance().start()
    if fails:
        failing_syncs.touch()
    orders = Orders(appliance, "--journal-sync", "1m")
    orders.publish(1, 1)
    if fails:
        wait_until(failing_syncs.read_text, "a sync to fail")
        assert appliance.stop() == 0
        assert not list(orders.folder.glob("*.checkpoint"))
    else:
        wait_until(lambda: list(orders.folder.glob("*.checkpoint")), "a checkpoint")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_what_a_full_disk_never_took_is_a_gap_after_a_restart(small_disk, new_appliance, how):
    appliance = new_appliance(f'[dataplane]\njournals = "{small_disk}"\n').start()
    orders = Orders(appliance)
    orders.publish(1, 1, "--durable")
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(2 << 20))
    held, _, _ = appliance.background("publish", "orders", orders.file_of(upto(999)), "--durable")
    wait_until(lambda: orders.stats()["events"] == 1000 and orders.stats()["journal_failures"],
               "the writer to fail")
    held.kill()
    orders.publish(2, 2)
    failures = orders.stats()["journal_failures"]
    wait_until(lambda: orders.stats()["journal_failures"] > failures + 1, "the writer's next try")
    appliance.stop(how)
    if how == signal.SIGKILL:
        appliance.kill_dataplane()
    (small_disk / "filler").unlink()
    appliance.start()
    orders.publish(3, 3, "--durable")
    [gap] = appliance.json("journal", "orders", "--verify")["gaps"]
    assert "may never have reached the disk" in gap["cause"]


@pytest.mark.parametrize("has_events", [True, False])
@pytest.mark.parametrize("channel", ["orders", "copy"])
def test_a_session_that_a_full_disk_never_took_is_a_gap_too(
    small_disk, new_appliance, channel, has_events
):
    appliance = new_appliance(f'[dataplane]\njournals = "{small_disk}"\n').start()
    orders = Orders(appliance)
    (code := appliance.home / "copy.tc").write_text("{ return 1; }")
    appliance.ctl("derive", "copy", "--from", "orders", "--code", code, "--journal")
    assert appliance.stop() == 0
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(2 << 20))
    appliance.start()
    if has_events:
        orders.publish(1, 1)
    assert appliance.stop() == 0
    (small_disk / "filler").unlink()
    appliance.start()
    orders.publish(2, 2, "--durable")
    finished = appliance.run("tail", channel, "--from", "start", "--json", "--limit", 1)
    assert numbers_in(finished.stdout) == [2]
    assert len(appliance.json("journal", channel, "--verify")["gaps"]) == has_events
    assert ("gap" in finished.stderr) == has_events


def test_the_oldest_events_go_when_the_journal_is_full(appliance):
    orders, total = Orders(appliance, "--journal-size", "16MiB"), 600_000
    orders.publish(1, total, "--durable")
    held = appliance.json("journal", "orders")
    first = held["first"]["number"]
    assert 8 << 20 < held["bytes"] <= 16 << 20 and first > 1
    assert "has left the journal" in appliance.refusal("tail", "orders", "--from", 1)
    assert orders.tail(3, "--from", "start") == upto(first + 2, first)
    assert orders.tail(2, "--from", total - 1) == [total - 1, total]


def test_old_events_go_and_their_last_values_stay(appliance):
    orders = Orders(appliance, "--journal-age", "2s")
    orders.publish(1, 2)
    wait_until(lambda: list(orders.folder.glob("*.checkpoint")), "a checkpoint without the rest")
    orders.publish(3, 10, "--durable")
    wait_until(lambda: appliance.json("journal", "orders")["first"] is None, "the events to go")
    restart_dataplane(appliance)
    assert orders.tail(4, "--snapshot") == upto(10, 7)
    orders.publish(11, 11)
    assert appliance.json("journal", "orders")["first"]["number"] == 11


def test_a_request_older_than_memory_is_served_from_the_journal(new_appliance):
    appliance = new_appliance('[dataplane]\nhistory = "64MiB"\n').start()
    file, desk = appliance.home / "notes", network.bound_socket(to := network.new_address())
    file.write_text("struct Note { uint64 n; string text; };")
    appliance.ctl("schema", "add", file)
    appliance.ctl("channel", "add", "notes", "--schema", "Note", "--journal")
    appliance.ctl("sub", "add", "desk", "--channel", "notes", "--to", to,
                  "--filter", "n > 100 && n <= 1000")
    server = appliance.json("stream", "ls")[0]["recovery"]
    # Another stream's events push the desk's out of memory.
    appliance.ctl("sub", "add", "sink", "--channel", "notes", "--to", network.new_address())
    file.write_text("".join(
        f'{{"n": {n}, "text": "{"x" * (50_000 if n > 1000 else 1)}"}}\n' for n in upto(2500)))
    appliance.ctl("publish", "notes", file, "--durable")
    first_time, session = {}, 0
    while len(first_time) < 900:
        session, events = native.events_in(desk.recv(1 << 16))
        first_time |= events

    def repaired():
        desk.sendto(native.request(session, 401, 411), network.split(server))
        is_ready = select.select([desk], [], [], 0.05)[0]
        return is_ready and native.events_in(desk.recv(1 << 16))[1]

    repair = wait_until(repaired, "the repair")
    assert list(repair.items())[:10] == [(n, first_time[n]) for n in range(401, 411)]
    assert appliance.json("stats")["channels"]["notes"]["journal_fetches"] > 0


def test_a_feed_handlers_old_request_is_served_from_the_journal(new_appliance, new_handler):
    appliance = new_appliance('[dataplane]\nhistory = "64MiB"\n').start()
    feed, desk = appliance.add_feed("--journal"), new_handler()
    feed.subscribe("desk", desk.address, "--filter", "shares between 101 and 1000")
    server = appliance.json("stream", "ls")[0]["recovery"]
    (sinks := appliance.home / "sinks.csv").write_text("name,channel,filter,to\n" + "".join(
        f"sink{n},nasdaq,,{network.new_address()}\n" for n in range(200)))
    appliance.ctl("sub", "import", sinks)
    feed.play(trades(1, 10_000))
    desk.wait_for(900)

    wait_until(lambda: desk.ask(server, 401, 10) or feed.stats()["journal_fetches"], "a fetch")
    desk.ask(server, 401, 10)
    assert desk.wait_for(910)[900:910] == trades(501, 510)
    assert desk.numbers()[900] == 401


def test_the_journal_of_another_schema_is_left_alone(appliance):
    orders = Orders(appliance)
    orders.publish(1, 3, "--durable")
    kept = orders.folder.with_name("nasdaq")
    kept.mkdir()
    (kept / latest_segment(orders).name).write_bytes(latest_segment(orders).read_bytes())
    before = {file: file.read_bytes() for file in kept.iterdir()}
    assert "holds events of another schema" in appliance.refusal(
        "channel", "add", "nasdaq", "--schema", "itch50", "--listen", network.new_address(),
        "--journal")
    assert {file: file.read_bytes() for file in kept.iterdir()} == before


def test_a_journal_goes_with_its_channel_only_by_force(appliance):
    orders = Orders(appliance)
    orders.publish(1, 3, "--durable")
    assert "--force" in appliance.refusal("channel", "rm", "orders")
    assert orders.tail(3, "--from", 1) == upto(3)
    appliance.ctl("channel", "rm", "orders", "--force")
    assert not orders.folder.exists()


@pytest.mark.parametrize("options, reason", [
    (["--journal-size", "1KiB"], "--journal-size must be from"),
    (["--journal-age", "1ms"], "--journal-age"),
    (["--journal-sync", "2h"], "--journal-sync"),
])
def test_a_journal_that_cannot_work_is_refused(appliance, options, reason):
    Orders(appliance)
    assert reason in appliance.refusal("channel", "add", "more", "--schema", "Order", *options)


@pytest.mark.parametrize("option", ["--on-demand", "--direct"])
def test_publishers_hold_nothing_back_from_a_journal(appliance, option):
    orders = Orders(appliance, option)
    orders.publish(1, 5, "--durable")
    assert orders.tail(5, "--from", 1) == upto(5)


def test_the_data_plane_keeps_the_journal_while_penstockd_is_dead(appliance):
    feed = appliance.add_feed("--journal")
    feed.play(trades(1, 10))
    appliance.stop(signal.SIGKILL)
    feed.send(trades(11, 20))
    appliance.start()
    assert wait_until(lambda: on_disk(appliance) == 20, "all twenty")
    assert appliance.json("journal", "nasdaq", "--verify")["gaps"] == []
