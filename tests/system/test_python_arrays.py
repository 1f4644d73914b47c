"""The Python package, with events as rows of NumPy arrays."""
from decimal import Decimal

import numpy as np
import pytest

from rig import itch
from rig.python import connect, penstock, take

IDL = """
enum Side { BUY, SELL };
struct Level { @decimal(4) int64 price; uint32 size; };
struct Tick {
  @key string symbol; Side side; @time(ns) int64 at; Level best; float grid[2][3];
  @optional int32 venue; @optional sequence<octet> raw;
};
"""


def layout(order, price="i8", size="u4", grid="f4", symbol="S8", align=False):
    level = np.dtype([("size", order + size), ("price", order + price)], align=align)
    return np.dtype([
        ("side", order + "i4"), ("best", level), ("symbol", symbol),
        ("grid", order + grid, (2, 3)), ("at", order + "M8[ns]"),
    ], align=align)


def ticks(count, dtype):
    array, n = np.zeros(count, dtype), np.arange(count)
    array["symbol"] = np.where(n % 3, "AAPL", "MSFT")
    array["side"], array["at"] = n % 2, n.astype("M8[ns]")
    array["best"]["price"], array["best"]["size"] = -125 * n, n
    array["grid"][:, 1, 2] = n / 4
    return array


@pytest.fixture
def client(appliance):
    return connect(appliance, IDL, "Tick")


def test_every_layout_reaches_every_other(client):
    mixed = np.dtype([(name, layout("<>"[i % 2])[i]) for i, name in enumerate(layout("<").names)])
    sent = [layout("<", align=True), layout(">", "i4", "u2", symbol="S4"), mixed]
    for wanted in layout("<"), layout(">", size="i8", grid="f8", align=True), mixed:
        with (
            client.subscribe_arrays("events", "side == SELL", dtype=wanted) as subscriber,
            client.publisher("events") as publisher,
        ):
            for dtype in sent:
                publisher.publish_array(ticks(2000, dtype))
            got = take(subscriber, 3000)
        assert got[0].dtype == wanted
        assert np.array_equal(np.array(got), np.tile(ticks(2000, wanted)[1::2], 3))


def test_arrays_and_dicts_keep_their_order_and_meaning(client):
    rows = ticks(24, layout(">"))
    as_dicts = [
        {"symbol": row["symbol"].decode(), "side": ["BUY", "SELL"][n % 2], "at": n,
         "best": {"price": Decimal("-0.0125") * n, "size": n}, "grid": row["grid"].tolist()}
        for n, row in enumerate(rows)
    ]
    with client.subscribe("events") as subscriber, client.publisher("events") as publisher:
        for n in range(0, 24, 2):  # more layouts than a publisher keeps open
            publisher.publish_array(rows[n:n + 1].astype(layout("<", symbol=f"S{4 + n}")))
            publisher.publish(as_dicts[n + 1])
        publisher.publish_array(rows[::-2])
        publisher.publish_array(rows[:0])
        assert take(subscriber, 36) == as_dicts + as_dicts[::-2]


def test_the_default_dtype_flags_what_is_optional(client):
    dtype = client.dtype("Tick")
    assert dtype.names == ("symbol", "side", "at", "best", "grid", "venue", "has_venue")
    rows = np.zeros(2, dtype)
    rows["venue"], rows["has_venue"] = 7, [True, False]
    with (
        client.subscribe_arrays("events", max_rows=1) as flagged,
        client.subscribe_arrays("events", dtype=[("venue", "i8")]) as plain,
        client.subscribe("events") as dicts,
    ):
        with client.publisher("events") as publisher:
            publisher.publish_array(rows)
        assert [bool(row["has_venue"]) for row in take(flagged, 1) + take(flagged, 1)] == [1, 0]
        assert [row["venue"] for row in take(plain, 2)] == [7, 0]
        assert [each.get("venue") for each in take(dicts, 2)] == [7, None]


def test_a_string_too_long_for_its_field_is_a_gap_between_batches(client):
    rows, seen = ticks(3, layout("<")), []
    rows["symbol"] = ["ABCD", "ABCDE", "A"]
    short = [("symbol", "S4")]
    with client.subscribe_arrays("events", dtype=short, on_notice=seen.append) as subscriber:
        with client.publisher("events") as publisher:
            publisher.publish_array(rows)
        for _ in range(2):
            seen.extend([row["symbol"] for row in take(subscriber, 1)])
    before, gap, after = seen
    assert (before, gap.kind, gap.lost, after) == (b"ABCD", "gap", 1, b"A")
    assert "field 'symbol': it has 5 bytes" in gap.message


def test_a_dtype_that_does_not_fit_is_refused_with_its_field(client):
    with client.publisher("events") as publisher:
        for dtype, mention in [
            (layout("<", size="u8"), "field 'best.size'"),
            (layout("<", price="f8"), "field 'best.price'"),
            (layout("<", grid="f2"), "field 'grid'"),
            (layout("<", symbol="U8"), "field 'symbol': an event cannot hold str"),
            (layout("<", symbol="O"), "field 'symbol': an event cannot hold objects"),
            (layout("<")[["side", "best", "grid", "at"]], "field 'symbol'"),
            ([*layout("<").descr, ("Unnamed: 0", "i8")], "field 'Unnamed: 0': a name is"),
            ("f8", "named fields"),
        ]:
            with pytest.raises(penstock.Error, match=mention):
                publisher.publish_array(np.zeros(1, dtype))
    for field in ("side", "u1"), ("at", "M8[us]"), ("at", "M8[D]"), ("colour", "u1"):
        with pytest.raises(penstock.Error, match=f"field '{field[0]}'"):
            client.subscribe_arrays("events", dtype=[field])
    with pytest.raises(penstock.Error, match="max_rows"):
        client.subscribe_arrays("events", max_rows=0)


def test_a_feeds_messages_fill_one_dtype(appliance):
    feed = appliance.add_feed()
    with penstock.Appliance(appliance.socket).subscribe_arrays("nasdaq", "shares > 1") as adds:
        feed.play(itch.adds(1, 3))
        rows = np.array(take(adds, 2))
    assert rows[["type", "stock", "shares", "new_order_ref"]].tolist() == [
        (b"A", b"AAPL", 2, 0), (b"A", b"AAPL", 3, 0)
    ]


def test_what_lies_under_a_mask_is_not_published(client):
    rows = np.ma.array(ticks(3, layout("<")))
    with client.subscribe("events") as subscriber, client.publisher("events") as publisher:
        rows.mask["best"]["size"][1] = True
        with pytest.raises(penstock.Error, match="field 'best': it has masked values"):
            publisher.publish_array(rows)
        publisher.publish_array(rows[2:])
        assert take(subscriber, 1)[0]["at"] == 2


def test_nat_is_not_published_as_a_time(client):
    rows = ticks(3, layout(">"))
    rows["at"][1] = np.datetime64("NaT")
    with client.publisher("events") as publisher:
        with pytest.raises(penstock.Error, match="field 'at': it has NaT"):
            publisher.publish_array(rows)
