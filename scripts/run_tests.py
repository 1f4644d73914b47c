"""Runs every test on a finished build, and prints the totals. Usage: run_tests.py BUILD_FOLDER"""
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
ACCEPTANCE = ROOT.parent / "shared/accept/run"
ACCEPTANCE_GROUPS = ["feed", "types", "filters", "delivery", "derive"]
NEED_BOTH_CORES = ("test_load.py", "test_delivery.py")
# These reach little code that others do not, and would take a quarter of a run under sanitizers.
PLAIN_ONLY = ("test_cluster_failures.py", "test_combinations.py", "test_console.py",
              "test_demo.py", "test_manual.py")
LANES = 3
SYSTEM_PARTS = 5
TIMEOUT = 1800  # seconds for one suite; only a hang uses them up

Tally = Counter[str]
Suite = Callable[[IO[str]], Tally]


def describe(tally: Tally) -> str:
    return ", ".join(f"{tally[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def succeeds(command: list[str], log: IO[str], timeout: float = TIMEOUT) -> bool:
    try:
        return subprocess.call(command, cwd=ROOT, timeout=timeout, stdout=log, stderr=log) == 0
    except (OSError, subprocess.TimeoutExpired) as error:
        print(error, file=log, flush=True)
        return False


def reconciled(tally: Tally, succeeded: bool) -> Tally:
    """A suite that crashed, or ran nothing, has failed even if it reported no failure."""
    if not tally["failed"] and not (succeeded and tally.total()):
        tally["failed"] = 1
    return tally


def outcome_of(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags or case.get("status") == "notrun" else "passed"


def run_reporting(
    command: list[str], report_flag: str, log: IO[str], timeout: float = TIMEOUT
) -> Tally:
    """Runs a suite that writes a JUnit report to the path that follows `report_flag`."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        succeeded = succeeds([*command, f"{report_flag}{report}"], log, timeout)
        try:
            cases = list(ElementTree.parse(report).iter("testcase"))
        except (OSError, ElementTree.ParseError):
            cases = []
        return reconciled(Counter(map(outcome_of, cases)), succeeded)


def run_meson_test(test: dict[str, Any], log: IO[str]) -> Tally:
    command = ["env", *(f"{name}={value}" for name, value in test["env"].items()), *test["cmd"]]
    if test["protocol"] == "gtest":
        command.append("--gtest_brief=1")
        return run_reporting(command, "--gtest_output=xml:", log, test["timeout"])
    return Counter(["passed" if succeeds(command, log, test["timeout"]) else "failed"])


def run_system_tests(files: list[Path], log: IO[str]) -> Tally:
    pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-rfEs", "--durations=3"]
    return run_reporting([*pytest, *map(str, files)], "--junitxml=", log)


def run_acceptance(log: IO[str]) -> Tally:
    if not ACCEPTANCE.exists():
        print("skipped: the acceptance checks are not beside this project", file=log)
        return Counter(skipped=1)
    with tempfile.TemporaryFile("w+") as own:
        succeeded = succeeds([sys.executable, str(ACCEPTANCE), *ACCEPTANCE_GROUPS], own)
        own.seek(0)
        output = own.read()
    totals = re.search(r"^(\d+) passed, (\d+) failed\n\Z", output, re.MULTILINE)
    log.write(output[:totals.start()] if totals else output)
    tally = Counter(passed=int(totals[1]), failed=int(totals[2])) if totals else Tally()
    return reconciled(tally, succeeded)


def run_logged(suite: Suite) -> tuple[Tally, str]:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        tally = suite(log)
        log.seek(0)
        return tally, log.read()


def run_suites(build: Path) -> Iterator[tuple[str, tuple[Tally, str]]]:
    """Several run at a time, as most of them wait, but for those that keep both cores busy."""
    options = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    is_plain = any(each["name"] == "b_sanitize" and each["value"] == "none" for each in options)
    system = [file for file in sorted((ROOT / "tests/system").glob("test_*.py"))
              if is_plain or file.name not in PLAIN_ONLY]
    busy = [file for file in system if file.name in NEED_BOTH_CORES]
    rest = [file for file in system if file not in busy]
    together: dict[str, Suite] = {
        f"system, part {part + 1}": partial(run_system_tests, rest[part::SYSTEM_PARTS])
        for part in range(SYSTEM_PARTS)
    }
    for test in json.loads((build / "meson-info/intro-tests.json").read_text()):
        together[test["name"]] = partial(run_meson_test, test)
    with ThreadPoolExecutor(LANES) as lanes:
        yield from zip(together, lanes.map(run_logged, together.values()))
    yield "system, under load", run_logged(partial(run_system_tests, busy))
    if is_plain:
        yield "acceptance", run_logged(run_acceptance)


def main(build: Path) -> int:
    os.environ["PENSTOCK_BIN"] = str(build / "bin")
    total = Tally()
    failing = []
    for name, (tally, output) in run_suites(build):
        print(f"{output}== {name}: {describe(tally)}", flush=True)
        total += tally
        if tally["failed"]:
            failing.append(name)
    if failing:
        print("failures in:", ", ".join(failing))
    print(describe(total))
    return 1 if failing else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
