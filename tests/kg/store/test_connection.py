"""A user's own server, through NEO4J_URI. The tests' real server plays that part."""

import socket

import pytest

from kg.errors import KgError
from kg.server.local import LocalServer
from kg.store.connection import connect
from tests.helpers import ATC, kg, kg_json, refusal


@pytest.fixture
def own(graph, server, tmp_path):
    def environment(scheme="bolt", **changes):
        return {
            "KG_HOME": str(tmp_path / "elsewhere"),
            "NEO4J_URI": f"{scheme}://127.0.0.1:{server.ports.bolt}",
            "NEO4J_PASSWORD": LocalServer().password(),
        } | changes

    return environment


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "bolt+ssc", "neo4j+s"])
def test_routing_and_tls(own, scheme, certificate_authority, tmp_path):
    certificate_authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    environment = own(scheme, SSL_CERT_FILE=str(tmp_path / "authority.pem"))
    assert kg_json("load", ATC, **environment)["concepts"]["ATC"]["added"] == 17
    assert kg_json("query", "MATCH (c:ATC) RETURN count(c) AS n", **environment) == [{"n": 17}]
    assert not (tmp_path / "elsewhere" / "neo4j").exists()


def test_an_untrusted_certificate_is_refused(own):
    assert "trusted certificate" in refusal(kg("status", **own("neo4j+s")))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"NEO4J_PASSWORD": "not-this-secret"}, "NEO4J_PASSWORD"),
        ({"NEO4J_PASSWORD": ""}, "NEO4J_PASSWORD"),
        ({"NEO4J_DATABASE": "absent"}, "NEO4J_DATABASE"),
        ({"NEO4J_URI": "127.0.0.1"}, "no Neo4j address"),
        ({"NEO4J_URI": "bolt://neo4j:not-this-secret@127.0.0.1"}, "Take them out"),
    ],
)
def test_wrong_settings_get_one_message(own, changes, message):
    text = refusal(kg("status", **own(**changes)))
    assert message in text
    assert "not-this-secret" not in text


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_unreachable_server_gets_one_message(own, scheme):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        uri = f"{scheme}://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"Cannot reach Neo4j at {uri}" in refusal(kg("status", **own(NEO4J_URI=uri)))


def test_a_closed_graph_says_so(graph):
    with connect() as closed:
        pass
    with pytest.raises(KgError, match="is closed"):
        closed.read("internal/ping")
