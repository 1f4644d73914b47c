"""The Python package in a program: waits, threads, signals, restarts and exits."""
import asyncio
import concurrent.futures
import os
import signal
import subprocess
import sys

import pytest

from rig import programs
from rig.python import connect, environment, penstock, take
from rig.waiting import PATIENCE, wait_until

IDL = "struct Count { int32 n; };"
PRELUDE = """
import signal, threading, numpy, penstock
signal.signal(signal.SIGINT, signal.default_int_handler)
client = penstock.Appliance(timeout=3600)
"""


@pytest.fixture
def client(appliance):
    return connect(appliance, IDL, "Count")


def program(appliance, code):
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-uc", PRELUDE + code], env=environment(appliance), text=True,
        stdin=pipe, stdout=pipe, stderr=pipe,
    )


def test_the_example_runs(appliance):
    appliance.ctl("schema", "add", programs.ROOT / "examples/quote.idl")
    appliance.ctl("channel", "add", "quotes", "--schema", "md::Quote")
    example = [sys.executable, programs.ROOT / "examples/quotes.py"]
    said = subprocess.check_output(example, env=environment(appliance), timeout=PATIENCE, text=True)
    assert said == "AAPL BUY 5 at 150.2500\nAAPL SELL 300 at 150.2600\n370 shares offered\n"


def test_refusals_differ_from_an_appliance_that_is_away(client, tmp_path):
    with pytest.raises(penstock.Error, match="did you mean 'events'") as refusal:
        client.publisher("evens")
    assert not isinstance(refusal.value, penstock.Unavailable)
    with pytest.raises(penstock.Error, match="no field 'm'"):
        client.subscribe("events", "m > 1")
    with pytest.raises(penstock.Unavailable, match="cannot reach"):
        penstock.Appliance(tmp_path / "none").publisher("events")
    with pytest.raises(penstock.Error, match="timeout"):
        penstock.Appliance(timeout=float("nan"))


def test_other_threads_run_during_a_wait_and_can_end_it(appliance, client):
    with concurrent.futures.ThreadPoolExecutor() as pool, client.subscribe("events") as subscriber:
        assert subscriber.poll(0.01) is None
        rest = pool.submit(list, subscriber)
        with client.publisher("events") as publisher:
            publisher.publish({"n": 1})
        wait_until(lambda: appliance.json("stream", "ls")[0]["next_sequence"] == 2, "the event")
        subscriber.close()
        assert rest.result(PATIENCE) in ([], [{"n": 1}])
    assert appliance.json("status")["leases"] == 0
    with pytest.raises(penstock.Error, match="closed"):
        publisher.publish({"n": 2})


def test_a_forked_child_ends_though_a_thread_was_waiting(appliance, client):
    parent = program(appliance, """
import os, sys
subscriber, has_turn = client.subscribe("events"), threading.Event()
subscriber._take = lambda *_: (has_turn.set(), threading.Event().wait())
threading.Thread(target=subscriber.poll, daemon=True).start()
has_turn.wait()
if os.fork() == 0:
    signal.alarm(20)
    sys.exit(7)
os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
""")
    assert parent.communicate(timeout=PATIENCE) == ("", "") and parent.returncode == 7


def test_a_direct_publisher_fails_once_its_channel_is_removed_or_has_become_direct(
    appliance, client
):
    def refusal_of(publisher):
        try:
            publisher.publish({"n": 1})
            publisher.flush()
        except penstock.Error as error:
            return str(error)

    earlier = client.publisher("events")
    appliance.ctl("channel", "rm", "events")
    appliance.ctl("channel", "add", "events", "--schema", "Count", "--direct")
    assert "with --direct" in wait_until(lambda: refusal_of(earlier), "the refusal")
    direct = client.publisher("events")
    appliance.ctl("channel", "rm", "events")
    assert "no channel 'events'" in wait_until(lambda: refusal_of(direct), "the refusal")


def test_an_event_loop_is_woken_by_the_descriptor(client):
    async def gather(subscriber, publisher):
        events = asyncio.Queue()

        def drain():
            while (event := subscriber.poll(0)) is not None:
                events.put_nowait(event["n"])

        asyncio.get_running_loop().add_reader(subscriber, drain)
        for n in range(100):
            publisher.publish({"n": n})
        return [await asyncio.wait_for(events.get(), PATIENCE) for _ in range(100)]

    with client.subscribe("events") as subscriber, client.publisher("events") as publisher:
        assert asyncio.run(gather(subscriber, publisher)) == list(range(100))


@pytest.mark.parametrize("wait", [
    "subscriber.poll()",
    "publisher.publish({'n': 1}); publisher.flush()",
    "publisher.publish_array(numpy.zeros(10_000_000, count))",
    "client.subscribe('events')",
])
def test_ctrl_c_ends_a_wait_for_a_frozen_appliance(appliance, client, wait):
    frozen = [appliance.daemon.pid, appliance.dataplane_pid()]
    with program(appliance, f"""
count = client.dtype("Count")
with client.subscribe("events") as subscriber, client.publisher("events") as publisher:
    if "array" in {wait!r}: publisher.publish_array(numpy.zeros(0, count))
    input("open\\n")
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    {wait}
""") as child:
        try:
            assert child.stdout.readline() == "open\n"
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
            _, said = child.communicate("\n", PATIENCE)
        finally:
            child.kill()
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
    assert (child.returncode, said.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


def test_a_program_that_closes_nothing_loses_nothing_and_exits_cleanly(appliance, client):
    with client.subscribe_arrays("events") as subscriber, program(appliance, """
threading.Thread(target=list, args=[client.subscribe("events")], daemon=True).start()
publisher = client.publisher("events")
publisher.publish_array(numpy.arange(50_000, dtype="i4").view([("n", "i4")]))
""") as child:
        assert (child.communicate(timeout=PATIENCE), child.returncode) == (("", ""), 0)
        assert [row["n"] for row in take(subscriber, 50_000)] == list(range(50_000))
    wait_until(lambda: appliance.json("status")["leases"] == 0, "its lease to end")


def test_both_ends_outlast_a_restart_and_the_log_tells_of_it(appliance, client, caplog):
    with client.subscribe("events") as subscriber, client.publisher("events") as publisher:
        publisher.publish({"n": 1})
        publisher.flush()
        assert take(subscriber, 1) == [{"n": 1}]
        appliance.kill_dataplane()
        publisher.publish({"n": 2})
        assert take(subscriber, 1) == [{"n": 2}]
    assert "a new session has begun" in caplog.text


def test_a_subscriber_learns_that_its_channel_has_gone(appliance, client):
    with client.subscribe("events") as subscriber:
        appliance.ctl("channel", "rm", "events")
        with pytest.raises(penstock.Error, match="there is no channel 'events'"):
            subscriber.poll(PATIENCE)
