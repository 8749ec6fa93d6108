"""Finds the records that a package's files define, so that adding one takes one new file."""

import pkgutil
from collections.abc import Container
from importlib import import_module
from typing import Protocol, TypeVar


class Named(Protocol):
    @property
    def name(self) -> str: ...


Record = TypeVar("Record", bound=Named)


def records_in(package: str, kind: type[Record], skip: Container[str] = ()) -> dict[str, Record]:
    """Import the modules of `package`, and return their instances of `kind`, sorted by name.

    The modules named in `skip` are not imported.
    """
    found: dict[str, Record] = {}
    for module in pkgutil.iter_modules(import_module(package).__path__):
        if module.name in skip:
            continue
        for value in vars(import_module(f"{package}.{module.name}")).values():
            if isinstance(value, kind) and found.setdefault(value.name, value) is not value:
                raise ValueError(f"{module.name} defines a second {kind.__name__} {value.name}")
    return dict(sorted(found.items()))
