"""Downloads Neo4j's jars, which are GPL-3 and so are not shipped, and checks their hashes."""

import hashlib
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jgo.maven import Artifact, MavenContext

from hcoe.common.progress import progress
from kg.common.home import cache, exclusive
from kg.errors import KgError

log = logging.getLogger(__name__)

_THREADS = 8
_TIMEOUT_SECONDS = 60
_REMEDY = "Check the network, or set KG_MAVEN_MIRROR to a Maven mirror, and run the command again."


@dataclass(frozen=True)
class Jar:
    """A line of the lock. `coordinate` is group:name:version[:classifier]."""

    coordinate: str
    size: int
    sha256: str


def locked_jars() -> list[Jar]:
    """List the jars of the supported Neo4j and its Browser."""
    lines = files("kg.server").joinpath("jars.lock").read_text(encoding="utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return [Jar(coordinate, int(size), sha256) for coordinate, size, sha256 in rows]


def install(jars: list[Jar]) -> list[Path]:
    """Return the verified file of each jar, downloading any that is missing or damaged."""
    repository = cache() / "maven"
    mirror = os.environ.get("KG_MAVEN_MIRROR")
    context = MavenContext(
        repo_cache=repository,
        local_repos=[],
        remote_repos={"mirror": mirror.rstrip("/")} if mirror else None,
        timeout=_TIMEOUT_SECONDS,
    )
    artifacts = {jar: _artifact(context, jar) for jar in jars}
    with exclusive(repository / "install.lock", "downloading Neo4j"):
        wanted = {jar: item for jar, item in artifacts.items() if not _intact(jar, _path(item))}
        if wanted:
            _download_all(wanted)
    return [_path(artifact) for artifact in artifacts.values()]


def _artifact(context: MavenContext, jar: Jar) -> Artifact:
    group, name, version, *classifier = jar.coordinate.split(":")
    component = context.project(group, name).at_version(version)
    return component.artifact(classifier="".join(classifier))


def _path(artifact: Artifact) -> Path:
    assert artifact.cached_path is not None  # the context has a repo_cache
    return artifact.cached_path


def _intact(jar: Jar, path: Path) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == jar.sha256


def _download_all(wanted: dict[Jar, Artifact]) -> None:
    log.info("Installing Neo4j Community and its Browser (GPL-3). This happens once.")
    total = sum(jar.size // 1000 for jar in wanted)
    with progress("Downloading, kB", total) as advance, ThreadPoolExecutor(_THREADS) as pool:
        for size in pool.map(_download, wanted, wanted.values()):  # a fault cancels the rest
            advance(size // 1000)


def _download(jar: Jar, artifact: Artifact) -> int:
    _path(artifact).unlink(missing_ok=True)
    try:
        path = artifact.resolve()
    except (OSError, RuntimeError) as error:
        # Only the kind of failure: its text holds the mirror's address, and so any password.
        cause = "not found" if isinstance(error, RuntimeError) else type(error).__name__
        cause = getattr(error, "strerror", None) or cause
        raise KgError(f"Cannot download {jar.coordinate} ({cause}). {_REMEDY}") from error
    if not _intact(jar, path):
        path.unlink()
        raise KgError(f"{jar.coordinate} does not have its recorded SHA-256 hash. {_REMEDY}")
    return jar.size
