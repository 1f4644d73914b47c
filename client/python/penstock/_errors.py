"""The package's exceptions."""


class Error(Exception):
    """A refusal or a failure. Its text names the cause, and the field if there is one."""

    __module__ = "penstock"


class Unavailable(Error):
    """The appliance is down or silent, or one step or file did not come. Try again."""

    __module__ = "penstock"
