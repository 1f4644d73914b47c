"""The ports that need no interface: udp on loopback, pcap and memif."""
import os
from pathlib import Path

from rig import captures, itch, mold, programs
from rig.waiting import wait_until

PCAP = """
[dataplane]
idle = "sleep"
workers = 2

[[port]]
driver = "pcap"
vlan = 141
read = "{read}"
write = "{write}"
read_after = "{read_after}"
"""

MEMIF = """
[dataplane]
idle = "sleep"
chain_above = 0

[[port]]

[[port]]
name = "link"
driver = "memif"
socket = "{socket}"
role = "{role}"
address = "{address}/24"
"""


def test_an_idle_udp_port_sleeps(appliance, new_handler):
    feed, handler = appliance.add_feed(), new_handler()
    feed.subscribe("desk", handler.address)
    feed.play(itch.adds(1, 1))

    def seconds_of_cpu():
        fields = Path(f"/proc/{appliance.dataplane_pid()}/stat").read_text().split(")")[-1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = seconds_of_cpu()
    wait_until(lambda: len(handler.heartbeats()) >= 3, "three idle seconds")
    assert seconds_of_cpu() - before < 0.1


def test_a_capture_goes_in_and_a_capture_comes_out(new_appliance, tmp_path):
    orders = itch.adds(1, 5000)
    day = captures.saved(tmp_path, captures.pcap(map(captures.frame, mold.packets(orders))))
    files = {"read": day, "write": tmp_path / "desk.pcap"}

    # The plant is set up in a run of its own, so that the capture cannot start before it is whole.
    appliance = new_appliance(PCAP.format(**files, read_after="1h")).start()
    appliance.ctl("channel", "add", "nasdaq", "--schema", "itch50", "--listen", captures.LINE_A)
    appliance.ctl("sub", "add", "desk", "--channel", "nasdaq", "--to", "239.2.2.2:30001",
                  "--filter", "shares > 1000")
    assert appliance.stop() == 0

    appliance.config = PCAP.format(**files, read_after="1s")
    appliance.start()
    wait_until(lambda: appliance.json("stats")["channels"]["nasdaq"]["events"] == 5000, "the day")
    assert appliance.stop() == 0

    out = tmp_path / "desk.itch"
    scan = programs.run("penctl", "scan", files["write"], "--schema", "itch50", "--out", out)
    programs.output_of(scan)
    assert out.read_bytes() == mold.length_prefixed(orders[1000:])


def test_a_file_that_is_no_capture_is_refused(new_appliance, tmp_path):
    day = captures.saved(tmp_path, b"not a capture at all, but long enough to be one")
    appliance = new_appliance(PCAP.format(read=day, write=tmp_path / "out", read_after="1s"))
    assert appliance.launch().wait(30) == 1
    assert str(day) in appliance.logs()


def test_one_appliance_feeds_another_over_memif(new_appliance, new_handler, tmp_path_factory):
    socket = tmp_path_factory.mktemp("link") / "memif.sock"  # a socket's path must be short
    first = new_appliance(MEMIF.format(socket=socket, role="server", address="10.3.0.1")).start()
    # A killed server leaves its socket behind.
    first.kill_dataplane()
    wait_until(lambda: first.dataplane_pid() and first.is_ready(), "a restart")
    second = new_appliance(MEMIF.format(socket=socket, role="client", address="10.3.0.2")).start()

    handler = new_handler()
    relayed = second.add_feed("--via", "link", host="10.3.0.2")
    relayed.subscribe("desk", handler.address)
    feed = first.add_feed()
    feed.subscribe("relay", relayed.address, "--via", "link")
    feed.play(itch.adds(1, 3000))
    assert handler.wait_for(3000) == itch.adds(1, 3000)
