"""The package's exceptions."""


class Error(Exception):
    """A refusal or a failure. Its text names the cause, and the field if there is one."""

    __module__ = "penstock"


class Unavailable(Error):
    """The appliance is down, busy or silent. The same call may succeed later."""

    __module__ = "penstock"
