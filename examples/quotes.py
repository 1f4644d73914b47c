"""Publishes quotes as a dict and as an array, and receives them both ways.

    penctl schema add examples/quote.idl
    penctl channel add quotes --schema md::Quote
    PYTHONPATH=build/client/python /usr/bin/python3 examples/quotes.py
"""
from decimal import Decimal

import numpy as np

import penstock

# This program's own layout. In an array, a price counts ten-thousandths and a side is its number.
QUOTE = np.dtype([("size", "u2"), ("price", "i4"), ("side", "u1"), ("symbol", "S4")])
BUY, SELL = 0, 1


def main() -> None:
    appliance = penstock.Appliance()
    with (
        appliance.subscribe("quotes", 'symbol == "AAPL"') as apple,
        appliance.subscribe_arrays("quotes", "side == SELL") as offers,
        appliance.publisher("quotes") as publisher,
    ):
        publisher.publish({"symbol": "AAPL", "side": "BUY", "price": Decimal("150.25"), "size": 5})
        rows = [(300, 1_502_600, SELL, "AAPL"), (70, 4_101_000, SELL, "MSFT")]
        publisher.publish_array(np.array(rows, QUOTE))

        for _, quote in zip(range(2), apple):
            print(quote["symbol"], quote["side"], quote["size"], "at", quote["price"])

        sizes: list[int] = []
        for batch in offers:
            sizes.extend(batch["size"])
            if len(sizes) >= len(rows):
                break
        print(sum(sizes), "shares offered")


if __name__ == "__main__":
    main()
