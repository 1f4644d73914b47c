"""For each id on its input, publishes a tick, and prints the next three that it gets."""
import itertools
import sys

import numpy as np

import penstock

TICK = np.dtype([("symbol", "S6"), ("id", ">u2")])

appliance = penstock.Appliance()
with appliance.subscribe("ticks") as ticks, appliance.publisher("ticks") as publisher:
    print("ready")
    for line in sys.stdin:
        publisher.publish_array(np.array([("Python", int(line))], TICK))
        for tick in itertools.islice(ticks, 3):
            print(tick["id"], tick["symbol"])
