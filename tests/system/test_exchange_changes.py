"""Distributed arrays whose producers start apart, begin again or die."""
import contextlib
import signal
import subprocess
import sys
import time

import pytest

from rig.arrays import Ends, exchange, met
from rig.python import environment, penstock
from rig.waiting import PATIENCE, wait_until


@pytest.fixture
def ends(appliance):
    with contextlib.ExitStack() as cleanup:
        yield Ends(appliance, cleanup)


def test_a_producer_with_nothing_for_it_does_not_cost_a_consumer_its_first_steps(ends):
    ends.producer([range(1, 2)], first_step=50)
    consumer = ends.consumer([1])
    assert consumer.get(0.5) is None
    near = ends.producer([1])
    met(near)
    assert near.put([7], 2) and consumer.get(PATIENCE).number == 0


def test_a_thread_that_puts_and_gets_can_start_from_a_checkpoint(ends):
    consumer = ends.consumer([1])
    assert consumer.get(0) is None
    producer = ends.producer([1], first_step=100)
    met(producer)
    assert producer.put([7], PATIENCE) and consumer.get(PATIENCE).number == 100


def test_producers_that_begin_again_are_reported_once_the_old_ones_have_gone(ends):
    first, consumer = ends.producer([2]), ends.consumer([2])
    met(first)
    assert exchange(consumer, [(first, [1, 2])]).number == 0
    met(*(ends.producer([range(rank, rank + 1)]) for rank in range(2)))
    first.close()
    with pytest.raises(penstock.Error, match="has begun at step 0, .* none before 1") as error:
        consumer.get(PATIENCE)
    assert not isinstance(error.value, penstock.Unavailable)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_run_that_begins_again_before_the_old_is_missed_is_not_spliced_to_it(
    ends, appliance, ranks
):
    code = """import penstock, sys
rank = int(sys.argv[1])
producer = penstock.Appliance().producer("grid", "i8", [1])
producer.await_consumers()
producer.set_part([range(rank, rank + 1)])  # the second has nothing for it, and runs ahead
for _ in range(1 + 2 * rank):
    producer.put([1])
print(flush=True)
sys.stdin.read()"""
    consumer, old = ends.consumer([1], ahead=4), []
    assert consumer.get(0) is None
    with contextlib.ExitStack() as cleanup:
        for rank in reversed(range(ranks)):
            old.insert(0, cleanup.enter_context(subprocess.Popen(
                [sys.executable, "-c", code, str(rank)], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, env=environment(appliance))))
            old[0].stdout.readline()
        assert consumer.get(PATIENCE).number == 0
        for rank, each in enumerate(old):
            time.sleep(1.5 * rank)  # so that it is missed later
            each.kill()
    new = ends.producer([1])
    met(new)
    assert new.put([2], PATIENCE) and new.put([2], PATIENCE)
    with pytest.raises(penstock.Error, match="has begun at step 0, .* none before 1"):
        consumer.get(PATIENCE)


def test_a_run_from_a_checkpoint_spoils_no_step_that_is_whole(ends):
    old, consumer = ends.producer([1]), ends.consumer([1], ahead=8)
    assert consumer.get(0) is None
    met(old)
    assert all(old.put([1], PATIENCE) for _ in range(4))
    old.close()
    new = ends.producer([1], first_step=2)
    met(new)
    assert all(new.put([2], PATIENCE) for _ in range(3))
    assert [consumer.get(PATIENCE).elements[0] for _ in range(4)] == [1] * 4
    with pytest.raises(penstock.Error, match="has begun at step 2, .* none before 4"):
        consumer.get(PATIENCE)
    assert consumer.get(PATIENCE).elements[0] == 2


@pytest.mark.parametrize("closes_first", [False, True])
def test_a_producer_that_catches_up_with_the_others_is_not_taken_for_a_restart(ends, closes_first):
    stays, goes = ends.producer([1]), ends.producer([range(1, 2)])
    consumer = ends.consumer([2], ahead=4)
    met(stays, goes)
    exchange(consumer, [(stays, [1]), (goes, [2])])
    goes.close()
    assert stays.put([1], PATIENCE)
    heir = ends.producer([range(1, 2)])
    met(heir)
    assert heir.put([0], PATIENCE) and heir.put([3], PATIENCE)
    if closes_first:
        heir.close()
        stays.close()
    assert list(consumer.get(PATIENCE).elements) == [1, 3]
    stays.close()
    heir.close()
    assert consumer.get(0.3) is None


def test_a_late_producer_with_nothing_for_it_is_not_taken_for_a_restart(ends):
    own, consumer = ends.producer([1]), ends.consumer([1])
    met(own)
    assert exchange(consumer, [(own, [1])]).number == 0
    ends.producer([range(1, 2)])
    assert consumer.get(0.5) is None
    own.close()
    assert consumer.get(0.5) is None


def test_a_hole_is_reported_though_producers_keep_changing_their_parts(ends):
    producer, consumer = ends.producer([2]), ends.consumer([2], skips=True)
    assert consumer.get(0) is None
    met(producer)
    producer.set_part([1])
    assert producer.put([1], PATIENCE)
    with pytest.raises(penstock.Unavailable, match="step 0: 1 of its 2 elements"):
        wait_until(lambda: producer.set_part([1]) or consumer.get(0.1), "the error")


def test_a_producer_that_dies_between_two_steps_is_named_to_a_slow_consumer(ends, appliance):
    code = """import penstock, sys
producer = penstock.Appliance().producer("grid", "i8", [1])
producer.await_consumers()
producer.put([5])
sys.stdin.read()"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE,
                          env=environment(appliance)) as other:
        slow = ends.consumer([1], ahead=0)
        assert slow.get(PATIENCE).number == 0
        other.send_signal(signal.SIGKILL)
        time.sleep(6.5)  # its program works on that step for longer than a silence may last
        with pytest.raises(penstock.Unavailable, match=rf"step 1: .*\[{other.pid}\] .* has failed"):
            slow.get(PATIENCE)


def test_an_end_whose_channel_has_gone_still_sleeps(ends, appliance):
    producer, consumer = ends.producer([1]), ends.consumer([1])
    met(producer)
    appliance.ctl("channel", "rm", "grid", "--force")
    before = time.process_time()
    time.sleep(4)
    assert time.process_time() - before < 1
    assert list(exchange(consumer, [(producer, [7])]).elements) == [7]


def test_an_end_that_has_met_nobody_fails_once_its_channel_has_gone(ends, appliance):
    appliance.ctl("channel", "add", "other", "--schema", "array")
    producer = ends.producer([1])
    with penstock.Appliance(appliance.socket).consumer("other", "i8", [1]) as consumer:
        for channel in ("grid", "other"):
            appliance.ctl("channel", "rm", channel, "--force")
        for call in (consumer.get, producer.await_consumers, lambda _: producer.put([1])):
            with pytest.raises(penstock.Error, match="there is no channel"):
                call(PATIENCE)
