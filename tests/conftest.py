"""A real Neo4j for each worker, in a home of its own. No test can reach the user's graph."""

import os
import shutil
from pathlib import Path

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from hypothesis import settings

from kg.server.local import LocalServer
from kg.store.address import own_server
from kg.store.connection import connect
from tests.encoders import write_checkpoint
from tests.helpers import ROOT, VOCABULARIES, load_files, wipe

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--wipe-own-server",
        action="store_true",
        help="Test against the server of NEO4J_URI, and delete all that it holds.",
    )


def pytest_configure(config):
    if "PYTEST_XDIST_WORKER" in os.environ:  # the workers have a core each
        os.environ["OMP_NUM_THREADS"] = "1"
    if config.getoption("--wipe-own-server") and (config.option.numprocesses or not own_server()):
        raise pytest.UsageError("--wipe-own-server needs NEO4J_URI, and no -n.")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("kg") / "a home"
    with pytest.MonkeyPatch.context() as patch:
        if not pytestconfig.getoption("--wipe-own-server"):
            for name in [name for name in os.environ if name.startswith("NEO4J_")]:
                patch.delenv(name)
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            patch.delenv(name, raising=False)
        patch.delenv("FORCE_COLOR", raising=False)
        # On short work, Java's optimising compiler costs more time than it saves.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
        patch.setenv("KG_HOME", str(folder))
        patch.setenv("KG_CACHE", str(ROOT / ".cache" / "tests"))
        yield folder
        LocalServer().stop()


@pytest.fixture(scope="session")
def certificate_authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def server(home, certificate_authority):
    """The local server, which also takes TLS so that it can stand for a user's own."""
    if own_server():
        pytest.skip("This is about the local server")
    local = LocalServer()
    certificates = local.folder / "certificates" / "bolt"
    certificates.mkdir(parents=True)
    issued = certificate_authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(certificates / "public.crt")
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (certificates / "private.key").write_bytes(
        key.private_bytes(*pkcs8, serialization.NoEncryption())
    )
    (local.folder / "settings.conf").write_text(
        "# For the TLS tests\nserver.bolt.tls_level = OPTIONAL\ndbms.ssl.policy.bolt.enabled=true\n"
    )
    return local.start()


@pytest.fixture
def graph(request, home):
    """An empty graph, and no runs."""
    if not own_server():
        request.getfixturevalue("server")
    for name in ("runs", "training"):
        shutil.rmtree(home / name, ignore_errors=True)
    with connect() as opened:
        wipe(opened)
        yield opened


@pytest.fixture
def loaded(graph):
    load_files(graph, *VOCABULARIES)
    return graph


@pytest.fixture
def page():
    """A page of headless Chromium. Its `responses` and `errors` are recorded."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        names = (
            "chromium",
            "chromium-browser",
            "google-chrome",
            playwright.chromium.executable_path,
        )
        if (program := next(filter(None, map(shutil.which, names)), None)) is None:
            pytest.skip("Chromium is not installed")
        browser = playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])
        opened = browser.new_page(viewport={"width": 1400, "height": 900})
        opened.set_default_timeout(90_000)
        opened.responses, opened.errors = [], []
        opened.on("response", lambda response: opened.responses.append(response.url))
        opened.on("pageerror", lambda error: opened.errors.append(error))
        yield opened
        browser.close()


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("KG_TEST_DATA"):
        pytest.skip("KG_TEST_DATA does not name the folder of real files")
    return Path(os.environ["KG_TEST_DATA"])


@pytest.fixture(scope="session")
def make_checkpoint(tmp_path_factory):
    def make(seed=0, pooler=True, folder=None):
        return write_checkpoint(folder or tmp_path_factory.mktemp("encoder"), seed, pooler)

    return make


@pytest.fixture(scope="session")
def checkpoint(make_checkpoint):
    return make_checkpoint()
