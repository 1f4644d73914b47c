"""Lists what programs can depend on, as the build has it: one fact on each line."""
import inspect
import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from typing import Any

from rig import programs
from rig.appliance import Appliance

PROGRAMS = ["penctl", "penstockd", "penstock-feedgen", "penstock-load"]

_HEADERS = programs.ROOT / "client/include"
_CANNOT_GROW = ["penstock_range", "penstock_part", "penstock_sequence"]
_LISTINGS = ["status", "stats", "streams", "schemas", "schemas/Order", "channels", "subscriptions",
             "queues", "users", "tokens", "audit", "plant", "journals/orders?verify=true",
             "why/desk?seq=2"]


def assert_listed(kinds: list[str], found: Iterable[str]) -> None:
    """With PENSTOCK_PUBLISH=1, what is new is added to the list. Nothing is ever taken from it."""
    file, facts = programs.ROOT / "tests/released/surface.txt", set(found)
    listed = set(file.read_text().splitlines())
    if os.environ.get("PENSTOCK_PUBLISH"):
        listed |= facts
        file.write_text("".join(f"{each}\n" for each in sorted(listed)))
    listed = {each for each in listed if each.split()[0] in kinds}
    assert not sorted(listed - facts), "these have been released, and must stay"
    assert not sorted(facts - listed), "to make these public for good, set PENSTOCK_PUBLISH=1"


def _of_command(words: list[str]) -> Iterator[str]:
    text = programs.output_of(programs.run(*words, "--help"))
    options, _, commands = text.partition("\nSubcommands:\n")
    yield " ".join(["command", *words])
    for flag in re.findall(r"^  (?:-\w,)?(--?[\w-]+)", options, re.M):
        yield " ".join(["command", *words, flag])
    for command in re.findall(r"^  ([a-z]+) ", commands.partition("\n\n")[0], re.M):
        yield from _of_command([*words, command])


def of_commands() -> set[str]:
    return {line for program in PROGRAMS for line in _of_command([program])}


def _fetch(appliance: Appliance, path: str) -> str:
    status, text = appliance.call("GET", path)
    assert status == 200, text
    return text


def _keys_of_shape(shape: Any, path: str = "") -> Iterator[str]:
    for key, inner in shape.get("items", shape).get("properties", {}).items():
        yield path + key
        yield from _keys_of_shape(inner, f"{path}{key}.")


def of_routes(appliance: Appliance) -> Iterator[str]:
    for path, methods in json.loads(_fetch(appliance, "/v1/openapi.json"))["paths"].items():
        if path == "/" or path.startswith("/console/"):
            continue
        for method, route in methods.items():
            name = f"route {method.upper()} {path}"
            yield name
            yield from (f"{name} ?{each['name']}" for each in route["parameters"]
                        if each["in"] == "query")
            for content in route.get("requestBody", {}).get("content", {}).values():
                yield from (f"{name} takes {key}" for key in _keys_of_shape(content["schema"]))


def _keys_of(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _keys_of(each, path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield path + key
            yield from _keys_of(inner, f"{path}{key}.")


def of_replies(appliance: Appliance) -> Iterator[str]:
    """Of an appliance that has the samples' plant."""
    for listing in _LISTINGS:
        for key in _keys_of(json.loads(_fetch(appliance, f"/v1/{listing}"))):
            yield f"reply /v1/{listing} {key}"
    metrics = _fetch(appliance, "/metrics")
    for name, labels in re.findall(r"^(\w+)(\{.*\})? ", metrics, re.M):
        yield " ".join(["metric", name, *re.findall(r'(\w+)="', labels)])
    yield from (f"metric {name}" for name in re.findall(r"^# TYPE (\w+)", metrics, re.M))
    # These have samples only once a stream has been slow, as one may be on a busy machine.
    for name in ("stream_lapses_total", "stream_lost_events_total", "troubled_streams"):
        yield f"metric penstock_{name} channel"


def of_load_report(report: str) -> Iterator[str]:
    return (f"report {key}" for key in _keys_of(json.loads(report)))


def of_c() -> Iterator[str]:
    """A member's place and type fix its offset, and parameters' names do not count."""
    def preprocessed(*flags: str) -> str:
        return subprocess.check_output(
            ["cc", "-E", "-P", f"-I{_HEADERS}", *flags, "-xc", "-"], text=True,
            input="#include <penstock/arrays.h>\n#include <penstock/files.h>\n")

    for name, number in re.findall(r"^#define (PENSTOCK_\w+)( \d+u?$)?", preprocessed("-dM"), re.M):
        if not name.endswith(("_H", "_")):
            yield f"c macro {name}{number if name != 'PENSTOCK_TABLES_VERSION' else ''}"
    text = " ".join(preprocessed().split())
    yield from (f"c constant {each}" for each in re.findall(r"PENSTOCK_\w+ = -?\d+", text))
    for name, body in re.findall(r"struct (penstock_\w+) \{(.*?)\}", text):
        for place, member in enumerate(body.split(";")[:-1]):
            yield f"c struct {name} {place:02}{member}"
        if name in _CANNOT_GROW:
            yield f"c struct {name} has {body.count(';')} members"
    for start, parameters in re.findall(r"(?<=; )([\w *]+ penstock_\w+)\((.*?)\);", text):
        types = re.sub(r" \w+(?=,|$)", "", parameters)
        yield f"c function {start}({types})"


def of_python(package: Any) -> Iterator[str]:
    def of_call(name: str, function: Any) -> Iterator[str]:
        for place, each in enumerate(inspect.signature(function).parameters.values()):
            if each.name != "self":
                where = "keyword" if each.kind == each.KEYWORD_ONLY else place
                default = "" if each.default is each.empty else "="
                yield f"python {name} {where} {each.name}{default}"

    for name in package.__all__:
        item = getattr(package, name)
        yield f"python {name}"
        if not inspect.isclass(item):
            yield from of_call(name, item)
            continue
        if name == "Appliance":
            yield from of_call(name, item.__init__)
        own = [each for each in item.__mro__ if each.__module__.startswith("penstock")]
        for member in {key for each in own for key in vars(each) | inspect.get_annotations(each)}:
            if not member.startswith("_"):
                yield f"python {name}.{member}"
                if inspect.isfunction(method := getattr(item, member, None)):
                    yield from of_call(f"{name}.{member}", method)
