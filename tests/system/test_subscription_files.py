"""Subscriptions in bulk: sub import and export, scan --subs, and listings in pages."""
import csv
import io

import pytest

from rig import itch, mold, network, programs
from rig.captures import saved

HEADER = "name,channel,filter,to\n"
TWO = 'name,filter\nbig,shares > 7\nboth,"stock in (""AAPL"", ""MSFT"")"\n'


def table(tmp_path, text):
    path = tmp_path / "subs.csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def scan(tmp_path, text, *options, events=tuple(itch.adds(1, 10))):
    day = saved(tmp_path, mold.length_prefixed(events))
    return programs.run("penctl", "scan", day, "--schema", "itch50",
                        "--subs", table(tmp_path, text), *options)


@pytest.mark.parametrize("text", [
    TWO,
    TWO.rstrip().replace("\n", "\r\n").encode("utf-8-sig"),
    TWO.replace("\n", "\r").encode("utf-16"),
    'sep=;\nDesks, as of "June";\n;\n Filter ;NAME;\nshares > 7;big;\n;;\n\n'
    '"stock in (""AAPL"",\n ""MSFT"")";both\xa0;\n',
    'name\tfilter\tnotes\n# not yet\nbig\tshares > 7\tx\nboth\tstock in ("AAPL", "MSFT")\n',
])
def test_a_file_gives_the_same_however_it_was_saved(tmp_path, text):
    assert programs.output_of(scan(tmp_path, text, "--count")) == "name,count\nbig,3\nboth,10\n"


@pytest.mark.parametrize("text, reason", [
    ("", "there is no header"),
    ("name,filter\n", "no rows"),
    ("title\nname,fliter\na,\n", "line 2: the header lacks the column 'filter'"),
    ("name,filter,folow\na,,order\n", "did you mean 'follow'"),
    ("name,filter,Name\n", "twice"),
    ("name,filter\n\na,stock in ('A', 'B')\n", "line 3: cell 3 has no heading"),
    ('name,filter\na,stock in ("A", "B")\n', "a cell with a ',' in it goes in quotes"),
    ('name,filter\na,"shares\n> 1"\nb,"shares > 1\nc,\n', "line 4: a quote is never closed"),
    ("name,filter\na\n", "line 2: the row ends before its 'filter'"),
    ("name,filter\na,\n\na,\n", "line 4: the name 'a' is also on line 2"),
    ("name,filter\na,\nb,sharez > 1\n", "line 3: itch50 has no field 'sharez'"),
    ("name,filter\na,\nb,stock matches '(?=a)'\n", "line 3: cannot use the regular expression"),
    (b"name,filter\ncaf\xe9,\n", "subs.csv:2:4: this is not UTF-8"),
    (b"PK\x03\x04", "save the sheet as CSV"),
])
def test_a_bad_file_is_refused_with_the_line(tmp_path, text, reason):
    assert reason in programs.refusal_of(scan(tmp_path, text, "--count"))


def test_scan_takes_each_rows_options_and_prints_an_event_once(tmp_path):
    events = [*itch.adds(1, 3), itch.message("D", locate=1, order_ref=3)]
    text = "name,filter,follow\n=1+1,shares > 1,\nbook,shares > 2,order\n"
    counts = programs.output_of(scan(tmp_path, text, "--count", events=events))
    assert counts == "name,count\n'=1+1,2\nbook,2\n"
    assert len(programs.output_of(scan(tmp_path, text, events=events)).splitlines()) == 3
    assert "--subs" in programs.wrong_usage_of(scan(tmp_path, text, "--filter", "true"))


def test_an_import_is_refused_whole_for_what_its_rows_do_together(appliance, tmp_path):
    a, b = appliance.add_feed(name="a"), appliance.add_feed(name="b")
    desk = network.new_address()
    a.subscribe("old", network.new_address())
    for rows, reason in [
        (f"y,a,,{desk},order\n", "line 3: the stream from 'a'"),
        (f"y,a,,{b.address},\nz,b,,{a.address},\n", "line 4: sending to"),
        (f"x,b,,{desk},\n", "line 3: the name 'x' is also on line 2"),
        (f"old,b,,{desk},\n", "line 3: subscription 'old' already exists"),
        (f"y,c,,{desk},\n", "line 3: there is no channel 'c'"),
        ("y,a,,desk,\n", "line 3: to: "),
        (f"\ny,a,stock matches '(a)\\1',{desk},\n", "line 4: cannot use the regular expression"),
    ]:
        path = table(tmp_path, f"name,channel,filter,to,follow\nx,a,,{desk},\n{rows}")
        assert f"subs.csv: {reason}" in appliance.refusal("sub", "import", path)
    appliance.stop()
    appliance.start()
    assert [each["name"] for each in appliance.json("sub", "ls")] == ["old"]


def test_an_export_imports_as_the_same_and_holds_no_formula(appliance, tmp_path):
    feed = appliance.add_feed()
    feed.subscribe("plain", network.new_address())
    feed.subscribe("all", network.new_address(), "--filter", 'stock in ("A",\n";")', "--follow",
                   "order", "--include", "status", "--on-gap", "continue", "--framing", "native")
    feed.subscribe("signed", "auto", "--filter=-shares < -5 // large")
    feed.subscribe("paced", network.new_address(), "--filter", "type == 'P'", "--rate", 500,
                   "--priority", 3, "--max-queue", 99, "--on-full", "conflate",
                   "--conflate", "0.25s")
    appliance.ctl("sub", "export", tmp_path / "first.csv")
    first = (tmp_path / "first.csv").read_text()
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(first))}
    assert rows["signed"]["filter"].startswith("(-shares") and rows["signed"]["to"] == "auto"
    assert rows["all"]["include"] == "status"
    flow = {"rate": "500", "priority": "3", "max-queue": "99", "on-full": "conflate"}
    assert (flow | {"conflate": "250ms"}).items() <= rows["paced"].items()

    for name in rows:
        appliance.ctl("sub", "rm", name)
    appliance.ctl("sub", "import", tmp_path / "first.csv")
    assert appliance.ctl("sub", "export") == first


def test_long_listings_come_whole_and_in_order(appliance, tmp_path, new_handler):
    feed, handler = appliance.add_feed(), new_handler()
    names = [f"s{number:05}" for number in range(6_000)]
    rows = "".join(
        f"{name},nasdaq,shares == {number},"
        f"{handler.address if number < 3 else f'127.0.0.2:{20_000 + number % 1_200}'}\n"
        for number, name in enumerate(names))
    appliance.ctl("sub", "import", table(tmp_path, HEADER + rows))
    feed.send([*itch.adds(5_999, 5_999), *itch.adds(2, 2), *itch.adds(2, 2)])
    handler.wait_for(2)

    assert [each["name"] for each in appliance.json("sub", "ls")] == names
    assert len(appliance.ctl("sub", "ls").splitlines()) == 1 + len(names)
    page = appliance.json("sub", "ls", "--after", "s00001", "--limit", 2)
    assert [(each["name"], each["matches"]) for each in page] == [("s00002", 2), ("s00003", 0)]
    assert len({each["to"] for each in appliance.json("stream", "ls")}) == 1_201

    stats = appliance.json("stats")
    assert (len(stats["streams"]), len(stats["subscriptions"])) == (1_201, 1_000)
    assert stats["more_subscriptions"] and stats["subscriptions"]["s00002"] == {"matches": 2}
    assert appliance.json("stats", "--all")["subscriptions"]["s05999"] == {"matches": 1}
