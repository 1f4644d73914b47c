"""scripts/demo, on the programs under test."""
import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from rig import captures, programs
from rig.cluster import needs_etcd
from rig.waiting import PATIENCE, wait_until
from rig.web import Api


@pytest.fixture
def start_demo(tmp_path):
    """Afterwards, the demo must have left no file and no process behind."""
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    environment = dict(os.environ, PENSTOCK_BIN=str(programs.BIN), TMPDIR=str(scratch))
    yield lambda *arguments: subprocess.Popen(
        [programs.ROOT / "scripts/demo", *arguments], cwd=tmp_path, env=environment, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True,
    )
    assert not list(scratch.iterdir())
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            assert bytes(scratch) not in command_line.read_bytes()


def counts_of(demo):
    """The events that each desk received, in a demo that must succeed."""
    output = demo.communicate()[0]
    assert demo.returncode == 0 and "Nothing was lost" in output, output
    found = re.findall(r"^(\w+): .*\n  ([\d,]+) events in", output, re.MULTILINE)
    return {desk: int(count.replace(",", "")) for desk, count in found}


def test_each_desk_gets_its_share_of_a_file(tmp_path, start_demo):
    programs.output_of(programs.run("penstock-feedgen", tmp_path / "my day", "--events", 3000))
    counts = counts_of(start_demo("my day"))
    assert counts.pop("everything") == 3000
    assert len(counts) == 3 and all(0 < count < 3000 for count in counts.values())


@pytest.mark.parametrize("name, events", [
    ("moldudp64/itch-open-20230822.pcap", 269),
    ("itch/directory-1k.itch", 1000),
])
def test_a_real_feed_gets_subscriptions_that_suit_it(start_demo, name, events):
    counts = counts_of(start_demo(captures.real(name)))
    assert counts["everything"] == events and all(counts.values())


def test_ctrl_c_stops_everything(start_demo):
    with start_demo() as demo:
        assert any(line.startswith("Playing 1,000,000 events") for line in demo.stdout)
        os.killpg(demo.pid, signal.SIGINT)
        assert "Interrupted" in demo.stdout.read()
        assert demo.wait(PATIENCE) == 128 + signal.SIGINT


def test_with_keep_it_plays_on_for_the_console(tmp_path, start_demo):
    programs.output_of(programs.run("penstock-feedgen", tmp_path / "day", "--events", 1000))
    with start_demo("--keep", "day") as demo:
        try:
            line = next(line for line in demo.stdout if "until Ctrl-C" in line)
            api = Api(*re.search(r"http://(127\.0\.0\.1:\d+)/#token=(\S+)", line).groups())
            assert "<title>Penstock" in api.call("GET", "/").text
            wait_until(lambda: api.json("/v1/stats")["channels"]["nasdaq"]["events"] > 2000, "more")
        finally:
            os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait(PATIENCE) == 0


def test_a_file_that_is_no_feed_is_explained(tmp_path, start_demo):
    (tmp_path / "notes").write_text("not a feed\n")
    demo = start_demo("notes")
    assert "this is text" in demo.communicate()[0]
    assert demo.returncode == 1


@needs_etcd
def test_the_cluster_outlasts_its_timeline(start_demo):
    demo = start_demo("cluster")
    output = demo.communicate()[0]
    assert demo.returncode == 0 and "Every desk is complete" in output, output
    assert "zurich gets nasdaq from paris" in output or "by way of" in output


@needs_etcd
def test_the_cluster_fails_if_a_desk_does(tmp_path, start_demo):
    (tmp_path / "worse").write_bytes("0.2s KILL\tzurich\r\n1 restart zurich\r\n".encode("utf-16"))
    demo = start_demo("cluster", "worse")
    output = demo.communicate()[0]
    assert demo.returncode == 1 and re.findall(r"Desk '(\w+)' is not", output) == ["bids"], output


@pytest.mark.parametrize("text, reason", [
    ("1 kill rome", "steps:1: there is no appliance 'rome'"),
    ("# first\n2 heal\n1 heal", "steps:3: the times must not go back"),
    ("1 restart paris", "paris is up already"),
    ("1,5 heal", "a line starts with seconds"),
    ("1 cut paris", "expected kill NAME"),
    ("", "has no step"),
])
def test_a_mistake_in_a_timeline_is_named(tmp_path, start_demo, text, reason):
    (tmp_path / "steps").write_text(text)
    demo = start_demo("cluster", "steps")
    assert reason in demo.communicate()[0]
    assert demo.returncode == 1
