"""What `meson install` leaves: programs that run from there, man pages and completion."""
import os
import re
import subprocess

import pytest

from rig import itch, programs
from rig.clients import Installation
from rig.surface import PROGRAMS


def test_the_installed_programs_filter_a_feed(installed, new_appliance, new_handler, monkeypatch):
    monkeypatch.setattr(programs, "BIN", installed.bin)
    feed, desk = new_appliance().start().add_feed(), new_handler()
    feed.subscribe("desk", desk.address, "--filter", 'stock matches "^A.*L$"')
    feed.play(itch.adds(1, 5, "MSFT", locate=2) + itch.adds(6, 10))
    assert desk.wait_for(5) == itch.adds(6, 10)


def test_installing_again_keeps_an_edited_configuration(tmp_path):
    Installation(tmp_path)
    unit = next(tmp_path.rglob("penstock.service")).read_text()
    program, config = re.search(r"ExecStart=/(\S+) --config /(\S+)", unit).groups()
    assert os.access(tmp_path / program, os.X_OK)
    assert "[[port]]" in (tmp_path / config).read_text()
    (tmp_path / config).write_text("# edited")
    Installation(tmp_path)
    assert (tmp_path / config).read_text() == "# edited"


def manual(installed, program):
    page = next(installed.root.rglob(f"{program}.1"))
    shown = subprocess.run(
        ["man", "--warnings", "--local-file", page], capture_output=True, text=True, check=True,
        env=dict(os.environ, MANWIDTH="80", LC_ALL="C.UTF-8"),
    )
    assert shown.stderr == ""
    return " ".join(shown.stdout.split())


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_man_page_has_every_flag_of_the_help(installed, program):
    flags = re.findall(r"--[a-z-]+", programs.output_of(programs.run(program, "--help")))
    assert flags and set(flags) <= set(re.findall(r"--[a-z-]+", manual(installed, program)))


def test_penctls_man_page_has_commands_and_examples_that_can_be_pasted(installed):
    page = manual(installed, "penctl")
    assert "penctl sub add NAME --channel NAME" in page
    assert "--filter 'stock == \"AAPL\"'" in page


def in_bash(installed, words):
    script = next(installed.root.rglob(f"completions/{words[0]}"))
    return ["bash", "-c", """
        source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        $(complete -p "$1" | cut -d ' ' -f 3) "$1" "${COMP_WORDS[-1]}"; echo "${COMPREPLY[@]}"
    """, script, *words]


def in_zsh(installed, words):
    """The two functions stand in for the line editor's, which need a terminal."""
    script = next(installed.root.rglob(f"_{words[0]}"))
    return ["zsh", "-fc", """
        compadd() { shift; print -r -- ${(M)@:#$PREFIX*} }; _files() { }
        words=("$@"); CURRENT=$#; PREFIX=$words[-1]; source $0
    """, script, *words]


@pytest.mark.parametrize("shell", [in_bash, in_zsh])
@pytest.mark.parametrize("line, offered", [
    ("penctl doc", "doctor"),
    ("penctl stream ", "ls"),
    ("penctl --socket sub --json sub a", "add"),
    ("penctl sub add desk --fil", "--filter"),
    ("penctl sub add sub --js", "--json"),
    ("penctl sub add desk --on-gap ", "skip continue"),
    ("penctl sub add desk --on-gap skip --on-full c", "conflate close"),
    ("penctl --socket ", ""),
    ("penctl doctor --config ", ""),
    ("penstockd --st", "--state-dir"),
    ("penstock-feedgen day.itch --ev", "--events"),
])
def test_a_shell_completes(installed, shell, line, offered):
    command = shell(installed, line.split(" "))
    finished = subprocess.run(command, capture_output=True, text=True)
    assert (finished.stdout.strip(), finished.stderr) == (offered, "")
