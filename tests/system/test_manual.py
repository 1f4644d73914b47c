"""The manual: its examples run, its links lead somewhere, and it has the programs' flags."""
import contextlib
import os
import re
import shutil
from pathlib import Path

import pytest

from manual_pages import STAND_INS, STEPS
from rig import programs, surface
from rig.cluster import ETCD
from rig.manual import PAGES, Terminal, commands_in, examples_of
from rig.topology import Machine

ADDRESSES = ["10.0.0.1", "10.0.0.2", "10.0.0.3", "10.1.0.2", "10.1.0.3", "10.2.0.1"]
OTHER_PROGRAMS_FLAGS = {
    "--auto-compaction-retention", "--cflags", "--libs", "--no-rebuild", "--now",
    "--subsystem-match", "--unix-socket",
    "--check", "--keep", "--repeat",  # of scripts/
}


@pytest.fixture
def terminal(installed, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    shutil.copytree(programs.ROOT / "examples", home / "examples")
    for name, folder in (("build", programs.BIN.parent), ("packaging", programs.ROOT / "packaging"),
                         ("include", programs.ROOT / "client/include")):
        (home / name).symlink_to(folder)
    libraries = installed.library.parent
    environment = {
        "HOME": str(home), "LD_LIBRARY_PATH": str(libraries),
        "PATH": f"{programs.BIN}:/usr/bin:{Path(ETCD or '').parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(programs.BIN.parent / "client/python"), "PYTHONDONTWRITEBYTECODE": "1",
        "PKG_CONFIG_LIBDIR": f"{libraries}/pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": str(installed.root),
    }
    with contextlib.closing(Machine()) as machine, machine.entered():
        for address in ADDRESSES:
            machine.run(f"ip address add {address} dev lo")
        machine.cable("eth1", machine, "10.0.0.4")
        with contextlib.closing(Terminal(home, environment)) as opened:
            yield opened


@pytest.mark.skipif(programs.is_sanitized(), reason="such a build has no Python package")
@pytest.mark.parametrize("page", [name for name, steps in STEPS.items() if "\n" in steps])
def test_a_page_can_be_followed(page, terminal):
    if "etcd" in STEPS[page] and not ETCD:
        pytest.skip("no etcd; scripts/test fetches it")
    examples = examples_of(page)
    for name, text in examples.items():
        (terminal.home / name).write_text(text)
    for step in commands_in(STEPS[page]):
        script = "" if step.startswith("skip ") else examples.get(step, step)
        for theirs, ours in STAND_INS.items():
            script = script.replace(theirs, ours)
        terminal.reset()
        for command in commands_in(script):
            print("$", command)
            print(terminal.type(command), end="")


@pytest.mark.parametrize("page", PAGES)
def test_no_example_is_forgotten(page):
    named = set(re.findall(r"(?<![\w.])\d+\.[a-z]+\b", STEPS.get(page, "")))
    assert named == {name for name in examples_of(page) if not name.endswith(".text")}


def test_the_manual_and_the_programs_have_the_same_flags():
    written = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*[a-z]", "".join(
        re.sub(r"\]\(.*?\)", "", page.read_text()) for page in PAGES.values())))
    taken = {line.split()[-1] for line in surface.of_commands() if " --" in line}
    assert written - OTHER_PROGRAMS_FLAGS == taken


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:\s]*)(?:#(\S*?))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
