"""Real processes and a real etcd of three members, each in a network namespace, that fail."""
import signal

import pytest

from rig.cluster import Tail, needs_etcd, publishing
from rig.waiting import wait_until

pytestmark = needs_etcd


@pytest.fixture
def cluster(new_cluster):
    return new_cluster(3)


def timeline(cluster, name):
    return [each["text"] for each in cluster.status(name)["timeline"]]


def test_two_appliances_die_at_once_and_then_the_home_with_its_standby(cluster):
    cluster.start_chain("abcde")
    cluster.add_ticks("a", "--tolerance", 2, "--home", "a,b,c")
    far, roaming = Tail(cluster["e"], 3), Tail(cluster["e"], 10, cluster.at("cad"))
    with publishing(cluster.at("dbe")) as publisher:
        far.await_more()
        cluster.signal("cd", signal.SIGKILL)
        far.await_more()
        wait_until(lambda: cluster.flows("e") == {"a>b": "usual", "b>e": "bypass"}, "the bypass")
        cluster.start("cd")
        cluster.await_standbys("e")
        wait_until(lambda: cluster.flows("e").get("d>e") == "usual", "the usual way")
        roaming.await_more()
        cluster.signal("ab", signal.SIGKILL)
        wait_until(lambda: cluster.channel("e")["home"] == "c", "c to take over")
        far.await_more()
        count = publisher.finish()
    far.assert_complete(count)
    roaming.assert_complete(count)
    assert {"a is down", "e gets ticks from b", "c takes over ticks from a"} <= set(
        timeline(cluster, "e"))
    refusal = cluster["e"].refusal("cluster", "status")
    assert "a is down" in refusal and "b is down" in refusal


def test_a_partition_catches_up_when_it_heals(cluster):
    cluster.start_chain("abc")
    cluster.add_ticks("a")
    near, far = Tail(cluster["b"]), Tail(cluster["c"], 5)
    with publishing(cluster.at("a")) as publisher:
        far.await_more()
        others = [cluster.hosts["a"], cluster.hosts["b"], *cluster.etcd.hosts]
        cluster.switch.cut([cluster.hosts["c"]], others)
        wait_until(lambda: "c is down" in timeline(cluster, "a"), "its lease to expire")
        wait_until(lambda: "stale" in far.notices(), "the stream to say so")
        wait_until(lambda: cluster["c"].json("status")["cluster"]["fault"], "it to notice")
        assert "out of touch with the cluster" in cluster["c"].refusal("channel", "rm", "ticks")

        # Its watch cannot go on from where it was.
        cluster["a"].ctl("channel", "add", "later", "--schema", "Tick", "--home", "a")
        cluster.etcd.call("kv/compaction", {"revision": cluster.etcd.put("other", "")})
        near.await_more()
        cluster.switch.heal()
        wait_until(lambda: "later" in cluster["c"].ctl("channel", "ls"), "a new listing")
        wait_until(lambda: cluster["c"].run("cluster", "status").returncode == 0, "all to be well")
        count = publisher.finish()
    near.assert_complete(count)
    far.assert_complete(count)
    assert "its lease in etcd has expired" in cluster["c"].logs()


def test_a_paused_home_that_wakes_up_is_fenced_off(cluster):
    cluster.start_chain("abc")
    cluster.add_ticks("a")
    tails = [Tail(cluster[name]) for name in "abc"]
    with publishing(cluster.at("ac")) as publisher:
        tails[2].await_more()
        cluster.signal("a", signal.SIGSTOP)
        try:
            wait_until(lambda: cluster.channel("c")["home"] == "b", "b to take over")
            tails[2].await_more()
        finally:
            cluster.signal("a", signal.SIGCONT)
        cluster.await_standbys("c")
        assert cluster.channel("c")["appliances"]["a"]["state"] == "fed"
        count = publisher.finish()
    for tail in tails[1:]:
        tail.assert_complete(count)
    assert tails[0].ids() == sorted(set(tails[0].ids()))  # its lease may have run out meanwhile


def test_etcd_loses_its_leader_and_then_its_quorum(cluster):
    cluster.start_chain("abc")
    cluster.add_ticks("a")
    tail = Tail(cluster["c"], 5)
    add = ["sub", "add", "desk", "--channel", "ticks", "--to", "10.9.0.1:9", "--filter", "key = 7"]
    with publishing(cluster.at("b")) as publisher:
        tail.await_more()
        cluster.etcd.kill(cluster.etcd.leader())
        wait_until(lambda: cluster["c"].run(*add).returncode == 0, "a new leader")
        tail.await_more()

        cluster.etcd.kill(cluster.etcd.leader())
        wait_until(lambda: cluster["c"].json("status")["cluster"]["fault"], "it to notice")
        for change in (["sub", "rm", "desk"], ["user", "add", "ann", "--role", "view"],
                       ["cluster", "drain", "b"]):
            refusal = cluster["c"].refusal(*change)
            assert "out of touch with the cluster: etcd at" in refusal
            assert refusal.endswith("nothing was changed\n")
        Tail(cluster["c"], 2).await_more()  # which needs no new filter on any link
        cluster["b"].kill_dataplane()
        tail.await_more()

        cluster.etcd.start()
        wait_until(lambda: cluster["c"].run("sub", "rm", "desk").returncode == 0, "a quorum")
        count = publisher.finish()
    tail.assert_complete(count)
