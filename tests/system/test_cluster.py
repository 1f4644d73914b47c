"""A cluster in good health, as its operators and programs use it."""
import json
import signal

import pytest

from rig import iex, itch, network, programs
from rig.cluster import OWN_ADDRESS, TICK, Tail, needs_etcd, publishing
from rig.waiting import wait_until
from rig.web import Api

pytestmark = needs_etcd


@pytest.fixture
def cluster(new_cluster):
    return new_cluster()


def add_feed(cluster, name, *options):
    return cluster[name].add_feed(*options, host=cluster.hosts[name])


def subscribe(appliance, name, handler, *options, channel="nasdaq"):
    appliance.ctl("sub", "add", name, "--channel", channel, "--to", handler.address, *options)
    return handler


def test_appliances_are_listed_by_name_whichever_joined_first(cluster):
    for name in "ba":
        cluster.start(name)
    listed = cluster["a"].json("cluster", "status")["appliances"]
    assert [each["name"] for each in listed] == ["a", "b"]


def test_a_feed_reaches_each_appliance_as_it_would_one(cluster, new_handler, tmp_path):
    cluster.start_chain("abc")
    feed = add_feed(cluster, "a")
    day = tmp_path / "day"
    programs.output_of(programs.run("penstock-feedgen", day, "--events", 4000))
    trade = json.loads(cluster["a"].ctl(
        "scan", day, "--schema", "itch50", "--json", "--filter", 'type == "E"').splitlines()[0])
    wishes = {"b": ["--filter", f'stock == "{trade["stock"]}" && type == "E"',
                    "--include", "status"],
              "c": ["--filter", 'side == "B" && shares >= 300', "--follow", "order"]}
    handlers = {name: subscribe(cluster[name], "desk", new_handler(OWN_ADDRESS), *wish)
                for name, wish in wishes.items()}
    subscribe(cluster["c"], "covered", handlers["c"],
              "--filter", 'side == "B" && shares >= 900', "--follow", "order")
    cluster["a"].ctl("replay", day, "--to", feed.address, "--rate", 20000, "--end-session")
    for name, wish in wishes.items():
        cluster["a"].ctl("scan", day, "--schema", "itch50", *wish, "--out", tmp_path / name)
        wanted = (tmp_path / name).read_bytes()
        wait_until(lambda: any(each.ends_session for each in handlers[name].packets()), "the end")
        assert wanted and mold_file(handlers[name]) == wanted
    carried = {each["to"]: each["events"] for each in cluster.status("b")["flows"]
               if each["kind"] != "idle"}
    assert carried["c"] == len(handlers["c"].messages()) < carried["b"] < 4000
    assert cluster.channel("a", "nasdaq")["appliances"]["c"] == {
        "state": "fed", "hops": 2, "filters": 1, "lost": 0}

    assert "subscriptions at appliance 'b'" in cluster["a"].refusal("channel", "rm", "nasdaq")
    (tmp_path / "empty.toml").write_text("version = 1")
    assert "at appliance 'b'" in cluster["a"].refusal("apply", tmp_path / "empty.toml")
    cluster["a"].ctl("channel", "rm", "nasdaq", "--force")
    assert "removed channel 'nasdaq' and its 1 streams" in cluster["b"].logs()
    assert cluster["c"].json("sub", "ls") == cluster["b"].json("channel", "ls") == []
    assert cluster.etcd.keys("state/channels/") == []


def test_an_iex_feed_crosses_links_on_ports_of_dpdk(cluster, new_handler):
    for name, address in (("a", "10.9.0.101"), ("b", "10.9.0.102")):
        cluster.prepare(name, port=f'driver = "af_packet"\ninterface = "eth0"\n'
                                   f'address = "{address}/24"')
    cluster.start_chain("ab")
    line = "10.9.0.101:5000"
    cluster["a"].ctl("channel", "add", "iex", "--schema", "iex_tops", "--listen", line)
    desk = subscribe(cluster["b"], "odd", new_handler(OWN_ADDRESS), "--filter", "size % 2 == 1",
                     channel="iex")
    network.send(line, [iex.packet(1, [iex.trade(n) for n in range(5)])])
    [packet] = wait_until(lambda: [p for p in map(iex.parse, desk.datagrams) if p.messages], "it")
    assert (packet.protocol, packet.messages) == (0x8003, [iex.trade(1), iex.trade(3)])


def mold_file(handler):
    return b"".join(len(each).to_bytes(2, "big") + each for each in handler.messages())


@pytest.mark.parametrize("routing", ["content", "rendezvous"])
def test_any_layout_and_size_is_published_at_one_and_taken_at_another(cluster, tmp_path, routing):
    cluster.start_chain("abc")
    cluster.add_ticks("b", "--routing", routing, "--home", "b")
    derived = tmp_path / "derived.idl"
    derived.write_text(f"{TICK} struct Wide : Tick {{ double extra; }};")
    cluster["c"].ctl("schema", "add", derived)
    process, out, _ = cluster["c"].tail("ticks", "--json", "--as-sent", "--limit", 4)
    ticks = [{"id": size, "key": size % 7, "note": "x" * size, "extra": 0.5}
             for size in (1, 1100, 3_000_000, 2)]
    (tmp_path / "ticks").write_text("\n".join(map(json.dumps, ticks)))
    cluster["a"].ctl("publish", "ticks", tmp_path / "ticks", "--schema", "Wide")
    assert process.wait(30) == 0
    assert [json.loads(line) for line in out.read_text().splitlines()] == ticks


def test_a_derived_channel_runs_by_its_source_and_is_moved(cluster):
    cluster.start_chain("abc")
    cluster.add_ticks("a", "--home", "a")
    cluster["c"].ctl("derive", "few", "--from", "ticks", "--filter", "key == 0")
    assert cluster.channel("c", "few")["home"] == "a"
    tail = Tail(cluster["c"], channel="few")

    def ticks_carried():
        return sum(each["events"] for each in cluster.status("c")["flows"]
                   if each["channel"] == "ticks")

    with publishing(cluster.at("a")) as publisher:
        tail.await_more()
        assert ticks_carried() == 0
        cluster["b"].ctl("channel", "set", "few", "--home", "b")
        wait_until(lambda: "new session" in tail.notices(), "the move to show")
        tail.await_more()
        count = publisher.finish()
    assert cluster.channel("c", "few")["home"] == "b" and 0 < ticks_carried() < count / 5
    assert tail.ids()[0] == 10 and all(each % 10 == 0 for each in tail.ids())


def test_a_setting_that_suits_only_its_own_appliance_hinders_no_change_at_another(cluster):
    cluster.prepare("a", "[dataplane]\nworkers = 2\n")
    cluster.start("ab")
    cluster.add_ticks("a", "--home", "a")
    cluster["a"].ctl("derive", "few", "--from", "ticks", "--worker", 1)
    cluster["b"].ctl("channel", "set", "few", "--filter", "key < 4")
    assert "--worker must be" in cluster["b"].refusal("channel", "set", "few", "--worker", 2)


def test_draining_moves_the_home_and_the_traffic_and_loses_nothing(cluster):
    cluster.start_chain("abcd")
    cluster.add_ticks("a", "--home", "b,a")
    tail = Tail(cluster["d"])
    with publishing(cluster.at("d")) as publisher:
        tail.await_more()
        cluster["a"].ctl("cluster", "drain", "b")
        cluster["a"].ctl("cluster", "drain", "c")
        wait_until(lambda: cluster.flows("a").get("a>d") == "usual", "a way round both")
        assert "is drained" in cluster["b"].refusal("tail", "ticks")
        assert cluster["c"].stop() == 0
        cluster["a"].ctl("cluster", "status")
        cluster["a"].ctl("cluster", "rm", "c")
        tail.await_more()
        count = publisher.finish()
    tail.assert_complete(count)
    assert cluster.status("d")["links"] == [["a", "b"]]
    assert "is a home of channel 'ticks'" in (
        cluster["b"].stop(), cluster["a"].refusal("cluster", "rm", "b"))[1]


def test_soft_links_skip_those_that_only_forward(cluster):
    cluster.start_chain("abcd")
    cluster.add_ticks("a", "--mode", "fast")
    tail = Tail(cluster["d"])
    with publishing(cluster.at("a")) as publisher:
        wait_until(lambda: cluster.flows("a").get("a>d") == "soft", "a soft link")
        tail.await_more()
        count = publisher.finish()
    tail.assert_complete(count)
    assert cluster.channel("a")["appliances"]["d"]["hops"] == 1


def test_a_lone_appliance_brings_its_registry_and_a_new_machine_takes_its_place(
        cluster, new_handler):
    lone = cluster.prepare("a")
    options, lone.options = lone.options, []
    cluster.start("a")
    assert "is in no cluster" in lone.refusal("cluster", "status")
    assert "is in none" in lone.refusal("channel", "add", "x", "--schema", "itch50", "--listen",
                                        "127.0.0.1:9", "--tolerance", 2)
    feed = add_feed(cluster, "a")
    desk = subscribe(lone, "desk", new_handler(OWN_ADDRESS), "--filter", "shares > 1")
    lone.ctl("user", "add", "ann", "--role", "view")
    assert lone.stop() == 0
    lone.options = options
    cluster.start("ab")
    cluster["b"].ctl("user", "show", "ann")
    other = subscribe(cluster["b"], "desk", new_handler(OWN_ADDRESS))
    first = [itch.message("A", order_ref=1, shares=5)]
    feed.play(first)
    assert desk.wait_for(1) == other.wait_for(1) == first

    wait_until(lambda: cluster.etcd.keys("subscriptions/a/"), "the copy of its subscriptions")
    cluster.signal("a", signal.SIGKILL)
    refused = programs.run("penstockd", "--state-dir", lone.state)
    assert "belongs to a cluster; start it with --cluster" in programs.refusal_of(refused)
    wait_until(lambda: not cluster.etcd.keys("state/live/a"), "its lease to expire")
    feed._appliance = cluster.prepare("a")
    cluster.start("a")
    wait_until(lambda: cluster["b"].run("cluster", "status").returncode == 0, "all to be well")
    feed.play(first)
    assert desk.wait_for(2) == other.wait_for(2) == 2 * first
    assert len(desk.sessions()) == len(other.sessions()) == 2


def test_users_and_a_plant_file_hold_everywhere_once_the_command_returns(cluster, tmp_path):
    api = Api(f"{cluster.switch.add()}:8080", Api.new().token)
    cluster.hosts["b"] = api.address.partition(":")[0]
    cluster.prepare("b", api.table(tmp_path) + "plaintext = true\n")
    cluster.start("ab")
    cluster.add_ticks("a", "--tolerance", 2, "--depth", 5)
    cluster["a"].ctl("user", "add", "ann", "--role", "view")
    token = cluster["a"].json("token", "add", "ann")
    ann = Api(api.address, token["token"])
    assert ann.json("/v1/cluster")["name"] == "b"
    assert "key" not in json.dumps(ann.json("/v1/channels"))
    assert ann.metrics()["penstock_cluster_in_touch"] == 1
    assert ann.metrics()['penstock_channel_hops{channel="ticks"}'] == 1
    cluster["a"].ctl("token", "rm", token["id"])
    assert ann.call("GET", "/v1/cluster").status == 401

    plant = tmp_path / "plant.toml"
    plant.write_text(cluster["b"].ctl("export"))
    assert cluster["a"].json("apply", plant)["step_count"] == 0
    plant.write_text(plant.read_text().replace("tolerance = 2", "tolerance = 3"))
    cluster["b"].ctl("apply", plant)
    assert cluster["a"].json("channel", "show", "ticks")["cluster"] == {
        "homes": ["a", "b"], "routing": "content", "mode": "reliable", "tolerance": 3, "depth": 5}


def test_what_cannot_work_is_refused_and_leaves_no_trace(cluster, new_appliance, tmp_path):
    cluster.start("ab")
    cluster.add_ticks("a", "--journal")
    a, b = cluster["a"], cluster["b"]
    code = tmp_path / "all.tc"
    code.write_text("{ return 1; }")
    add = ["channel", "add", "new", "--schema", "Tick"]
    for appliance, words, reason in [
        (a, [*add, "--home", "z"], "the cluster has no appliance 'z'"),
        (a, [*add, "--home", "a,a"], "--home has 'a' twice"),
        (a, [*add, "--tolerance", 8], "--tolerance must be from 0 to 7"),
        (a, [*add, "--depth", 1], "--depth must be above the tolerance"),
        (a, [*add, "--direct"], "a cluster has neither"),
        (a, [*add, "--listen", "192.0.2.1:5000"], "192.0.2.1"),
        (a, ["derive", "new", "--from", "ticks", "--code", code, "--at", "consumer"],
         "with --home"),
        (a, ["channel", "set", "ticks", "--home", "b"], "keep one of its homes"),
        (b, ["tail", "ticks", "--from", "start"], "is on appliance 'a'"),
        (b, ["tail", "ticks", "--member", "m"], "need the only home"),
        (a, ["cluster", "link", "a", "a"], "not 'a' and itself"),
        (a, ["cluster", "link", "a", "b", "--remove"], "there is no link"),
        (a, ["cluster", "rm", "b"], "is up"),
    ]:
        assert reason in appliance.refusal(*words)
    assert [each["name"] for each in cluster.status("b")["channels"]] == ["ticks"]

    def joining(config, endpoints=cluster.etcd.endpoints):
        newcomer = new_appliance(config)
        newcomer.options = ["--cluster", endpoints]
        assert newcomer.launch().wait(30) == 1
        return newcomer.logs()

    assert "has an appliance 'a' that is up" in joining('[cluster]\nname = "a"')
    assert "etcd's members as HOST:PORT" in joining("", "etcd")
    assert "cannot read /no/ca, which" in joining('[cluster]\nca_file = "/no/ca"')
    a.stop()
    assert "cannot be reached at its home" in b.refusal("tail", "ticks")
    cluster.etcd.put("state/charter", '{"version": 2, "more": 1}')
    assert "of a newer Penstock" in joining('[cluster]\nname = "c"')
    assert "of a newer Penstock" in b.refusal("user", "add", "ann", "--role", "view")
