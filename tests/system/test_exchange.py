"""Distributed arrays, between producers and consumers of libpenstock's Python package."""
import concurrent.futures
import contextlib
import itertools
import random
import signal
import subprocess
import sys

import numpy as np
import pytest

from rig import programs
from rig.arrays import Ends, exchange, met
from rig.cluster import needs_etcd
from rig.python import environment, penstock
from rig.topology import Machine
from rig.waiting import PATIENCE, wait_until

PARTICLE = np.dtype([("x", "f4"), ("mass", "f4"), ("kind", "i2")])


@pytest.fixture
def ends(appliance):
    with contextlib.ExitStack() as cleanup:
        yield Ends(appliance, cleanup)


def cut(whole, part):
    return whole[np.ix_(*(np.array(each.indices(), int) for each in part))]


def random_distribution(dice, shape, most):
    """Parts that tile the array."""
    def shares(extent, count):
        cuts = sorted(dice.choices(range(extent + 1), k=count - 1))
        sizes = [end - start for start, end in zip([0, *cuts], [*cuts, extent])]
        length = dice.randint(1, 4)
        share = dice.choice([lambda rank: penstock.block(extent, rank, count),
                             lambda rank: penstock.cyclic(extent, rank, count, length),
                             lambda rank: penstock.sized(sizes, rank)])
        return [share(rank) for rank in range(count)]

    counts = [1] * len(shape)
    for factor in most:
        counts[dice.randrange(len(shape))] *= factor
    return [list(each) for each in itertools.product(*map(shares, shape, counts))]


def redistribute(ends, seed, rounds, extent):
    """Four producers and six consumers, who all have other parts at each step."""
    dice = random.Random(seed)
    producers = [ends.producer([0]) for _ in range(4)]
    consumers = [ends.consumer([0], ahead=0) for _ in range(6)]
    with concurrent.futures.ThreadPoolExecutor(10) as threads:
        for step in range(rounds):
            shape = [dice.randint(1, extent) for _ in range(dice.randint(1, 3))]
            whole = np.random.default_rng(step).integers(0, 1 << 60, shape)
            given = random_distribution(dice, shape, [2, 2])
            taken = random_distribution(dice, shape, [2, 3])
            if step == 0:
                # Each must be wanted by all, or it would not wait for all.
                given = [[penstock.cyclic(24, rank, 4)] for rank in range(4)]
                taken = [[penstock.block(24, rank, 6)] for rank in range(6)]
                whole = np.arange(24)
            for end, part in zip([*producers, *consumers], [*given, *taken]):
                end.set_part(part)
            steps = [threads.submit(each.get, PATIENCE) for each in consumers]
            met(*producers if step == 0 else [])
            puts = [threads.submit(each.put, cut(whole, part), PATIENCE)
                    for each, part in zip(producers, given)]
            for each, part in zip(steps, taken):
                assert (each.result().number, each.result().part) == (step, part)
                assert np.array_equal(each.result().elements, cut(whole, part))
            assert all(each.result() for each in puts)


def test_random_distributions_give_what_a_gather_and_a_scatter_would(ends):
    redistribute(ends, 1, 150, 30)


def test_the_same_when_a_twentieth_of_the_packets_is_lost(new_appliance):
    with contextlib.closing(Machine()) as machine, contextlib.ExitStack() as cleanup:
        for words in ("ip link set lo mtu 1500", "ethtool -K lo tx-udp-segmentation off"):
            machine.run(words)
        machine.lose(5)
        cleanup.enter_context(machine.entered())
        redistribute(Ends(new_appliance().start(), cleanup), 2, 15, 50)
        assert machine.lost() > 50


@needs_etcd
def test_its_ends_may_be_at_different_appliances_of_a_cluster(new_cluster):
    cluster = new_cluster()
    cluster.start_chain("ab")
    with contextlib.ExitStack() as cleanup:
        producer = Ends(cluster["a"], cleanup).producer([3])
        wait_until(lambda: "grid" in cluster["b"].ctl("channel", "ls"), "the channel")
        far = penstock.Appliance(cluster["b"].socket, timeout=PATIENCE)
        consumer = cleanup.enter_context(far.consumer("grid", "i8", [3]))
        met(producer)
        assert list(exchange(consumer, [(producer, [4, 5, 6])]).elements) == [4, 5, 6]


def test_a_slow_consumer_holds_producers_back_or_skips_as_it_chooses(ends):
    producer = ends.producer([2])
    holder = ends.consumer([2], ahead=2)
    met(producer)
    assert holder.get(0) is None
    assert [producer.put([n, n], PATIENCE if n < 3 else 0.2) for n in range(4)] == [
        True, True, True, False]
    assert [holder.get(PATIENCE).elements[0] for _ in range(3)] == [0, 1, 2]
    holder.close()

    skipper = ends.consumer([2], skips=True)
    numbers = itertools.count(3)
    seen = []
    while len(seen) < 5:
        for number in itertools.islice(numbers, 20 if len(seen) % 2 else 1):
            assert producer.put([number, number], PATIENCE)
        if step := skipper.get(0.01):
            assert list(step.elements) == [step.number] * 2
            seen.append(step.number)
    assert seen == sorted(set(seen)) and seen[-1] - seen[0] > 20


def test_producers_and_consumers_come_and_go_between_steps(ends):
    stays, leaves = ends.producer([range(0, 2)]), ends.producer([range(2, 4)])
    consumer = ends.consumer([4])
    met(stays, leaves)
    assert list(exchange(consumer, [(stays, [0, 1]), (leaves, [2, 3])]).elements) == [0, 1, 2, 3]
    leaves.close()
    joins = ends.producer([range(1, 4)], first_step=1)
    stays.set_part([1])
    met(joins)
    assert list(exchange(consumer, [(stays, [4]), (joins, [5, 6, 7])]).elements) == [4, 5, 6, 7]

    consumer.close()
    late = ends.consumer([range(0, 4, 3)])
    assert late.get(0.1) is None
    for producer, index in ((stays, 0), (joins, 3)):
        producer.set_part([range(index, index + 1)])
    met(stays, joins)
    step = exchange(late, [(stays, [8]), (joins, [9])])
    assert (step.number, list(step.elements)) == (2, [8, 9])


@pytest.mark.parametrize("dtype", [PARTICLE, [("mass", "f8"), ("x", "f8")]])
def test_code_gives_the_same_at_either_end_and_is_switched_while_it_runs(ends, dtype):
    whole = np.zeros(5000, PARTICLE)
    whole["x"], whole["mass"] = np.arange(5000) % 7, np.arange(5000)
    parts = [[penstock.cyclic(5000, rank, 2, 3)] for rank in range(2)]
    puts = [(ends.producer(part, PARTICLE), cut(whole, part)) for part in parts]
    consumer = ends.consumer([5000], dtype, ahead=0)
    met(*(each for each, _ in puts))
    for at in ("producer", "consumer", "producer"):
        consumer.set_code("x > 2.5", "output.mass = input.mass * 2; return input.x < 6;", at)
        step = exchange(consumer, puts)
        assert np.array_equal(step.present, (whole["x"] > 2.5) & (whole["x"] < 6))
        assert np.array_equal(step.elements["mass"], 2 * whole["mass"] * step.present)
        consumer.set_code(code="output.x = 1 / (input.mass - 4000); return 1;", at=at)
        with pytest.raises(penstock.Unavailable, match=r"step \d+: .*element \[4000\]: code:1"):
            exchange(consumer, puts)
    consumer.set_code(code="output = input; output.mass *= 2; return 1;")
    assert np.array_equal(exchange(consumer, puts).elements["x"], whole["x"])
    consumer.set_code()
    step = exchange(consumer, puts)
    assert step.present is None and np.array_equal(step.elements["x"], whole["x"])


def test_a_step_that_is_not_whole_is_an_error_that_says_where(ends):
    top = ends.producer([range(0, 3), 2])
    bottom = ends.producer([range(2, 4), 2])
    consumer = ends.consumer([4, 2], ahead=0)
    met(top, bottom)

    def take():
        return exchange(consumer, [(each, np.ones(each.shape, int)) for each in (top, bottom)])

    with pytest.raises(penstock.Unavailable,
                       match=r"step 0: the producers .* have element \[2, 0\]"):
        take()
    top.set_part([range(0, 1), 2])
    with pytest.raises(penstock.Unavailable,
                       match=r"step 1: 2 of its 8 elements .* first \[1, 0\]"):
        take()
    top.set_part([range(0, 2), 2])
    assert take().number == 2

    consumer.close()
    consumer = ends.consumer([4, 2], "i4")
    met(top, bottom)
    with pytest.raises(penstock.Unavailable, match="step 3: at the producer .*'value'"):
        take()


def test_a_producer_that_dies_is_named_and_the_appliance_is_not_needed(ends, appliance):
    code = """import penstock, sys
producer = penstock.Appliance().producer("grid", "i8", [range(1, 2)])
producer.await_consumers()
print(flush=True)
producer.put([5])
sys.stdin.read()"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, env=environment(appliance)) as other:
        own, consumer = ends.producer([1]), ends.consumer([2])
        met(own)
        other.stdout.readline()
        assert list(exchange(consumer, [(own, [4])]).elements) == [4, 5]
        assert appliance.stop() == 0
        other.send_signal(signal.SIGKILL)
        with pytest.raises(penstock.Unavailable,
                           match=rf"step 1: .*\[{other.pid}\] at .* has failed"):
            exchange(consumer, [(own, [6])])
    own.set_part([2])
    assert list(exchange(consumer, [(own, [7, 8])]).elements) == [7, 8]


def test_a_step_waits_for_a_producer_that_had_nothing_of_it_before(ends):
    near, far, consumer = ends.producer([2]), ends.producer([2]), ends.consumer([2])
    met(near, far)
    far.set_part([range(2, 4)])
    exchange(consumer, [(near, [1, 2]), (far, [3, 4])])
    assert near.put([1, 2], PATIENCE) and consumer.get(0.2) is None
    far.set_part([range(1, 4)])
    with pytest.raises(penstock.Unavailable, match=r"step 1: .* both have element \[1\]"):
        exchange(consumer, [(far, [2, 3, 4])])


def test_a_consumer_with_an_empty_part_keeps_its_place_among_the_steps(ends):
    producer, consumer = ends.producer([1], first_step=1000), ends.consumer([1], ahead=0)
    met(producer)
    consumer.set_part([0])
    consumer.set_code("value > 0")
    step = exchange(consumer, [(producer, [1])])
    assert (step.number, step.elements.size, step.present.size) == (1000, 0, 0)
    assert consumer.get(0.1) is None


def test_a_producer_that_begins_again_is_reported(ends):
    first, consumer = ends.producer([1]), ends.consumer([1], ahead=0, skips=True)
    assert not first.await_consumers(0.2)
    assert consumer.get(0) is None
    met(first)
    assert exchange(consumer, [(first, [1])]).number == 0
    first.close()
    ends.producer([1])
    with pytest.raises(penstock.Error, match="has begun at step 0, .* none before 1"):
        consumer.get(PATIENCE)


def test_a_skipping_consumer_that_stands_still_is_passed_over(ends, appliance):
    code = """import penstock
with penstock.Appliance().consumer("grid", "i8", [100_000], skips=True) as consumer:
    print(consumer.get().number)"""
    producer = ends.producer([100_000])
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE,
                          env=environment(appliance)) as viewer:
        met(producer)
        viewer.send_signal(signal.SIGSTOP)
        assert producer.put(np.zeros(100_000, int))
        viewer.send_signal(signal.SIGCONT)
        # Had the producer waited until it gave the viewer up, they would never meet again.
        wait_until(lambda: producer.put(np.zeros(100_000, int)) and viewer.poll() == 0, "a step")
        assert int(viewer.stdout.read()) > 0


def test_mistakes_are_refused_with_their_cause(ends, appliance):
    appliance.ctl("channel", "add", "other", "--schema", "itch50", "--framing", "native")
    producer, consumer = ends.producer([2, 3]), ends.consumer([2, 3])
    for attempt, reason in [
        (lambda: penstock.Appliance(appliance.socket).producer("other", "f8", [1]),
         "--schema array"),
        (lambda: ends.producer([range(5, 2)]), "before its start"),
        (lambda: ends.producer([range(-1, 2)]), "count from 0"),
        (lambda: ends.producer(penstock.block(9, 0, 2)), "in brackets"),
        (lambda: ends.producer([1], "c16"), "cannot hold complex128"),
        (lambda: penstock.block(9, 2, 2), "no rank 2"),
        (lambda: ends.consumer([1], ahead=257), "at most 256 steps"),
        (lambda: ends.consumer([1 << 17, 1 << 17], ahead=9), "256GiB"),
        (lambda: producer.put(np.zeros((3, 2), int)), r"shape \(2, 3\)"),
        (lambda: producer.put(np.zeros((2, 3))), "cannot hold the step's float64"),
        (lambda: ends.producer([1], [("at", [("x", "f8"), ("y", "f8")])]).put(
            np.zeros(1, [("at", [("y", "f8"), ("x", "f8")])])), "cannot hold the step's"),
        (lambda: consumer.set_code("vaule > 1"), "vaule"),
        (lambda: consumer.set_code(code="state int n; { return ++n; }"), "no state"),
    ]:
        with pytest.raises(penstock.Error, match=reason):
            attempt()


def test_the_viewer_of_the_example_joins_late_and_sees_its_corner(appliance):
    appliance.ctl("channel", "add", "particles", "--schema", "array")
    output = subprocess.check_output([sys.executable, programs.ROOT / "examples/particles.py"],
                                     env=environment(appliance), text=True, timeout=4 * PATIENCE)
    counts = [int(line.split()[2]) for line in output.splitlines()]
    assert len(counts) == 3 and all(3000 < each < 4500 for each in counts)
