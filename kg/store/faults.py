"""Turns the driver's errors into messages with a remedy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from neo4j import exceptions

from kg.errors import KgError
from kg.server.local import LocalServer, full_disk
from kg.store.address import Address

OLDEST_NEO4J = (5, 26)

_OLD_BOLT = re.compile(r"not supported for the Bolt Protocol|does not support communication")
_AURA_LIMIT = re.compile(r"exceeded the logical size limit of (\d+) (nodes|relationships)")
_RAISED_IN_CYPHER = re.compile(r"""(The vectors are not complete\. Run: )([^"']+)""")


class TooLargeError(KgError):
    """The server had too little memory for a transaction. A smaller one may do."""


class DeadlockError(KgError):
    """Two writers wanted the same concepts. The one that gave way can try again."""


def too_old(server: str) -> KgError:
    oldest = ".".join(map(str, OLDEST_NEO4J))
    return KgError(f"The server is {server}, and kg needs Neo4j {oldest} or later. Upgrade it.")


@contextmanager
def never_retried_if_too_large() -> Iterator[None]:
    """Raise TooLargeError for a lack of memory, which the driver would retry at the same size."""
    try:
        yield
    except exceptions.Neo4jError as error:
        if "Memory" in (error.code or ""):
            raise TooLargeError(
                f"Neo4j has too little memory for this: {error.message}. Raise that limit, or its "
                "server.memory.heap.max_size, and run the command again."
            ) from error
        raise


@contextmanager
def explained(address: Address) -> Iterator[None]:
    local = address.local
    try:
        with never_retried_if_too_large():
            yield
    except exceptions.AuthError as error:
        remedy = "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        if local:
            remedy = f"If you changed it, write the new one into {LocalServer().password_file}."
        raise KgError(
            f"Neo4j at {address.uri} refused the password for {address.username!r}. {remedy}"
        ) from error
    except exceptions.Neo4jError as error:
        kind = DeadlockError if "Deadlock" in (error.code or "") else KgError
        raise kind(_refusal(error, local)) from error
    except exceptions.DriverError as error:
        # The driver gives up on a Bolt older than 5.2 before the server can say what it is.
        if _OLD_BOLT.search(str(error)):
            raise too_old("older than Neo4j 5.7") from error
        remedy = (
            "Check that it is running, and NEO4J_URI's host, Bolt port and scheme "
            "(+s is TLS with a trusted certificate, +ssc with a self-signed one)."
        )
        if local:
            remedy = "Run the command again, which starts it if it has stopped."
        raise KgError(f"Cannot reach Neo4j at {address.uri}. {remedy}") from error


def _refusal(error: exceptions.Neo4jError, local: bool) -> str:
    if found := _RAISED_IN_CYPHER.search(error.message or ""):
        return f"{found[1]}`{found[2]}`"
    if found := _AURA_LIMIT.search(error.message or ""):
        return (
            f"This Aura instance is full: it holds at most {int(found[1]):,} {found[2]}. Aura Free "
            "takes 200,000 nodes and 400,000 edges. Take a source out with `kg unload`, move to a "
            "larger tier, or unset NEO4J_URI to use the local Neo4j."
        )
    if "DatabaseNotFound" in (error.code or ""):
        return f"Neo4j says: {error.message} Check NEO4J_DATABASE."
    if not local or isinstance(error, exceptions.ClientError):
        return f"Neo4j says: {error.message}"
    if full := full_disk(LocalServer().folder):
        return f"{full}, run `kg db stop`, and run this again."
    return f"Neo4j says: {error.message} Run `kg db stop`, and then this command again."
