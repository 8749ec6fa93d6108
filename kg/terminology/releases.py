"""Finds releases such as 2026-04-25, 2019.1 or 32 in names, and orders them."""

import re

from kg.errors import KgError

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?<![a-z])(?P<month>{'|'.join(_MONTHS)})(?:[a-z]*(?:ary|ch|il|e|y|ust|ber))?(?![a-z])"
_DAY = r"[-_.]?(?P<month>0[1-9]|1[0-2])[-_.]?(?P<day>[0-3]\d)"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}{_DAY}(?:[-_T]?(?P<minor>\d{{6}}))?(?!\d)",
        rf"{_MONTH}[-_ ]?(?:(?P<day>\d\d?)[-_, ]+)?{_YEAR}(?!\d)",
        rf"{_YEAR}[-_ ]?{_MONTH}",
        rf"{_YEAR}(?:[-_.]?(?P<month>0[1-9]|1[0-2])|[-_. ]?[-_.q](?P<minor>\d\d?))?(?!\d)",
    )
]
_VERSION = re.compile(r"(?<![a-z])(?:v|version|cms)[ _]?(\d{1,3}(?:[._]\d{1,3})*)(?!\d)", re.I)
_FIRST_YEAR = 1900


def release_in(text: str) -> str | None:
    """Find the date and the version in a name such as icd10cm_order_2026 or CMS32_DESC."""
    date = next(filter(None, (pattern.search(text) for pattern in _DATES)), None)
    version = _VERSION.search(text.replace(date[0], "") if date else text)
    number = version[1].replace("_", ".") if version else None
    if date is None:
        return number
    parts = date.groupdict()
    if (parts["month"] or "").isalpha():
        parts["month"] = str(_MONTHS.index(parts["month"].lower()) + 1)
    day = "-".join(parts[key].zfill(2) for key in ("year", "month", "day") if parts.get(key))
    return ".".join(filter(None, [day, parts.get("minor"), number]))


def without_release(name: str) -> str:
    """Reduce a file's name to what the names of all its releases have in common."""
    for pattern in (*_DATES, _VERSION):
        name = pattern.sub("", name)
    return re.sub(r"[\W_]", "", name).lower()


def checked_release(text: str) -> str:
    """Read a release that the user typed, or raise."""
    if re.fullmatch(r"\d{1,3}(\.\d{1,3})*", text):
        return text
    if release := release_in(text):
        return release
    raise KgError(
        f"`release=` is {text!r}. Give a year, a date or a version: 2026, 2026-04-01, 1.2."
    )


def release_key(release: str | None) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release or "")))


def compare_releases(first: str | None, second: str | None) -> int | None:
    """Return 1, 0 or −1 as `first` is later, the same or earlier, and None if that is unknown.

    A year is the same as any date in it, and a date cannot be compared with a version.
    """
    one, other = release_key(first), release_key(second)
    if not one or not other or (one[0] >= _FIRST_YEAR) != (other[0] >= _FIRST_YEAR):
        return None
    if one[0] >= _FIRST_YEAR:
        one, other = one[: len(other)], other[: len(one)]
    return (one > other) - (one < other)
