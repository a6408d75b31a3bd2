"""Where files live, and how they get there whole: the cache, atomic writes and checked downloads."""

import hashlib
import os
import tempfile
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
import requests

from lib.progress import track

CHUNK = 2**16
TIMEOUT = 6  # seconds for a server to answer, unless $UNTRAINED_TIMEOUT says otherwise
PACKAGED = Path(__file__).parent / "study"  # where a wheel has the notebooks, records and checkpoints


class Unavailable(OSError):
    """A corpus or an embedding table is not on this machine and could not be downloaded."""


def cache_folder() -> Path:
    return Path(os.environ.get("UNTRAINED_CACHE") or platformdirs.user_cache_dir("untrained-encoders"))


def search_folders(name: str) -> list[Path]:
    """The folders that may hold a corpus or table, in the order they are tried."""
    own = os.environ.get("UNTRAINED_DATA")
    return ([Path(own).expanduser() / name] if own else []) + [cache_folder() / name]


def shipped_study() -> Path:
    """The notebooks and `data` that came with this package: inside it if it is installed, else in its checkout."""
    return PACKAGED if PACKAGED.is_dir() else Path(__file__).parents[1]


def study_folder() -> Path:
    """The nearest study at or above the working folder, or else the shipped one."""
    places = (place for place in (Path.cwd(), *Path.cwd().parents) if any(place.glob("notebooks/00_start_here.ipynb")))
    return next((place for place in places if (place / "data" / "results").is_dir()), shipped_study())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())  # some disks say only now that they are full
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_writable(folder: Path) -> None:
    """For before a slow job, whose result would otherwise be lost."""
    nearest = next(place for place in (folder, *folder.parents) if place.is_symlink() or place.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(f"Nothing can be written in {nearest}: {error.strerror}.") from None


def hub_url(repository: str, revision: str, path: str) -> str:
    # Fetched like any other file: the hub's own client retries for 24 s when offline.
    endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    return f"{endpoint}/{repository}/resolve/{revision}/{path}"


@dataclass(frozen=True)
class Remote:
    """A published file, under the name it has on this machine."""

    name: str
    url: str
    sha256: str | None = None
    magic: bytes = b""  # how the file begins; without a hash, this tells it from a Wi-Fi login page

    def fault(self, path: Path) -> str | None:
        if self.sha256 and sha256(path) != self.sha256:
            return "its checksum is not that of the published file"
        with path.open("rb") as file:
            return None if file.read(len(self.magic)) == self.magic else "it is another kind of file"

    def download(self, path: Path) -> None:
        with _get(self.url) as response, replacing(path) as scratch:
            response.raise_for_status()
            chunks = -(-int(response.headers.get("Content-Length", 0)) // CHUNK) or None
            with scratch.open("wb") as file:
                file.writelines(track(response.iter_content(CHUNK), f"Downloading {self.name}", chunks))
            if fault := self.fault(scratch):
                raise OSError(fault)


def find(name: str, *sources: list[Remote]) -> list[Path]:
    """The files of the first source that is on this machine; empty if none is."""
    *_, cache = folders = search_folders(name)
    for folder in folders:
        for source in sources:
            if all(_is_sound(remote, folder / remote.name, folder == cache) for remote in source):
                return [folder / remote.name for remote in source]
    return []


def obtain(name: str, *sources: list[Remote]) -> list[Path]:
    """Return the files of the first source that is on this machine, or else that can be downloaded.

    A source is a complete set of files; later sources are mirrors of the first.
    """
    if found := find(name, *sources):
        return found
    *_, cache = folders = search_folders(name)
    failures = []
    for source in sources:
        try:
            for remote in source:
                if not _is_sound(remote, cache / remote.name, True):
                    remote.download(cache / remote.name)
            return [cache / remote.name for remote in source]
        except OSError as error:  # the errors of `requests` are among these
            failures.append(f"{urlsplit(remote.url).netloc}: {_cause(error)}")
    wanted = " and ".join(remote.url for remote in sources[0])
    raise Unavailable(
        f"{name} is not on this machine and could not be downloaded ({'; '.join(failures)}). "
        f"Put {wanted} in {folders[0]}, as {' and '.join(remote.name for remote in sources[0])}."
    )


def _get(url: str) -> requests.Response:
    """Under one deadline: the time-out of `requests` leaves out DNS, and starts again for each address of a host."""
    seconds = float(os.environ.get("UNTRAINED_TIMEOUT") or TIMEOUT)
    answer: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            answer.set_result(requests.get(url, stream=True, timeout=(seconds, 5 * seconds)))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(seconds)


def _is_sound(remote: Remote, path: Path, ours: bool) -> bool:
    """A damaged file in our cache is fetched again; one in the user's own folder is an error."""
    if not path.is_file():
        return False
    fault = remote.fault(path)
    if fault and not ours:
        raise ValueError(f"{path} cannot be used: {fault}. Remove it, or replace it with {remote.url}.")
    return not fault


def _cause(error: OSError) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut short"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection"
    if isinstance(error, requests.ConnectionError | requests.Timeout | TimeoutError):
        return "no answer"
    return str(error)
