"""Runs the benchmarks, and lists each speed target with its measured ratio."""
import argparse
import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

import cluster_jobs
import file_jobs
from jobs import BUILD, Job, JobError, peers, sweep
from targets import TARGETS, Target

Samples = dict[str, list[float]]

# The generator needs a core too.
WORKERS = [str(count) for count in (1, 2, 4, 8) if count < len(os.sched_getaffinity(0))]

SURVEYS = [
    Job("failover", cluster_jobs.failover),
    Job("large_file", file_jobs.large_file),
    Job("beside_a_file", file_jobs.beside_a_file),
    peers("sizes", "size-256,size-1k,size-8k,size-64k,size-1m", 0.8),
    sweep("sweep-packet", "events-per-packet=1,3,full"),
    sweep("sweep-size", "event-size=40,256,1k,8k", "--mtu", "9000"),
    sweep("sweep-even", "subscriptions=1,100,10k,100k,1M"),
    sweep("sweep-crowded", "subscriptions=1,100,10k,100k,1M", "--crowded"),
    sweep("sweep-streams", "streams=1,100,1k,10k"),
    sweep("sweep-fan-out", "fan-out=1,10,100,1k"),
    sweep("sweep-workers", "workers=" + ",".join(WORKERS or ["1"])),
]


def measure(jobs: list[Job], repeats: int, folder: Path) -> tuple[Samples, bool]:
    """Repeats are far apart, so that a slow spell of the machine spoils only one of each job's."""
    samples: Samples = defaultdict(list)
    has_failures = False
    for turn, job in enumerate(jobs * repeats, 1):
        print(f"[{turn}/{len(jobs) * repeats}] {job.name}", file=sys.stderr)
        try:
            for name, figure in job.run(folder).items():
                samples[name].append(figure)
        except JobError as error:
            print(f"error: {job.name}: {error}", file=sys.stderr)
            has_failures = True
    return dict(samples), has_failures


def rounded(figure: float) -> str:
    return f"{figure:.3g}" if abs(figure) < 999.5 else f"{figure:,.0f}"


def with_range(samples: list[float]) -> str:
    spread = f" ({rounded(min(samples))} to {rounded(max(samples))})" if len(samples) > 1 else ""
    return rounded(median(samples)) + spread


def is_met(target: Target, samples: Samples) -> bool:
    return target.figure in samples and target.is_met_by(median(samples[target.figure]))


def table_of(targets: list[Target], samples: Samples) -> str:
    lines = [f"{'TARGET':46} {'GOAL':8} {'':6} MEASURED"]
    for target in targets:
        goal = f"{'≥' if target.is_floor else '≤'} {rounded(target.goal)}"
        verdict = "met" if is_met(target, samples) else "MISSED"
        found = with_range(samples[target.figure]) if target.figure in samples else "no figure"
        lines.append(f"{target.what:46} {goal:8} {verdict:6} {found}")
    met = sum(is_met(target, samples) for target in targets)
    return "\n".join([*lines, f"{met} met, {len(targets) - met} missed"])


def parse_arguments(names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__,
                                     epilog="jobs: " + ", ".join(names))
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="only these")
    parser.add_argument("--check", action="store_true",
                        help="run only what has a target, and fail if one is missed")
    parser.add_argument("--repeat", type=int, default=1, metavar="N",
                        help="give the median and range of 1 to 99 runs")
    parser.add_argument("--out", type=Path, default=BUILD / "bench/results", metavar="FOLDER",
                        help="for the figures, pages and JSON (default: build/bench/results)")
    arguments = parser.parse_args()
    if not 1 <= arguments.repeat <= 99:
        parser.error(f"--repeat must be 1 to 99, not {arguments.repeat}")
    for name in set(arguments.jobs) - set(names):
        parser.error(f"there is no job '{name}'; the jobs are {', '.join(names)}")
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make {arguments.out}: {error.strerror}")
    return arguments


def main() -> int:
    all_jobs = [job for job, _ in TARGETS] + SURVEYS
    arguments = parse_arguments([job.name for job in all_jobs])
    jobs = [job for job in all_jobs if job.name in arguments.jobs] or [
        job for job in all_jobs if not (arguments.check and job in SURVEYS)]
    folder = arguments.out.resolve()
    samples, has_failures = measure(jobs, arguments.repeat, folder)
    (folder / "figures.json").write_text(json.dumps({"version": 1, "figures": samples}, indent=1))
    if not arguments.check:
        for name, figures in samples.items():
            print(f"{name:64} {with_range(figures)}")
        print(f"\nThe figures and reports are in {folder}\n")
    targets = [target for job, own in TARGETS if job in jobs for target in own]
    print(table_of(targets, samples))
    has_misses = not all(is_met(target, samples) for target in targets)
    return 1 if has_failures or (arguments.check and has_misses) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
