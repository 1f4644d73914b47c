"""Starting, stopping, and the death of either process."""
import contextlib
import os
import signal
import sqlite3
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from rig import itch, network, programs
from rig.waiting import PATIENCE, wait_until


def udp_ports(*names):
    return "".join(f'[[port]]\nname = "{name}"\ndriver = "udp"\n' for name in names)


def exists(pid):
    return Path(f"/proc/{pid}").exists()


def hang(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: "(stopped)" in Path(f"/proc/{pid}/status").read_text(), "SIGSTOP")


@contextlib.contextmanager
def hangups(disposition):
    """The programs that start meanwhile inherit it."""
    before = signal.signal(signal.SIGHUP, disposition)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)


def reason_for_not_starting(appliance):
    assert appliance.launch().wait(PATIENCE) == 1
    return appliance.logs().rpartition("error: ")[2]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_stops_both_processes(new_appliance, how):
    with hangups(signal.SIG_DFL):
        appliance = new_appliance().start()
    pid = appliance.json("status")["dataplane"]["pid"]
    assert appliance.stop(how) == 0
    assert not exists(pid) and not appliance.socket.exists()
    assert "exited with 0" in appliance.logs()


def test_a_hangup_is_ignored_under_nohup(new_appliance):
    with hangups(signal.SIG_IGN):
        appliance = new_appliance().start()
    appliance.daemon.send_signal(signal.SIGHUP)
    appliance.kill_dataplane()
    wait_until(appliance.is_ready, "a new data plane")
    assert appliance.json("status")["dataplane"]["restarts"] == 1


def test_the_state_is_private_however_deep_it_lies(new_appliance, tmp_path):
    appliance = new_appliance(state=tmp_path / ("deep" * 40) / "state").start()
    appliance.add_feed()
    for path in [appliance.state, *appliance.state.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_both_programs_default_to_a_folder_in_the_home(new_appliance, tmp_path):
    appliance = new_appliance(state=tmp_path / ".local/state/penstock")
    appliance.environment = {"HOME": str(tmp_path)}
    appliance.daemon = subprocess.Popen(programs.command("penstockd"), env=appliance.environment)
    wait_until(appliance.is_ready, "penstockd")
    assert appliance.socket.exists()


def test_a_folder_has_one_daemon(appliance, new_appliance):
    reason = reason_for_not_starting(new_appliance(state=appliance.state))
    assert appliance.is_ready()
    assert f"another penstockd (pid {appliance.daemon.pid})" in reason


def test_a_data_plane_that_cannot_start_gives_its_reason(new_appliance):
    config = udp_ports("main") + 'interface = "absent0"\n'
    assert "absent0" in reason_for_not_starting(new_appliance(config))


def test_the_reason_comes_before_dpdks_own_lines(new_appliance, tmp_path):
    (tmp_path / "in.pcap").write_text("not a capture")
    appliance = new_appliance(
        f'[[port]]\nname = "tape"\ndriver = "pcap"\naddress = "10.0.0.2/24"\n'
        f'read = "{tmp_path}/in.pcap"\n'
    )
    reason = reason_for_not_starting(appliance).splitlines()
    *dpdks, ours = (appliance.state / "dataplane.log").read_text().splitlines()
    assert "tape" in ours and reason[0].endswith(ours) and reason[2] == dpdks[0]


@pytest.mark.parametrize("size", [32 * 1024 + 1, 2 << 20])
def test_a_configuration_has_one_size_limit(new_appliance, size):
    assert "at most 32768 bytes" in reason_for_not_starting(new_appliance("#" * size))


def test_a_bad_configuration_is_refused_with_its_place(new_appliance, tmp_path):
    assert "penstock.toml:2:" in reason_for_not_starting(new_appliance("[dataplane]\nwrkers = 2"))
    finished = programs.run("penstockd", "--config", tmp_path, "--state-dir", tmp_path / "state")
    assert "Is a directory" in programs.refusal_of(finished)


def test_state_from_a_newer_release_is_left_untouched(appliance):
    appliance.stop()
    with contextlib.closing(sqlite3.connect(appliance.state / "registry.db")) as registry:
        registry.execute("PRAGMA user_version = 99")
    before = {file: file.read_bytes() for file in appliance.state.iterdir() if file.is_file()}
    assert "newer release" in reason_for_not_starting(appliance)
    assert {f: f.read_bytes() for f in appliance.state.iterdir() if f.is_file()} == before


def test_the_next_daemon_adopts_a_forwarding_data_plane(appliance, new_handler):
    feed, desk = appliance.add_feed(), new_handler()
    feed.subscribe("desk", desk.address)
    pid = appliance.dataplane_pid()
    appliance.stop(signal.SIGKILL)
    feed.send(itch.adds(1, 3))
    desk.wait_for(3)

    assert appliance.start().json("status")["dataplane"]["pid"] == pid
    feed.send(itch.adds(4, 6))
    assert desk.wait_for(6) == itch.adds(1, 6)
    assert (desk.numbers(), len(desk.sessions())) == ([1, 2, 3, 4, 5, 6], 1)
    appliance.kill_dataplane()
    wait_until(appliance.is_ready, "a new data plane")


def test_a_killed_data_plane_is_reaped_and_replaced_with_new_sessions(appliance, new_handler):
    feed, desk = appliance.add_feed(), new_handler()
    feed.subscribe("desk", desk.address)
    for life in range(1, 4):
        feed.next_number = 1  # the same session and numbers each time, for other events
        feed.send(itch.adds(life, life))
        assert desk.wait_for(life) == itch.adds(1, life)
        pid = appliance.dataplane_pid()
        appliance.kill_dataplane()
        wait_until(lambda: not exists(pid) and appliance.is_ready(), "a new data plane")
    assert len(desk.sessions()) == 3
    assert appliance.json("status")["dataplane"]["restarts"] == 3


def test_acknowledged_changes_survive_the_death_of_both(appliance, new_handler):
    feed, desk = appliance.add_feed(), new_handler()
    feed.subscribe("gone", desk.address)
    feed.subscribe("desk", desk.address, "--filter", "shares == 1")
    appliance.ctl("sub", "rm", "gone")
    appliance.ctl("sub", "set", "desk", "--filter", "shares == 3")
    appliance.stop(signal.SIGKILL)
    appliance.kill_dataplane()
    appliance.start()
    feed.send(itch.adds(1, 3))
    assert desk.wait_for(1) == itch.adds(3, 3)


def test_a_configuration_that_is_only_reworded_keeps_the_data_plane(appliance):
    pid = appliance.dataplane_pid()
    appliance.stop(signal.SIGKILL)
    appliance.config = "# The default, spelled out.\n[dataplane]\nworkers = 1\n"
    assert appliance.start().dataplane_pid() == pid


def test_a_changed_configuration_replaces_the_data_plane(appliance):
    pid = appliance.dataplane_pid()
    appliance.stop(signal.SIGKILL)
    appliance.config = "[dataplane]\nworkers = 2\n"
    assert len(appliance.start().json("stats")["workers"]) == 2
    assert appliance.dataplane_pid() != pid


def test_a_data_plane_with_another_protocol_is_replaced(appliance):
    appliance.stop()
    script = r"""
import fcntl, os, socket
lock = open("dataplane.lock", "w")
listener = socket.create_server("other.sock", family=socket.AF_UNIX)
os.replace("other.sock", "dataplane.sock")
fcntl.lockf(lock, fcntl.LOCK_EX)
while True:
    client, _ = listener.accept()
    client.recv(12)
    client.sendall(b"PSTK\0\x63\0\6\0\0\0\0")
"""
    other = subprocess.Popen([sys.executable, "-c", script], cwd=appliance.state)
    wait_until(lambda: appliance.dataplane_pid() == other.pid, "the lock")
    appliance.start()
    assert other.wait(PATIENCE) == -signal.SIGTERM
    assert "protocol version 99" in appliance.logs()


def test_an_adopted_data_plane_that_hangs_is_waited_for(appliance):
    pid = appliance.dataplane_pid()
    appliance.stop(signal.SIGKILL)
    hang(pid)
    appliance.launch()
    wait_until(lambda: f"unresponsive, pid {pid}" in appliance.run("status").stdout, "the verdict")
    os.kill(pid, signal.SIGCONT)
    wait_until(appliance.is_ready, "the data plane to answer")
    assert appliance.dataplane_pid() == pid


def test_a_hung_data_plane_hangs_neither_status_nor_sigterm(appliance):
    pid = appliance.dataplane_pid()
    hang(pid)
    assert "no answer from the data plane" in appliance.refusal("status")
    assert appliance.stop() == 0
    assert not exists(pid)


def test_a_change_that_a_hung_data_plane_missed_is_not_made_later(appliance):
    appliance.add_feed().subscribe("desk", network.new_address())
    pid = appliance.dataplane_pid()
    hang(pid)
    assert "nothing was changed" in appliance.refusal("sub", "rm", "desk")
    os.kill(pid, signal.SIGCONT)
    wait_until(appliance.is_ready, "the data plane to answer")
    assert appliance.dataplane_pid() == pid
    assert len(appliance.json("sub", "ls")) == len(appliance.json("stream", "ls")) == 1


def test_a_channel_whose_address_is_taken_starts_once_it_is_free(appliance, new_handler):
    blocked, other, desk = appliance.add_feed(), appliance.add_feed(name="other"), new_handler()
    blocked.subscribe("one", desk.address)
    other.subscribe("two", desk.address)
    appliance.stop()
    with network.bound_socket(blocked.address):
        [fault] = appliance.start().json("status")["faults"]
        assert "'nasdaq' is not running" in fault and "in use" in fault
        assert fault in appliance.run("sub", "ls").stderr
        other.send(itch.adds(1, 1))
        desk.wait_for(1)
    wait_until(lambda: not appliance.json("status")["faults"], "the channel to start")
    blocked.send(itch.adds(2, 2))
    assert desk.wait_for(2) == itch.adds(1, 2)


def test_what_used_a_port_that_has_gone_can_be_removed(new_appliance):
    appliance = new_appliance(udp_ports("main", "spare")).start()
    appliance.add_feed("--via", "spare", name="orphan")
    feed = appliance.add_feed()
    feed.subscribe("stranded", network.new_address(), "--via", "spare")
    feed.subscribe("desk", network.new_address())
    appliance.stop()
    appliance.config = udp_ports("main")
    appliance.start()

    assert "spare" in appliance.json("channel", "show", "orphan")["fault"]
    assert "spare" in appliance.json("sub", "show", "stranded")["fault"]
    assert len(appliance.json("stream", "ls")) == 1
    appliance.ctl("channel", "rm", "orphan")
    appliance.ctl("sub", "rm", "stranded")
    assert appliance.json("status")["faults"] == []


@pytest.mark.parametrize("ports", [("spare", "main"), ("new", "main", "spare"), ("spare",)])
def test_no_other_port_takes_the_place_of_the_first_while_it_is_used(new_appliance, ports):
    appliance = new_appliance(udp_ports("main", "spare")).start()
    appliance.add_feed("--via", "main")
    appliance.stop()
    appliance.config = udp_ports(*ports)
    assert "'nasdaq' uses the first port, which was 'main'" in reason_for_not_starting(appliance)
    appliance.config = udp_ports("renamed", "spare")
    assert appliance.start().json("channel", "show", "nasdaq")["via"] == "renamed"


def test_a_backup_is_not_held_to_the_first_port_of_another_registry(new_appliance, tmp_path):
    old = new_appliance(udp_ports("main", "spare")).start()
    old.add_feed()
    old.ctl("backup", tmp_path / "backup.db")
    old.stop()
    new = new_appliance(udp_ports("spare", "main")).start()
    new.stop()
    programs.output_of(
        programs.run("penstockd", "--state-dir", new.state, "--restore", tmp_path / "backup.db"))
    new.config = old.config
    assert new.start().json("channel", "show", "nasdaq")["via"] == "main"


@pytest.mark.skipif(programs.is_sanitized(), reason="the sanitizers have another allocator")
def test_changes_use_again_the_memory_of_what_was_loaded(new_appliance, monkeypatch):
    monkeypatch.setenv("MALLOC_CONF", "dirty_decay_ms:0")  # what is free is given back at once
    appliance, count = new_appliance().start(), 1000
    appliance.add_feed()

    def add(number):
        body = {"name": f"s{number}", "channel": "nasdaq", "to": "127.0.0.9:9",
                "filter": "shares > 1" + " " * 3000}
        assert appliance.call("POST", "/v1/subscriptions", body)[0] == 200

    def resident_kib():
        status = Path(f"/proc/{appliance.daemon.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0])

    for number in range(count):
        add(number)
    appliance.stop(signal.SIGKILL)
    appliance.start()
    sizes = []
    for quarter in range(3):
        for number in sorted(range(count), key=str)[quarter::4]:
            appliance.call("DELETE", f"/v1/subscriptions/s{number}")
            add(number)
        sizes.append(resident_kib())
    assert sizes[-1] - sizes[0] < 600  # the filters that were replaced meanwhile have 1,500


def test_a_full_disk_refuses_changes_and_loses_none(small_disk, new_appliance, new_handler):
    appliance = new_appliance(state=small_disk / "state").start()
    feed, desk = appliance.add_feed(), new_handler()
    feed.subscribe("desk", desk.address)
    filler = small_disk / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(2 << 20))

    def add(name):
        return appliance.run("sub", "add", name, "--channel", "nasdaq", "--to", desk.address)

    # The audit log has room in its last page for a while.
    outcomes = {name: add(name) for name in map("sub{}".format, range(20))}
    acknowledged = ["desk", *(name for name, each in outcomes.items() if each.returncode == 0)]
    refusals = "".join(each.stderr for each in outcomes.values())
    assert "registry.db: database or disk is full; nothing was changed" in refusals
    assert "audit.jsonl: No space left on device; nothing was changed" in refusals
    feed.play(itch.adds(1, 100))
    assert desk.wait_for(100) == itch.adds(1, 100)

    filler.unlink()
    assert add("later").returncode == 0
    appliance.stop(signal.SIGKILL)
    appliance.kill_dataplane()
    stored = [each["name"] for each in appliance.start().json("sub", "ls")]
    assert sorted(stored) == sorted([*acknowledged, "later"])
    assert "later" in appliance.json("audit")[-1]["body"]
