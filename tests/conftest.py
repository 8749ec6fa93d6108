"""One real Neo4j for all tests, in a home of its own. No test can reach the user's graph."""

import os
import shutil
import string
from pathlib import Path

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from hypothesis import settings

from kg.server.local import LocalServer
from kg.store.connection import connect
from tests.helpers import ROOT, VOCABULARIES, load_files, wipe

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kg") / "a home"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        patch.delenv("FORCE_COLOR", raising=False)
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
def graph(server, home):
    """An empty graph, and no runs."""
    shutil.rmtree(home / "runs", ignore_errors=True)
    with connect() as opened:
        wipe(opened)
        yield opened


@pytest.fixture
def loaded(graph):
    load_files(graph, *VOCABULARIES)
    return graph


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("KG_TEST_DATA"):
        pytest.skip("KG_TEST_DATA does not name the folder of real files")
    return Path(os.environ["KG_TEST_DATA"])


@pytest.fixture(scope="session")
def make_checkpoint(tmp_path_factory):
    """Writes a real, tiny BERT that spells words letter by letter."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    def make(seed=0, pooler=True, folder=None):
        folder = folder or tmp_path_factory.mktemp("encoder")
        letters = string.ascii_lowercase + string.digits
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
        tokens += [f"##{letter}" for letter in letters]
        BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
        config = BertConfig(
            vocab_size=len(tokens),
            hidden_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=32,
            initializer_range=0.3,
        )
        torch.manual_seed(seed)
        BertModel(config, add_pooling_layer=pooler).save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def checkpoint(make_checkpoint):
    return make_checkpoint()
