"""The index in a running appliance: groups, shards, regular expressions, and explain."""
import json

import pytest

from rig import itch, network, programs
from rig.waiting import wait_until

SMALL_RANGE = '[groups]\nrange = "239.9.9.4/30"\nport = 31999\n'


def add_auto(appliance, name, text, *options):
    return appliance.ctl("sub", "add", name, "--channel", "nasdaq", "--to", "auto",
                         "--filter", text, *options).strip()


def test_identical_filters_share_a_group_and_an_event_is_sent_once(new_appliance):
    appliance = new_appliance(SMALL_RANGE).start()
    feed = appliance.add_feed()
    group = add_auto(appliance, "a", "stock == 'AAPL' && shares > 1")
    assert group == "239.9.9.5:31999"
    appliance.stop()
    appliance.start()
    assert add_auto(appliance, "b", 'shares>1 AND stock = "AAPL"') == group
    assert add_auto(appliance, "c", "stock == 'AAPL' && shares > 1", "--follow", "order") != group
    assert "--to auto gave" in appliance.refusal("sub", "add", "d", "--channel", "nasdaq",
                                                 "--to", group)
    with network.bound_socket(group, network.LOOPBACK) as member:
        feed.play(itch.adds(1, 2))
        member.settimeout(30)
        while not (datagram := member.recv(2000))[20:]:
            pass
    assert datagram[22:] == itch.adds(2, 2)[0]
    stats = appliance.json("stats")
    assert stats["channels"]["nasdaq"]["deliveries"] == 2
    assert [each["matches"] for each in stats["subscriptions"].values()] == [1, 1, 1]


def test_a_new_filter_leaves_a_shared_group_and_keeps_an_own_one(new_appliance):
    appliance = new_appliance(SMALL_RANGE).start()
    appliance.add_feed()
    shared = add_auto(appliance, "a", "shares > 1")
    add_auto(appliance, "b", "shares > 1")
    own = appliance.ctl("sub", "set", "b", "--filter", "shares > 2").strip()
    assert own != shared == appliance.json("sub", "show", "a")["to"]
    assert appliance.ctl("sub", "set", "b", "--filter", "shares > 3").strip() == own
    assert add_auto(appliance, "c", "shares > 3") == own

    appliance.ctl("sub", "rm", "a")
    later = [add_auto(appliance, f"s{n}", f"shares > {n}") for n in (4, 5, 6)]
    assert later[-1] == shared and len({own, *later}) == 4
    assert "widen the range" in appliance.refusal("sub", "add", "z", "--channel", "nasdaq",
                                                  "--to", "auto")


def test_a_channel_on_several_workers_also_runs_on_fewer(new_appliance, new_handler):
    appliance = new_appliance("[dataplane]\nworkers = 3\n").start()
    assert "from 1 to 3" in appliance.refusal("channel", "add", "x", "--schema", "itch50",
                                              "--framing", "native", "--workers", 4)
    feed = appliance.add_feed("--workers", 3)
    handlers = [new_handler() for _ in range(4)]
    for rest, handler in enumerate(handlers):
        feed.subscribe(f"s{rest}", handler.address, "--filter", f"shares{{1}} % 4 == {rest}")
    events = itch.adds(0, 2_000)
    feed.play(events)
    for rest, handler in enumerate(handlers):
        assert handler.wait_for(500) == events[rest + 1::4]

    appliance.stop()
    appliance.config = None
    appliance.start()
    feed.play(events[:5])
    assert [handler.wait_for(501)[-1] for handler in handlers] == events[1:5]


def test_traffic_and_the_api_go_on_while_regular_expressions_compile(
    appliance, new_handler, tmp_path
):
    feed, steady, found = appliance.add_feed(), new_handler(), new_handler()
    feed.subscribe("steady", steady.address)
    path = tmp_path / "patterns.csv"
    path.write_text("name,channel,filter,to\n" + "".join(
        f"p{n},nasdaq,stock matches 'X{n}Y+$',{found.address}\n" for n in range(2_000)))
    importer, _, errors = appliance.background("sub", "import", path)
    while importer.poll() is None:
        feed.play(itch.adds(1, 1))
        steady.wait_for(feed.next_number - 1)
        assert appliance.is_ready()
    assert importer.returncode == 0, errors.read_text()
    feed.send([*itch.adds(1, 1, "X1999Z"), *itch.adds(2, 2, "X1999YY")])
    assert found.wait_for(1) == itch.adds(2, 2, "X1999YY")


def test_a_refused_pattern_leaves_the_subscription_as_it_was(appliance, new_handler):
    feed, handler = appliance.add_feed(), new_handler()
    feed.subscribe("desk", handler.address, "--filter", "stock matches 'A+P'")
    refusal = appliance.refusal("sub", "set", "desk", "--filter", "stock matches 'A(?=P)'")
    assert "A(?=P)" in refusal and "not supported" in refusal
    appliance.kill_dataplane()
    wait_until(lambda: appliance.dataplane_pid() and appliance.is_ready(), "a new data plane")
    feed.send(itch.adds(1, 1))
    assert handler.wait_for(1) == itch.adds(1, 1)


def explain(text, *options):
    return programs.output_of(programs.run("penctl", "explain", "--schema", "itch50",
                                           "--filter", text, *options))


def test_explain_names_each_method_and_the_cost():
    shown = json.loads(explain(
        "stock in ('A', 'B') && price > 1.5 && price * shares > 9 && shares{3} < 7"
        " || stock under 'A.*' || stock matches 'A+'", "--json"))
    assert [[step["method"] for step in term] for term in shown["terms"]] == [
        ["hash", "hash", "range", "compiled"], ["topic trie"], ["Hyperscan"]]
    assert {"method": "range", "test": "price is 1.5001 or more"} in shown["terms"][0]
    assert shown["operations"] == 5
    assert shown["state"] == ["for each key, the last 3 values of shares"]


@pytest.mark.parametrize("text, warning", [
    ("shares > 5 && shares < 3", "can never match"),
    ("side == 'BUY'", "can never match"),
    ("locate > 70000", "can never match"),
    ("match > 0 && attribution == 'GSCO'", "can never match"),
    ("type == 'P' && locate > 0 || locate * 2 > tracking", "tried on every event"),
    ("type in ('P', 'E') && price > 5", "type E has no price"),
    ("stock == 'AAPL' && shares > 5", "never their deletes"),
])
def test_explain_warns_of_what_is_seldom_meant(text, warning):
    warnings = json.loads(explain(text, "--json"))["warnings"]
    assert len(warnings) == 1 and warning in warnings[0]


@pytest.mark.parametrize("words", [
    ("",), ("stock == 'AAPL'",), ("type == 'E' && order.price > 5",),
    ("shares > 5", "--follow", "order"), ("type == 'P' && price > 5 || type == 'E'",),
])
def test_explain_has_no_warning_for_a_sound_filter(words):
    assert "warning" not in explain(*words)


def test_explain_takes_a_subscription_or_a_channel(appliance):
    appliance.add_feed()
    added = appliance.run("sub", "add", "desk", "--channel", "nasdaq", "--to",
                          network.new_address(), "--filter", "type == 'E' && price > 5")
    assert added.returncode == 0 and "can never match" in added.stderr
    assert "type E has no price" in appliance.ctl("explain", "desk")
    assert "hash" in appliance.ctl("explain", "--channel", "nasdaq", "--filter", "stock == 'A'")
    assert "name a subscription" in appliance.refusal("explain", "--filter", "true")
