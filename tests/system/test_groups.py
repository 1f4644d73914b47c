"""Views and causal order, through penctl and the Python package."""
import threading

import pytest

from rig import itch
from rig.orders import Orders, order
from rig.python import penstock, take
from rig.waiting import PATIENCE, wait_until


@pytest.fixture
def client(appliance):
    Orders(appliance)
    appliance.ctl("channel", "add", "replies", "--schema", "Order")
    return penstock.Appliance(appliance.socket, timeout=PATIENCE)


class Member:
    """Keeps the numbers of events, and views, in the order that they came."""

    def __init__(self, client, name):
        self.story = []
        self.subscriber = client.subscribe("replies", member=name, on_notice=self._note)

    def _note(self, notice):
        self.story.append(notice.view or notice)

    def read_until(self, is_last):
        def read():
            while event := self.subscriber.poll(0):
                self.story.append(event["n"])
            return any(map(is_last, self.story))

        wait_until(read, "the member")
        return self.story


def publish(client, numbers):
    with client.publisher("replies") as publisher:
        for n in numbers:
            publisher.publish(order(n))
            if n % 10 == 0:
                publisher.flush()


def test_members_see_the_same_views_at_the_same_places_among_the_events(appliance, client):
    ann, bob = Member(client, "ann"), Member(client, "bob")
    publishers = [threading.Thread(target=publish, args=[client, range(first, first + 3000)])
                  for first in [10_000, 20_000]]
    for each in publishers:
        each.start()
    Member(client, "cat").subscriber.close()
    dan, _, said = appliance.tail("replies", "--member", "dan")
    wait_until(lambda: "ann, bob, dan" in said.read_text(), "its view")
    dan.kill()
    for each in publishers:
        each.join()

    def is_failure(each):
        return isinstance(each, penstock.View) and each.failed

    assert ann.read_until(is_failure)[1:] == bob.read_until(is_failure)
    assert [each for each in ann.story if not isinstance(each, int)] == [
        penstock.View(1, ["ann"], ["ann"], [], []),
        penstock.View(2, ["ann", "bob"], ["bob"], [], []),
        penstock.View(3, ["ann", "bob", "cat"], ["cat"], [], []),
        penstock.View(4, ["ann", "bob"], [], ["cat"], []),
        penstock.View(5, ["ann", "bob", "dan"], ["dan"], [], []),
        penstock.View(6, ["ann", "bob"], [], [], ["dan"])]
    for first in [10_000, 20_000]:
        own = range(first, first + 3000)
        assert [each for each in ann.story if isinstance(each, int) and each in own] == list(own)


def test_two_members_cannot_have_one_name(client):
    with Member(client, "ann").subscriber, pytest.raises(penstock.Error, match="already"):
        Member(client, "ann")


@pytest.mark.parametrize("workers", [1, 2])
def test_nobody_sees_a_reply_before_its_cause(new_appliance, workers):
    appliance = new_appliance(f"[dataplane]\nworkers = {workers}\n").start()
    Orders(appliance)
    appliance.ctl("channel", "add", "replies", "--schema", "Order")
    client = penstock.Appliance(appliance.socket, timeout=PATIENCE)
    # It reads only at the end, when each socket is full of its own channel.
    observer = client.subscribe_causal({"replies": "", "orders": ""})
    asked, answered = client.subscribe("orders"), client.subscribe("replies")
    with client.publisher("orders") as asker, client.publisher("replies") as answerer:
        for n in range(200):
            asker.publish(order(n))
            answerer.publish(take(asked, 1)[0])
            take(answered, 1)
    seen = [observer.poll(PATIENCE) for _ in range(400)]
    assert seen == [(channel, order(n)) for n in range(200) for channel in ["orders", "replies"]]


def test_a_quiet_channel_does_not_hold_the_other_up(appliance, client):
    tail, out, _ = appliance.tail("orders", "--causal", "replies", "--limit", 3)
    publish(client, [71, 72, 73])
    assert tail.wait(PATIENCE) == 0
    assert [line.startswith("replies") for line in out.read_text().splitlines()] == [True] * 3


def test_asking_a_dead_feed_for_its_stamp_does_not_make_it_live(appliance, client):
    feed, notices = appliance.add_feed("--stale-after", "10ms"), []
    observer = client.subscribe_causal({"nasdaq": "", "orders": ""}, on_notice=notices.append)
    feed.send(itch.adds(1, 1))
    assert observer.poll(PATIENCE)[0] == "nasdaq"
    notices.clear()  # the feed may have been stale before it began, too
    wait_until(lambda: not observer.poll(0.01) and notices, "the feed to be stale")
    with client.publisher("orders") as publisher:
        for n in range(5):
            publisher.publish(order(n))
            assert observer.poll(PATIENCE) == ("orders", order(n))
    assert [each.kind for each in notices] == ["stale"]
    assert "a second time" in appliance.refusal("tail", "orders", "--causal", "orders")
