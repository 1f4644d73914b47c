"""penctl why, against what desks really received."""
import pytest

from rig import mold, network
from rig.itch import adds, message, trades
from rig.waiting import wait_until


@pytest.fixture
def feed(appliance):
    return appliance.add_feed("--journal")


def test_each_event_is_explained_by_the_filter_of_its_time(appliance, feed, new_handler):
    desk = new_handler()
    feed.play(adds(1, 2))
    feed.subscribe("desk", desk.address, "--filter", "stock == 'AAPL' && shares > 4")
    feed.play(adds(3, 6))
    appliance.ctl("sub", "set", "desk", "--filter", "shares == 8")
    feed.play(adds(7, 8))
    appliance.ctl("sub", "rm", "desk")
    feed.play(adds(9, 9))
    desk.wait_for(3)

    answers = {n: appliance.json("why", "desk", n) for n in range(1, 10)}
    assert [each["verdict"] for each in answers.values()] == [
        "not_yet_subscribed", "not_yet_subscribed", "filtered", "filtered", "delivered",
        "delivered", "filtered", "delivered", "no_longer_subscribed"]
    assert [answers[n]["version"] for n in [3, 6, 7, 8]] == [1, 1, 2, 2]
    assert {answers[n]["stream"]["number"]: adds(n, n)[0] for n in [5, 6, 8]} == desk.by_number()
    assert answers[8]["stream"]["session"].encode() == desk.sessions()[0]
    assert answers[4]["clauses"] == [
        {"clause": "stock == 'AAPL'", "result": "true", "values": {"stock": '"AAPL"'}},
        {"clause": "shares > 4", "result": "false", "values": {"shares": "4"}}]
    story = appliance.ctl("why", "desk", 6)
    assert story.startswith("delivered: the filter passed it") and "as number 2" in story
    assert "yet to come" in appliance.refusal("why", "desk", 10)
    assert "no journal knows" in appliance.refusal("why", "dusk", 1)

    appliance.stop()
    appliance.start()
    assert {n: appliance.json("why", "desk", n) for n in range(1, 10)} == answers


def test_each_clause_is_quoted_whole(appliance, feed):
    clauses = {"stock in ('AAPL', 'MSFT')": "true", "shares not in (1)": "false",
               "not shares > 4": "true", "!(price > 1)": "false", "!has(price)": "false",
               "not (shares == 1 or shares == 2)": "false", "changed(price)": "unknown",
               "abs(shares) between 1 and 2": "true", "-shares < 0": "true"}
    feed.subscribe("desk", network.new_address(), "--filter", "\n&& ".join(clauses))
    feed.play(adds(1, 1))
    answer = appliance.json("why", "desk", 1)
    assert {each["clause"]: each["result"] for each in answer["clauses"]} == clauses
    assert " && ".join(clauses) in appliance.ctl("why", "desk", 1)


def test_an_event_that_was_conflated(appliance, feed, new_handler):
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--conflate", "200ms", "--filter", "type == 'P'")
    messages = trades(1, 20)
    feed.play(messages)
    wait_until(lambda: messages[-1] in desk.messages(), "the latest")
    for number, each in enumerate(messages, 1):
        verdict = appliance.json("why", "desk", number)["verdict"]
        assert verdict == ("delivered" if each in desk.messages() else "conflated")
    assert len(desk.messages()) < 20


def test_an_event_that_was_lost_upstream(appliance, feed):
    feed.subscribe("desk", "127.0.0.1:9")
    feed.play(trades(1, 2))
    network.send(feed.address, [mold.packet(6, trades(6, 6))])
    wait_until(lambda: feed.stats()["next_sequence"] == 7, "the gap to be given up")
    assert [appliance.json("why", "desk", n)["verdict"] for n in [2, 3, 5, 6]] == [
        "delivered", "lost_upstream", "lost_upstream", "delivered"]


def test_followed_orders_past_values_and_absent_fields(appliance, feed):
    feed.subscribe("orders", "127.0.0.1:9", "--filter", "shares == 2", "--follow", "order")
    feed.subscribe("rising", "127.0.0.1:10", "--filter", "shares > shares{1}")
    feed.play(adds(1, 2) + [message("D", locate=1, order_ref=n) for n in [1, 2]])
    assert "did not follow its order" in appliance.json("why", "orders", 3)["reason"]
    assert "follows its order" in appliance.json("why", "orders", 4)["reason"]
    [clause] = appliance.json("why", "rising", 2)["clauses"]
    assert clause["values"] == {"shares": "2", "shares{1}": "1"}
    assert "shares is absent" in appliance.ctl("why", "rising", 3)


def test_a_replayed_event_has_its_number_in_the_stream(appliance, feed, new_handler):
    feed.play(trades(1, 10))
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--from", 4, "--filter", "shares != 5")
    desk.wait_for(6)
    assert [appliance.json("why", "desk", n)["verdict"] for n in [3, 4, 5]] == [
        "not_yet_subscribed", "delivered", "filtered"]
    assert appliance.json("why", "desk", 6)["stream"]["number"] == 2


def test_an_event_that_waits_for_the_rate_has_not_been_delivered(appliance, feed, new_handler):
    desk = new_handler()
    feed.subscribe("desk", desk.address, "--rate", 10)
    feed.play(trades(1, 3000))
    desk.wait_for(2)

    def verdicts():
        return [appliance.json("why", "desk", n)["verdict"] for n in [1, 2900]]

    wait_until(lambda: verdicts() == ["delivered", "queued"], "the receipts")
    appliance.kill_dataplane()
    assert verdicts() == ["delivered", "queued"]


def test_a_snapshot_that_may_have_had_the_event_is_mentioned(appliance, feed):
    feed.play(adds(1, 1))
    feed.subscribe("desk", "127.0.0.1:9", "--snapshot", "--follow", "order")
    assert "a later snapshot had it" in appliance.json("why", "desk", 1)["reason"]
