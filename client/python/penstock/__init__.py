"""Publish and subscribe through a Penstock appliance, with dicts or NumPy structured arrays."""
from penstock import _core
from penstock._appliance import Appliance
from penstock._errors import Error, Unavailable
from penstock._publisher import Publisher
from penstock._subscriber import Notice, Subscriber, View

__all__ = ["Appliance", "Error", "Notice", "Publisher", "Subscriber", "Unavailable", "View"]
__version__ = _core.VERSION
