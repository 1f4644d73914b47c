"""What an operator does to a cluster after a failure, and what clients see of it."""
import json
import shutil

import pytest

from rig import itch
from rig.cluster import OWN_ADDRESS, Tail, needs_etcd
from rig.waiting import wait_until

pytestmark = needs_etcd


@pytest.fixture
def cluster(new_cluster):
    return new_cluster()


def test_a_journal_says_what_it_missed_and_moves_by_way_of_a_second_home(cluster):
    cluster.start("abc")
    a, b = cluster["a"], cluster["b"]
    cluster.add_ticks("a", "--journal", "--home", "a,b")
    b.ctl("queue", "add", "work", "--channel", "ticks")
    cluster.publish("a", [1, 2], "--durable")
    wait_until(lambda: b.json("journal", "ticks")["last"], "the standby's journal")
    assert b.stop() == 0
    cluster.publish("a", [3, 4, 5], "--durable")
    cluster.start("b")
    cluster.await_standbys("a")
    cluster.publish("a", [6], "--durable")
    for way in (["--queue", "work"], ["--from", "start", *cluster.at("cb")]):
        done = b.run("tail", "ticks", "--json", "--limit", 3, *way)
        assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [1, 2, 6]
        assert "gap" in done.stderr and " 3 " in done.stderr, done.stderr

    a.ctl("channel", "set", "ticks", "--home", "b,c")
    wait_until(lambda: cluster.channel("b")["in_step"] == ["c"], "the new standby")
    cluster.publish("a", [7], "--durable")
    done = cluster["c"].run("tail", "ticks", "--json", "--limit", 1, "--from", "start")
    assert json.loads(done.stdout)["id"] == 7 and "gap" in done.stderr
    assert [each.name for each in (a.state / "journals").iterdir()] == ["ticks~removed"]


def test_a_cluster_outlasts_the_loss_of_etcd_and_so_do_its_subscribers(cluster, tmp_path):
    cluster.start("abc")
    a = cluster["a"]
    cluster.add_ticks("a", "--home", "a,b")
    a.ctl("channel", "set", "ticks", "--home", "b,a")
    wait_until(lambda: cluster.channel("a")["home"] == "b", "a second term")
    a.ctl("channel", "add", "old", "--schema", "Tick", "--home", "a")
    a.ctl("user", "add", "gone", "--role", "view")
    assert cluster["c"].stop() == 0
    a.ctl("user", "rm", "gone")
    a.ctl("channel", "rm", "old")
    a.ctl("channel", "add", "new", "--schema", "Tick", "--home", "a")
    cluster.publish("a", range(100))
    tail = Tail(a, where=cluster.at("ab"))
    cluster.publish("a", [100])
    wait_until(lambda: tail.ids() == [100], "the tick")

    assert a.stop() == cluster["b"].stop() == 0
    cluster.etcd.kill()
    shutil.rmtree(tmp_path / "etcd" / cluster.etcd.hosts[0])
    cluster.etcd.start()
    for name in "abc":
        (cluster[name].state / "cluster.json").unlink()
        cluster.start(name)
    cluster.await_standbys("a")
    wait_until(lambda: a.run("cluster", "status").returncode == 0, "all to be well")
    assert [each["name"] for each in cluster["c"].json("channel", "ls")] == ["new", "ticks"]
    assert cluster["c"].json("user", "ls") == []
    wait_until(lambda: all(cluster[name].json("status")["leases"] for name in "ab"), "the leases")
    cluster.publish("a", [101])
    wait_until(lambda: tail.ids() == [100, 101], "the next tick")
    assert "session" in tail.notices()


def test_orders_stay_followed_though_the_home_restarts_before_it_has_the_filters(
    cluster, new_handler
):
    cluster.start("ab")
    a, b = cluster["a"], cluster["b"]
    feed, desk = a.add_feed(host=cluster.hosts["a"]), new_handler(OWN_ADDRESS)
    wish = ["--channel", "nasdaq", "--filter", "shares == 2", "--follow", "order"]
    b.ctl("sub", "add", "desk", "--to", desk.address, *wish)
    cluster.etcd.kill()
    assert a.stop() == 0
    with cluster.switch.machines[cluster.hosts["a"]].entered():
        a.start()
    feed.play(itch.adds(1, 3))
    desk.wait_for(1)

    cluster.etcd.start()
    other = ["other", "--channel", "nasdaq", "--to", f"{OWN_ADDRESS}:9", "--filter", "shares == 9"]
    wait_until(lambda: b.run("sub", "add", *other).returncode == 0, "the home to have the filters")
    delete = itch.message("D", locate=1, order_ref=2)
    feed.play([delete])
    assert desk.wait_for(2) == [*itch.adds(2, 2), delete]


def test_why_looks_for_a_removed_subscription_only_in_the_journals_here(cluster):
    cluster.start("ab")
    cluster.add_ticks("a", "--journal", "--home", "a")
    a = cluster["a"]
    a.ctl("channel", "add", "earlier", "--schema", "Tick", "--journal", "--home", "b")
    a.ctl("sub", "add", "desk", "--channel", "ticks", "--to", f"{OWN_ADDRESS}:9")
    cluster.publish("a", [1], "--durable")
    a.ctl("sub", "rm", "desk")
    assert a.json("why", "desk", 1)["verdict"] == "delivered"


def test_a_publisher_is_told_a_size_that_the_links_can_carry(cluster, tmp_path):
    for name in "ab":
        cluster.prepare(name)
        cluster[name].config += (
            f'[[port]]\nname = "jumbo"\naddress = "{cluster.hosts[name]}"\nmtu = 9000\n')
        cluster.switch.machines[cluster.hosts[name]].run("ip link set eth0 mtu 9000")
    cluster.start("ab")
    cluster.add_ticks("a", "--home", "a", "--via", "jumbo")
    (tmp_path / "large").write_text(json.dumps({"id": 1, "key": 0, "note": "x" * 5000}))
    cluster["b"].ctl("publish", "ticks", tmp_path / "large")
    assert cluster["a"].json("stats")["channels"]["ticks"]["events"] == 1
