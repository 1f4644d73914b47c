"""The Python package, with events as dicts."""
import decimal
import json
import math
import types
from decimal import Decimal

import numpy as np
import pytest

from rig import itch
from rig.python import connect, penstock, take

IDL = """
module md {
  enum Side { BUY, SELL };
  struct Level { @decimal(4) int64 price; uint32 size; };
  struct Book {
    @key string symbol; char venue[4]; Side side; boolean open; uint64 id; double weight;
    @optional Level best; int16 grid[2][2]; sequence<Level> depth; sequence<octet> raw;
  };
  struct SignedBook : Book { string trader; };
};
"""


def book(n, **changes):
    return {
        "symbol": ["AAPL", 'Zürich "B"', ""][n % 3], "venue": "XN", "side": ["BUY", "SELL"][n % 2],
        "open": n % 5 == 0, "id": 2**64 - 1 - n, "weight": n / 4, "grid": [[n, -1], [0, -32768]],
        "depth": [{"price": Decimal(-k) / 8, "size": k} for k in range(n % 4)], "raw": [],
        **({"best": {"price": Decimal(n) / 8, "size": n}} if n % 7 else {}), **changes,
    }


@pytest.fixture
def client(appliance):
    return connect(appliance, IDL, "md::Book")


def echo(client, *events):
    with client.subscribe("events") as subscriber, client.publisher("events") as publisher:
        for event in events:
            publisher.publish(event)
        return take(subscriber, len(events))


def test_matching_events_arrive_whole_and_in_order(client):
    books = [book(n) for n in range(3000)] + [book(1, raw=list(range(256)) * 1000)]
    with client.subscribe("events", "side == SELL") as subscriber:
        with client.publisher("events") as publisher:
            for each in books:
                publisher.publish(each)
        wanted = [each for each in books if each["side"] == "SELL"]
        assert take(subscriber, len(wanted)) == wanted
        assert subscriber.poll(0) is None


def test_penctl_and_python_agree(appliance, client, tmp_path):
    file = tmp_path / "books.jsonl"
    file.write_text("".join(json.dumps(book(n), default=float) + "\n" for n in range(20)))
    with client.subscribe("events") as subscriber:
        appliance.ctl("publish", "events", file)
        assert take(subscriber, 20) == [book(n) for n in range(20)]


def test_decimals_are_exact_whatever_the_context(client):
    prices = [Decimal("922337203685477.5807"), Decimal("-1E+3"), 0.07, 12]
    with decimal.localcontext(prec=3):
        got = echo(client, *(book(0, best={"price": each, "size": 1}) for each in prices))
    assert [str(each["best"]["price"]) for each in got] == [
        "922337203685477.5807", "-1000.0000", "0.0700", "12.0000"
    ]


def test_other_spellings_of_a_value_mean_the_same(client):
    loose = book(
        1, side=1, open=np.bool_(False), id=np.uint64(7), weight=-math.inf, best=None,
        grid=np.eye(2, dtype="i2"), raw=b"\x00\xff", depth=({"price": 1, "size": np.int8(2)},),
    )
    assert echo(client, types.MappingProxyType(loose)) == [book(
        0, symbol=loose["symbol"], side="SELL", open=False, id=7, weight=-math.inf,
        grid=[[1, 0], [0, 1]], raw=[0, 255], depth=[{"price": 1, "size": 2}],
    )]


def test_a_value_that_does_not_fit_is_named_and_not_sent(client):
    endless = []
    endless.append(endless)
    with client.subscribe("events") as subscriber, client.publisher("events") as publisher:
        for change, mention in [
            ({"side": "HOLD"}, "field 'side': md::Side has no value 'HOLD'"),
            ({"id": 2**64}, "field 'id': 18446744073709551616 is outside"),
            ({"id": True}, "field 'id': expected a number"),
            ({"venue": "NASDAQ"}, "field 'venue'"),
            ({"symbol": "\ud800"}, "field 'symbol': a string with a lone surrogate"),
            ({"symbl": "A"}, "did you mean 'symbol'?"),
            ({"best": {"price": 0.1 + 0.2, "size": 1}}, "field 'best.price'"),
            ({"best": {"price": Decimal("NaN"), "size": 1}}, "field 'best.price'"),
            ({"best": {1: 2}}, "field 'best': a key must be a str"),
            ({"depth": [{"price": 1, "size": {3}}]}, "field 'depth[0].size': an event cannot hold"),
            ({"raw": [1, 2, "3"]}, "field 'raw[2]': expected a number"),
            ({"raw": endless}, "nests more than 32 deep"),
        ]:
            with pytest.raises(penstock.Error) as refusal:
                publisher.publish(book(0, **change))
            assert mention in str(refusal.value)
        publisher.publish(book(1))
        assert take(subscriber, 1) == [book(1)]


def test_an_option_of_the_wrong_type_is_named(client):
    with pytest.raises(TypeError, match="durable takes a str, not True"):
        client.subscribe("events", durable=True)


def test_a_derived_type_reaches_subscribers_of_its_base(client):
    with (
        client.subscribe("events") as everything,
        client.subscribe("events", schema="md::SignedBook") as only_signed,
    ):
        with client.publisher("events") as publisher:
            publisher.publish(book(1))
        with client.publisher("events", schema="md::SignedBook") as publisher:
            publisher.publish(book(2, trader="ada"))
        assert take(everything, 2) == [book(1), book(2)]
        assert take(only_signed, 1) == [book(2, trader="ada")]


def test_a_feeds_gap_is_told_in_its_place(appliance):
    feed, seen = appliance.add_feed("--gap-timeout", "1ms"), []
    with penstock.Appliance(appliance.socket).subscribe("nasdaq", on_notice=seen.append) as adds:
        feed.play(itch.adds(1, 1))
        feed.next_number += 3
        feed.play(itch.adds(2, 2))
        for _ in range(2):
            seen.extend(take(adds, 1))
    first, gap, second = seen
    assert (first["type"], first["shares"], second["shares"]) == ("A", 1, 2)
    assert (gap.kind, gap.lost) == ("gap", 3)


def test_a_numpy_time_keeps_its_meaning_in_the_fields_unit(appliance):
    idl = """struct Fill {
      @time(us) int64 at; @time(ms) sequence<int32> waits; @optional @time(s) int64 due; int64 id;
    };"""
    client = connect(appliance, idl, "Fill")
    fill = {
        "at": np.datetime64("2026-01-01T00:00:00.000005", "ns"), "due": np.datetime64("NaT"),
        "waits": np.array([2_000_000, -3_000_000], "m8[ns]"), "id": 1,
    }
    assert echo(client, fill, {**fill, "at": 7, "due": np.datetime64("1970-01-02")}) == [
        {"at": 1_767_225_600_000_005, "waits": [2, -3], "id": 1},
        {"at": 7, "waits": [2, -3], "due": 86_400, "id": 1},
    ]
    with client.publisher("events") as publisher:
        for change, mention in [
            ({"at": np.datetime64(1500, "ns")}, "field 'at': it counts units of 1us"),
            ({"at": np.timedelta64(1, "M")}, "field 'at': a time counts"),
            ({"due": np.datetime64(2**62, "s")}, "field 'due': the time is too large"),
            ({"waits": [np.timedelta64(30, "D")]}, "field 'waits[0]': 2592000000 is outside"),
            ({"id": np.timedelta64(5, "ns")}, "field 'id': expected a number, not a time"),
        ]:
            with pytest.raises(penstock.Error) as refusal:
                publisher.publish({**fill, **change})
            assert mention in str(refusal.value)


def test_a_large_float_is_the_integer_that_it_equals(client):
    assert echo(client, book(0, id=2.0**63))[0]["id"] == 2**63
