"""Reads a timeline of failures: on each line a time in seconds, a verb, and appliances."""
import codecs
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from appliance import DemoError

MAX_BYTES = 64 << 10
MAX_SECONDS = 300
FORMS = "kill NAME..., restart NAME..., cut NAME NAME, or heal [NAME NAME]"


class Step(NamedTuple):
    seconds: float
    verb: str
    names: list[str]


def text_of(path: Path) -> str:
    with path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise DemoError(f"{path} is over the limit of {MAX_BYTES} bytes")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", "replace")
    return raw.decode("utf-8-sig", "replace")


def parse_step(words: list[str], appliances: Sequence[str]) -> Step:
    seconds = re.fullmatch(r"([0-9]*\.?[0-9]+)s?", words[0])
    if not seconds or float(seconds[1]) > MAX_SECONDS:
        raise ValueError(f"a line starts with seconds, from 0 to {MAX_SECONDS}, not {words[0]!r}")
    verb, *names = words[1:] or [""]
    counts = {"kill": len(names) > 0, "restart": len(names) > 0, "cut": len(names) == 2,
              "heal": len(names) in (0, 2)}
    if not counts.get(verb) or len(set(names)) != len(names):
        raise ValueError(f"expected {FORMS}")
    for name in names:
        if name not in appliances:
            raise ValueError(f"there is no appliance {name!r}, only {', '.join(appliances)}")
    return Step(float(seconds[1]), verb, names)


def read_timeline(path: Path, appliances: Sequence[str]) -> list[Step]:
    steps: list[Step] = []
    down: set[str] = set()
    for number, line in enumerate(text_of(path).splitlines(), 1):
        if not (words := line.partition("#")[0].lower().split()):
            continue
        try:
            step = parse_step(words, appliances)
            if steps and step.seconds < steps[-1].seconds:
                raise ValueError("the times must not go back")
            for name in step.names if step.verb in ("kill", "restart") else []:
                if (name in down) == (step.verb == "kill"):
                    raise ValueError(f"{name} is {'down' if name in down else 'up'} already")
                down ^= {name}
        except ValueError as error:
            raise DemoError(f"{path}:{number}: {error}") from None
        steps.append(step)
    if not steps:
        raise DemoError(f"{path} has no step; each is a time in seconds, and then {FORMS}")
    return steps
