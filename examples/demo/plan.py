"""Chooses subscriptions that mean something for whatever feed is played."""
import json
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from appliance import scan

ADDS = 'type in ("A", "F")'
TRADES = 'type in ("E", "C", "P", "Q")'
SAMPLE_SIZE = 20_000


class Subscription(NamedTuple):
    name: str
    purpose: str
    options: list[str]
    sample: str = ""  # a filter for the received events that are most worth showing


def first_events(feed: Path, wanted: str) -> list[Any]:
    lines = scan(feed, "--filter", wanted, "--limit", SAMPLE_SIZE, "--json").splitlines()
    return [json.loads(line) for line in lines]


def choose_subscriptions(feed: Path) -> list[Subscription]:
    adds = first_events(feed, ADDS)
    stocks = Counter(event["stock"] for event in adds or first_events(feed, "has(stock)"))
    busiest = [json.dumps(stock) for stock, _ in stocks.most_common(3)]
    chosen = []
    if busiest:
        chosen.append(Subscription(
            "symbol", "one symbol's trades, with the market's status and its own",
            ["--filter", f"stock == {busiest[0]} && {TRADES}", "--include", "status"],
            sample='type in ("S", "Q", "H") && timestamp >= 09:30:00'))
    if adds:
        chosen.append(Subscription(
            "bids", "the bid side of the busiest books, each order followed to its end",
            ["--filter", f'stock in ({", ".join(busiest)}) && side == "B" && {ADDS}',
             "--follow", "order"],
            sample=f"not {ADDS}"))
        values = sorted(int(add["price"] * add["shares"]) for add in adds)
        large = values[len(values) * 98 // 100]
        large -= large % 10 ** (len(str(large)) - 1)  # a round number
        chosen.append(Subscription(
            "blocks", "the largest orders in any symbol",
            ["--filter", f"{ADDS} && price * shares >= {large}"]))
    return [*chosen, Subscription("everything", "the whole feed", [], sample=TRADES)]
