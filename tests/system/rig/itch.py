"""Makes ITCH 5.0 messages. Prices are in ticks of 0.0001, and fields left out are blank."""

# A field is name:size, and a size that ends in "a" is text.
_COMMON = "locate:2 tracking:2 timestamp:6"
_ORDER = "order_ref:8 side:1a shares:4 stock:8a price:4"
_BODIES = {
    "S": "event_code:1a",
    "R": "stock:8a market_category:1a financial_status:1a round_lot_size:4 round_lots_only:1a "
    "issue_classification:1a issue_subtype:2a authenticity:1a short_sale_threshold:1a "
    "ipo_flag:1a luld_tier:1a etp_flag:1a etp_leverage:4 inverse:1a",
    "H": "stock:8a trading_state:1a reserved:1a reason:4a",
    "A": _ORDER,
    "F": f"{_ORDER} attribution:4a",
    "E": "order_ref:8 shares:4 match:8",
    "C": "order_ref:8 shares:4 match:8 printable:1a price:4",
    "X": "order_ref:8 shares:4",
    "D": "order_ref:8",
    "U": "order_ref:8 new_order_ref:8 shares:4 price:4",
    "P": f"{_ORDER} match:8",
}


def message(kind: str, **values: int | str) -> bytes:
    """As in `message("D", locate=1, order_ref=7)`."""
    encoded = kind.encode()
    for field in f"{_COMMON} {_BODIES[kind]}".split():
        name, size = field.split(":")
        if size.endswith("a"):
            encoded += str(values.pop(name, "")).encode().ljust(int(size[:-1]))
        else:
            encoded += int(values.pop(name, 0)).to_bytes(int(size), "big")
    assert not values, f"a message of type {kind} has no {list(values)}"
    return encoded


def adds(first: int, last: int, stock: str = "AAPL", locate: int = 1) -> list[bytes]:
    """Orders `first` to `last`, each for as many shares as its number."""
    return [
        message("A", locate=locate, order_ref=n, side="B", shares=n, stock=stock, price=1_500_000)
        for n in range(first, last + 1)
    ]


def trades(first: int, last: int, stocks: int = 1) -> list[bytes]:
    """Each has its number as its timestamp and shares. Their locates go round from 1."""
    return [
        message("P", locate=1 + n % stocks, timestamp=n, shares=n, stock=f"S{n % stocks}")
        for n in range(first, last + 1)
    ]
