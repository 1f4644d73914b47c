"""Clients that have several appliances' addresses, and are served by one at a time."""
import json
import signal

import pytest

from rig.cluster import Tail, needs_etcd
from rig.orders import numbers_in
from rig.waiting import PATIENCE, wait_until

pytestmark = needs_etcd


@pytest.fixture
def cluster(new_cluster):
    return new_cluster()


def leases(cluster, names):
    return [cluster[name].json("status")["leases"] for name in names]


def test_subscribers_that_turn_to_the_standby_do_not_keep_it_from_taking_over(cluster):
    cluster.start("ab")
    cluster.add_ticks("a", "--home", "a,b")
    tails = [Tail(cluster["a"], keys, [*cluster.at("ab"), "--conflate", "10ms"])
             for keys in (1, 2, 3)]
    cluster.signal("a", signal.SIGKILL)
    wait_until(lambda: cluster.channel("b")["home"] == "b", "b to take over")
    wait_until(lambda: leases(cluster, "b") == [3], "the leases")
    cluster.publish("b", [1])
    wait_until(lambda: all(each.ids() == [1] for each in tails), "the tick")


def test_turning_to_an_appliance_that_has_forgotten_is_reported_if_the_filter_looks_back(cluster):
    cluster.start("abc")
    cluster.add_ticks("a", "--home", "a")
    tails = [cluster["a"].tail("ticks", "--json", "--filter", each, *cluster.at("cb"))
             for each in ("id > 0", "id > id{1} || !has(id{1})")]

    def publish(number):
        cluster.publish("a", [number])
        wait_until(lambda: all(number in numbers_in(out.read_text(), "id") for _, out, _ in tails),
                   "the tick")
    publish(1)
    assert cluster["b"].stop() == 0
    cluster.start("b")
    wait_until(lambda: leases(cluster, "b") == [2], "the leases")
    publish(2)
    cluster.signal("c", signal.SIGKILL)
    publish(3)
    assert ["missed" in said.read_text() for _, _, said in tails] == [False, True]


def test_a_subscriber_passes_over_an_appliance_that_cannot_serve_it(cluster):
    cluster.start("abc")
    cluster.add_ticks("a", "--journal", "--home", "a,b")
    tail = Tail(cluster["a"], where=[*cluster.at("acb"), "--snapshot"])
    assert cluster["a"].stop() == 0
    wait_until(lambda: leases(cluster, "cb") == [0, 1], "a lease at the other home")
    cluster.publish("b", [1], "--durable")
    wait_until(lambda: tail.ids() == [1], "the tick")


@pytest.mark.parametrize("way", ["--member", "--queue"])
def test_one_that_only_its_own_appliance_can_serve_waits_for_that(cluster, way):
    cluster.start("ab")
    cluster.add_ticks("a", "--journal", "--home", "a")
    process, out, _ = cluster["a"].tail("ticks", "--json", way, "work", *cluster.at("ab"))
    assert cluster["a"].stop() == 0
    wait_until(lambda: "a is down" in cluster["b"].run("cluster", "status").stderr, "b to notice")
    cluster["b"].kill_dataplane()  # the time that this takes lets the client try b
    wait_until(cluster["b"].is_ready, "a new data plane")
    cluster.start("a")
    wait_until(lambda: way == "--queue" or leases(cluster, "a") == [1] or process.poll(), "it")
    cluster.publish("a", [1], "--durable")
    wait_until(lambda: out.read_text().endswith("\n") or process.poll(), "the tick")
    assert json.loads(out.read_text())["id"] == 1


def test_a_refusal_for_one_client_moves_no_other(cluster):
    from rig.python import penstock  # which skips only this test where there is no package

    cluster.start("ab")
    cluster.add_ticks("a", "--journal", "--home", "a")
    plant = penstock.Appliance(cluster.at("ab")[1], timeout=PATIENCE)
    with plant.subscribe("ticks", durable="desk") as subscriber:
        with pytest.raises(penstock.Error, match="no field 'kee'"):
            plant.subscribe("ticks", filter="kee == 1")
        for number in (1, 2, 3):
            cluster.publish("a", [number], "--durable")
            assert subscriber.poll(PATIENCE)["id"] == number


@pytest.mark.parametrize("addresses", ["abc", "bac"])
def test_a_subscriber_passes_over_a_drained_appliance(cluster, addresses):
    cluster.start("abc")
    cluster.add_ticks("c", "--home", "c")
    cluster["b"].ctl("cluster", "drain", "b")
    Tail(cluster["a"], where=[*cluster.at(addresses), "--conflate", "10ms"])
    assert cluster["a"].stop() == 0
    wait_until(lambda: leases(cluster, "bc") == [0, 1], "a lease at the third")


def test_a_durable_subscription_is_not_made_again_at_another_home(cluster):
    cluster.start("ab")
    cluster.add_ticks("a", "--journal", "--home", "a,b")
    a, b = cluster["a"], cluster["b"]
    a.ctl("queue", "add", "desk", "--channel", "ticks", "--durable", "--filter", "id > 0")
    cluster.publish("a", [1], "--durable")
    tail = ["tail", "ticks", "--json", "--limit", 1, "--durable", "desk", *cluster.at("ba")]
    assert json.loads(b.ctl(*tail))["id"] == 1
    assert "has the filter" in b.refusal(*tail, "--filter", "id > 1")
    assert a.stop() == 0
    assert "cannot tell where 'desk' is" in b.refusal(*tail)
    assert b.json("queue", "ls") == []


def test_a_new_queue_is_made_at_the_first_home_whatever_others_have_its_name(cluster):
    cluster.start("abc")
    cluster.add_ticks("a", "--journal", "--home", "a,b")
    c = cluster["c"]
    c.ctl("channel", "add", "other", "--schema", "Tick", "--journal", "--home", "c")
    c.ctl("queue", "add", "work", "--channel", "other")
    c.tail("ticks", "--queue", "work", *cluster.at("cba"))
    assert [len(cluster[name].json("queue", "ls")) for name in "ab"] == [1, 0]


def test_a_queue_outlasts_its_channels_absence_and_is_told_what_it_missed(cluster, tmp_path):
    cluster.start("ab")
    cluster.add_ticks("a", "--journal", "--home", "a")
    a, b = cluster["a"], cluster["b"]
    a.ctl("queue", "add", "desk", "--channel", "ticks", "--durable")
    cluster.publish("a", [1], "--durable")
    for text in ("version = 1\n", b.ctl("export")):
        (file := tmp_path / "plant.toml").write_text(text)
        b.ctl("apply", file)
    cluster.publish("a", [2], "--durable")
    done = a.run("tail", "ticks", "--json", "--limit", 1, "--durable", "desk")
    assert json.loads(done.stdout)["id"] == 2 and "gap" in done.stderr, done.stderr
