"""What the tests of journals share."""
from rig.waiting import wait_until


def upto(last, first=1):
    return list(range(first, last + 1))


def restart_dataplane(appliance):
    appliance.kill_dataplane()
    wait_until(appliance.is_ready, "a new data plane")


def on_disk(appliance, channel="nasdaq"):
    """The number of the last event, once all that the channel has had is there."""
    return appliance.json("journal", channel)["last"]["number"]
