"""penctl scan on JSON Lines, on users' schemas and on IEX's feeds."""
import gzip
import lzma
from decimal import Decimal

import pytest

from rig import books, captures, iex, itch, mold, programs
from rig.books import book, events_of, lines_of
from rig.captures import frame, pcap, saved


def scan_as(schema, path, *options):
    return programs.run("penctl", "scan", path, "--schema", schema, *options)


def scan(folder, content, *options):
    path = saved(folder, content.encode() if isinstance(content, str) else content)
    return scan_as(books.SCHEMA, path, "--idl", books.idl_file(folder), *options)


@pytest.mark.parametrize("save", [
    lambda text: text.encode(),
    lambda text: text.rstrip().encode("utf-8-sig"),
    lambda text: ("\n" * 20 + text).replace("\n", "\r\n\r\n").encode("utf-16"),
    lambda text: text.encode("utf-16-be"),
    lambda text: gzip.compress(text.encode()),
    lambda text: lzma.compress(text.encode("utf-16")),
])
def test_events_come_out_as_they_went_in_however_the_file_was_saved(tmp_path, save):
    events = [book(n, n % 4) for n in range(2000)]
    finished = scan(tmp_path, save(lines_of(events)), "--json")
    assert events_of(programs.output_of(finished)) == events
    assert finished.stderr == ""


def test_filter_limit_count_and_out_agree(tmp_path):
    events = [book(n, n % 4) for n in range(100)]
    wanted = [each for each in events if each["side"] == "SELL" and len(each["depth"]) > 2][:7]
    options = [lines_of(events), "--filter", "side == md::SELL && depth[2].size == 2", "--limit", 7]
    assert programs.output_of(scan(tmp_path, *options, "--count")) == "7\n"
    assert scan(tmp_path, *options, "--out", tmp_path / "out").stderr == "wrote 7 events\n"
    assert events_of((tmp_path / "out").read_text()) == wanted


def test_text_output_holds_no_control_characters(tmp_path):
    event = book(1, symbol="\x1b[2J\x9b\n", venue="\a")
    assert programs.output_of(scan(tmp_path, lines_of([event]))) == (
        r'symbol="\u001b[2J\u009b\n" venue="\u0007" side=SELL id=18446744073709551614 weight=0.25 '
        "grid=[[1 -1] [0 -32768]] depth=[{price=0.0000 size=0}] blob=[]\n"
    )


def test_a_bad_line_ends_it_after_the_events_before(tmp_path):
    content = lines_of([book(0)]) + "\n" + lines_of([book(1, id=-1), book(2)])
    finished = scan(tmp_path, content, "--json")
    assert "day.pcap: line 3: field 'id': -1 is outside" in programs.refusal_of(finished)
    assert events_of(finished.stdout) == [book(0)]


def test_a_file_cut_short_gives_what_it_holds(tmp_path):
    whole = lines_of([book(0), book(1)]).encode()
    for content in (whole + b'{"symbol": "AA', gzip.compress(whole)[:-4]):
        finished = scan(tmp_path, content, "--count")
        assert programs.output_of(finished) == "2\n"
        assert f"incomplete record starts at offset {len(whole)}" in finished.stderr


@pytest.mark.parametrize("content, options, mention", [
    ("[" + lines_of([book(0)]) + "]", [], "not an array"),
    ('{\n  "symbol": "A"\n}\n', [], "an event takes one line"),
    ("symbol,venue\nA,B\n", [], "JSON Lines"),
    (lines_of([book(0)]), ["--destination", captures.LINE_A], "only a capture"),
    (lines_of([book(0)]), ["--filter", "depth[0].prise > 0"], "price"),
], ids=["array", "indented", "csv", "destination", "filter"])
def test_mistakes_are_explained(tmp_path, content, options, mention):
    assert mention in programs.refusal_of(scan(tmp_path, content, *options))


def test_a_schema_that_is_not_there_is_explained(tmp_path):
    path = saved(tmp_path, b"")
    assert "--idl" in programs.refusal_of(scan_as("md::Book", path))
    idl = books.idl_file(tmp_path)
    assert "md::Book" in programs.refusal_of(scan_as("md::Bok", path, "--idl", idl))


def test_printed_itch_reads_back_with_its_lookups(tmp_path):
    events = [itch.message("S", event_code="Q"), *itch.adds(1, 2), itch.message("D", locate=1)]
    path = saved(tmp_path, mold.length_prefixed(events))
    printed = programs.output_of(scan_as("itch50", path, "--json"))
    assert events_of(printed)[-1]["stock"] == "AAPL"
    path.write_text(printed)
    assert programs.output_of(scan_as("itch50", path, "--json")) == printed
    assert "penctl publish" in programs.refusal_of(
        programs.run("penctl", "replay", path, "--to", "127.0.0.1:9")
    )


def test_an_iex_capture_is_sequenced_and_its_output_reads_back(tmp_path):
    one, two, three = (iex.packet(n, [iex.trade(n)]) for n in (1, 2, 4))
    path = saved(tmp_path, pcap(map(frame, [one, one, three, two])))
    out = tmp_path / "out"
    assert "gap at number 3" in scan_as("iex_tops", path, "--out", out).stderr
    assert out.read_bytes() == mold.length_prefixed(map(iex.trade, (1, 2, 4)))
    trades = events_of(programs.output_of(scan_as("iex_tops", out, "--json")))
    assert [each["size"] for each in trades] == [1, 2, 4]


def test_another_framing_than_the_schemas_must_be_asked_for(tmp_path):
    path = saved(tmp_path, pcap([frame(mold.packet(1, [iex.trade(1)]))]))
    assert "--framing" in programs.refusal_of(scan_as("iex_tops", path))
    assert scan_as("iex_tops", path, "--framing", "moldudp64", "--count").stdout == "1\n"


def test_real_iex_captures():
    tops = captures.real("iex/tops-20260713.pcap.zst")
    assert scan_as("iex_tops", tops, "--count").stdout == "212153\n"
    trades = events_of(scan_as("iex_tops", tops, "--filter", "type == 'T'", "--json").stdout)
    assert sum(each["price"] * each["size"] for each in trades) == Decimal("3694847.93")
    # This one starts over eleven times under one session id, and ends inside a packet.
    finished = scan_as("iex_tops", captures.real("iex/deep-20170425.pcap.gz"), "--count")
    assert programs.output_of(finished) == "391999\n"
    assert finished.stderr.count("new session") == 11 and "cut short" in finished.stderr
