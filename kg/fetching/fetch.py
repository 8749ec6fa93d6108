"""Puts a source's files into a folder, unpacked and checked."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from hcoe.progress import progress
from kg.errors import InputError, KgError
from kg.export.output import replacing
from kg.fetching.catalogue import Download, OpenSource
from kg.home import cache
from kg.readers.discovery import discover
from kg.readers.files import MAX_BYTES, InputFile

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 2**16


def default_folder() -> Path:
    return cache() / "sources"


def fetch(source: OpenSource, folder: Path, *, accepted: bool = False) -> list[Path]:
    """The source's files, in `folder`. Those that are there already are not downloaded again.

    A non-commercial source needs its terms `accepted`.
    """
    if source.by_hand:
        raise KgError(instructions(source))
    if source.non_commercial and not accepted:
        raise KgError(f"{source.name} is not for commercial use. Give --yes to accept its terms.")
    paths = []
    for original in (packaged.path() for packaged in source.packaged):
        paths.append(folder / original.name)
        if not _is_there(paths[-1], InputFile(original).sha256()):
            _copy(InputFile(original), paths[-1])
    for download in source.downloads:
        paths += [folder / name for name in download.files]
        missing = {n: h for n, h in download.files.items() if not _is_there(folder / n, h)}
        if missing:
            _download(source, Download(download.url, missing), folder)
    return paths


def instructions(source: OpenSource) -> str:
    return (
        f"{source.name} has no address that kg can download. Go to {source.page}. {source.by_hand} "
        "Then run `kg load` on what you saved."
    )


def _is_there(path: Path, sha256: str) -> bool:
    if not path.exists():
        return False
    if pooch.file_hash(str(path)) != sha256:
        raise KgError(f"{path} is there with other content. Move it away, or give another --to.")
    return True


def _download(source: OpenSource, download: Download, folder: Path) -> None:
    url = _mirrored(download.url)
    remedy = f"Get {', '.join(download.files)} by hand from {download.url}"
    remedy += f" or {source.page}" if source.page else ""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            path = _retrieve(url, Path(scratch), source.name)
            found = {file.sha256(): file for file in discover(path)}
        except (requests.RequestException, InputError) as error:
            raise KgError(
                f"Cannot download {url}: {_cause(error)}. {remedy}, and load it."
            ) from error
        if wrong := [name for name, sha256 in download.files.items() if sha256 not in found]:
            raise KgError(
                f"What {url} gave does not hold {wrong[0]} with the expected hash, and was not "
                f"kept. It may be a newer release, or an error page. {remedy}, and load it."
            )
        for name, sha256 in download.files.items():
            _copy(found[sha256], folder / name)


def _mirrored(url: str) -> str:
    """KG_FETCH_MIRROR takes the place of the scheme: it serves each file as HOST/PATH."""
    mirror = os.environ.get("KG_FETCH_MIRROR", "").strip().rstrip("/")
    return f"{mirror}/{url.partition('://')[2]}" if mirror else url


def _retrieve(url: str, folder: Path, name: str) -> Path:
    """The hashes are of unpacked files, so pooch cannot check them."""
    pooch.get_logger().setLevel(logging.WARNING)
    with progress(f"Downloading {name} (bytes)", None) as advance:
        downloader = pooch.HTTPDownloader(
            _Counter(advance, folder), chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS
        )
        return Path(pooch.retrieve(url, None, "download", folder, downloader=downloader))


@dataclass
class _Counter:
    """What pooch takes for a progress bar. It also ends a download that is past the limit."""

    advance: Callable[[int], None]
    path: Path
    total: int = 0
    _done: int = 0

    def update(self, size: int) -> None:
        self._done += size
        if max(self._done, self.total) > MAX_BYTES:
            raise InputError(self.path, None, "it is too large")
        self.advance(size)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        pass


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate is not trusted (REQUESTS_CA_BUNDLE names the ones to trust)"
    if isinstance(error, InputError):
        return "the file is damaged, cut short or too large"
    return "there was no connection, or it broke off"


def _copy(file: InputFile, path: Path) -> None:
    with replacing(path) as target, file.open() as stream:
        shutil.copyfileobj(stream, target)
