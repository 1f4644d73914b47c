"""penctl scan, which needs no appliance."""
import gzip
import json
import lzma
import os
import pty
import random
import select
import subprocess

import pytest

from rig import captures, itch, mold, programs
from rig.captures import LINE_A, LINE_B, frame, pcap, saved
from rig.itch import adds
from rig.waiting import wait_until


def scan(path, *options, **named):
    return programs.run("penctl", "scan", path, "--schema", "itch50", *options, **named)


def count(path, *options):
    return int(programs.output_of(scan(path, "--count", *options)))


def assert_selects(path, wanted, *options):
    """Returns what scan said on standard error."""
    out = path.with_suffix(".out")
    finished = scan(path, "--out", out, *options)
    assert programs.output_of(finished) == ""
    assert out.read_bytes() == mold.length_prefixed(wanted)
    return finished.stderr


def covering(first, last, to=LINE_A, session=mold.SESSION):
    return frame(mold.packet(first, adds(first, last), session), to)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_every_kind_of_file_gives_the_same_events(tmp_path, pack):
    events = adds(1, 200)
    frames = list(map(frame, mold.packets(events)))
    two_sections = captures.pcapng(frames[:3]) + captures.pcapng(frames[3:])
    for content in (pcap(frames), pcap(frames, nanoseconds=True), two_sections,
                    mold.length_prefixed(events)):
        assert assert_selects(saved(tmp_path, pack(content)), events) == "wrote 200 events\n"


def test_unknown_and_longer_messages_are_events_and_a_short_one_is_not(tmp_path):
    first, longer, short, last = adds(1, 4)
    good = [first, b"z" + first[1:15], longer + b"more"]
    path = saved(tmp_path, mold.length_prefixed([*good, short[:20], last]))
    assert "event 4 is malformed" in assert_selects(path, [*good, last])


def test_an_unlisted_code_letter_can_be_filtered_on(tmp_path):
    events = [itch.message("S", event_code=code) for code in "O?C"]
    path = saved(tmp_path, mold.length_prefixed(events))
    assert_selects(path, events[1:2], "--filter", "event_code == '?'")


def test_overlapping_and_reordered_packets_give_each_event_once(tmp_path):
    frames = [covering(*span) for span in [(1, 5), (9, 12), (3, 10), (1, 2), (13, 13)]]
    said = assert_selects(saved(tmp_path, pcap(frames)), adds(1, 13))
    assert "7 duplicate" in said and "gap" not in said


def test_a_gap_is_given_up_in_the_captures_own_time(tmp_path):
    path = saved(tmp_path, pcap([covering(1, 3), covering(9, 10), covering(4, 8)], ms_apart=60))
    said = assert_selects(path, adds(1, 3) + adds(9, 10))
    assert "gap at numbers 4 to 8" in said and "5 lost" in said
    assert_selects(path, adds(1, 10), "--gap-timeout", "1s")


def test_a_last_heartbeat_exposes_loss_at_the_end(tmp_path):
    path = saved(tmp_path, pcap([covering(1, 3), frame(mold.packet(5, []))]))
    assert "gap at number 4" in assert_selects(path, adds(1, 3))


def test_endless_gaps_do_not_flood_the_terminal(tmp_path):
    finished = scan(saved(tmp_path, pcap(covering(n, n) for n in range(1, 600, 2))), "--count")
    assert finished.stdout == "300\n"
    assert finished.stderr.count("gap at") == 100 and "199 more notices" in finished.stderr


def test_the_b_line_fills_the_a_lines_gap(tmp_path):
    frames = [covering(1, 2), covering(1, 2, LINE_B), covering(5, 6), covering(3, 4, LINE_B)]
    said = assert_selects(saved(tmp_path, pcap(frames)), adds(1, 6))
    assert f"reading {LINE_A} and {LINE_B} as A and B lines" in said and "warning" not in said


@pytest.mark.parametrize("seed", range(5))
def test_lines_may_differ_in_packet_breaks_loss_and_lag(tmp_path, seed):
    dice = random.Random(seed)
    timed = []
    for line, lag, lossy in (LINE_A, 0, range(2, 300)), (LINE_B, 150, range(320, 600)):
        first = 1
        while first <= 600:
            last = min(600, first + dice.randrange(9))
            if first not in lossy or dice.random() < 0.3:
                timed.append((first + lag, covering(first, last, line)))
            first = last + 1
    path = saved(tmp_path, pcap(each for _, each in sorted(timed)))
    assert "as A and B lines" in assert_selects(path, adds(1, 600), "--gap-timeout", "1s")


@pytest.mark.parametrize("events", [100, 1000], ids=["apart", "overlapping"])
def test_feeds_that_share_only_a_session_name_are_not_mixed(tmp_path, events):
    ours = mold.packets(adds(1, events))
    theirs = mold.packets(adds(1, events, "MSFT", 2), first=501)
    frames = [each for a, b in zip(ours, theirs) for each in (frame(a), frame(b, LINE_B))]
    said = assert_selects(saved(tmp_path, pcap(frames)), adds(1, events))
    assert "several feeds" in said and "A and B" not in said


def test_lines_that_come_to_disagree_fail_unless_they_were_named(tmp_path):
    stranger = frame(mold.packet(101, adds(1, 5, "MSFT", 2)), LINE_B)
    frames = [covering(1, 100), covering(1, 100, LINE_B), covering(101, 102), stranger]
    path = saved(tmp_path, pcap(frames))
    finished = scan(path, "--count")
    assert "different events under number 101" in programs.refusal_of(finished)
    assert finished.stdout == "102\n"
    named = scan(path, "--count", "--destination", LINE_A, "--destination", LINE_B)
    assert named.returncode == 0
    assert "as A and B lines" in named.stderr and "under number 101" in named.stderr


def test_unrelated_feeds_are_not_mixed(tmp_path):
    frames = [covering(1, 2), covering(7, 9, LINE_B, b"OTHER"), covering(3, 4)]
    path = saved(tmp_path, pcap(frames))
    said = assert_selects(path, adds(1, 4))
    assert LINE_B in said and "--destination" in said
    assert "warning" not in assert_selects(path, adds(7, 9), "--destination", LINE_B)


@pytest.mark.parametrize("session", [mold.SESSION, b"NEXT"])
def test_a_new_session_forgets_orders_and_loses_nothing(tmp_path, session):
    later = [itch.message("D", locate=1, order_ref=1), *adds(7, 7)]
    frames = [covering(1, 3), frame(mold.packet(1, later, session))]
    path = saved(tmp_path, pcap(frames, ms_apart=1000))
    assert "new session" in assert_selects(path, adds(1, 3) + later)
    assert_selects(path, adds(1, 3) + adds(7, 7), "--follow", "order")


def test_one_symbols_orders_are_followed_through_anothers(tmp_path):
    def life(stock, locate, order):
        steps = [itch.message(kind, locate=locate, order_ref=order, shares=1) for kind in "EX"]
        return [
            *adds(order, order, stock, locate),
            *steps,
            itch.message("U", locate=locate, order_ref=order, new_order_ref=order + 1, shares=5),
            itch.message("D", locate=locate, order_ref=order + 1),
        ]

    ours, theirs = life("AAPL", 1, 100), life("MSFT", 2, 200)
    path = saved(tmp_path, mold.length_prefixed(sum(zip(ours, theirs), ())))
    assert_selects(path, ours, "--filter", 'stock == "AAPL"')
    assert_selects(path, ours, "--filter", 'side == "B" && shares == 100', "--follow", "order")


def test_status_comes_with_its_own_symbol_only(tmp_path):
    opening = itch.message("S", event_code="Q")
    halts = [itch.message("H", locate=n, stock=stock) for n, stock in ((1, "AAPL"), (2, "MSFT"))]
    path = saved(tmp_path, mold.length_prefixed([opening, *halts, *adds(1, 2)]))
    options = ["--filter", 'stock == "AAPL" && shares > 1', "--include", "status"]
    assert_selects(path, [opening, halts[0], *adds(2, 2)], *options)


def test_text_json_and_count_agree_under_a_limit(tmp_path):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 1000)))
    options = ["--filter", "shares > 10", "--limit", 2]
    lines = programs.output_of(scan(path, *options, "--json")).splitlines()
    assert [json.loads(line)["shares"] for line in lines] == [11, 12]
    finished = scan(path, *options)
    assert ["shares=11" in line for line in finished.stdout.splitlines()] == [True, False]
    assert finished.stderr == ""
    assert count(path, *options) == 2


def test_a_generated_day_comes_through_a_pipe():
    command = programs.command("penstock-feedgen", "-", "--events", 50_000)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as generator:
        finished = scan("-", "--count", stdin=generator.stdout)
    assert (generator.returncode, finished.stdout, finished.stderr) == (0, "50000\n", "")


def test_events_are_printed_while_their_pipe_stays_open():
    command = programs.command("penctl", "scan", "-", "--schema", "itch50", "--json",
                               "--filter", "shares == 40")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(mold.length_prefixed(adds(1, 40)))
        process.stdin.flush()
        wait_until(lambda: select.select([process.stdout], [], [], 0)[0], "the event")
        assert json.loads(process.stdout.readline())["shares"] == 40
    assert process.returncode == 0


def test_a_terminal_sees_progress():
    screen, terminal = pty.openpty()
    command = programs.command("penctl", "scan", "-", "--schema", "itch50", "--count")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal) as process:
        def fed_until_it_draws():
            process.stdin.write(mold.length_prefixed(adds(1, 300)))
            return select.select([screen], [], [], 0)[0]

        wait_until(fed_until_it_draws, "a progress bar")
    assert b"MB/s" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_an_output_that_nothing_passed_to_can_be_read(tmp_path):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 3)))
    assert_selects(path, [], "--filter", "shares > 3")
    finished = scan(path.with_suffix(".out"), "--count")
    assert programs.output_of(finished) == "0\n"
    assert "warning" in finished.stderr and "the file is empty" in finished.stderr


def test_a_file_cut_short_gives_what_it_holds(tmp_path):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 10))[:-5])
    assert "starts at offset 342" in assert_selects(path, adds(1, 9))


def test_a_damaged_file_gives_what_it_holds_and_fails(tmp_path):
    finished = scan(saved(tmp_path, pcap([covering(1, 3)]) + b"\xff" * 16), "--count")
    assert "cannot read past offset" in programs.refusal_of(finished)
    assert finished.stdout == "3\n"


@pytest.mark.parametrize("content, mention", [
    (b"time,price\n09:30,1.5\n", "text"),
    (pcap([frame(b"hello"), bytes(60)]), "skipped 2 packets: 1 not IPv4, 1 neither MoldUDP64 nor"),
], ids=["text", "unusable"])
def test_a_file_with_nothing_usable_is_explained(tmp_path, content, mention):
    assert mention in programs.refusal_of(scan(saved(tmp_path, content)))


@pytest.mark.parametrize("options, mention", [
    (["--filter", "stok == 'A'"], "did you mean 'stock'"),
    (["--follow", "trade"], "trade"),
])
def test_a_refused_scan_leaves_its_output_alone(tmp_path, options, mention):
    out = tmp_path / "kept"
    out.write_text("precious")
    path = saved(tmp_path, pcap([covering(1, 1)]))
    assert mention in programs.refusal_of(scan(path, "--out", out, *options))
    assert out.read_text() == "precious"


def test_the_input_is_never_overwritten(tmp_path):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 3)))
    os.link(path, tmp_path / "alias")
    assert "being read" in programs.refusal_of(scan(path, "--out", tmp_path / "alias"))
    with path.open() as file:
        assert "being read" in programs.refusal_of(scan("-", "--out", path, stdin=file))
    assert count(path) == 3


def test_write_errors_and_wrong_usage_are_reported(tmp_path):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 3)))
    assert "No space left" in programs.refusal_of(scan(path, "--out", "/dev/full"))
    assert "No such file" in programs.refusal_of(scan(path, "--out", tmp_path / "no/such"))
    assert scan(path, "--count", "--json").returncode == 2


@pytest.mark.parametrize("name, events, add_orders", [
    ("itch/aapl-20200130-10k.itch", 10_000, 4758),
    ("itch/directory-1k.itch", 1000, 0),
    ("itch/ritch-simulated.itch.gz", 12_012, 4997),
    ("moldudp64/ise-heartbeat.pcap", 0, 0),
    ("moldudp64/itch-open-20230822.pcap", 269, 125),
    ("moldudp64/itch-two-packets.pcap", 39, 36),
])
def test_real_feeds(name, events, add_orders):
    assert count(captures.real(name)) == events
    assert count(captures.real(name), "--filter", "type == 'A'") == add_orders


def test_another_exchanges_capture_is_not_taken_for_itch():
    finished = scan(captures.real("iex/tops-20260713.pcap.zst"))
    assert "150000 IEX-TP instead of MoldUDP64" in programs.refusal_of(finished)
