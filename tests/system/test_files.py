"""Files from penctl send to penctl receive, when all goes well and when input is wrong."""
import contextlib
import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from rig import network, programs
from rig.files import MIB, Receiver, Sender, random_file, receivers
from rig.waiting import wait_until


@pytest.fixture
def hub(appliance):
    appliance.ctl("channel", "add", "files", "--schema", "file")
    return appliance


def test_each_receiver_gets_the_files_that_pass_its_filter(hub, tmp_path):
    wishes = {
        "all": [],
        "small": ["--filter", "size < 100 // bytes"],
        "fx": ["--attr", "desk=fx"],
        "odd": ["--attr", 'note=5% of "a_b\\c" = é', "--filter", 'name like "%.csv" || size == 0'],
    }
    takers = {name: Receiver(hub, tmp_path / name, *each) for name, each in wishes.items()}
    files = {
        random_file(tmp_path / "empty", 0): ["desk=fx-options", 'note=5x of "a_b\\c" = é'],
        random_file(tmp_path / "Zürich close.csv", 1): ['note=5% of "a_b\\c" = é', "desk=fx"],
        random_file(tmp_path / "even", 2 * MIB): ["subdesk=fx"],
        random_file(tmp_path / "ragged", 3 * MIB + 17): ["desk=fx"],
        **{random_file(tmp_path / f"queued{n}", 200 + n): [] for n in range(4)},
    }
    for each in takers.values():
        each.ready()
    senders = [Sender(hub, file, *(f"--attr={each}" for each in attributes))
               for file, attributes in files.items()]
    assert [each.report()["stored"] for each in senders] == [2, 4, 1, 2, 1, 1, 1, 1]
    assert takers["all"].names() == sorted(file.name for file in files)
    assert takers["small"].names() == ["Zürich close.csv", "empty"]
    assert takers["fx"].names() == ["Zürich close.csv", "ragged"]
    assert takers["odd"].arrivals() == [{
        "name": "Zürich close.csv", "path": str(tmp_path / "odd/Zürich close.csv"), "size": 1,
        "attributes": {"note": '5% of "a_b\\c" = é', "desk": "fx"}}]
    for file in files:
        assert (tmp_path / "all" / file.name).read_bytes() == file.read_bytes()


def test_a_new_version_replaces_the_old_and_costs_only_what_has_changed(hub, tmp_path):
    file = random_file(tmp_path / "prices", 8 * MIB)
    taker = Receiver(hub, tmp_path / "in", "--limit", 2).ready()
    assert Sender(hub, file).report()["uploaded"] > 8 * MIB
    with file.open("r+b") as opened:
        opened.seek(5 * MIB)
        opened.write(b"changed")
    assert MIB < Sender(hub, file).report()["uploaded"] < 3 * MIB
    taker.ends_with(file)


def test_multicast_reaches_them_all_and_shows_a_listener_nothing(hub, tmp_path):
    (file := tmp_path / "secret").write_bytes(bytes(4 * MIB))  # whose every mix is zeros too
    takers = receivers(hub, 3, "--upload-rate", "64KiB")  # too slow to do it among themselves
    group = network.new_address("239.7.7.7")
    with network.bound_socket(group) as listener:
        report = Sender(hub, file, "--multicast", group, "--upload-rate", "8MiB").report()
        heard = [listener.recv(1 << 16) for _ in range(20)]
    assert report["uploaded"] < 8 * MIB
    assert not any(bytes(16) in each for each in heard)
    for each in takers:
        each.ends_with(file)


def test_names_cannot_leave_the_folder_and_links_are_not_followed(hub, tmp_path):
    taker = Receiver(hub, tmp_path / "deep/in", "--limit", 1).ready()
    names = ["../escaped", str(tmp_path / "escaped"), "..", ".profile", "", "a\nb", "x" * 256]
    blank = {"size": 0, "attributes": "", "digest": [0] * 32, "piece_size": MIB, "pass": 1,
             "address": 0x7F000001, "port": 9, "group_port": 0, "group": 0, "key": [0] * 32}
    (offers := tmp_path / "offers.jsonl").write_text("".join(
        json.dumps({**blank, "name": name, "id": id}) + "\n" for id, name in enumerate(names, 1)))
    hub.ctl("publish", "files", offers)
    wait_until(lambda: taker.said().count("a file's name") == len(names), "the warnings")

    (target := tmp_path / "target").write_text("precious")
    (taker.folder / "link").symlink_to(target)
    Sender(hub, file := random_file(tmp_path / "link", 100)).report()
    taker.ends_with(file)
    assert target.read_text() == "precious" and not list(tmp_path.rglob("escaped"))


def test_only_the_entitled_get_a_file(new_appliance, tmp_path):
    address = network.new_address()
    hub = new_appliance(f'[api]\nlisten = "{address}"\n').start()
    hub.ctl("channel", "add", "files", "--schema", "file")
    hub.ctl("user", "add", "fx", "--role", "subscribe", "--to", "127.0.0.1",
            "--read", 'files:attributes like "%;desk=fx;%"')
    hub.ctl("user", "add", "other", "--role", "subscribe", "--to", "127.0.0.1")
    tokens = {name: hub.ctl("token", "add", name).strip() for name in ("fx", "other")}
    everything = Receiver(hub, tmp_path / "all").ready()
    rates = Sender(hub, random_file(tmp_path / "rates", 10), "--attr", "desk=rates",
                   "--receivers", 2, "--wait", "1h")

    hub.environment.update(PENSTOCK_SOCKET=address, PENSTOCK_TOKEN=tokens["other"])
    assert "files" in hub.refusal("receive", "files", "--into", tmp_path / "other")
    hub.environment["PENSTOCK_TOKEN"] = tokens["fx"]
    assert "publish" in hub.refusal("send", "files", tmp_path / "rates")
    fx = Receiver(hub, tmp_path / "fx").ready()
    hub.environment["PENSTOCK_SOCKET"] = str(hub.socket)
    spot = random_file(tmp_path / "spot", 10)
    assert Sender(hub, spot, "--attr", "desk=fx").report()["stored"] == 2
    assert (fx.names(), everything.names()) == (["spot"], ["rates", "spot"])

    # An offer that is right in all but the pass.
    offer = json.loads(hub.ctl("tail", "files", "--json", "--limit", 1))
    forged = tmp_path / "forged"
    forged.write_text(json.dumps({**offer, "pass": 1, "attributes": ";desk=fx;"}))
    hub.ctl("publish", "files", forged)
    fx.await_saying("warning: rates")
    assert fx.names() == ["spot"] and rates.process.poll() is None


def test_mistakes_are_named(hub, tmp_path):
    file = random_file(tmp_path / "file", 10)
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate((1 << 40) + 1)
    hub.ctl("channel", "add", "grid", "--schema", "array")
    for words, message in [
        (["send", "files", tmp_path / "none"], "No such file"),
        (["send", "files", tmp_path], "not a regular file"),
        (["send", "files", tmp_path / "pipe"], "not a regular file"),
        (["send", "files", tmp_path / "huge"], "the limit is 1024GiB"),
        (["send", "files", "/proc/self/status"], "still growing"),
        (["send", "files", file, "--name", "../x"], "cannot start with a dot"),
        (["send", "files", file, "--name", os.fsdecode(b"\xe9")], "name is UTF-8"),
        (["send", "files", file, "--name", "a\x85b"], "no control character"),
        (["send", "files", file, "--attr", "desk"], "'desk' is not KEY=VALUE"),
        (["send", "files", file, "--attr", "a=1", "--attr", "a=2"], "'a' is given twice"),
        (["send", "files", file, "--upload-rate", "1KiB"], "64KiB to 16GiB"),
        (["send", "files", file, "--multicast", "127.0.0.1:9"], "not a multicast group"),
        (["send", "files", file, "--receivers", 0], "1 to 1000 receivers"),
        (["send", "files", file, "--wait", "0s"], "no receiver took it"),
        (["send", "grid", file], "add one with --schema file"),
        (["receive", "grid", "--into", tmp_path], "add one with --schema file"),
        (["receive", "files", "--into", file], f"cannot use the folder {file}"),
        (["receive", "files", "--into", tmp_path, "--filter", "nmae == 1"], "did you mean 'name'"),
    ]:
        assert message in hub.refusal(*words)


def test_a_terminal_shows_progress(hub, tmp_path):
    file = random_file(tmp_path / "file", 8 * MIB)
    runs = []
    for words in (["receive", "files", "--into", tmp_path / "in", "--limit", 1],
                  ["send", "files", file, "--upload-rate", "4MiB"]):
        screen, terminal = pty.openpty()
        runs.append((screen, subprocess.Popen(
            programs.command("penctl", *words), env=hub.environment, stderr=terminal)))
        os.close(terminal)
    for (screen, process), label in zip(runs, (b"1 file [#", b"sending [#")):
        shown = b""
        with open(screen, "rb", buffering=0) as opened, contextlib.suppress(OSError):
            while True:
                shown += opened.read(4096)
        assert process.wait() == 0 and label in shown


def test_memory_does_not_grow_with_the_file(hub, tmp_path):
    if "sanitize" in str(programs.BIN):
        pytest.skip("a sanitizer holds freed memory back")
    with (file := tmp_path / "large").open("wb") as opened:
        opened.truncate(400 * MIB)
    taker = Receiver(hub, tmp_path / "in").ready()
    sender = Sender(hub, file, "--receivers", 2, "--wait", "1h")
    wait_until(taker.arrivals, "the file")
    for process in (taker.process, sender.process):
        status = Path(f"/proc/{process.pid}/status").read_text()
        assert int(status.split("VmHWM:")[1].split()[0]) < 200 << 10
    (taker.folder / "large").unlink()


def test_the_example_copies_a_file(installed, hub, tmp_path):
    file = random_file(tmp_path / "notes", MIB + 1)
    program = installed.build(programs.ROOT / "examples/copy_file.cpp")
    done = programs.run(program, file, tmp_path / "in", env=hub.environment)
    assert programs.output_of(done) == f"notes has come, with {MIB + 1} bytes\n"
    assert (tmp_path / "in/notes").read_bytes() == file.read_bytes()
