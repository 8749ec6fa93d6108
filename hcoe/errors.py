"""Errors that a caller can put right.

A message names an argument in backticks, as `epochs=` or `recipe="paper"`. The command line shows
these as its flags.
"""


class Error(Exception):
    """Any fault that you can put right. Its message gives the cause and the remedy."""


class HcoeError(Error):
    """A fault in training or evaluation."""
