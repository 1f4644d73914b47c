"""penctl replay, into a plain feed handler and into an appliance."""
import signal
import subprocess
import zlib

import pytest

from rig import captures, iex, itch, mold, network, programs
from rig.captures import frame, pcap, saved
from rig.itch import adds
from rig.waiting import PATIENCE, wait_until


def replay(path, to, *options):
    return programs.run("penctl", "replay", path, "--to", to, *options)


def played(path, handler, closing_number, *options):
    """The packets of a replay, once its last has come."""
    programs.output_of(replay(path, handler.address, *options))
    wait_until(
        lambda: any(each.first == closing_number for each in handler.packets()), "the last packet"
    )
    return handler.packets()


@pytest.mark.parametrize("host", [network.LOOPBACK, "239.9.9.1"])
def test_a_plain_file_is_numbered_from_one_in_full_packets(tmp_path, new_handler, host):
    handler = new_handler(host)
    path = saved(tmp_path, mold.length_prefixed(adds(1, 1000)))
    packets = played(path, handler, 1001, "--session", "DAY1")
    assert handler.messages() == adds(1, 1000)
    assert handler.numbers() == list(range(1, 1001))
    assert [len(each.messages) for each in packets] == [38] * 26 + [12, 0]
    assert packets[-1] == mold.Packet(b"DAY1      ", 1001, [], ends_session=False)


def test_a_capture_keeps_its_session_numbers_and_gaps(tmp_path, new_handler):
    datagrams = [mold.packet(490, []), mold.packet(500, adds(1, 2)), mold.packet(510, adds(3, 3)),
                 mold.packet(520, [])]
    handler = new_handler()
    played(saved(tmp_path, pcap(map(frame, datagrams))), handler, 520)
    assert handler.datagrams == datagrams


def played_as_iex(path, handler, closing_number, *options):
    programs.output_of(replay(path, handler.address, *options))
    wait_until(
        lambda: any(iex.parse(each).first == closing_number for each in handler.datagrams),
        "the last packet",
    )
    return list(map(iex.parse, handler.datagrams))


def test_an_iex_capture_goes_out_as_iex_tp(tmp_path, new_handler):
    trades = [iex.trade(size) for size in range(1, 4)]
    one, two = iex.packet(5, trades[:2], 0x8004), iex.packet(9, trades[2:], 0x8004)
    path = saved(tmp_path, pcap(map(frame, [one, one, two])))
    assert played_as_iex(path, new_handler(), 10) == [
        (0x8004, 7, 42, 0, 5, trades[:2]),
        (0x8004, 7, 42, 80, 9, trades[2:]),
        (0x8004, 7, 42, 120, 10, []),
    ]
    assert "no end-of-session" in programs.refusal_of(replay(path, "127.0.0.1:9", "--end-session"))


def test_a_plain_file_takes_either_framing(tmp_path, new_handler):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 100)))
    packets = played_as_iex(path, new_handler(), 101, "--framing", "iextp", "--session", 12)
    assert [message for each in packets for message in each.messages] == adds(1, 100)
    assert {each.session for each in packets} == {12}
    finished = replay(path, "127.0.0.1:9", "--framing", "iextp", "--session", "DAY1")
    assert "is a number" in programs.refusal_of(finished)


def test_a_and_b_lines_go_out_as_one(tmp_path, new_handler):
    one, two, three = mold.packets(adds(1, 6), each=2)
    frames = [frame(one), frame(one, captures.LINE_B), frame(three), frame(two, captures.LINE_B)]
    handler = new_handler()
    played(saved(tmp_path, pcap(frames)), handler, 7)
    assert handler.datagrams == [one, two, three, mold.packet(7, [])]


def test_a_jumbo_packet_is_split(tmp_path, new_handler):
    handler = new_handler()
    played(saved(tmp_path, pcap([frame(mold.packet(7, adds(1, 200)))])), handler, 207)
    assert (handler.messages(), handler.numbers()) == (adds(1, 200), list(range(7, 207)))
    assert max(map(len, handler.datagrams)) <= 1472


def test_the_largest_event_fits_and_a_larger_is_refused(tmp_path, new_handler):
    events = [*adds(1, 2), adds(3, 3)[0].ljust(1450), adds(4, 4)[0].ljust(1451)]
    handler = new_handler()
    finished = replay(saved(tmp_path, mold.length_prefixed(events)), handler.address)
    assert "event 4 has 1451 bytes" in programs.refusal_of(finished)
    assert handler.wait_for(3) == events[:3]


@pytest.mark.parametrize("options", [[], ["--end-session"]])
def test_a_session_is_ended_if_recorded_or_asked(tmp_path, new_handler, options):
    datagrams = [
        mold.packet(1, adds(1, 2), b"ONE"), mold.end_of_session(3, b"ONE"),
        *mold.packets(adds(1, 4), session=b"TWO", each=2),
        *mold.packets(adds(1, 6), session=b"THREE", each=2),
    ]
    path = saved(tmp_path, pcap(map(frame, datagrams), ms_apart=1000))
    packets = played(path, new_handler(), 7, *options)
    closings = [(each.first, each.ends_session) for each in packets if not each.messages]
    assert closings == [(3, True), (5, bool(options)), (7, bool(options))]


def test_an_interrupt_ends_it_with_its_closing_packet_and_summary(tmp_path, new_handler):
    handler = new_handler()
    command = programs.command(
        "penctl", "replay", saved(tmp_path, mold.length_prefixed(adds(1, 1000))),
        "--to", handler.address, "--rate", 0.001, "--end-session",
    )
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            handler.wait_for(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
        assert "sent 1 event in 1 packet" in process.stderr.read()
    wait_until(lambda: handler.packets()[-1].ends_session, "the closing packet")
    assert (handler.messages(), handler.packets()[-1].first) == (adds(1, 1), 2)


@pytest.mark.parametrize("kind", ["plain", "pcap", "gzip"])
def test_a_quiet_pipe_holds_back_neither_events_nor_an_interrupt(new_handler, kind):
    handler, events = new_handler(), adds(1, 40)
    content = mold.length_prefixed([*events, *adds(41, 41)])[:-1]
    if kind == "pcap":
        content = pcap(map(frame, [*mold.packets(events), mold.packet(41, adds(41, 41))]))[:-1]
    if kind == "gzip":
        packer = zlib.compressobj(wbits=31)
        content = packer.compress(content) + packer.flush(zlib.Z_SYNC_FLUSH)
    command = programs.command("penctl", "replay", "-", "--to", handler.address)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdin.write(content)
            process.stdin.flush()
            assert handler.wait_for(40) == events
            process.send_signal(signal.SIGTERM)
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
        [summary] = process.stderr.read().splitlines()
    assert summary.startswith(b"sent 40 events")
    wait_until(lambda: handler.packets()[-1].first == 41, "the closing packet")


def test_speed_follows_the_events_own_times(tmp_path, new_handler):
    events = [itch.message("S", timestamp=seconds * 10**9) for seconds in (100, 100, 130)]
    path = saved(tmp_path, mold.length_prefixed(events))
    packets = played(path, new_handler(), 4, "--speed", 1000)
    assert [len(each.messages) for each in packets if each.messages] == [2, 1]


def test_a_slow_rate_is_kept_alive_by_heartbeats(tmp_path, new_handler):
    handler = new_handler()
    path = saved(tmp_path, mold.length_prefixed(adds(1, 2)))
    packets = played(path, handler, 3, "--rate", 0.5)
    assert [(each.first, len(each.messages)) for each in packets[:2]] == [(1, 1), (2, 0)]


def test_the_summary_tells_of_a_cut_file_and_a_missing_listener(tmp_path):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 101))[:-1])
    finished = replay(path, network.new_address())
    assert finished.returncode == 0
    for words in ("sent 100 events in 3 packets", "nothing was listening", "offset 3800"):
        assert words in finished.stderr


@pytest.mark.parametrize("options, mention", [
    (["--rate", "0"], "--rate must be"),
    (["--speed", "1e12"], "--speed must be"),
    (["--interface", "nosuch0"], "nosuch0"),
    (["--destination", captures.LINE_A], "only a capture"),
])
def test_bad_options_are_refused(tmp_path, options, mention):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 1)))
    assert mention in programs.refusal_of(replay(path, network.new_address(), *options))


def assert_arrives_whole_twice(appliance, handler, path, events, *options):
    feed = appliance.add_feed()
    feed.subscribe("all", handler.address)
    for times in (1, 2):
        appliance.ctl("replay", path, "--to", feed.address, *options)
        assert handler.wait_for(times * len(events)) == times * events
    assert handler.numbers() == 2 * list(range(1, len(events) + 1))
    assert len(handler.sessions()) == 2
    assert (feed.stats()["duplicates"], feed.stats()["lost"]) == (0, 0)


@pytest.mark.parametrize("options", [[], ["--session", "SAME"]])
def test_a_second_replay_of_a_file_is_a_new_session(tmp_path, appliance, new_handler, options):
    path = saved(tmp_path, mold.length_prefixed(adds(1, 2000)))
    assert_arrives_whole_twice(appliance, new_handler(), path, adds(1, 2000), *options)


def test_a_second_replay_of_a_midday_capture_is_a_new_session(tmp_path, appliance, new_handler):
    path = saved(tmp_path, pcap(map(frame, mold.packets(adds(1, 300), first=14_000_000))))
    assert_arrives_whole_twice(appliance, new_handler(), path, adds(1, 300))


def test_a_real_capture_goes_out_as_it_was_recorded(new_handler):
    path = captures.real("moldudp64/itch-open-20230822.pcap")
    handler = new_handler()
    played(path, handler, 14_757_701 + 269, "--speed", 1)
    recorded = path.read_bytes()
    assert len(handler.datagrams) == 101
    assert all(datagram in recorded for datagram in handler.datagrams[:100])
