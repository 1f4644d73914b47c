"""penctl's commands for the plant, as an operator types them."""
import concurrent.futures
import contextlib
import json
import shlex
import socket

import pytest

from rig import itch, network, programs
from rig.topology import Machine
from rig.waiting import wait_until

COMMANDS = [
    "status", "stats", "schema add", "schema rm", "schema ls", "schema show", "channel add",
    "channel rm", "channel ls", "channel show", "sub add", "sub set", "sub rm", "sub ls",
    "sub show", "stream ls",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    help_text = programs.output_of(programs.run("penctl", *command.split(), "--help"))
    assert f"penctl {command}" in help_text.partition("Examples:")[2]


@pytest.mark.parametrize("program", ["penctl", "penstockd", "penstock-dataplane"])
def test_version(program):
    assert programs.output_of(programs.run(program, "--version")).startswith(f"{program} 0.")


@pytest.mark.parametrize(
    "words, mention",
    [
        ("", "required"),
        ("sub", "penctl sub --help"),
        ("chanel ls", "did you mean 'channel'?"),
        ("sub add desk --channel nasdaq", "--to"),
        ("sub set desk --filtre x", "did you mean '--filter'?"),
        ("sub set desk --filter a --filter b", "--filter"),
        ("sub rm one two", "'two'"),
        ("status stats", "'stats'"),
        ("status --timeout soon", "--timeout: 'soon' is not a duration"),
        ("channel add c --schema itch50 --listen nowhere:1", "--listen: 'nowhere'"),
        ("channel add c --schema itch50 --framing tcp", "'tcp' is not a framing"),
        ("channel add c --schema itch50 --gap-timeout 50", "--gap-timeout: '50' is not a duration"),
        ("channel add c --schema itch50 --stale-after never", "--stale-after: 'never'"),
        ("sub add s --channel c --to 127.0.0.1", "--to: "),
        ("sub add s --channel c --to 127.0.0.1:9 --on-gap halt", "skip or continue"),
        ("sub add s --channel c --to 127.0.0.1:9 --include news", "'status', not 'news'"),
        ("scan day --schema itch50 --include all", "'status', not 'all'"),
        ("scan day --schema itch50 --gap-timeout soon", "--gap-timeout: 'soon'"),
        ("scan day --schema itch50 --destination nowhere", "--destination: "),
        ("scan day --schema itch50 --limit -1", "'-1' is not a count"),
        ("replay day --to nowhere", "--to: "),
        ("replay day --to 127.0.0.1:9 --rate nan", "'nan' is not a number"),
        ("replay day --to 127.0.0.1:9 --session ELEVENCHARS", "1 to 10"),
        ("tail c --address nowhere", "--address: 'nowhere'"),
    ],
)
def test_wrong_usage_exits_with_2(words, mention):
    assert mention in programs.wrong_usage_of(programs.run("penctl", *words.split()))


def test_a_socket_that_never_answers_times_out(tmp_path):
    path = tmp_path / "mute"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        finished = programs.run("penctl", "status", "--socket", path, "--timeout", "100ms")
    assert f"no answer from penstockd at {path}" in programs.refusal_of(finished)


def test_a_missing_socket_is_named(tmp_path):
    finished = programs.run("penctl", "--socket", tmp_path / "none", "status")
    assert f"{tmp_path}/none: No such file" in programs.refusal_of(finished)
    assert "empty" in programs.refusal_of(programs.run("penctl", "--socket", "", "status"))


def test_shared_flags_stand_anywhere(appliance):
    appliance.environment["PENSTOCK_SOCKET"] = "/nonexistent"
    shared = ["--socket", appliance.socket, "--json"]
    for place in range(3):
        words = ["sub", "ls"]
        words[place:place] = shared
        assert appliance.ctl(*words) == "[]\n"


def test_schemas(appliance):
    assert "itch50" in appliance.ctl("schema", "ls")
    fields = {each["name"]: each for each in appliance.json("schema", "show", "itch50")["fields"]}
    assert (fields["price"]["type"], fields["price"]["decimals"]) == ("decimal", 4)
    assert fields["new_order_ref"]["cases"] == ["U"]
    assert "@key" in appliance.ctl("schema", "show", "itch50", "--idl")
    assert "itch50" in appliance.refusal("schema", "show", "itch")


def test_what_was_added_is_shown(appliance):
    line_b, desk = network.new_address("239.9.0.2"), network.new_address()
    recovery = network.new_address()
    port = network.split(recovery)[1]
    feed = appliance.add_feed("--listen", line_b, "--gap-timeout", "0.25s", "--stale-after", "1m",
                              "--recovery-port", port)
    options = ["--follow", "order", "--include", "status", "--on-gap", "continue", "--via", "main"]
    feed.subscribe("desk", desk, "--filter", "shares > 5", *options)

    assert appliance.json("channel", "ls") == [appliance.json("channel", "show", "nasdaq")] == [{
        "name": "nasdaq", "schema": "itch50", "framing": "moldudp64", "via": "main",
        "listen": [feed.address, line_b], "gap_timeout": "250ms", "stale_after": "1m",
        "incarnation": 0, "subscriptions": 1, "fault": None, "host": "127.0.0.1", "address": None,
        "workers": 1, "via_b": None, "recover_from": None, "from_start": False,
        "derived": None, "direct": False, "on_demand": False, "leases": 0,
        "allow_from": [], "publishers": None, "may_publish": True, "journal": None,
        "recovery_port": port, "twin": None, "twin_listen": None, "twin_via": None,
    }]
    assert appliance.json("sub", "ls") == [appliance.json("sub", "show", "desk")] == [{
        "name": "desk", "channel": "nasdaq", "filter": "shares > 5", "to": desk, "via": "main",
        "framing": "moldudp64", "follow": "order", "include_status": True, "on_gap": "continue",
        "recovery": recovery, "fault": None, "auto": False, "matches": 0, "rate": 0, "priority": 0,
        "max_queue": 100_000, "on_full": "drop", "conflate": "0s", "owner": None,
        "filter_in_force": None, "snapshot": False,
    }]
    assert appliance.ctl("sub", "ls").splitlines() == [
        "NAME  CHANNEL  TO               FILTER",
        f"desk  nasdaq   {desk}  shares > 5",
    ]


def test_stats_and_streams_follow_the_traffic(appliance, new_handler):
    feed, desk = appliance.add_feed(), new_handler()
    feed.subscribe("desk", desk.address, "--filter", "shares > 7")
    feed.play(itch.adds(1, 10))
    assert desk.wait_for(3) == itch.adds(8, 10)

    stats = appliance.json("stats")
    assert set(stats) >= {"channels", "streams", "ports", "workers"}
    assert stats["subscriptions"] == {"desk": {"matches": 3}}
    wanted = {"events": 10, "lost": 0, "session": "TESTFEED01", "first_sequence": 1}
    assert wanted.items() <= stats["channels"]["nasdaq"].items()
    wait_until(lambda: appliance.json("stream", "ls")[0]["next_sequence"] == 4, "the next number")
    assert desk.sessions()[0].decode().strip() in appliance.ctl("stream", "ls")
    assert ["events", "10"] in map(str.split, appliance.ctl("stats").splitlines())


def test_a_refused_change_changes_nothing(appliance):
    feed, desk, taken = appliance.add_feed(), network.new_address(), network.new_address()
    feed.subscribe("desk", desk)
    before = appliance.json("channel", "ls"), appliance.json("sub", "ls")
    add_channel = "channel add other --schema itch50 --listen"
    add_sub = "sub add other --channel nasdaq --to"
    refusals = {
        f"{add_channel} {taken}": "in use",
        f"{add_channel} {feed.address}": "'nasdaq' already listens",
        f"{add_channel} {desk} --gap-timeout 2h": "--gap-timeout must be from",
        f"{add_sub} {feed.address}": "its own output",
        f"{add_sub} {desk} --on-gap continue": "--on-gap skip",
        f"{add_sub} 127.255.255.255:9": "broadcast",
        "sub set desk --filter stok==1": "did you mean 'stock'?\n  stok==1\n  ^~~~",
        "sub rm dusk": "did you mean 'desk'?",
        "channel rm nasdaq": "--force",
    }
    with network.bound_socket(taken):
        for command, mention in refusals.items():
            assert mention in appliance.refusal(*command.split())
    assert (appliance.json("channel", "ls"), appliance.json("sub", "ls")) == before


def test_a_loop_is_refused_at_an_interfaces_address_even_a_new_one(new_appliance):
    with contextlib.closing(Machine()) as server, server.entered():
        server.run("ip link add feed0 type veth peer name feed1")
        server.run("ip address add 10.7.0.1/24 dev feed0")
        server.run("ip link set feed0 up")
        config = '[[port]]\nname = "main"\ndriver = "udp"\ninterface = "feed0"\n'
        appliance = new_appliance(config).start()
        server.run("ip address add 10.8.0.1/24 dev feed0")
    _, port = network.split(appliance.add_feed(host="0.0.0.0").address)
    for host in "10.7.0.1", "10.8.0.1":
        to = f"{host}:{port}"
        said = appliance.refusal("sub", "add", "loop", "--channel", "nasdaq", "--to", to)
        assert "its own output" in said


def test_a_destination_of_two_channels_gets_a_warning(appliance):
    desk = network.new_address()
    appliance.add_feed()
    appliance.add_feed(name="other")
    first, second, third = (
        appliance.run("sub", "add", name, "--channel", channel, "--to", desk)
        for name, channel in [("a", "nasdaq"), ("b", "nasdaq"), ("c", "other")]
    )
    assert first.stderr == second.stderr == programs.output_of(third) == ""
    assert f"warning: channel 'nasdaq' also sends to {desk}" in third.stderr


@pytest.mark.parametrize("options", [[], ["--follow", "order"]])
def test_trades_join_a_stream_that_follows_by_the_command_suggested(appliance, options):
    desk = network.new_address()
    appliance.add_feed().subscribe("book", desk, "--filter", "side == 'B'", "--follow", "order")
    add = ["sub", "add", "trades", "--channel", "nasdaq", "--to", desk, *options, "--filter"]
    assert "sub set" not in appliance.refusal(*add, "tipe == 'P'")
    _, *words = shlex.split(appliance.refusal(*add, 'type == "P"').splitlines()[-1])
    appliance.ctl(*words)
    assert appliance.json("sub", "show", "book")["filter"] == """(side == 'B') || (type == "P")"""


def test_removing_a_channel_by_force_frees_its_address(appliance):
    feed = appliance.add_feed()
    feed.subscribe("desk", network.new_address())
    appliance.ctl("channel", "rm", "nasdaq", "--force")
    assert appliance.json("sub", "ls") == appliance.json("stream", "ls") == []
    network.bound_socket(feed.address).close()


def test_text_stays_text(appliance):
    odd = "stock == \"\x1b[2J\" ||\nstock == \"é';--%\""
    appliance.add_feed().subscribe("desk", network.new_address(), "--filter", odd)
    assert json.loads(appliance.ctl("sub", "show", "desk", "--json"))["filter"] == odd
    for shown in appliance.ctl("sub", "ls"), appliance.logs():
        assert "\\x1b[2J\" ||\\x0astock == \"é';--%\"" in shown
    for name in "desk/", "../subscriptions/desk", "desk?x", "%64esk", "\x1b[2J", "\udcff", "":
        assert "\x1b" not in appliance.refusal("sub", "rm", name)
    assert "UTF-8" in appliance.refusal("sub", "set", "desk", "--filter", "stock == '\udcff'")
    assert [each["filter"] for each in appliance.json("sub", "ls")] == [odd]


def test_of_concurrent_adds_of_one_name_one_wins(appliance):
    appliance.add_feed()
    commands = [
        ["sub", "add", f"desk{i % 4}", "--channel", "nasdaq", "--to", network.new_address()]
        for i in range(12)
    ]
    with concurrent.futures.ThreadPoolExecutor(len(commands)) as pool:
        results = list(pool.map(lambda words: appliance.run(*words), commands))
    winners = {each.args[-1] for each in results if each.returncode == 0}
    assert len(winners) == 4
    for listing in "sub", "stream":
        assert {each["to"] for each in appliance.json(listing, "ls")} == winners
