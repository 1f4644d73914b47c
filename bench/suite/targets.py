"""Every speed target of the project, under the job that measures it."""
from dataclasses import dataclass
from pathlib import Path

import array_jobs
import cluster_jobs
import daemon_jobs
import file_jobs
from jobs import Figures, Job, benchmark, peers


@dataclass(frozen=True)
class Target:
    what: str
    figure: str
    is_floor: bool
    goal: float

    def is_met_by(self, measured: float) -> bool:
        return measured >= self.goal if self.is_floor else measured <= self.goal


def at_least(goal: float, what: str, figure: str) -> Target:
    return Target(what, figure, True, goal)


def at_most(goal: float, what: str, figure: str) -> Target:
    return Target(what, figure, False, goal)


def match_quotes(folder: Path) -> Figures:
    """Its targets are for the widest instructions that this processor has, as production uses."""
    figures = benchmark("match_quotes").run(folder)
    widest = next(iter(figures)).split("/")[1]
    return figures | {name.replace(widest, "best"): figure for name, figure in figures.items()}


def index_targets(size: int) -> list[Target]:
    case = f"match_quotes/best/subscriptions:{size}"
    return [at_least(8, f"index of {size:,}: times the baseline", f"{case} times_baseline"),
            at_most(1.5, f"index of {size:,}: cost over the kernel", f"{case} cost_over_kernel")]


def transform_targets(name: str) -> list[Target]:
    return [
        at_most(2, f"{name}.tc: time over g++ -O2", f"transform_run/{name} over_O2"),
        at_least(1, f"{name}.tc: times as fast as -O0", f"transform_run/{name} times_O0"),
        at_least(200, f"{name}.tc: compiles, times g++", f"transform_compile/{name} times_gcc")]


def layout_targets(event: str) -> list[Target]:
    case = f"ndr_big_endian_{event}"
    return [
        at_most(2, f"big-endian {event}: time over hand-written", f"{case} over_by_hand"),
        at_least(5, f"big-endian {event}: times the interpreter", f"{case} times_interpreter"),
        at_least(5, f"{event}: times Protocol Buffers", f"ndr_protobuf_{event} times_protobuf")]


def peer_targets(count: int) -> list[Target]:
    return [
        at_least(10, f"udp 1→{count}: times the best peer's rate", f"throughput-{count} ratio"),
        at_most(1 / 3, f"udp 1→{count}: share of its round trip", f"round-trip-{count} ratio")]


def no_symbol(name: str) -> tuple[Job, list[Target]]:
    what = f"{name.replace('_', ' ')}: times trying each"
    return benchmark(name), [at_least(50, what, f"{name} times_faster")]


TARGETS: list[tuple[Job, list[Target]]] = [
    (benchmark("whole_worker"), [
        at_least(8, "worker on a ring: times the baseline",
                 "whole_worker/subscriptions:100000 times_baseline")]),
    (benchmark("memif_worker"), [
        at_least(5, "worker on memif: times the baseline", "memif_worker times_baseline")]),
    (benchmark("small_packets"), [
        at_least(0.4, "one event a packet: share of a bare loop",
                 "small_packets/events:1 share_of_bare")]),
    (benchmark("low_load_latency"), [
        at_most(1000, "latency over a bare loop, ns",
                "low_load_latency/subscriptions:100000 extra_ns")]),
    (benchmark("fan_out"), [
        at_least(0.5, "fan-out to 1,000: share of appending",
                 "fan_out/streams:1000 share_of_rate")]),
    (benchmark("chain_or_copy"), [
        at_least(2, "8 kB events: chaining, times copying",
                 "chain_or_copy/bytes:8000 copy_over_chain")]),
    (benchmark("two_workers"), [at_least(1.8, "two workers: times one", "two_workers times_one")]),
    (peers("peers", "throughput-1,throughput-8,round-trip-1,round-trip-8", 0.4),
     peer_targets(1) + peer_targets(8)),
    (benchmark("history"), [
        at_most(25, "cost of history, %", "history/subscriptions:100000 cost_percent")]),
    (benchmark("bad_neighbours"), [
        at_least(90, "rate beside bad desks, %", "bad_neighbours rate_percent")]),
    (benchmark("capturing"), [at_most(10, "cost of a capture, %", "capturing cost_percent")]),
    (benchmark("journal_"), [
        at_least(0.5, "journal: share of a plain write's rate", "journal_write share_of_plain"),
        at_most(10, "cost of a journal, %", "journal_cost/subscriptions:100000 cost_percent"),
        at_most(2, "ten times the journal: start-up, times", "journal_start ratio"),
        at_most(2, "ten times the journal: a seek, times", "journal_seek ratio")]),
    (Job("replay", daemon_jobs.replay), [
        at_least(0.5, "filtered replay: share of scan's rate", "replay share_of_scan")]),
    (Job("match_quotes", match_quotes), index_targets(100_000) + index_targets(1_000_000)),
    *map(no_symbol, ["narrow_ranges", "regular_expressions", "topic_patterns"]),
    (benchmark("million"), [
        at_most(300, "bytes for each of a million subscriptions", "million bytes_each"),
        at_least(1000, "a build of them, over one change", "million build_over_p99")]),
    (benchmark("changes_under_traffic"), [
        at_most(10, "rate lost to 1,000 changes a second, %",
                "changes_under_traffic lost_to_thousand_percent")]),
    (Job("imports", daemon_jobs.imports), [
        at_most(12, "importing ten times as many: times as long", "imports ratio")]),
    (benchmark("ndr", "ndr/penstock-bench-ndr"), [
        at_most(2, "preparing 100 kB: time over 100 bytes", "ndr_prepare large_over_small"),
        *layout_targets("quote"), *layout_targets("array")]),
    (benchmark("transform", "penstock-bench-transforms"),
     [each for name in ["price_band", "mean_wind", "grey"] for each in transform_targets(name)]),
    (Job("source_filter", daemon_jobs.source_filter), [
        at_least(50, "1% filter at the source: times fewer bytes", "source_filter times_fewer")]),
    (Job("link_bytes", cluster_jobs.link_bytes), [
        at_most(2, f"link, {rate:,} events/s: % of flooding", f"link_bytes/rate:{rate} percent")
        for rate in (1_000_000, 100_000)]),
    (Job("soft_links", cluster_jobs.soft_links), [
        at_most(0.5, "soft links: share of a chain's hops", "soft_links share_of_hops")]),
    (Job("modes", cluster_jobs.modes), [
        at_least(0.5, "reliable mode: share of fast mode's rate", "modes share_of_fast")]),
    (Job("transpose", array_jobs.transpose), [
        at_least(1, f"transpose of {size}: times Open MPI", f"transpose/size:{size} times_mpi")
        for size in array_jobs.SIZES]),
    (Job("swarm", file_jobs.swarm), [
        at_most(1.5, "file to 8: copies that the sender uploads", "swarm copies"),
        at_least(4, "file to 8: times a copy to each", "swarm times_copy_to_each"),
        at_most(0.7, "file to 8: share of BitTorrent's time", "swarm share_of_torrent")]),
]
