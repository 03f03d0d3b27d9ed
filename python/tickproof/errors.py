"""What the package raises and warns with."""


class Error(RuntimeError):
    """Something could not be done. The message gives the cause and the remedy."""


class BrokenTimer(Error):
    """The device's event timer showed a fault, so no time is given."""


class UntrustedTime(UserWarning):
    """`do_bench` returned a time that `bench` would not call trusted."""
