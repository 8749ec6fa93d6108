"""The error that this package raises for anything its caller can put right."""


class HcoeError(Exception):
    """A fault whose message gives the cause and the remedy."""
