"""Three processes move particles in a box. A viewer joins late, and asks for one corner of it.

First: penctl channel add particles --schema array
"""
import contextlib
import multiprocessing
import threading
import time
from multiprocessing.synchronize import Barrier, Event

import numpy as np
import penstock

COUNT = 30_000
RANKS = 3
PARTICLE = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("mass", "f4")])


def simulate(rank: int, in_step: Barrier, is_over: Event) -> None:
    dice = np.random.default_rng(rank)
    part = [penstock.cyclic(COUNT, rank, RANKS, 100)]
    with penstock.Appliance().producer("particles", PARTICLE, part) as producer:
        particles = dice.random((*producer.shape, 4), "f4")
        while not is_over.is_set():
            particles[:, :3] = (particles[:, :3] + dice.normal(0, 0.01, (len(particles), 3))) % 1
            producer.put(particles.view(PARTICLE)[:, 0])
            with contextlib.suppress(threading.BrokenBarrierError):
                in_step.wait()
            time.sleep(0.01)
        in_step.abort()


def view() -> None:
    """It needs no mass, and is too slow for every step. The simulation never waits for it."""
    position = np.dtype([("x", "f8"), ("y", "f8"), ("z", "f8")])
    with penstock.Appliance().consumer(
            "particles", position, [COUNT], ahead=0, skips=True) as viewer:
        viewer.set_code("x < 0.5 && y < 0.5 && z < 0.5")
        for _ in range(3):
            step = viewer.get(60)
            assert step and step.present is not None
            corner = step.elements[step.present]
            print(f"step {step.number}: {len(corner)} particles, up to x = {corner['x'].max():.2f}")
            time.sleep(0.1)


def main() -> None:
    in_step, is_over = multiprocessing.Barrier(RANKS), multiprocessing.Event()
    ranks = [multiprocessing.Process(target=simulate, args=(rank, in_step, is_over))
             for rank in range(RANKS)]
    for each in ranks:
        each.start()
    try:
        time.sleep(0.5)
        view()
    finally:
        is_over.set()
    for each in ranks:
        each.join()


if __name__ == "__main__":
    main()
