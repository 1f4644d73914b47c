"""Direct channels while one of their processes stands still."""
import contextlib
import itertools
import os
import signal
import subprocess
import sys
import time

import pytest

from rig.python import connect, environment, penstock, take
from rig.waiting import PATIENCE, wait_until


@pytest.fixture
def client(appliance):
    client = connect(appliance, "struct Count { int32 n; };", "Count")
    appliance.ctl("channel", "add", "near", "--schema", "Count", "--direct")
    return client


@contextlib.contextmanager
def frozen(appliance, before, after):
    """A program that stops itself between two pieces of code."""
    code = f"""import os, signal, penstock
client = penstock.Appliance()
{before}
os.kill(os.getpid(), signal.SIGSTOP)
{after}"""
    with subprocess.Popen([sys.executable, "-uc", code], env=environment(appliance), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        try:
            assert os.WIFSTOPPED(os.waitpid(program.pid, os.WUNTRACED)[1])
            yield program
        finally:
            program.kill()


def test_those_that_a_publisher_has_passed_over_get_a_gap(appliance, client):
    old_notices, notices = [], []
    old = client.subscribe("near", on_notice=old_notices.append)
    with frozen(appliance, "publisher = client.publisher('near')",
                "publisher.publish({'n': 1}); print(); input(); publisher.close()") as publisher:
        new = [client.subscribe("near", filter=each, on_notice=notices.append)
               for each in ("n > 0", "n > 0 || n{1} > 0")]  # the second needs the appliance
        appliance.daemon.send_signal(signal.SIGSTOP)
        publisher.send_signal(signal.SIGCONT)
        publisher.stdout.readline()
        appliance.daemon.send_signal(signal.SIGCONT)
        publisher.communicate("\n", PATIENCE)
    wait_until(lambda: [each.poll(0.05) for each in new] and len(notices) == 2, "both notices")
    assert [each.kind for each in notices] == ["gap", "gap"]
    assert take(old, 1) == [{"n": 1}] and not old_notices


def test_a_subscriber_learns_what_a_publisher_has_left_without_giving_it(appliance, client):
    code = """events = 0
while events + sum(lost) < 5000:
    events += subscriber.poll(0.1) is not None
print(events, sum(lost))"""
    before = """lost = []
subscriber = client.subscribe('near', on_notice=lambda notice: lost.append(notice.lost))"""
    publisher = penstock.Appliance(appliance.socket, timeout=2).publisher("near")
    with frozen(appliance, before, code) as subscriber:
        for n in range(5000):
            publisher.publish({"n": n})
        with pytest.raises(penstock.Unavailable, match="has taken nothing"):
            publisher.close()
        subscriber.send_signal(signal.SIGCONT)
        events, lost = map(int, subscriber.communicate(timeout=PATIENCE)[0].split())
    assert lost > 0 and events + lost == 5000


def test_so_do_those_that_a_frozen_appliance_serves(appliance, client):
    notices = []
    subscriber = client.subscribe("near", filter="n >= 0 || n{1} > 0", on_notice=notices.append)
    publisher = penstock.Appliance(appliance.socket, timeout=2).publisher("near")
    dataplane = appliance.dataplane_pid()
    os.kill(dataplane, signal.SIGSTOP)
    try:
        for n in range(5000):
            publisher.publish({"n": n})
        with pytest.raises(penstock.Unavailable, match="has taken nothing"):
            publisher.close()
    finally:
        os.kill(dataplane, signal.SIGCONT)
    events = []

    def lost():
        events.extend(iter(lambda: subscriber.poll(0.05), None))
        return sum(each.lost for each in notices)
    assert wait_until(lost, "the gap") + len(events) == 5000


def test_a_newcomer_after_a_restart_has_no_gap(appliance, client):
    notices = []
    with client.publisher("near") as publisher:
        appliance.stop(signal.SIGKILL)
        time.sleep(1.1)  # past the term of what it was told
        publisher.publish({"n": 1})
        appliance.start()
        subscriber = client.subscribe("near", on_notice=notices.append)
        publisher.publish({"n": 2})
    assert take(subscriber, 1) == [{"n": 2}] and not notices


def test_a_hole_from_a_lapsed_lease_lies_at_a_notice(appliance, client):
    before = "subscriber = client.subscribe('near', on_notice=lambda notice: print(notice.kind))"
    after = "while True: print(subscriber.poll()['n'])"
    with client.publisher("near") as publisher, frozen(appliance, before, after) as subscriber:
        numbers = itertools.count()

        def direct_subscribers():
            for n in itertools.islice(numbers, 20):
                publisher.publish({"n": n})
            return appliance.json("channel", "show", "near")["direct_subscribers"]
        wait_until(lambda: direct_subscribers() == 0, "the lease to lapse")
        for _ in range(30):
            direct_subscribers()
        subscriber.send_signal(signal.SIGCONT)
        wait_until(direct_subscribers, "the lease to be taken again")
        for _ in range(30):
            direct_subscribers()
        last = next(numbers)
        publisher.publish({"n": last})
        lines = list(iter(lambda: subscriber.stdout.readline().strip() or str(last), str(last)))
    assert "new_session" in lines
    for earlier, later in itertools.pairwise(lines):
        assert not (earlier + later).isdigit() or int(later) == int(earlier) + 1
