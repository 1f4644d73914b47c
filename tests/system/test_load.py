"""penstock-load. Its trials are too small to fill any queue, so a slow machine loses nothing."""
import json
import os
import re
import secrets
import signal
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rig import captures, iex, network, programs, surface
from rig.waiting import PATIENCE, wait_until

BRIEF = ["--rate", "20k", "--duration", "100ms"]


def load(*words, **options):
    return programs.run("penstock-load", *words, **options)


def runs_of(*words, **options):
    report = json.loads(programs.output_of(load(*words, "--json", "-", **options)))
    assert report["version"] == 1
    for run in report["runs"]:
        result = run["result"]
        assert result["arrived"] == result["due"] == result["latency_ns"]["samples"] > 0
    return report["runs"]


def plots_in(page):
    plots = map(ElementTree.fromstring, re.findall("<svg.*?</svg>", page.read_text(), re.DOTALL))
    return [plot.get("id") for plot in plots if plot.tag == "{http://www.w3.org/2000/svg}svg"]


@pytest.fixture
def scratch():
    """For TMPDIR. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def start_load():
    """Starts runs that go on until something stops them."""
    processes = []

    def start(*words):
        command = programs.command("penstock-load", "--rate", 1000, "--duration", "1h", *words)
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_a_sweep_on_private_appliances_leaves_only_its_page(scratch, tmp_path):
    page = tmp_path / "load.html"
    few, many = runs_of(*BRIEF, "--subscriptions", 300, "--crowded", "--sweep", "streams=1,2k",
                        "--html", page, env=dict(os.environ, TMPDIR=str(scratch)))
    assert few["settings"]["driver"] == "memif"
    assert (few["settings"]["streams"], many["settings"]["streams"]) == (1, 2000)
    assert few["result"]["due"] <= many["result"]["due"]
    assert plots_in(page) == ["sweep", "latency-1", "latency-2"]
    assert not list(scratch.iterdir())


def test_the_released_keys_of_a_report_stay():
    report = programs.output_of(load(*BRIEF, "--subscriptions", 300, "--crowded", "--json", "-"))
    surface.assert_listed(["report"], surface.of_load_report(report))


def test_jumbo_frames_that_fill_the_ring_arrive_once():
    [run] = runs_of("--mtu", 9000, "--subscriptions", 100, "--duration", "50ms", "--resolution", 50)
    assert run["flood"]["events"] > 0
    assert not any(trial["doubled"] or trial["wrong"] for trial in run["trials"])


def test_a_running_appliance_is_reached_by_tcp_and_left_as_it_was(new_appliance, tmp_path):
    address, token, file = network.new_address(), secrets.token_urlsafe(24), tmp_path / "token"
    file.touch(0o600)
    file.write_text(token)
    appliance = new_appliance(f"""
        [dataplane]
        workers = 2
        [api]
        listen = "{address}"
        token_file = "{file}"
        [[port]]
        [[port]]
        name = "second"
        address = "127.0.0.2"
    """).start()
    config = tmp_path / "own.toml"
    config.write_text('[[port]]\naddress = "127.0.0.3"\n')
    [run] = runs_of("--socket", address, "--via", "second", "--config", config, "--workers", 2,
                    "--fan-out", 3, "--event-size", 200, "--events-per-packet", 3, "--burst", 5,
                    "--rate", 600, "--duration", "100ms",
                    env=dict(os.environ, PENSTOCK_TOKEN=token))
    assert run["result"]["due"] == 3 * run["result"]["events"]
    assert run["workload"]["wire_bytes_per_event"] == pytest.approx((3 * 202 + 86) / 3, 1e-4)
    assert appliance.json("stats")["ports"]["second"]["tx_sent"] > 0
    assert appliance.json("status")["channels"] == 0


def test_a_capture_is_looped_with_the_symbols_that_it_only_refers_to(tmp_path):
    day, page = tmp_path / "<b>&day", tmp_path / "load.html"
    programs.output_of(programs.run("penstock-feedgen", day, "--events", 700, "--symbols", 10))
    [run] = runs_of(*BRIEF, "--capture", day, "--subscriptions", 8, "--streams", 3, "--html", page)
    assert run["result"]["events"] > 2 * run["workload"]["tape_events"]
    assert "&lt;b&gt;&amp;day" in page.read_text()


def test_a_capture_in_another_framing_is_played_as_moldudp64(appliance, tmp_path):
    trades = [iex.trade(size, "AAPL" if size % 2 else "MSFT") for size in range(1, 21)]
    day = captures.saved(tmp_path, captures.pcap([captures.frame(iex.packet(1, trades))]))
    [run] = runs_of("--socket", appliance.socket, "--capture", day, "--schema", "iex_tops",
                    "--subscriptions", 1, "--rate", 2000, "--duration", "100ms")
    assert 2 * run["result"]["due"] == run["result"]["events"]


def test_an_appliance_that_sends_other_events_fails_the_run(appliance, start_load):
    process = start_load("--socket", appliance.socket, "--fan-out", 1)
    wait_until(lambda: appliance.json("status")["subscriptions"], "the subscription")
    [channel] = appliance.json("stats")["channels"]
    appliance.ctl("sub", "set", f"{channel}-1", "--filter", "side == 'B'")
    assert "wrong content" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1
    assert appliance.json("status")["channels"] == 0


def test_ctrl_c_cleans_up(appliance, start_load):
    process = start_load("--socket", appliance.socket, "--fan-out", 2)
    wait_until(lambda: appliance.json("status")["subscriptions"], "the subscriptions")
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=PATIENCE)[1] == "error: interrupted\n"
    assert appliance.json("status")["channels"] == 0


def test_an_error_cleans_up(appliance):
    address = network.new_address()
    with network.bound_socket(address):
        refused = load("--socket", appliance.socket, "--fan-out", 1,
                       "--stream-port", network.split(address)[1])
    assert address in programs.refusal_of(refused)
    assert appliance.json("status")["channels"] == 0


@pytest.mark.parametrize("words, complaint", [
    ("--subscriptions 2M", "from 1 to 1000000"),
    ("--events-per-packet 35", "has room for 34"),
    ("--sweep event-size=100,1451", "has room for 1450"),
    ("--sweep streams=1,,3", "'' is not a count"),
    ("--sweep colour=1", "cannot sweep 'colour'"),
    ("--fan-out 2 --streams 3", "takes no --subscriptions"),
    ("--streams 10k --stream-port 60000", "too few UDP ports"),
    ("--duration 1ms", "from 10ms"),
    ("--resolution nan", "not a percentage"),
    ("--via main", "need --socket"),
    ("--schema iex_tops", "needs --capture"),
])
def test_bad_flags_are_refused(words, complaint):
    assert complaint in programs.wrong_usage_of(load(*words.split()))


def test_files_that_cannot_be_used_are_named(tmp_path):
    missing = tmp_path / "no" / "file"
    for flag in "--capture", "--json", "--config":
        assert str(missing) in programs.refusal_of(load(flag, missing))
