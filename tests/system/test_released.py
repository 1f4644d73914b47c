"""What was written against a release, or stored by one, goes on working: docs/compatibility.md."""
import json
import shutil
import subprocess

import pytest

from rig import itch, mold, network, programs, surface
from rig.cluster import Tail, needs_etcd
from rig.orders import numbers_in
from rig.surface import assert_listed
from rig.waiting import PATIENCE, wait_until

SAMPLES = programs.ROOT / "tests/released/1"


def stored(name, folder):
    """A copy that is as new, so that nothing in it is old enough to be removed."""
    return shutil.copytree(SAMPLES / name, folder / name, copy_function=shutil.copy)


@pytest.fixture
def reopened(new_appliance, tmp_path):
    return new_appliance(state=stored("state", tmp_path)).start()


def test_commands_and_flags_stay():
    assert_listed(["command"], surface.of_commands())


def test_routes_replies_and_metrics_stay(reopened):
    wait_until(lambda: "penstock_worker_hung" in reopened.call("GET", "/metrics")[1], "a look")
    assert_listed(["route", "reply", "metric"],
                  [*surface.of_routes(reopened), *surface.of_replies(reopened)])


def test_the_c_library_keeps_its_layouts_and_exports_just_its_functions(installed):
    facts = list(surface.of_c())
    assert_listed(["c"], facts)
    exported = subprocess.check_output(
        ["nm", "--dynamic", "--extern-only", "--defined-only", "-j", installed.library], text=True)
    assert {each.partition("@")[0] for each in exported.split() if "@" in each} == {
        each.partition("(")[0].split()[-1] for each in facts if each.startswith("c function")}


@pytest.mark.skipif(programs.is_sanitized(), reason="such a build has no Python package")
def test_the_python_package_keeps_its_names_and_runs_an_old_program(reopened):
    from rig import python
    assert_listed(["python"], surface.of_python(python.penstock))
    printed = subprocess.check_output(["/usr/bin/python3", "-B", SAMPLES / "client.py"], text=True,
                                      env=python.environment(reopened), timeout=PATIENCE)
    assert printed == "1 2 3 4 5 caught_up 6\n"


@pytest.mark.parametrize("source, lines", [
    ("client.c", "1 2 3 4 5 caught_up 6\n"),
    ("client.cpp", "work 3 on try 1\ncausal 6\nstep 0 ends in 4\nfile order.idl\n"),
])
def test_an_old_program_builds_and_runs(reopened, installed, tmp_path, source, lines):
    command = [installed.build(SAMPLES / source), SAMPLES / "order.idl", tmp_path / "in"]
    assert subprocess.check_output(
        command, env=reopened.environment, text=True, timeout=PATIENCE) == lines


def test_an_old_state_folder_opens_whole(reopened, new_handler):
    assert reopened.json("status")["faults"] == []
    assert reopened.json("apply", SAMPLES / "plant.toml", "--dry-run")["steps"] == []
    assert [each["user"] for each in reopened.json("token", "ls")] == ["tech"]
    assert reopened.json("audit")[0]["path"] == "/v1/plant"
    for channel in ("orders", "nasdaq"):
        assert reopened.json("journal", channel, "--verify")["gaps"] == []

    def tail(channel, field, count, *options):
        printed = reopened.ctl("tail", channel, "--json", "--limit", count, *options)
        return numbers_in(printed, field)
    assert tail("orders", "n", 5, "--from", "start") == [1, 2, 3, 4, 5]
    assert tail("orders", "n", 1, "--durable", "audit") == [4]
    assert tail("orders", "n", 1, "--queue", "work") == [3]
    assert tail("nasdaq", "shares", 2, "--snapshot", "--follow", "order") == [1, 3]
    assert [reopened.json("why", "desk", number)["verdict"] for number in (1, 2)] == [
        "filtered", "delivered"]

    desk = new_handler()
    reopened.ctl("sub", "add", "again", "--channel", "nasdaq", "--to", desk.address, "--from", 1)
    assert desk.wait_for(4) == [*itch.adds(1, 3), itch.message("D", locate=1, order_ref=2)]


def test_an_old_state_folder_that_has_seen_trouble_opens_whole(new_appliance, tmp_path):
    appliance = new_appliance(state=stored("worn", tmp_path)).start()
    assert appliance.json("status")["faults"] == []

    def causes(channel):
        gaps = appliance.json("journal", channel, "--verify")["gaps"]
        return [(each["number"], each["cause"].split()[2]) for each in gaps]

    def tail(channel, field, count, *options):
        printed = appliance.run("tail", channel, "--json", "--limit", count, *options).stdout
        return numbers_in(printed, field)
    assert causes("nasdaq") == [(4, "malformed"), (5, "lost")]
    assert causes("orders") == [(2, "plane")]
    # Only a checkpoint still has the first two.
    assert tail("nasdaq", "shares", 4, "--snapshot", "--follow", "order") == [1, 2, 3, 4]
    assert tail("large", "shares", 3, "--from", "start") == [2, 3, 4]
    assert tail("iex", "size", 2, "--from", "start") == [1, 2]
    assert tail("orders", "fee", 1, "--from", "start", "--as-sent") == [5]
    assert json.loads(appliance.ctl("queue", "aside", "work"))["number"] == 1

    network.send("127.0.0.1:26477", mold.packets(itch.adds(5, 7), 8))
    wait_until(lambda: appliance.json("stats")["channels"]["nasdaq"]["events"] == 3, "the feed")
    assert appliance.json("sub", "show", "booked")["matches"] == 2


def test_the_end_of_an_old_journal_keeps_its_place_its_hole_and_its_symbols(
    new_appliance, tmp_path
):
    appliance = new_appliance(state=stored("trimmed", tmp_path)).start()
    [hole] = appliance.json("journal", "nasdaq", "--verify")["gaps"]
    assert "did not keep up" in hole["cause"]
    assert hole["number"] + hole["count"] == 130_001
    # Only a landmark still has the symbol, which a delete does not carry.
    printed = appliance.ctl("tail", "nasdaq", "--from", 130_001, "--json", "--limit", 1,
                            "--filter", "stock == 'MSFT'")
    assert numbers_in(printed, "order_ref") == [2]


def test_old_files_that_users_typed_still_load(appliance):
    appliance.ctl("apply", SAMPLES / "plant.toml")
    appliance.ctl("sub", "import", SAMPLES / "desks.csv")
    assert appliance.json("sub", "show", "paced")["max_queue"] == 99
    # No server has all those ports, but `doctor` reports on them only if it can read the file.
    findings = programs.run("penctl", "doctor", "--json", "--config", SAMPLES / "penstock.toml")
    assert "hugepages" in {each["check"] for each in json.loads(findings.stdout)}


@needs_etcd
def test_a_cluster_goes_on_from_old_keys_in_etcd(new_cluster, tmp_path):
    cluster = new_cluster()
    for key, value in json.loads((SAMPLES / "etcd.json").read_text()).items():
        cluster.etcd.put(key, value)
    shutil.copytree(SAMPLES / "member", cluster.prepare("a").state)
    cluster.start("ab")  # the second as a machine that has been replaced
    wait_until(lambda: cluster["b"].run("cluster", "status").returncode == 0, "all to be well")
    assert cluster.status("b")["links"] == [["a", "b"]]
    assert [each["filter"] for each in cluster["b"].json("sub", "ls")] == ["key == 1"]
    assert [each["name"] for each in cluster["b"].json("user", "ls")] == ["tech"]
    tail = Tail(cluster["b"])
    (tmp_path / "tick").write_text('{"id": 1, "key": 1, "note": ""}')
    cluster["a"].ctl("publish", "ticks", tmp_path / "tick")
    tail.assert_complete(1)
