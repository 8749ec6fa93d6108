"""The address at which Neo4j Browser shows a concept's neighbourhood."""

from urllib.parse import quote, urlencode, urlsplit

from kg.common.cypher import Query
from kg.errors import KgError
from kg.store.address import Address


def browser_address(server: Address, identifier: str | None = None, at: str | None = None) -> str:
    """Build the address, without the password. `at` is a Browser other than the server's own."""
    page = urlsplit(at or server.browser or _usual_browser(server.uri))
    if page.scheme not in ("http", "https") or not page.hostname:
        raise KgError(
            f"`at=` is {at!r}, which is no web address. Write it as https://HOST:7473/browser/."
        )
    scheme, _, host = server.uri.partition("://")
    fields = {"dbms": f"{scheme}://{quote(server.username, safe='')}@{host}"}
    if server.database:
        fields["db"] = server.database
    if identifier:
        fields |= {"cmd": "edit", "arg": Query("neighbourhood").filled(id=identifier)}
    return page._replace(query=urlencode(fields, safe=":/@()[],|*", quote_via=quote)).geturl()


def _usual_browser(uri: str) -> str:
    bolt = urlsplit(uri)
    host = bolt.netloc.removesuffix(f":{bolt.port}")
    return (
        f"https://{host}:7473/browser/" if "+s" in bolt.scheme else f"http://{host}:7474/browser/"
    )
