"""A small native schema, and a journaled channel of it."""
import json
from collections.abc import Iterable
from pathlib import Path

from rig.appliance import Appliance

IDL = "struct Order { @key string account; uint64 n; };"


def order(n: int, accounts: int = 4) -> dict[str, object]:
    return {"account": f"A{n % accounts}", "n": n}


def numbers_in(lines: str, field: str = "n") -> list[int]:
    """Of the whole lines."""
    return [json.loads(line)[field] for line in lines.split("\n")[:-1]]


class Orders:
    def __init__(self, appliance: Appliance, *options: object, name: str = "orders") -> None:
        self.appliance = appliance
        self.name = name
        self.folder = appliance.state / "journals" / name
        self._file = appliance.home / "orders.idl"
        self._file.write_text(IDL)
        appliance.ctl("schema", "add", self._file)
        appliance.ctl("channel", "add", name, "--schema", "Order", "--journal", *options)

    def file_of(self, numbers: Iterable[int]) -> Path:
        file = self._file.with_suffix(".jsonl")
        file.write_text("".join(json.dumps(order(n)) + "\n" for n in numbers))
        return file

    def publish(self, first: int, last: int, *options: object) -> None:
        self.appliance.ctl("publish", self.name, self.file_of(range(first, last + 1)), *options)

    def tail(self, count: int, *options: object) -> list[int]:
        """The numbers of the first that come. What it says on standard error is kept in `said`."""
        done = self.appliance.run("tail", self.name, "--json", "--limit", count, *options)
        self.said = done.stderr
        return numbers_in(done.stdout)

    def stats(self) -> dict[str, int]:
        return dict(self.appliance.json("stats")["channels"][self.name])
