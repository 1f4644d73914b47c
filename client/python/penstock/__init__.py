"""Publish and subscribe through a Penstock appliance, with dicts or NumPy structured arrays."""
from penstock import _core
from penstock._appliance import Appliance
from penstock._arrays import Consumer, Producer, Step
from penstock._errors import Error, Unavailable
from penstock._files import File, ReceiveProgress, Receiver, Sender, SendProgress
from penstock._parts import Range, block, cyclic, sized
from penstock._publisher import Publisher
from penstock._subscriber import Notice, Subscriber, View

__all__ = [
    "Appliance", "Consumer", "Error", "File", "Notice", "Producer", "Publisher", "Range",
    "ReceiveProgress", "Receiver", "SendProgress", "Sender", "Step", "Subscriber", "Unavailable",
    "View", "block", "cyclic", "sized",
]
__version__ = _core.VERSION
