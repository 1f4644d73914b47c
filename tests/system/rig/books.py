"""A schema of every kind of field, and events of it."""
import json
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

SCHEMA = "md::Book"
IDL = """
module md {
  enum Side { BUY, SELL };
  struct Level { @decimal(4) int64 price; uint32 size; };
  struct Book {
    @key string symbol;
    char venue[4];
    Side side;
    uint64 id;
    double weight;
    int16 grid[2][2];
    @optional string note;
    sequence<Level> depth;
    sequence<octet> blob;
  };
  struct RankedBook : Book { uint8 rank; };
};
"""


def book(n: int, levels: int = 1, **changes: Any) -> dict[str, Any]:
    return {
        "symbol": ["AAPL", 'Zürich "B"', ""][n % 3],
        "venue": "XN",
        "side": ["BUY", "SELL"][n % 2],
        "id": 2**64 - 1 - n,
        "weight": n / 4,
        "grid": [[n % 100, -1], [0, -32768]],
        **({"note": "fifth"} if n % 5 == 0 else {}),
        "depth": [{"price": -k / 8, "size": k} for k in range(levels)],
        "blob": [],
        **changes,
    }


def lines_of(events: Iterable[Any]) -> str:
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in events)


def events_of(lines: str) -> list[Any]:
    return [json.loads(line, parse_float=Decimal) for line in lines.splitlines()]


def idl_file(folder: Path, text: str = IDL) -> Path:
    path = folder / "schema.idl"
    path.write_text(text)
    return path
