"""Derived channels, their placement and direct channels, through the built programs."""
import contextlib
import itertools
import json
import signal
import subprocess
import threading

import pytest

from rig import iex, network, programs
from rig.itch import adds
from rig.waiting import PATIENCE, wait_until

IDL = """
struct Tick { @key string symbol; int64 n; sequence<int32> data; };
struct Scaled { int64 n; int64 value; sequence<int32> data; };
"""
SCALE = """param long by = 10;
{
  output.n = input.n;
  output.data = input.data;
  output.value = input.n * by / (input.n != -1);
  return 1;
}"""


def ticks(numbers, size=0):
    return [{"symbol": f"S{n % 3}", "n": n, "data": [n] * size} for n in numbers]


def scaled(numbers, by=10, size=0):
    return [{"n": n, "value": n * by, "data": [n] * size} for n in numbers]


class Plant:
    """An appliance with two workers and the channel `ticks`."""

    def __init__(self, appliance, folder, *options):
        self.appliance = appliance
        self.ctl = appliance.ctl
        self._folder = folder
        self._names = itertools.count()
        self.ctl("schema", "add", self.file(IDL))
        self.ctl("channel", "add", "ticks", "--schema", "Tick", *options)

    def file(self, text, name=None):
        path = self._folder / (name or str(next(self._names)))
        path.write_text(text)
        return path

    def derive_scaled(self, *options):
        code = self.file(SCALE, "scale.tc")
        self.ctl("derive", "out", "--from", "ticks", "--code", code, "--schema", "Scaled", *options)

    def publish(self, events, channel="ticks"):
        self.ctl("publish", channel, self.file("".join(json.dumps(e) + "\n" for e in events)))

    def stats(self, channel):
        return self.appliance.json("stats")["channels"][channel]

    def tail(self, channel, *options):
        return Tail(*self.appliance.tail(channel, "--json", *options))


class Tail:
    def __init__(self, process, out, err):
        self.process, self._out, self.err = process, out, err

    def events(self):
        return list(map(json.loads, self._out.read_text().split("\n")[:-1]))

    def wait_for(self, count):
        wait_until(lambda: self._out.read_bytes().count(b"\n") >= count, f"{count} events")
        return self.events()


class Publisher:
    """One `penctl publish` that stays open."""

    def __init__(self, plant):
        self.process = subprocess.Popen(
            programs.command("penctl", "publish", "ticks"), stdin=subprocess.PIPE, bufsize=0,
            env=plant.appliance.environment,
        )
        self.count = 0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._go_on)

    def send(self, events):
        self.process.stdin.write("".join(json.dumps(each) + "\n" for each in events).encode())

    def _go_on(self):
        with contextlib.suppress(BrokenPipeError):  # `close` gives its exit code
            while not self._stop.wait(0.001):
                self.send(ticks(range(self.count, self.count + 5)))
                self.count += 5

    def start_counting(self):
        self._thread.start()

    def close(self):
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()
        self.process.stdin.close()
        return self.process.wait(PATIENCE)


@pytest.fixture
def new_plant(new_appliance, tmp_path):
    config = "[dataplane]\nworkers = 2\n"
    return lambda *options: Plant(new_appliance(config).start(), tmp_path, *options)


@pytest.fixture
def plant(new_plant):
    return new_plant()


@pytest.fixture
def new_publisher():
    made = []
    yield lambda plant: made.append(Publisher(plant)) or made[-1]
    for each in made:
        each.process.kill()
        each.close()


def test_parameters_code_and_pauses_change_live_and_outlast_a_restart(plant):
    plant.derive_scaled("--param", "by=2")
    tail = plant.tail("out")
    plant.publish(ticks([1]))
    tail.wait_for(1)
    plant.ctl("channel", "pause", "out")
    plant.publish(ticks([2, 3], size=9000))
    assert plant.stats("out")["queued"] == 2
    plant.ctl("channel", "set", "out", "--code", plant.file(SCALE.replace("* by", "* -by")))
    plant.ctl("channel", "resume", "out")
    assert tail.wait_for(3) == scaled([1], 2) + scaled([2, 3], -2, 9000)

    plant.ctl("channel", "set", "out", "--param", "by=7", "--worker", "1")
    assert plant.appliance.stop() == 0
    plant.appliance.start()
    tail = plant.tail("out")
    plant.publish(ticks([4]))
    assert tail.wait_for(1) == scaled([4], -7)
    assert plant.stats("out")["worker"] == 1


def test_state_outlasts_penstockd_and_new_code_that_declares_the_same(plant):
    def code(text):
        return plant.file(f"state {text} output.value = sum += input.n; return 1;")

    plant.ctl("derive", "out", "--from", "ticks", "--code", code("long sum;"), "--schema", "Scaled")
    plant.publish(ticks([3, 4]))
    plant.appliance.stop(signal.SIGKILL)
    plant.appliance.start()
    plant.ctl("channel", "set", "out", "--code", code("long sum; output.n = 1;"))
    tail = plant.tail("out")
    plant.publish(ticks([6]))
    tail.wait_for(1)
    changed = plant.appliance.run("channel", "set", "out", "--code", code("int sum;"))
    assert "state has been dropped" in changed.stderr
    plant.publish(ticks([6]))
    assert [each["value"] for each in tail.wait_for(2)] == [9, 6]


def test_a_fault_is_counted_and_reported_with_its_line(plant):
    plant.derive_scaled("--at", "source")
    tail = plant.tail("out")
    plant.publish(ticks([1, -1, 2, -1]))
    assert tail.wait_for(2) == scaled([1, 2])
    wait_until(lambda: plant.stats("out")["faults"] == 2, "the count")
    place = "scale.tc:5:18: division by zero"
    assert plant.stats("out")["code_fault"] == place
    assert place in plant.ctl("graph", "--interval", "1ms")
    wait_until(lambda: place in plant.appliance.logs(), "the log")


def test_what_cannot_work_is_refused_with_the_reason(plant):
    plant.derive_scaled()
    plant.ctl("derive", "a", "--from", "ticks")
    plant.ctl("derive", "b", "--from", "a")
    counter = plant.file("state int n; return n++;")
    for words, reason in [
        ("channel set a --from b", "makes a cycle: a -> b -> a"),
        ("channel set a --from a", "cycle"),
        ("channel set a --from out", "takes events of Tick, and 'out' has Scaled"),
        ("channel set a --param x=1", "has no code"),
        ("channel set out --param bye=1", "did you mean 'by'?"),
        ("channel set out --no-code", "needs code"),
        ("channel set out --worker 2", "from 0 to 1"),
        ("channel set b --at source", "'a' has no publishers"),
        ("channel pause ticks", "is not derived"),
        ("channel rm a", "channel 'b' derives from 'a'"),
        ("publish a", "it is derived"),
        ("derive c --from tick", "did you mean 'ticks'?"),
        ("derive c --from a --from a", "twice"),
        ("derive c --from a --schema Scaled", "it takes --code"),
        ("derive c --from a --filter nn>1", "did you mean 'n'?"),
        ("derive c --from a --filter symbol/**/matches'('", "channel 'c'"),
        ("derive c --from a --max-queue-size 1KiB", "from 64KiB to 16GiB"),
        ("derive c --from ticks --filter n{1}>1 --at source", "looks back"),
        (f"derive c --from ticks --code {counter} --at consumer", "keeps state"),
        (f"derive c --from ticks --code {counter} --max-steps 1", "from 100 to"),
    ]:
        assert reason in plant.appliance.refusal(*words.split()), words
    plant.ctl("channel", "rm", "a", "--force")
    assert [each["name"] for each in plant.appliance.json("channel", "ls")] == ["out", "ticks"]


def test_the_graph_shows_merges_queues_and_keeps_a_filter_as_text(plant):
    plant.ctl("channel", "add", "more", "--schema", "Tick")
    plant.ctl("derive", "all", "--from", "ticks", "--from", "more", "--filter", 'symbol != "\\\\"')
    plant.ctl("channel", "pause", "all")
    plant.publish(ticks(range(7)), "more")
    nodes = {each["name"]: each for each in plant.appliance.json("graph", "--interval", "1ms")}
    queues = [(source["name"], source["queued"]) for source in nodes["all"]["sources"]]
    assert queues == [("ticks", 0), ("more", 7)]
    assert plant.ctl("graph", "--interval", "1ms").count("-> all") == 2
    dot = plant.ctl("graph", "--dot", "--interval", "1ms")
    assert '"more" -> "all" [label="0/s, 7 queued"];' in dot
    assert r'where symbol != \"\\\\\"\npaused' in dot


def test_a_feeds_slice_is_still_a_feed(appliance, new_handler):
    feed = appliance.add_feed()
    appliance.ctl("derive", "large", "--from", "nasdaq", "--filter", "shares > 90")
    handler = new_handler()
    appliance.ctl("sub", "add", "desk", "--channel", "large", "--to", handler.address)
    feed.play(adds(1, 100))
    assert handler.wait_for(10) == adds(91, 100)
    handler.ask(appliance.json("sub", "ls")[0]["recovery"], 2, 1)
    assert handler.wait_for(11)[-1:] == adds(92, 92)

    line = network.new_address()
    appliance.ctl("channel", "add", "iex", "--schema", "iex_tops", "--listen", line)
    appliance.ctl("derive", "odd", "--from", "iex", "--filter", "size % 2 == 1")
    desk = new_handler()
    appliance.ctl("sub", "add", "odd", "--channel", "odd", "--to", desk.address)
    network.send(line, [iex.packet(1, [iex.trade(n) for n in range(5)])])
    [packet] = wait_until(lambda: [p for p in map(iex.parse, desk.datagrams) if p.messages], "it")
    assert (packet.protocol, packet.messages) == (0x8003, [iex.trade(1), iex.trade(3)])


def test_code_moves_between_all_placements_without_a_trace(plant, new_publisher):
    plant.derive_scaled("--filter", "n % 2 == 0")
    tails = [plant.tail("out"), plant.tail("out", "--filter", "n % 3 == 0")]
    publisher = new_publisher(plant)
    publisher.start_counting()
    signs = {"source": "made_at_source", "consumer": "left_to_consumers", "appliance": "events"}
    for at in ["source", "consumer", "source", "appliance", "consumer", "appliance"]:
        plant.ctl("channel", "set", "out", "--at", at)
        before = plant.stats("out")[signs[at]]
        wait_until(lambda: plant.stats("out")[signs[at]] > before + 20, f"events at the {at}")
    assert publisher.close() == 0
    for tail, step in zip(tails, [2, 6]):
        wanted = scaled(range(0, publisher.count, step))
        assert tail.wait_for(len(wanted)) == wanted
        assert "warning" not in tail.err.read_text()


@pytest.mark.parametrize("at", ["source", "consumer"])
def test_a_relink_between_placed_channels_loses_nothing(plant, new_publisher, at):
    code = plant.file(SCALE)
    for name in "ab":
        plant.ctl("derive", name, "--from", "ticks", "--code", code, "--schema", "Scaled",
                  "--at", at)
    plant.ctl("derive", "out", "--from", "a")
    tail = plant.tail("out")
    if at == "consumer":
        plant.tail("b")
    publisher = new_publisher(plant)
    publisher.start_counting()
    if at == "source":
        wait_until(lambda: plant.stats("a")["made_at_source"] > 0, "outputs from the source")
    for name in "ba" * 4:
        plant.ctl("channel", "set", "out", "--from", name)
    assert publisher.close() == 0
    assert tail.wait_for(publisher.count) == scaled(range(publisher.count))


def test_a_new_filter_on_demand_begins_where_the_old_one_ends(new_plant, new_publisher):
    plant = new_plant("--on-demand")
    plant.ctl("derive", "out", "--from", "ticks", "--filter", "n % 2 == 0")
    tail = plant.tail("out")
    publisher = new_publisher(plant)
    publisher.start_counting()
    for odd in [1, 0, 1, 0]:
        tail.wait_for(len(tail.events()) + 10)
        plant.ctl("channel", "set", "out", "--filter", f"n % 2 == {odd}")
    numbers = [event["n"] for event in tail.wait_for(len(tail.events()) + 10)]
    assert {b - a for a, b in itertools.pairwise(numbers)} <= {1, 2, 3}


def test_new_code_applies_behind_a_pause_at_the_source_too(plant):
    plant.derive_scaled("--at", "source")
    tail = plant.tail("out")
    plant.ctl("channel", "pause", "out")
    plant.publish(ticks([1]))
    plant.ctl("channel", "set", "out", "--param", "by=7")
    plant.ctl("channel", "resume", "out")
    assert tail.wait_for(1) == scaled([1], by=7)


def test_the_appliance_runs_the_code_while_a_subscriber_cannot(plant):
    plant.derive_scaled("--at", "consumer")
    able = plant.tail("out")
    plant.publish(ticks([1, -1], size=9000))
    wait_until(lambda: "scale.tc:5:18: division by zero" in able.err.read_text(), "the notice")
    assert (plant.stats("out")["at"], plant.stats("out")["events"]) == ("consumer", 0)
    unable = plant.tail("out", "--filter", "!(n{1} > 99) || true")
    assert plant.stats("out")["at"] == "appliance"
    plant.publish(ticks([2]))
    assert able.wait_for(2) == scaled([1], size=9000) + scaled([2])
    assert unable.wait_for(1) == scaled([2])


def test_the_appliance_runs_the_code_for_a_stream_that_conflates(plant):
    plant.ctl("derive", "out", "--from", "ticks", "--code", plant.file("return input.n > 0;"),
              "--at", "consumer")
    lease = {"channel": "out", "framing": "native", "runs_code": True}
    for name, more, at in [("a", {}, "consumer"), ("b", {"conflate": "1s"}, "appliance")]:
        status, text = plant.appliance.call(
            "PUT", f"/v1/leases/{name}", {**lease, "to": network.new_address(), **more})
        assert status < 300, text
        assert plant.stats("out")["at"] == at


def test_a_filter_of_one_in_a_hundred_at_the_source_cuts_the_bytes_fiftyfold(plant):
    code = plant.file("return input.n % 100 == 0;")
    plant.ctl("derive", "out", "--from", "ticks", "--code", code)
    tail = plant.tail("out")
    events = ticks(range(10_000), size=4)
    plant.publish(events)
    whole = plant.stats("ticks")["bytes"]
    plant.ctl("channel", "set", "out", "--at", "source")
    plant.publish(events)
    assert tail.wait_for(200) == 2 * events[::100]
    assert 50 * (plant.stats("ticks")["bytes"] - whole) <= whole


def test_large_outputs_come_from_the_source(plant):
    plant.derive_scaled("--at", "source")
    tail = plant.tail("out")
    plant.publish(ticks([1, 2], size=90_000))
    assert tail.wait_for(2) == scaled([1, 2], size=90_000)
    assert (plant.stats("ticks")["events"], plant.stats("out")["made_at_source"]) == (0, 2)


def test_publishers_hold_back_what_nobody_wants_and_no_more(new_plant, new_publisher):
    plant = new_plant("--on-demand")
    plant.publish(ticks(range(100)))
    assert plant.stats("ticks")["events"] == 0

    publisher = new_publisher(plant)
    tails = []
    for n in range(3):
        tails.append(plant.tail("ticks", "--filter", f"n == {n}"))
        publisher.send(ticks([99, n]))
        assert tails[-1].wait_for(1) == ticks([n])
    assert plant.stats("ticks")["events"] == 3

    # With nobody to say what is wanted, everything is.
    plant.appliance.stop(signal.SIGKILL)
    plant.appliance.start()
    tail = plant.tail("ticks", "--filter", "n == 7")
    publisher.send(ticks([7]))
    assert tail.wait_for(1) == ticks([7])


def test_a_direct_channel_needs_its_appliance_only_for_introductions(new_plant, new_publisher):
    plant = new_plant("--direct")
    odd, every = plant.tail("ticks", "--filter", "n % 2 == 1"), plant.tail("ticks")
    plant.publish(ticks([1, 2], size=90_000))
    assert plant.stats("ticks")["events"] == 0

    # This one can be served only by the appliance.
    looking_back = plant.tail("ticks", "--filter", "n{1} == 3")
    publisher = new_publisher(plant)
    publisher.send(ticks([3, 6]))
    assert looking_back.wait_for(1) == ticks([6])
    looking_back.process.terminate()
    assert looking_back.process.wait(PATIENCE) == 0

    plant.appliance.stop(signal.SIGKILL)
    plant.appliance.kill_dataplane()
    publisher.send(ticks([7]))
    odd.wait_for(3)
    plant.appliance.start()
    late = plant.tail("ticks")
    publisher.send(ticks([9]))
    assert publisher.close() == 0
    assert odd.wait_for(4) == ticks([1], size=90_000) + ticks([3, 7, 9])
    assert every.wait_for(6) == ticks([1, 2], size=90_000) + ticks([3, 6, 7, 9])
    assert late.wait_for(1) == ticks([9])


def test_a_dead_appliance_holds_no_direct_subscriber_up(new_plant, new_publisher):
    plant = new_plant("--direct")
    direct = plant.tail("ticks", "--filter", "n == 99")
    plant.tail("ticks", "--filter", "n{1} == 3")
    publisher = new_publisher(plant)
    publisher.send(ticks([99]))
    direct.wait_for(1)
    plant.appliance.stop(signal.SIGKILL)
    plant.appliance.kill_dataplane()
    publisher.send(ticks([1] * 30, size=50_000) + ticks([99]))
    direct.wait_for(2)

    plant.appliance.start()
    assert publisher.close() == 0
    stats = plant.stats("ticks")
    assert stats["lost"] > 0 and stats["events"] + stats["lost"] >= 31


def test_a_frozen_direct_subscriber_holds_nobody_up_and_learns_its_loss(new_plant, new_publisher):
    plant = new_plant("--direct")
    frozen = plant.tail("ticks")
    publisher = new_publisher(plant)
    publisher.send(ticks([0]))
    frozen.wait_for(1)
    plant.appliance.stop(signal.SIGKILL)
    plant.appliance.start()
    wait_until(lambda: "new session" in frozen.err.read_text(), "numbers to begin again")
    well = plant.tail("ticks", "--filter", "n == 99")
    publisher.send(ticks([0]))
    frozen.wait_for(2)
    frozen.process.send_signal(signal.SIGSTOP)
    publisher.send(ticks([1] * 30, size=50_000) + ticks([99]))
    well.wait_for(1)
    frozen.process.send_signal(signal.SIGCONT)
    assert publisher.close() == 0
    wait_until(lambda: "were lost" in frozen.err.read_text(), "the notice")
    wait_until(
        lambda: f"events {len(frozen.events())} to 32 were" in frozen.err.read_text(), "all")
