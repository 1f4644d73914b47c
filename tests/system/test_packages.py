"""The Debian packages, installed in a clean root and run there without privileges."""
import contextlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from rig import network, programs
from rig.debian import DebianRoot
from rig.waiting import PATIENCE, wait_until

BUILD = programs.BIN.parent
EXAMPLES = "/usr/share/doc/penstock/examples"
USER = "penstock"


def test_the_packages_ask_for_all_that_the_build_needs():
    lines = (programs.ROOT / "scripts/packages.txt").read_text().splitlines()
    needed = {name for line in lines if line.startswith("build ") for name in line.split()[1:]}
    source = (programs.ROOT / "debian/control").read_text().split("\n\n")[0]
    assert needed - set(re.findall(r"^ ([a-z0-9.+-]+)", source, re.M)) == {"g++", "ccache"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    if Path("/proc/self/uid_map").read_text().split() != ["0", "0", "4294967295"]:
        pytest.skip("making a Debian root needs the machine's own root")
    if programs.is_sanitized():
        pytest.skip("a build for a sanitizer is not packaged")
    made = subprocess.check_output([programs.ROOT / "scripts/package", BUILD], text=True)
    folder = tmp_path_factory.mktemp("debian")
    yield DebianRoot(folder, list(map(Path, made.splitlines())), BUILD / "debian-root")
    shutil.rmtree(folder)


@contextlib.contextmanager
def running(root, command, *penctl):
    def is_ready():
        return root.attempt(USER, *penctl, "status").returncode == 0

    daemon = subprocess.Popen(root.command(USER, *command))
    try:
        wait_until(lambda: daemon.poll() is not None or is_ready(), "penstockd to be ready")
        assert daemon.poll() is None
        yield daemon
    finally:
        daemon.terminate()
        assert daemon.wait(PATIENCE) == 0


@pytest.fixture(scope="module")
def service(root):
    """Started as its unit has it, since no systemd runs in the root."""
    unit = (root.folder / "lib/systemd/system/penstock.service").read_text()
    settings = dict(re.findall(r"^(\w+)=(.*)", unit, re.M))
    assert settings["User"] == USER
    state = "/var/lib/" + settings["StateDirectory"]
    root.run("root", "install", "-d", "-o", USER, "-m", settings["StateDirectoryMode"], state)
    command = settings["ExecStart"].removesuffix("$OPTIONS").split()
    with running(root, command, "penctl") as daemon:
        assert os.stat(f"/proc/{daemon.pid}").st_uid != 0
        yield daemon


def test_a_feed_goes_in_and_filtered_streams_come_out(root, service, new_handler):
    feed = network.new_address("233.54.12.111")
    root.run(USER, "penstock-feedgen", "/tmp/day.itch", "--events", 3000)
    root.run(USER, "penctl", "channel", "add", "nasdaq", "--schema", "itch50", "--listen", feed)
    desks = {"shares >= 500": new_handler("239.1.1.7"), 'stock matches "^A.*L$"': new_handler()}
    for number, (wanted, desk) in enumerate(desks.items()):
        root.run(USER, "penctl", "sub", "add", f"desk{number}", "--channel", "nasdaq",
                 "--to", desk.address, "--filter", wanted)
    root.run(USER, "penctl", "replay", "/tmp/day.itch", "--to", feed)
    for wanted, desk in desks.items():
        scanned = root.run(
            USER, "penctl", "scan", "/tmp/day.itch", "--schema", "itch50", "--filter", wanted,
            "--json",
        )
        types = [json.loads(line)["type"].encode() for line in scanned.splitlines()]
        assert 0 < len(types) < 3000
        assert [message[:1] for message in desk.wait_for(len(types))] == types


@pytest.fixture(scope="module")
def quotes(root, service):
    root.run(USER, "penctl", "schema", "add", f"{EXAMPLES}/quote.idl")
    root.run(USER, "penctl", "channel", "add", "quotes", "--schema", "md::Quote")


def test_a_c_program_builds_with_the_packaged_headers_and_runs(root, quotes):
    root.run(USER, "penctl", "schema", "gen", f"{EXAMPLES}/quote.idl", "--lang", "c",
             "--out", "/tmp/quote.h")
    flags = subprocess.check_output("pkg-config --cflags --libs penstock".split(), text=True, env={
        "PKG_CONFIG_LIBDIR": root.folder / "usr/lib/x86_64-linux-gnu/pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": root.folder,
    })
    subprocess.run(["cc", f"{root.folder}{EXAMPLES}/quotes.c", f"-I{root.folder}/tmp",
                    *flags.split(), "-o", root.folder / "tmp/quotes"], check=True)
    assert root.run(USER, "/tmp/quotes") == "AAPL 300 at 150.25\nAAPL 200 at 150.26\n"


def test_python_publishes_and_subscribes(root, quotes):
    program = """if True:
        import penstock
        appliance = penstock.Appliance()
        with appliance.subscribe("quotes", "size == 7") as sevens:
            with appliance.publisher("quotes") as publisher:
                for size in (6, 7):
                    publisher.publish({"symbol": "IBM", "side": "BUY", "price": 1, "size": size})
            print(next(iter(sevens))["size"])
    """
    assert root.run(USER, "python3", "-c", program) == "7\n"


def test_penctl_prefers_the_users_own_daemon_and_otherwise_finds_the_service(root, service):
    def pid(user, home):
        return json.loads(root.run(user, f"HOME={home}", "penctl", "status", "--json"))["pid"]

    assert pid("root", "/root") == service.pid
    assert "Permission denied" in root.attempt("nobody", "penctl", "status").stderr
    own_socket = "/tmp/home/.local/state/penstock/ctl.sock"
    with running(root, ["HOME=/tmp/home", "penstockd"], "penctl", "--socket", own_socket) as own:
        assert pid(USER, "/tmp/home") == own.pid


def test_dpdks_drivers_come_with_the_package(root):
    (root.folder / "tmp/drivers.toml").write_text("""
        [[port]]
        driver = "pcap"
        write = "/tmp/out.pcap"
        [[port]]
        name = "peer"
        driver = "memif"
        socket = "/tmp/memif.sock"
        address = "10.0.0.1/24"
    """)
    penctl = ["penctl", "--socket", "/tmp/drivers/ctl.sock"]
    command = ["penstockd", "--config", "/tmp/drivers.toml", "--state-dir", "/tmp/drivers"]
    with running(root, command, *penctl):
        assert json.loads(root.run(USER, *penctl, "stats", "--json"))["ports"].keys() == {
            "main", "peer"
        }


def test_doctor_passes_the_packaged_configuration(root):
    report = root.run(USER, "penctl", "doctor", "--config", "/etc/penstock/penstock.toml")
    assert "lo is up" in report
