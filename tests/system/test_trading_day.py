"""The features together. `scripts/soak` makes the day longer, by PENSTOCK_DAY_MINUTES."""
import json
import os
import re
import signal
import socket
from pathlib import Path

from rig import programs
from rig.floor import Floor
from rig.order_book import book_of
from rig.trading_day import Follower, Tape
from rig.waiting import wait_until

MINUTES = float(os.environ.get("PENSTOCK_DAY_MINUTES", 0))
RATE = 10_000
EVENTS = int(MINUTES * 60 * RATE) or 150_000
SUBSCRIPTIONS = 10_000 if programs.is_sanitized() else 100_000
# The least, so that it fills, and a long day's stalled desk is repaired from the journal.
CONFIG = '[dataplane]\nhistory = "64MiB"\n'
NEAR_THE_KILL = 2000  # events


def stall_a_desk(floor):
    desk = floor.named["stalled"]
    desk.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    floor.stalled.add(desk)
    floor.await_feed(0.25)
    floor.stalled.clear()


def kill_penstockd(floor):
    with floor.pause_changes:
        dataplane = floor.appliance.dataplane_pid()
        floor.appliance.stop(signal.SIGKILL)
        floor.appliance.start()
        assert floor.appliance.dataplane_pid() == dataplane


def kill_the_data_plane(floor):
    """Returns the number that the channel had reached just before."""
    with floor.pause_changes:
        # Nothing of a dead session can be asked for again.
        losses = [desk.loss for desk in floor.desks]
        for desk in floor.desks:
            desk.loss = 0
        floor.await_desks([desk for desk in floor.desks if desk.recovery])
        floor.limit = floor.exchange.next + 10 * NEAR_THE_KILL
        floor.await_feed((floor.exchange.next + NEAR_THE_KILL) / len(floor.tape))
        reached = floor.reached()
        floor.appliance.kill_dataplane()
        wait_until(floor.appliance.is_ready, "a new data plane")
        for desk, loss in zip(floor.desks, losses):
            desk.loss = loss
    return reached


def use_of(appliance):
    def resident(pid):
        return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10

    def open_files(pid):
        return len(os.listdir(f"/proc/{pid}/fd"))

    stats, pids = appliance.json("stats"), (appliance.daemon.pid, appliance.dataplane_pid())
    return {"penstockd MiB": resident(pids[0]), "data plane MiB": resident(pids[1]),
            "files": sum(map(open_files, pids)),
            "mbufs": sum(each["buffers_in_use"]
                         for part in ("ports", "workers") for each in stats[part].values())}


def assert_has(desk, session, due, tape):
    for number, message in session.numbered():
        assert number <= len(due) and message == tape[due[number - 1]], (desk.name, number)


def test_every_stream_is_what_it_should_be_and_nothing_piles_up(new_appliance, tmp_path):
    day = tmp_path / "day.itch"
    programs.output_of(programs.run("penstock-feedgen", day, "--events", EVENTS, "--symbols", 8000))
    tape, appliance = Tape(day), new_appliance(CONFIG).start()
    floor = Floor(appliance, tape, RATE, SUBSCRIPTIONS)
    floor.set_up()
    audit = ["nasdaq", "--durable", "audit", "--filter", "type == 'P'", "--json"]
    auditor, before_its_death, _ = appliance.tail(*audit)
    uses = []

    with floor.trading():
        floor.limit = len(tape) * 3 // 10  # however slow the machine, some of the day must be left
        floor.await_feed(0.05)
        stall_a_desk(floor)
        kill_penstockd(floor)
        killed_after = kill_the_data_plane(floor)
        floor.limit = len(tape)
        floor.await_feed(0.5)
        floor.subscribe("replayer", "--filter", "type == 'E'", "--from", 1)
        floor.subscribe("latecomer", *Follower.OPTIONS, "--snapshot")
        auditor.kill()
        auditor.wait()
        _, after_its_death, _ = appliance.tail(*audit)
        for tenth in range(6, 11):
            floor.await_feed(tenth / 10)
            uses.append(use_of(appliance))
        wait_until(lambda: floor.reached() > len(tape), "the channel to have the whole day")
        stats = wait_until(floor.settled_stats, "the streams to end")
        floor.await_desks([desk for desk in floor.desks if desk.recovery])

    channel = stats["channels"]["nasdaq"]
    print(len(tape), "events;", floor.changes, "changes;", json.dumps(channel), *uses, sep="\n")
    assert channel["lost"] == 0 and floor.changes > 0
    assert min(channel[each] for each in ("line_a_wins", "line_b_wins", "recovered")) > 0

    # The journal says where the new sessions begin. The old ones may have got further.
    resumed = len(tape) + 2 - floor.named["all"].latest().next
    assert resumed > killed_after - NEAR_THE_KILL
    replayer, latecomer, snail = map(floor.named.get, ("replayer", "latecomer", "snail"))
    for desk in set(floor.desks) - {replayer, latecomer}:
        old, new = desk.sessions.values()
        due_anew = desk.due_from(resumed)
        assert_has(desk, old, desk.due, tape)
        assert_has(desk, new, due_anew, tape)
        if desk is not snail:
            assert old.next > len(desk.due) - len(desk.due_from(killed_after)), desk.name
            assert new.next == len(due_anew) + 1, desk.name
    assert next(each for each in stats["streams"] if each["to"] == snail.address)["dropped"] > 0
    assert replayer.latest().messages() == [tape[number] for number in replayer.due]

    bids = [tape[number] for number in floor.named["bids"].due]
    late = latecomer.latest().messages()
    assert book_of(late) == book_of(bids) and late[-100:] == bids[-100:]

    def matches_in(file):
        return [json.loads(line)["match"] for line in file.read_text().split("\n")[:-1]]
    trades = [int.from_bytes(message[36:], "big")
              for message in map(tape.__getitem__, range(1, len(tape) + 1)) if message[:1] == b"P"]
    wait_until(lambda: matches_in(after_its_death)[-1:] == trades[-1:], "the auditor")
    early, later = matches_in(before_its_death), matches_in(after_its_death)
    assert early == trades[:len(early)] and later == trades[-len(later):]
    assert len(early) + len(later) >= len(trades)

    assert uses[-1]["mbufs"] <= uses[0]["mbufs"] + 64
    assert uses[-1]["files"] <= uses[0]["files"] + 8
    if MINUTES >= 20:  # by when the history is full
        for process in ("penstockd MiB", "data plane MiB"):
            assert uses[-1][process] <= 1.05 * uses[1][process]
