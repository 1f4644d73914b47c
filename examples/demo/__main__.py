"""Plays an ITCH feed through Penstock to a few desks, and shows what each receives."""
import argparse
import filecmp
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from appliance import Appliance, DemoError, conclude, free_address, run, scan
from desk import Desk, receive, with_packets
from plan import choose_subscriptions

MAX_EVENTS = 1_000_000
SECONDS_OF_PLAY = 5
SLOWEST_RATE = 2_000
SECONDS_FOR_STRAGGLERS = 5
SAMPLES = 3


def prepare_feed(recording: str | None, feed: Path) -> int:
    """Writes the events to play, and returns how many there are."""
    if recording is None:
        print("The feed is a made-up trading day.")
        run("penstock-feedgen", feed, "--events", MAX_EVENTS)
    else:
        print(f"The feed is {recording}, up to {MAX_EVENTS:,} events of it.")
        scan(recording, "--limit", MAX_EVENTS, "--out", feed, quiet=False)
    if feed.stat().st_size == 0:
        raise DemoError(f"{recording} holds no events")
    return int(scan(feed, "--count"))


def rate_for(events: int) -> int:
    return max(events // SECONDS_OF_PLAY, SLOWEST_RATE)


def play(appliance: Appliance, feed: Path, events: int, line: str, desks: list[Desk]) -> float:
    """Shows the desks' counts each second. Returns how many seconds the feed lasted."""
    rate = rate_for(events)
    print(f"\nPlaying {events:,} events at {rate:,} a second. Events received so far:\n")
    print(" " * 8 + "".join(f"{desk.subscription.name:>12}" for desk in desks))
    started = time.monotonic()
    replay = appliance.background("replay", feed, "--to", line, "--rate", rate)
    next_row = started + 1
    while replay.poll() is None:
        receive(desks)
        if time.monotonic() >= next_row:
            print_counts(f"{next_row - started:.0f} s", desks)
            next_row += 1
    ended = time.monotonic()
    if replay.returncode != 0:
        raise DemoError(f"penctl replay failed:\n{appliance.log()}")
    give_up = ended + SECONDS_FOR_STRAGGLERS
    while any(desk.events < desk.expected_events for desk in desks) and time.monotonic() < give_up:
        receive(desks)
    print_counts("end", desks)
    return ended - started


def keep_playing(
    appliance: Appliance, feed: Path, events: int, line: str, desks: list[Desk]
) -> None:
    """Until it is interrupted. Each round is a new session."""
    with suppress(KeyboardInterrupt):
        print(f"\nPlaying the feed again and again, until Ctrl-C. Watch it at {appliance.console}")
        while True:
            replay = appliance.background("replay", feed, "--to", line, "--rate", rate_for(events))
            while replay.poll() is None:
                for desk in with_packets(desks):
                    desk.discard()
            if replay.returncode != 0:
                raise DemoError(f"penctl replay failed:\n{appliance.log()}")


def print_counts(label: str, desks: list[Desk]) -> None:
    print(f"{label:>8}" + "".join(f"{desk.events:>12,}" for desk in desks))


def show_desk(desk: Desk, seconds: float) -> None:
    print(f"\n{desk.subscription.name}: {desk.subscription.purpose}")
    print(f"  {desk.events:,} events in {desk.packets:,} packets,"
          f" {desk.events / seconds:,.0f} events a second, {desk.missed:,} numbers missing")
    if desk.events:
        sample = scan(desk.received, "--filter", desk.subscription.sample, "--limit", SAMPLES)
        for event in (sample or scan(desk.received, "--limit", SAMPLES)).splitlines():
            print(f"    {event}")


def judge(appliance: Appliance, events: int, desks: list[Desk]) -> bool:
    channel = appliance.channel_stats()
    print(f"\nThe channel took {channel['events']:,} of {events:,} events,"
          f" and lost {channel['lost']:,}.")
    wrong = [
        desk.subscription.name
        for desk in desks
        if desk.missed or not filecmp.cmp(desk.received, desk.expected, shallow=False)
    ]
    if wrong:
        print(f"Events were lost on the way to: {', '.join(wrong)}. This host may be too busy,"
              " or net.core.rmem_max too small.")
    else:
        print("Nothing was lost: each desk got, byte for byte, what `penctl scan` selects.")
    return not wrong


def demonstrate(recording: str | None, keep: bool, cleanup: ExitStack) -> bool:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="penstock-demo-")))
    feed = folder / "feed.itch"
    events = prepare_feed(recording, feed)
    desks = [
        cleanup.enter_context(closing(Desk(subscription, feed)))
        for subscription in choose_subscriptions(feed)
    ]

    print("\n$ penstockd &")
    appliance = cleanup.enter_context(closing(Appliance(folder)))
    appliance.wait_until_ready()
    print(f"The console is at {appliance.console}")
    line = free_address()
    appliance.show_and_run("channel", "add", "nasdaq", "--schema", "itch50", "--listen", line)
    for desk in desks:
        appliance.show_and_run("sub", "add", desk.subscription.name, "--channel", "nasdaq",
                               "--to", desk.address, *desk.subscription.options)

    seconds = play(appliance, feed, events, line, desks)
    for desk in desks:
        show_desk(desk, seconds)
    is_whole = judge(appliance, events, desks)
    if keep:
        keep_playing(appliance, feed, events, line, desks)
    else:
        print("To look around in the console, run it again with --keep.")
    return is_whole


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("FILE", nargs="?", help="a capture or ITCH file (default: a made-up day)")
    parser.add_argument("--keep", action="store_true",
                        help="then go on playing, for the console, until Ctrl-C")
    arguments = parser.parse_args()
    return conclude(lambda cleanup: demonstrate(arguments.FILE, arguments.keep, cleanup))


sys.exit(main())
