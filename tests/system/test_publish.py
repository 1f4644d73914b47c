"""penctl publish, into penctl tail."""
import gzip
import os
import pty
import subprocess

import pytest

from rig import books, programs
from rig.books import book, events_of, lines_of
from rig.captures import saved
from rig.waiting import PATIENCE, wait_until


@pytest.fixture
def appliance(appliance, tmp_path):
    appliance.ctl("schema", "add", books.idl_file(tmp_path))
    appliance.ctl("channel", "add", "books", "--schema", books.SCHEMA)
    return appliance


def tail(appliance, count, *options):
    """Starts penctl tail. The result waits for its events."""
    process, out, err = appliance.tail("books", "--json", "--limit", count, *options)

    def events():
        assert process.wait(4 * PATIENCE) == 0
        assert "warning" not in err.read_text()
        return events_of(out.read_text())

    return events


def publish(appliance, lines, *options):
    return programs.run(
        "penctl", "publish", "books", *options,
        input=lines, stdin=None, env=appliance.environment,
    )


def taken(appliance):
    return appliance.json("stats")["channels"]["books"]["events"]


def test_events_arrive_whole_and_filtered(appliance, tmp_path):
    events = [book(n, n % 5) for n in range(1000)]
    wanted = [each for each in events if each["side"] == "SELL" and len(each["depth"]) > 2]
    received = tail(appliance, len(wanted), "--filter", "side == md::SELL && depth[2].size == 2")
    path = saved(tmp_path, gzip.compress(lines_of(events).encode("utf-16")))
    assert appliance.ctl("publish", "books", path) == ""
    assert received() == wanted


def test_a_derived_type_is_seen_as_the_channels_unless_as_sent(appliance):
    plain, as_sent = tail(appliance, 2), tail(appliance, 2, "--as-sent")
    ranked = book(1, rank=7)
    programs.output_of(publish(appliance, lines_of([ranked]), "--schema", "md::RankedBook"))
    programs.output_of(publish(appliance, lines_of([book(2)])))
    assert plain() == [book(1), book(2)]
    assert as_sent() == [ranked, book(2)]


def test_a_fast_publish_loses_nothing(appliance):
    line = lines_of([book(0, id="ID")]).replace('"ID"', "%d")
    total = programs.scaled(200_000)
    process, out, err = appliance.tail("books", "--limit", total)
    programs.output_of(publish(appliance, "".join(line % n for n in range(total))))
    assert process.wait(4 * PATIENCE) == 0 and "warning" not in err.read_text()
    assert [each.split()[3] for each in out.open()] == [f"id={n}" for n in range(total)]


def test_large_events_arrive_between_small_ones(appliance):
    nearly_most = "x" * ((16 << 20) - 1000)
    events = [book(0), book(1, 65_000), book(2, blob=[7, 255] * 500_000), book(3, note=nearly_most),
              book(4)]
    received = tail(appliance, len(events))
    programs.output_of(publish(appliance, lines_of(events)))
    same = received() == events  # apart, so that a failure does not print them
    assert same


@pytest.mark.parametrize("changes, mention", [
    ({"side": "HOLD"}, "field 'side'"),
    ({"depth": [{"price": 0.00001, "size": 1}]}, "field 'depth[0].price'"),
    ({"wieght": 1}, "did you mean 'weight'"),
    ({"note": "x" * (16 << 20)}, "field 'note'"),
], ids=["enum", "decimal", "key", "size"])
def test_a_bad_line_is_named_and_those_before_it_are_published(appliance, changes, mention):
    lines = lines_of([book(0), book(1), book(2, **changes), book(3)])
    said = programs.refusal_of(publish(appliance, lines))
    assert "standard input: line 3: " in said and mention in said and "published 2 events" in said
    assert taken(appliance) == 2


def test_a_last_line_cut_short_is_a_failure(appliance):
    said = programs.refusal_of(publish(appliance, lines_of([book(0), book(1)])[:-9]))
    assert "line 2" in said and "published 1 event " in said


@pytest.mark.parametrize("open_ends", [os.pipe, lambda: pty.openpty()[::-1]], ids=["pipe", "tty"])
def test_each_line_is_sent_without_waiting_for_the_next(appliance, open_ends):
    reading, writing = open_ends()
    command = programs.command("penctl", "publish", "books")
    with subprocess.Popen(command, stdin=reading, env=appliance.environment) as process:
        try:
            for n in (1, 2):
                os.write(writing, lines_of([book(n)]).encode())
                wait_until(lambda: taken(appliance) == n, "the event")
        finally:
            process.kill()
            os.close(reading)
            os.close(writing)


def test_it_fails_unless_the_appliance_has_every_event(appliance):
    command = programs.command("penctl", "--timeout", "1s", "publish", "books")
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=appliance.environment
    ) as process:
        process.stdin.write(lines_of([book(0)]))
        process.stdin.flush()
        wait_until(lambda: taken(appliance) == 1, "the first event")
        appliance.stop()
        _, said = process.communicate(lines_of([book(1)]), PATIENCE)
    assert process.returncode == 1 and "may not have arrived" in said


def test_mistakes_are_refused(appliance, tmp_path):
    appliance.add_feed()
    assert "nyse" in appliance.refusal("publish", "nyse")
    assert "not native" in appliance.refusal("publish", "nasdaq")
    assert "symbol" in appliance.refusal("publish", "books", "--schema", "md::Level")
    assert "No such file" in appliance.refusal("publish", "books", tmp_path / "absent")
    assert appliance.ctl("publish", "books") == ""  # no lines, so nothing is missing


def test_tail_ends_with_its_channel(appliance):
    process, _, err = appliance.tail("books")
    appliance.ctl("channel", "rm", "books", "--force")
    assert process.wait(PATIENCE) == 1 and "subscription has ended" in err.read_text()
