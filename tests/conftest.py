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
from tests.java import KEEP_PLANS, SharedClasses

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
        patch.setenv("KG_HOME", str(folder))
        patch.setenv("KG_CACHE", str(ROOT / ".cache" / "tests"))
        patch.setenv("_JAVA_OPTIONS", SharedClasses().options())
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
        + KEEP_PLANS
    )
    classes = SharedClasses()
    if not classes.neo4j.exists() and os.environ.get("PYTEST_XDIST_WORKER", "gw0") == "gw0":
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("_JAVA_OPTIONS", classes.recording_options())
            with connect() as opened:
                load_files(opened, *VOCABULARIES)
        classes.save(local.start().pid)
    return local.start()


@pytest.fixture(scope="session")
def as_loaded():
    """The `last_write` of the latest graph that `loaded` made."""
    return []


def last_write():
    """Changes with each write to the local server, and each restart. Another's is never equal."""
    return object() if own_server() else (LocalServer().start().pid, LocalServer().last_write())


@pytest.fixture
def graph(request, home, as_loaded):
    """An empty graph, and no runs."""
    if not own_server():
        request.getfixturevalue("server")
    for name in ("runs", "training"):
        shutil.rmtree(home / name, ignore_errors=True)
    with connect() as opened:
        if "loaded" not in request.fixturenames or as_loaded != [last_write()]:
            wipe(opened)
        yield opened


@pytest.fixture
def loaded(graph, as_loaded):
    """The small vocabularies. They stay from an earlier test if nothing has been written since."""
    if as_loaded != [last_write()]:
        load_files(graph, *VOCABULARIES)
        as_loaded[:] = [last_write()]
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
