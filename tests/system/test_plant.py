"""The whole plant as a file, and the registry's backup."""
import json
import shutil
import signal
import subprocess

import pytest

from rig import network, programs
from rig.itch import adds
from rig.waiting import PATIENCE, wait_until

PLANT = """version = 1

[[schema]]
file = "tick.idl"

[[channel]]
name = "twice"
schema = "Tick"
[channel.derived]
from = ["ticks"]
max_queue_size = "1MiB"
[channel.derived.code]
file = "twice.tc"
parameters = {{ by = "2" }}

[[channel]]
name = "ticks"
schema = "Tick"

[[channel]]
name = "nasdaq"
schema = "itch50"
listen = ["{feed}"]

[[subscription]]
name = "desk"
channel = "nasdaq"
to = "127.0.0.1:9"
filter = '''stock in ("AAPL", 'é') &&
\tshares > 1'''

[[subscription]]
name = "shared"
channel = "nasdaq"
to = "auto"
rate = 500

[[user]]
name = "tech.desk"
roles = ["subscribe"]
destinations = ["127.0.0.1/32"]
reads = {{ nasdaq = "shares > 5" }}
"""


class Drawing:
    """A plant's file, and an appliance to apply it to."""

    def __init__(self, appliance, folder):
        self.appliance, self.feed, self.file = appliance, network.new_address(), folder / "p.toml"
        self.text = PLANT.format(feed=self.feed)
        (folder / "tick.idl").write_text("struct Tick { int64 n; };")
        (folder / "twice.tc").write_text(
            "param long by = 1;\n{ output.n = input.n * by; return 1; }")

    def edit(self, old, new):
        assert old in self.text
        self.text = self.text.replace(old, new, 1)

    def drop(self, start):
        tables = self.text.split("\n\n")
        self.text = "\n\n".join(each for each in tables if f'name = "{start}"' not in each)

    def run(self, *options):
        self.file.write_text(self.text)
        return self.appliance.run("apply", self.file, *options)

    def steps(self, *options):
        reply = json.loads(programs.output_of(self.run(*options, "--json")))
        return [f"{each['verb']} {each['kind']} {each['name']}" for each in reply["steps"]]


@pytest.fixture
def drawing(appliance, tmp_path):
    return Drawing(appliance, tmp_path)


def publish(appliance, channel, number):
    programs.output_of(programs.run("penctl", "publish", channel, input=f'{{"n": {number}}}',
                                    stdin=None, env=appliance.environment))


def test_a_file_builds_a_plant_whose_export_builds_the_same(drawing, new_appliance, tmp_path):
    appliance = drawing.appliance
    steps = drawing.steps("--dry-run")
    assert len(steps) == 7 and appliance.ctl("export") == "version = 1\n"
    assert drawing.steps() == steps and drawing.steps() == []
    _, out, _ = appliance.tail("twice", "--json")
    publish(appliance, "ticks", 21)
    wait_until(lambda: "42" in out.read_text(), "the derived event")

    drawing.text = appliance.ctl("export")
    assert drawing.steps() == []
    appliance.stop()
    assert appliance.start().ctl("export") == drawing.text
    appliance.stop()
    drawing.appliance = new_appliance().start()
    assert sorted(drawing.steps()) == sorted(steps)
    assert drawing.appliance.ctl("export") == drawing.text


def test_an_export_keeps_a_port_and_a_name_that_the_file_has_another_use_for(
    new_appliance, tmp_path
):
    appliance = new_appliance('[[port]]\nname = "one"\n[[port]]\nname = "two"\n').start()
    (code := tmp_path / "large.tc").write_text("param long size = 1; { return input.size > size; }")
    appliance.ctl("channel", "add", "size", "--schema", "file", "--via", "two")
    appliance.ctl("derive", "large", "--from", "size", "--code", code, "--param", "size=1000",
                  "--via", "one")
    appliance.ctl("user", "add", "ann", "--role", "subscribe", "--read", "size")
    drawing = Drawing(appliance, tmp_path)
    drawing.text = appliance.ctl("export")
    assert drawing.steps() == []


def test_changes_leave_the_rest_running(drawing):
    appliance = drawing.appliance
    drawing.steps()
    group = appliance.json("sub", "show", "shared")["to"]
    _, out, _ = appliance.tail("twice", "--json")
    drawing.edit('by = "2"', 'by = "3"')
    drawing.edit('from = ["ticks"]', 'from = ["ticks", "more"]')
    drawing.edit("rate = 500", "rate = 600")
    drawing.edit("listen =", 'allow_from = ["10.0.0.0/8"]\nlisten =')
    drawing.drop("desk")
    drawing.drop("tech.desk")
    drawing.text += '\n\n[[channel]]\nname = "more"\nschema = "Tick"\n'
    assert sorted(drawing.steps()) == [
        "add channel more", "change channel nasdaq", "change channel twice",
        "change subscription shared", "remove subscription desk", "remove user tech.desk"]
    publish(appliance, "more", 7)
    wait_until(lambda: "21" in out.read_text(), "the derived event")
    shared = appliance.json("sub", "show", "shared")
    assert (shared["to"], shared["rate"]) == (group, 600)

    drawing.drop("shared")
    assert drawing.steps("--without-subscriptions") == []
    drawing.text = "version = 1"
    assert len(drawing.steps()) == 6 and appliance.ctl("export") == "version = 1\n"


def test_subscriptions_follow_a_channel_that_is_replaced(drawing):
    drawing.steps()
    drawing.text = drawing.text.replace("nasdaq", "nyse").replace(drawing.feed, "127.0.0.1:7")
    assert "remove channel nasdaq" in drawing.steps()
    assert [each["channel"] for each in drawing.appliance.json("stream", "ls")] == ["nyse"] * 2
    assert drawing.steps() == []


def test_a_refusal_by_the_data_plane_changes_nothing(drawing):
    appliance = drawing.appliance
    with network.bound_socket(drawing.feed):
        assert drawing.feed in programs.refusal_of(drawing.run())
    assert appliance.ctl("export") == "version = 1\n"
    appliance.stop(signal.SIGKILL)
    assert appliance.start().ctl("export") == "version = 1\n"


def test_a_mistake_is_shown_where_it_is(drawing):
    drawing.steps()
    before, whole = drawing.appliance.ctl("export"), drawing.text
    for old, new, reason in [
        ("listen", "lisen", "p.toml:23:1: channel 'nasdaq': unknown key 'lisen'; did you mean"),
        ("max_queue_size", "max_qeue", "p.toml:11:1: channel 'twice': derived: unknown key"),
        ("[[user]]", "[[users]]", "did you mean 'user'?"),
        ("[[schema]]", "[schema]", "write each one as [[schema]]"),
        ("rate = 500", 'rate = "500"', "p.toml:36:1: subscription 'shared': rate: expected"),
        ("rate = 500", "rate = 5.5", "p.toml:36:8: rate must be"),
        ("shares > 1", "sares > 1", "p.toml:25:1: subscription 'desk': "),
        ("shares > 5", "sares > 5", "user 'tech.desk': the filter for channel 'nasdaq'"),
        ('name = "shared"', 'name = "desk"', "p.toml:32:1: subscription 'desk': it is there twice"),
        (drawing.feed, "127.0.0.1:7", "its 'listen' cannot change while it runs"),
        ('name = "ticks"', 'name = "tocks"', "its source 'ticks' is not in the plant"),
        ('from = ["ticks"]', 'from = ["twice"]', "cycle"),
        ("tick.idl", "tock.idl", "p.toml:4:8: file: "),
        ("version = 1", "version = 2\nnovelty = 1", "only version = 1"),
        (whole, "", "version = 1"),
        ("rate", "a." * 200_000 + "a", "p.toml:36: a line may have at most"),
    ]:
        drawing.text = whole.replace(old, new, 1)
        assert reason in programs.refusal_of(drawing.run())
    assert drawing.appliance.ctl("export") == before


def test_the_manuals_plant_applies(appliance, tmp_path):
    shutil.copytree(programs.ROOT / "examples/transforms", tmp_path, dirs_exist_ok=True)
    manual = (programs.ROOT / "docs/plant.md").read_text()
    (tmp_path / "plant.toml").write_text(manual.split("```toml\n")[1].split("```")[0])
    appliance.ctl("apply", tmp_path / "plant.toml")
    assert appliance.json("sub", "show", "desk1")["channel"] == "bars"


def test_a_file_loads_however_it_was_saved(drawing):
    drawing.steps()
    for encoding in "utf-8-sig", "utf-16", "utf-16-be":
        drawing.file.write_bytes(drawing.text.replace("\n", "\r\n").encode(encoding))
        assert drawing.appliance.ctl("apply", drawing.file) == "nothing to change\n"


def restore(appliance, file):
    return programs.run("penstockd", "--state-dir", appliance.state, "--restore", file)


def test_a_backup_goes_into_a_folder_that_cannot_be_listed(appliance, tmp_path):
    (drop := tmp_path / "drop").mkdir(0o300)
    subprocess.run(["setpriv", "--bounding-set", "-dac_override,-dac_read_search",
                    *programs.command("penctl", "backup", drop / "b.db")],
                   env=appliance.environment, check=True)
    drop.chmod(0o700)
    assert [each.name for each in drop.iterdir()] == ["b.db"]


def test_a_backup_brings_a_lost_registry_back_under_new_sessions(appliance, tmp_path):
    feed, backup = appliance.add_feed(), tmp_path / "backup.db"
    feed.subscribe("desk", "127.0.0.1:9")
    appliance.ctl("user", "add", "boss", "--role", "admin")
    appliance.ctl("token", "add", "boss")
    appliance.ctl("backup", backup)
    before = appliance.ctl("export"), appliance.ctl("token", "ls")
    assert backup.stat().st_mode & 0o077 == 0
    assert "already" in programs.refusal_of(restore(appliance, backup))

    def session_after_restart():
        appliance.start()
        feed.next_number = 1
        feed.play(adds(1, 1))
        return appliance.json("stream", "ls")[0]["session"]

    appliance.stop()
    used = session_after_restart()
    appliance.stop()
    shutil.rmtree(appliance.state)
    programs.output_of(restore(appliance, backup))
    assert session_after_restart() != used
    assert (appliance.ctl("export"), appliance.ctl("token", "ls")) == before


def test_a_channel_that_a_backup_lacks_gets_new_sessions_too(appliance, tmp_path):
    appliance.ctl("backup", backup := tmp_path / "backup.db")
    sessions = set()
    for _ in range(2):
        feed = appliance.add_feed()
        feed.subscribe("desk", "127.0.0.1:9")
        feed.play(adds(1, 1))
        sessions.add(appliance.json("stream", "ls")[0]["session"])
        appliance.stop()
        programs.output_of(restore(appliance, backup))
        appliance.start()
    assert len(sessions) == 2


def test_a_damaged_backup_or_registry_is_refused_and_left_alone(appliance, tmp_path):
    appliance.add_feed()
    appliance.ctl("backup", backup := tmp_path / "backup.db")
    appliance.stop()
    whole, registry = backup.read_bytes(), appliance.state / "registry.db"
    kept = registry.read_bytes()
    scribbled = whole[:4096] + b"\xff" * 4096 + whole[8192:]
    for damaged in b"", b"version = 1\n" * 100, whole[:len(whole) // 2], scribbled:
        backup.write_bytes(damaged)
        assert "nothing was changed" in programs.refusal_of(restore(appliance, backup))
        assert registry.read_bytes() == kept

    registry.write_bytes(scribbled)
    assert appliance.launch().wait(PATIENCE) == 1
    assert "registry.db" in appliance.logs() and registry.read_bytes() == scribbled
    backup.write_bytes(whole)
    programs.output_of(restore(appliance, backup))
    assert [each.read_bytes() for each in appliance.state.glob("registry-*.db")] == [scribbled]
    assert appliance.start().json("status")["channels"] == 1


def test_the_log_can_be_json(tmp_path):
    command = programs.command("penstockd", "--state-dir", tmp_path, "--log-format", "json")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            first = json.loads(daemon.stderr.readline())
        finally:
            daemon.terminate()
        rest = [json.loads(line) for line in daemon.stderr]
    assert {tuple(each) for each in [first, *rest]} == {("level", "message", "program", "time")}
