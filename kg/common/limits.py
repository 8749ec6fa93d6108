"""The limit on how many concepts one question may ask for."""

from numbers import Integral

from kg.errors import KgError

MAX_K = 1000


def check_k(k: int, least: int = 1) -> None:
    """Refuse a number of answers that is out of range, or not whole."""
    if not (isinstance(k, Integral) and least <= k <= MAX_K):
        raise KgError(f"`k=` is {k!r}. Give {least} to {MAX_K}, as a whole number.")
