"""Runs the built programs."""
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("PENSTOCK_BIN", ROOT / "build/bin")).resolve()

Finished = subprocess.CompletedProcess[str]

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")


def assert_no_sanitizer_report(output: str) -> None:
    assert not _SANITIZER_REPORT.search(output), output


def scaled(count: int) -> int:
    """Of events, for a test that a sanitizer would otherwise make the longest."""
    return count // 4 if is_sanitized() else count


def is_sanitized() -> bool:
    options = BIN.parent / "meson-info/intro-buildoptions.json"
    return any(each["name"] == "b_sanitize" and each["value"] != "none"
               for each in json.loads(options.read_text()))


def command(program: str, *arguments: object) -> list[str]:
    return [str(BIN / program), *map(str, arguments)]


def run(program: str, *arguments: object, **options: Any) -> Finished:
    """Runs a program to its end, whatever its exit code. `options` go to `subprocess.run`."""
    options = {"stdin": subprocess.DEVNULL, "timeout": 120, "encoding": "utf-8", **options}
    finished = subprocess.run(command(program, *arguments), capture_output=True, **options)
    assert_no_sanitizer_report(finished.stderr)
    return finished


def output_of(finished: Finished) -> str:
    """Standard output of a program that must have succeeded."""
    assert finished.returncode == 0, f"{finished.args}: {finished.stderr}"
    return finished.stdout


def wrong_usage_of(finished: Finished) -> str:
    """Standard error of a program that must have exited with 2."""
    assert (finished.returncode, finished.stdout) == (2, ""), f"{finished.args}: {finished.stderr}"
    return finished.stderr


def refusal_of(finished: Finished) -> str:
    """Standard error of a program that must have exited with 1."""
    assert finished.returncode == 1, f"{finished.args}: {finished.stdout}{finished.stderr}"
    return finished.stderr
