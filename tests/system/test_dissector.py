"""The Wireshark dissector, on the real programs' traffic."""
import contextlib
import json
import socket
import struct
import subprocess

import pytest

from rig import captures, network, programs
from rig.appliance import Appliance
from rig.topology import Machine, Tap
from rig.waiting import PATIENCE, wait_until

DISSECTOR = programs.ROOT / "packaging/penstock.lua"
(EVENTS, FRAGMENT, END, OPEN, ACK, REFUSAL, UNKNOWN, HEARTBEAT, DESCRIPTION, EXPIRED, REQUEST,
 DESCRIPTION_REQUEST, STALE) = range(1, 14)
HEADERS = 14 + 20 + 8  # Ethernet, IPv4 and UDP
LONG_TEXT = "0123456789" * 400


def dissect(folder, capture, wanted, *fields):
    """For each packet that the display filter passes, the values of each field."""
    command = ["tshark", "-X", f"lua_script:{DISSECTOR}", "-r", captures.saved(folder, capture)]
    command += ["-o", "udp.try_heuristic_first:TRUE", "-Y", wanted, "-T", "json"]
    command += [f"-e{field}" for field in fields]
    output = subprocess.run(command, check=True, capture_output=True, text=True)
    assert "Lua" not in output.stderr
    layers = [packet["_source"]["layers"] for packet in json.loads(output.stdout)]
    return [[each.get(field, []) for field in fields] for each in layers]


def packet(kind, body=b"", session=4, number=5):
    return struct.pack("<2sBBHHQQ", b"PS", 1, kind, 0, 0, session, number) + body


class Traffic:
    """Loopback, while events are published, streamed, and asked for again."""

    def __init__(self, appliance, folder, tap):
        self._tap = tap
        (folder / "note.idl").write_text("struct Note { uint32 id; string text; };")
        notes = [{"id": 0xA0B0C000 + n, "text": "x" * n} for n in range(1, 21)]
        notes.append({"id": 0, "text": LONG_TEXT})
        (folder / "notes.jsonl").write_text("".join(json.dumps(note) + "\n" for note in notes))
        self.desk = network.new_address()
        with network.bound_socket(self.desk) as desk:
            desk.settimeout(PATIENCE)
            appliance.ctl("schema", "add", folder / "note.idl")
            appliance.ctl("channel", "add", "notes", "--schema", "Note")
            appliance.ctl("sub", "add", "desk", "--channel", "notes", "--to", self.desk)
            with (folder / "notes.jsonl").open() as lines:
                programs.output_of(programs.run(
                    "penctl", "publish", "notes", stdin=lines, env=appliance.environment
                ))
            wait_until(lambda: packet_number(desk.recv(1 << 16)) > len(notes), "a heartbeat")
            port, _, self.session = struct.unpack_from("<HHQ", desk.recv(1 << 16), 4)
        with socket.socket(type=socket.SOCK_DGRAM) as asker:
            request = packet(REQUEST, struct.pack("<IIQH", 0, 0, 3, 7), self.session + 1, 2)
            asker.sendto(request, (network.LOOPBACK, port))
            wait_until(lambda: UNKNOWN in (each[HEADERS + 3] for each in self._seen()), "a reply")
        self.frames = self._seen()

    def _seen(self):
        # A tap on loopback sees each frame go out, and come in.
        frames = dict.fromkeys(self._tap.frames())
        return [each for each in frames if each[23] == socket.IPPROTO_UDP]


def packet_number(datagram):
    return int.from_bytes(datagram[16:24], "little")


@pytest.fixture(scope="module")
def traffic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traffic")
    with contextlib.closing(Machine()) as machine, machine.entered():
        # Otherwise a run of datagrams crosses loopback as one frame.
        machine.run("ethtool -K lo tx-udp-segmentation off")
        with contextlib.closing(Appliance(folder / "appliance")) as appliance:
            with contextlib.closing(Tap("lo")) as tap:
                return Traffic(appliance.start(), folder, tap)


def test_every_packet_is_recognised_and_none_is_faulty(traffic, tmp_path):
    capture = captures.pcap(traffic.frames)
    rows = dissect(tmp_path, capture, "penstock && !penstock.invalid && !_ws.lua.error",
                   "penstock.kind", "penstock.number")
    assert [(int(kind), int(number)) for [kind], [number] in rows] == [
        (frame[HEADERS + 3], packet_number(frame[HEADERS:])) for frame in traffic.frames
    ]
    assert {int(kind) for [kind], _ in rows} >= {
        EVENTS, FRAGMENT, END, OPEN, ACK, UNKNOWN, HEARTBEAT, DESCRIPTION, REQUEST
    }


def test_a_streams_events_and_fragments_are_the_published_ones(traffic, tmp_path):
    capture = captures.pcap(traffic.frames)
    of_stream = f"penstock.session == {traffic.session} && penstock.kind == "
    rows = dissect(tmp_path, capture, of_stream + "Events", "penstock.record", "penstock.event")
    events = {int(n): bytes.fromhex(event) for row in rows for n, event in zip(*row, strict=True)}
    assert list(events) == list(range(1, 21))
    for number, event in events.items():
        assert event.startswith(struct.pack("<I", 0xA0B0C000 + number)) and b"x" * number in event

    rows = dissect(tmp_path, capture, of_stream + "Fragment",
                   "penstock.offset", "penstock.size", "penstock.piece")
    whole = b""
    for [offset], [size], [piece] in rows:
        assert int(offset) == len(whole)
        whole += bytes.fromhex(piece)
    assert len(whole) == int(size) and LONG_TEXT.encode() in whole


def cut_short(frames, ends):
    """A capture that keeps each frame up to each of the ends, as a snap length does."""
    capture = captures.pcap([])
    for frame in frames:
        for end in ends(frame):
            capture += struct.pack("<4I", 0, 0, end, len(frame)) + frame[:end]
    return capture


def test_a_capture_cut_at_any_byte_is_marked_and_not_blamed_on_the_sender(traffic, tmp_path):
    def ends(frame):  # short of any padding, which nobody misses
        return range(HEADERS + 4, min(len(frame) - 7, HEADERS + 56))

    one_of_each = list({frame[HEADERS + 3]: frame for frame in traffic.frames}.values())
    rows = dissect(tmp_path, cut_short(one_of_each, ends),
                   "penstock.truncated && !penstock.invalid && !_ws.lua.error", "penstock.kind")
    assert [int(kind) for [[kind]] in rows] == [
        frame[HEADERS + 3] for frame in one_of_each for _ in ends(frame)
    ]


def test_a_datagram_that_was_sent_short_is_invalid(traffic, tmp_path):
    datagrams = {frame[HEADERS + 3]: frame[HEADERS:] for frame in traffic.frames}
    bodies = {EVENTS: 16, FRAGMENT: 16, OPEN: 24, ACK: 15, DESCRIPTION: 16, REQUEST: 17}
    short = [datagrams[kind][:24 + n] for kind, most in bodies.items() for n in range(most + 1)]
    capture = captures.pcap(map(captures.frame, short))
    rows = dissect(tmp_path, capture, "penstock.invalid && !_ws.lua.error", "frame.number")
    assert len(rows) == len(short)


def test_fields_are_where_the_protocol_puts_them(tmp_path):
    gap_notice = struct.pack("<QQ", 8, 12)
    cases = [
        (packet(EVENTS, bytes.fromhex("0300ffeeddccbbaa 6162630000000000") + gap_notice),
         "format == 0xAABBCCDDEEFF && penstock.event == 61:62:63 && penstock.record == 6"
         " && penstock.gap == 12 && penstock.loss"),
        (packet(OPEN, struct.pack("<QIIQ", 1, 9, 2, 77) + b"abc"),
         "channel == 77 && penstock.size == 9 && penstock.offset == 2"),
        (packet(ACK, struct.pack("<IHHII", 1, 64, 1472, 3, 1)),
         "window == 64 && penstock.max_datagram == 1472 && penstock.malformed == 3"
         " && penstock.resend == 1"),
        (packet(REFUSAL, "no ‘size’".encode()), 'reason == "no ‘size’"'),
        (packet(REQUEST, struct.pack("<IIQH", 1, 2, 9, 7)),
         "until_offset == 2 && penstock.until_number == 9 && penstock.packets == 7"),
        (packet(DESCRIPTION_REQUEST, struct.pack("<Q", 99)), "format == 99"),
        (packet(EXPIRED, number=1 << 62), f"number == {1 << 62} && penstock.loss"),
        (packet(STALE), "kind == Stale"),
        (packet(EVENTS, bytes(8)), "invalid"),
        (packet(FRAGMENT, struct.pack("<QII", 1, 2, 0) + b"abc"), "invalid"),
    ]
    capture = captures.pcap(captures.frame(datagram) for datagram, _ in cases)
    wanted = " || ".join(
        f"(frame.number == {number} && penstock.{test})"
        for number, (_, test) in enumerate(cases, 1)
    )
    rows = dissect(tmp_path, capture, wanted, "frame.number", "_ws.col.Info")
    assert [int(number) for [number], _ in rows] == list(range(1, len(cases) + 1))
    assert rows[0][1] == ["Events session=0000000000000004 number=5 count=2"]


def test_other_traffic_is_left_alone(tmp_path):
    others = [b"PS", b"PS\x02" + packet(END)[3:], packet(16), packet(0), b"SESSION001" + bytes(30)]
    capture = captures.pcap(map(captures.frame, others))
    assert dissect(tmp_path, capture, "penstock || _ws.lua.error", "frame.number") == []


def test_a_durable_publishers_ack_and_a_subscribers_progress(tmp_path):
    packets = [packet(5, struct.pack("<IHHIIQ", 0, 4, 512, 0, 2, 77)), packet(14),
               packet(15, struct.pack("<I", 4096))]
    capture = captures.pcap(map(captures.frame, packets))
    found = dissect(tmp_path, capture, "penstock && !penstock.invalid",
                    "penstock.kind", "penstock.stored", "penstock.room")
    assert found == [[["5"], ["77"], []], [["14"], [], []], [["15"], [], ["4096"]]]
