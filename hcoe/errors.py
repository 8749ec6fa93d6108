"""Errors that a caller can put right.

A message names an argument in backticks, as `epochs=` or `recipe="paper"`. The command line shows
these as its flags.
"""


class Error(Exception):
    """A fault whose message gives the cause and the remedy. This is `kg.Error`."""


class HcoeError(Error):
    """A fault in training or evaluation."""
