"""penctl capture: the packets of a live channel or stream, as pcapng."""
import json
import os
import signal
import subprocess

import pytest

from rig import itch, mold, network, programs, web
from rig.waiting import PATIENCE, wait_until


def start_capture(appliance, *words):
    process, _, err = appliance.background("capture", *words)
    wait_until(lambda: "capturing" in err.read_text() or process.poll() is not None, "capture")
    assert "capturing" in err.read_text(), err.read_text()
    return process, err


def finish(process):
    process.send_signal(signal.SIGINT)
    return process.wait(PATIENCE)


def packets_in(file):
    """Each one's destination and payload, as tshark reads them."""
    fields = ["ip.checksum.status", "ip.dst", "udp.dstport", "udp.payload"]
    command = ["tshark", "-r", file, "-oip.check_checksum:TRUE", "-T", "fields"]
    lines = subprocess.check_output([*command, *(f"-e{each}" for each in fields)], text=True)
    rows = [line.split("\t") for line in lines.splitlines()]
    assert {row[0] for row in rows} == {"1"}
    return [(f"{host}:{port}", bytes.fromhex(payload)) for _, host, port, payload in rows]


def test_a_channels_capture_has_both_lines_and_can_be_scanned(appliance, tmp_path):
    line_b, file = network.new_address("233.54.12.112"), tmp_path / "in.pcapng"
    feed = appliance.add_feed("--listen", line_b)
    feed.play(itch.adds(1, 100))
    capture, _ = start_capture(appliance, "nasdaq", file)
    packets = list(mold.packets(itch.adds(101, 600), 101))
    for line in (feed.address, line_b):
        network.send(line, packets)
    wait_until(lambda: feed.stats()["duplicates"] == 500, "both lines")
    assert finish(capture) == 0

    assert sorted(packets_in(file)) == sorted(
        (line, packet) for line in (feed.address, line_b) for packet in packets)
    scanned = programs.run("penctl", "scan", file, "--schema", "itch50", "--json")
    shares = [json.loads(line)["shares"] for line in programs.output_of(scanned).splitlines()]
    assert shares == list(range(101, 601))


@pytest.mark.parametrize(
    "settings", ["", "workers = 2\nchain_above = 0"], ids=["copied", "chained"])
def test_a_streams_capture_is_what_its_desk_got(new_appliance, new_handler, tmp_path, settings):
    appliance = new_appliance(f"[dataplane]\n{settings}").start()
    feed, desk, file = appliance.add_feed(), new_handler("239.1.1.7"), tmp_path / "out.pcapng"
    feed.subscribe("desk", desk.address, "--filter", "shares % 10 != 0")
    feed.subscribe("other", new_handler().address)
    capture, err = start_capture(appliance, "nasdaq", file, "--to", desk.address)
    feed.play(itch.adds(1, 3001))
    desk.wait_for(2701)

    appliance.ctl("sub", "rm", "desk")
    assert capture.wait(PATIENCE) == 1
    assert f"the stream from 'nasdaq' to {desk.address} has been removed" in err.read_text()
    captured = packets_in(file)
    wait_until(lambda: len(desk.datagrams) >= len(captured), "the end of the session")
    assert captured == [(desk.address, datagram) for datagram in desk.datagrams]
    assert desk.packets()[-1].ends_session


def test_a_full_disk_leaves_a_whole_file(appliance, tmp_path):
    feed, file = appliance.add_feed(), tmp_path / "in.pcapng"
    command = programs.command("penctl", "capture", "nasdaq", file)
    # Python ignores SIGXFSZ, and so will penctl, whose write then fails as on a full disk.
    with subprocess.Popen(["prlimit", "--fsize=3000", *command], env=appliance.environment,
                          stderr=subprocess.PIPE, text=True, restore_signals=False) as capture:
        assert capture.stderr.readline() == "capturing\n"
        feed.play(itch.adds(1, 1))
        wait_until(lambda: itch.adds(1, 1)[0] in file.read_bytes(), "the first packet")
        feed.play(itch.adds(2, 500))
        said = capture.stderr.read()
    assert capture.returncode == 1 and f"cannot write {file}" in said
    assert f"packets captured: {len(packets_in(file))}\n" in said


def test_a_full_disk_spares_a_file_that_is_appended_to(appliance, tmp_path):
    appliance.add_feed()
    (file := tmp_path / "all.pcapng").write_bytes(b"x" * 3000)
    command = programs.command("penctl", "capture", "nasdaq", "-", "--duration", "1ms")
    with open(os.open(file, os.O_WRONLY | os.O_APPEND)) as output:
        finished = subprocess.run(["prlimit", "--fsize=3000", *command], env=appliance.environment,
                                  stdout=output, stderr=subprocess.PIPE, restore_signals=False)
    assert finished.returncode == 1 and file.read_bytes() == b"x" * 3000


def test_a_repair_lies_in_the_capture_as_part_of_its_line(appliance, tmp_path):
    server, file = network.new_address(), tmp_path / "in.pcapng"
    feed = appliance.add_feed("--recover-from", server, "--gap-timeout", "30s", host="0.0.0.0")
    line = f"{network.LOOPBACK}:{network.split(feed.address)[1]}"
    capture, _ = start_capture(appliance, "nasdaq", file)
    packets = list(mold.packets(itch.adds(1, 3), each=1))
    with network.bound_socket(server) as exchange:
        network.send(line, packets[::2])
        exchange.sendto(packets[1], exchange.recvfrom(100)[1])
        wait_until(lambda: feed.stats()["events"] == 3, "the repair")
    assert finish(capture) == 0
    assert packets_in(file) == [(line, packets[n]) for n in (0, 2, 1)]


def test_a_capture_stops_at_its_limit_or_its_time(appliance, tmp_path):
    feed, file = appliance.add_feed(), tmp_path / "in.pcapng"
    capture, _ = start_capture(appliance, "nasdaq", file, "--limit", 3)
    packets = list(mold.packets(itch.adds(1, 10), each=1))
    network.send(feed.address, packets)
    assert capture.wait(PATIENCE) == 0
    assert packets_in(file) == [(feed.address, packet) for packet in packets[:3]]

    wait_until(lambda: feed.stats()["events"] == 10, "the rest")
    finished = appliance.run("capture", "nasdaq", file, "--duration", "50ms")
    assert (finished.returncode, finished.stderr) == (0, "capturing\npackets captured: 0\n")
    assert [each["method"] for each in appliance.json("audit")][-2:] == ["PUT", "DELETE"]


def test_a_capture_that_falls_behind_counts_what_it_missed_and_delays_nobody(
    new_appliance, new_handler, tmp_path
):
    api = web.Api.new()  # quicker to ask than penctl, as the capture must not run out meanwhile
    appliance = new_appliance(api.table(tmp_path)).start()
    feed, desk, file = appliance.add_feed(), new_handler(), tmp_path / "in.pcapng"
    feed.subscribe("desk", desk.address, "--filter", "shares == 2")
    capture, err = start_capture(appliance, "nasdaq", file)
    capture.send_signal(signal.SIGSTOP)
    rubbish, count = bytes(60_000), 600
    for sent in range(3, count + 1, 3):
        network.send(feed.address, [rubbish] * 3)
        wait_until(lambda: api.json("/v1/stats")["ports"]["main"]["rx_packets"] == sent, "the port")
    feed.play(itch.adds(2, 2))
    assert desk.wait_for(1) == itch.adds(2, 2)

    capture.send_signal(signal.SIGCONT)
    assert finish(capture) == 1
    kept = int(subprocess.check_output(["capinfos", "-Trc", file], text=True).split()[-1])
    assert f"packets captured: {kept}\n" in err.read_text()
    assert f"the file lacks {count + 1 - kept} more" in err.read_text()
    assert count > kept > 500


def test_a_refusal_says_why_and_leaves_the_file_alone(appliance, new_handler, tmp_path):
    feed, file = appliance.add_feed(), tmp_path / "kept"
    file.write_text("kept")
    appliance.ctl("derive", "copy", "--from", "nasdaq")
    desks = [new_handler().address for _ in range(4)]
    for number, desk in enumerate(desks):
        feed.subscribe(f"desk{number}", desk)

    def refusal(channel, *words):
        return appliance.refusal("capture", channel, file, *words)

    assert "did you mean 'nasdaq'" in refusal("nasdag")
    assert "'copy' is derived from others" in refusal("copy")
    assert "has no stream to 239.1.1.1:1" in refusal("nasdaq", "--to", "239.1.1.1:1")
    assert "cannot write /nowhere/x" in appliance.refusal("capture", "nasdaq", "/nowhere/x")
    first, _ = start_capture(appliance, "nasdaq", "/dev/null")
    assert "channel 'nasdaq' is being captured" in refusal("nasdaq")
    for desk in desks[:3]:
        start_capture(appliance, "nasdaq", "/dev/null", "--to", desk)
    assert "4 captures are running" in refusal("nasdaq", "--to", desks[3])
    assert file.read_text() == "kept"

    first.kill()
    wait_until(lambda: not appliance.run("capture", "nasdaq", file, "--duration", "1ms").returncode,
               "the abandoned capture to run out")
