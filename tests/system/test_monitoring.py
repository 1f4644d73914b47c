"""Metrics, readiness, alert rules, penctl top and previews."""
import contextlib
import ctypes
import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rig import books, network, programs
from rig.itch import adds, trades
from rig.waiting import PATIENCE, wait_until
from rig.web import Api

EXAMPLES = programs.ROOT / "examples/monitoring"
PROMTOOL = shutil.which("promtool") or shutil.which(programs.ROOT / "build/tools/usr/bin/promtool")
needs_promtool = pytest.mark.skipif(not PROMTOOL, reason="no promtool; scripts/test fetches it")


@pytest.fixture
def api():
    return Api.new()


@pytest.fixture
def appliance(new_appliance, tmp_path, api):
    return new_appliance("[dataplane]\nworkers = 2\n" + api.table(tmp_path)).start()


@pytest.fixture
def troubled(appliance, api, new_handler):
    """A feed that has lost 7 events, with a stream that keeps up and one that cannot."""
    feed = appliance.add_feed("--stale-after", "10m")
    feed.subscribe("quick", new_handler().address)
    feed.subscribe("snail", new_handler().address, "--rate", 1, "--max-queue", 16)
    feed.play(trades(1, 200))
    feed.next_number += 7
    feed.play(trades(201, 210))
    wait_until(lambda: [each["kind"] for each in api.json("/v1/overview")["troubles"]]
               == ["gap", "slow"], "both troubles")
    return feed


def promtool(*words, text=None):
    done = subprocess.run([PROMTOOL, *words], cwd=EXAMPLES, input=text, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout


@needs_promtool
def test_promtool_accepts_the_metrics_and_the_alerts_fire_when_they_should(troubled, api):
    promtool("check", "metrics", text=api.call("GET", "/metrics").text)
    promtool("check", "config", "--syntax-only", "prometheus.yml")
    promtool("check", "rules", "alerts.yml")
    promtool("test", "rules", "alerts_test.yml")


def test_the_alerts_and_the_manual_name_the_metrics_that_exist(api, appliance):
    served = set(re.findall(r"# TYPE penstock_(\w+)", api.call("GET", "/metrics").text))
    alerts = (EXAMPLES / "alerts.yml").read_text().replace("_bucket", "")
    assert set(re.findall(r"penstock_(\w+)", alerts)) <= served
    manual = (programs.ROOT / "docs/monitoring.md").read_text()
    assert served <= set(re.findall(r"`(\w+)`", manual))


def test_metrics_count_what_happened_and_do_not_grow_with_streams(troubled, appliance, api):
    def lost_by_streams():
        return api.metrics()['penstock_stream_lost_events_total{channel="nasdaq"}']

    def dropped():
        return sum(stream["dropped"] for stream in appliance.json("stats")["streams"])

    wait_until(lambda: lost_by_streams() == dropped() > 100, "the streams' sum")
    metrics = api.metrics()
    assert metrics['penstock_channel_events_total{channel="nasdaq"}'] == 210
    assert metrics['penstock_channel_lost_events_total{channel="nasdaq"}'] == 7
    assert metrics['penstock_channel_state{channel="nasdaq",state="live"}'] == 1
    worker = f'{{worker="{troubled.stats()["worker"]}"}}'
    polls, seconds, busy, packets = (
        metrics[f"penstock_worker_{name}{worker}"]
        for name in ("poll_seconds_count", "poll_seconds_sum", "busy_seconds_total",
                     "packets_total"))
    assert 0 < polls <= packets and 0 < seconds <= busy

    for number in range(20):
        api.json("/v1/subscriptions",
                 {"name": f"desk{number}", "channel": "nasdaq", "to": network.new_address()})
    assert api.metrics().keys() == metrics.keys()
    assert api.metrics()['penstock_channel_streams{channel="nasdaq"}'] == 22


def test_top_puts_troubles_first_in_a_pipe_and_in_a_terminal(troubled, appliance):
    frame = appliance.ctl("top")
    assert re.search(r"\ngap .* 7 +nasdaq +quick and 1 more .*\nslow .* snail .*\n\nCHANNEL.*\n"
                     r"nasdaq +live .*\n\nWORKER.*\n0 +[\d.]+% .*\n1 ", frame), frame
    assert "\033" not in frame
    lines = appliance.ctl("top", "--json", "--limit", 2, "--interval", "100ms").splitlines()
    assert [json.loads(line)["troubles"][0]["count"] for line in lines] == [7, 7]
    assert "from 100ms" in appliance.refusal("top", "--interval", "1ms")
    with open("/dev/full", "w") as full:
        done = subprocess.run(programs.command("penctl", "top"), stdout=full, text=True,
                              stderr=subprocess.PIPE, env=appliance.environment)
    assert done.returncode == 1 and "No space left" in done.stderr

    for number in range(12):
        appliance.ctl("derive", f"slice{number}", "--from", "nasdaq", "--filter", "shares > 1")
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (20, 80))
    with open(keyboard, "r+b", buffering=0) as screen, open(terminal) as line, subprocess.Popen(
        programs.command("penctl", "top", "--interval", "100ms"),
        env=appliance.environment, stdin=line, stdout=line,
    ) as top:
        shown = b""
        while shown.count(b"\033[H") < 2 and select.select([screen], [], [], PATIENCE)[0]:
            shown += screen.read(4096)
        screen.write(b"q")
        assert top.wait(PATIENCE) == 0
        assert termios.tcgetattr(line)[3] & termios.ECHO
    frame = shown.split(b"\033[H")[1].decode()
    assert frame.count("\n") == 19 and re.search(r"(?s)snail.*\.\.\. and \d+ more.*LOAD", frame)


def test_a_stream_that_leaves_large_events_out_is_a_trouble(appliance, api, new_handler):
    feed = appliance.add_feed("--stale-after", "10m")
    feed.subscribe("desk", new_handler().address)
    feed.play([b"?" * 1460])
    trouble, = wait_until(lambda: api.json("/v1/overview")["troubles"], "the trouble")
    assert (trouble["kind"], trouble["whom"], trouble["count"]) == ("gap", "desk", 1)


@contextlib.contextmanager
def one_worker_stopped(pid):
    """As a debugger would stop it, while the other threads run."""
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
    names = Path(f"/proc/{pid}/task").glob("*/comm")
    thread = min(int(name.parent.name) for name in names if "penstock-worker" in name.read_text())
    ptrace = ctypes.CDLL(None).ptrace
    if ptrace(seize, thread, None, None) != 0:
        pytest.skip("this system does not allow ptrace")
    assert ptrace(interrupt, thread, None, None) == 0
    os.waitpid(thread, any_thread)
    try:
        yield
    finally:
        ptrace(detach, thread, None, None)


def test_a_hung_worker_is_noticed_even_while_a_change_waits_for_it(appliance, api):
    anyone = Api(api.address, "")
    assert anyone.call("GET", "/readyz").status == 200
    with one_worker_stopped(appliance.dataplane_pid()):
        change, _, _ = appliance.background(
            "channel", "add", "a", "--schema", "itch50", "--listen", network.new_address())
        wait_until(lambda: anyone.call("GET", "/readyz").status == 503, "not to be ready")
        assert anyone.call("GET", "/healthz").status == 200
        assert "worker 0 is hung" in appliance.refusal("status")
        assert "worker 0 is hung" in appliance.logs()
        metrics = api.metrics()
        assert [metrics[f'penstock_worker_hung{{worker="{n}"}}'] for n in (0, 1)] == [1, 0]
        assert metrics["penstock_ready"] == 0
        assert re.search(r"(?s)NOT READY.*outage.*\n0 +HUNG", appliance.ctl("top"))
    change.wait(PATIENCE)
    wait_until(lambda: anyone.call("GET", "/readyz").status == 200, "to be ready again")
    assert "every worker polls again" in appliance.logs()


def test_metrics_answer_while_the_data_plane_does_not(appliance, api):
    assert Api(api.address, "").call("GET", "/metrics").status == 401
    pid = appliance.dataplane_pid()
    os.kill(pid, signal.SIGSTOP)
    try:
        assert api.metrics()["penstock_ready"] == 0
    finally:
        os.kill(pid, signal.SIGCONT)


def preview_while(api, play, **asked):
    """Plays once the preview has its lease, and tries again if that was too late."""
    def attempt():
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(api.json, "/v1/previews", {"wait": "3s", **asked})
            wait_until(lambda: reply.done() or api.json("/v1/status")["leases"], "the lease")
            play()
            return reply.result()["events"]
    return wait_until(attempt, "a preview")


def test_a_preview_gives_matching_events_and_leaves_no_lease(appliance, api, tmp_path):
    feed = appliance.add_feed()
    events = preview_while(api, lambda: feed.send(adds(1, 100)),
                           channel="nasdaq", filter="shares > 90", limit=3)
    assert [re.search(r"shares=(\d+)", event)[1] for event in events] == ["91", "92", "93"]
    assert api.json("/v1/previews", {"channel": "nasdaq", "wait": "10ms"}) == {"events": []}
    assert api.json("/v1/status")["leases"] == 0

    appliance.ctl("schema", "add", books.idl_file(tmp_path))
    appliance.ctl("channel", "add", "books", "--schema", books.SCHEMA)
    file = tmp_path / "books.jsonl"
    file.write_text(books.lines_of([books.book(3)]))
    event, = preview_while(api, lambda: appliance.ctl("publish", "books", file),
                           channel="books", limit=1)
    assert "symbol=AAPL" in event


def test_previews_have_limits_and_say_what_is_wrong(appliance, api):
    appliance.add_feed()
    for asked, status, words in [
        ({"filter": "stok == 1"}, 400, "did you mean 'stock'"),
        ({"filtre": ""}, 400, "did you mean 'filter'"),
        ({"filter": 1}, 400, "expected a string"),
        ({"limit": 51}, 400, "from 1 to 50"),
        ({"wait": "4s"}, 400, "at most 3s"),
        ({"channel": ""}, 400, "'channel' is missing"),
        ({"channel": "nyse"}, 404, "nyse"),
    ]:
        reply = api.call("POST", "/v1/previews", {"channel": "nasdaq", **asked})
        assert reply.status == status and words in reply.text, reply

    def six_at_once():
        with ThreadPoolExecutor(6) as pool:
            return sorted(pool.map(
                lambda _: api.call("POST", "/v1/previews", {"channel": "nasdaq"}).status, range(6)))

    wait_until(lambda: six_at_once() == [200] * 4 + [503] * 2, "two to be turned away")
