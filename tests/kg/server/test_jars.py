import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kg.errors import KgError
from kg.server.jars import Jar, install

CONTENT = b"a jar" * 1000
JAR = Jar("org.example:thing:1.0:linux", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def offered(tmp_path, monkeypatch):
    """The one file of a Maven mirror on loopback."""
    path = tmp_path / "mirror/org/example/thing/1.0/thing-1.0-linux.jar"
    path.parent.mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("KG_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("KG_MAVEN_MIRROR", f"http://me:secret@127.0.0.1:{mirror.server_port}/")
        yield path
        mirror.shutdown()


def test_a_damaged_copy_is_fetched_again_and_a_good_one_is_not(offered):
    offered.write_bytes(CONTENT)
    (path,) = install([JAR])
    path.write_bytes(CONTENT[:10])
    assert install([JAR])[0].read_bytes() == CONTENT
    offered.unlink()
    assert install([JAR]) == [path]


def test_a_wrong_hash_is_refused(offered, tmp_path):
    offered.write_bytes(b"something else")
    with pytest.raises(KgError, match="SHA-256"):
        install([JAR])
    assert not list((tmp_path / "cache").rglob("*.jar"))


def test_a_failure_does_not_show_the_mirrors_password(offered):
    with pytest.raises(KgError, match="not found") as caught:
        install([JAR])
    assert "secret" not in str(caught.value)
