"""One public file over HTTP. `lib.support.files` decides what to fetch, and imports this only when it must.

Pooch checks the file and puts it in place. Its own downloader cannot resume, so we give it one that can, built on the
hub's client, which brings `HF_HUB_OFFLINE`, the system's certificates and the wait after a 429. No token is ever sent.
"""

import math
import os
import threading
from concurrent.futures import Future
from pathlib import Path

import pooch
from huggingface_hub import get_session
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import http_stream_backoff, httpx

from lib.progress import track

CHUNK = 2**16
TIMEOUT = 6  # seconds for a server to answer, unless $UNTRAINED_TIMEOUT says otherwise

pooch.get_logger().setLevel("WARNING")


def download(url: str, path: Path, sha256: str | None, magic: bytes) -> None:
    """Replace `path` by a file that begins with `magic`, or raise an OSError that says why not.

    What has arrived is kept beside `path`, for the next try to go on from.
    """
    seconds = float(os.environ.get("UNTRAINED_TIMEOUT") or TIMEOUT)
    partial = Path(f"{path}.part")

    def resume(url: str, destination: str, _: object) -> None:
        while True:
            before = _size(partial)
            try:
                _append_the_rest(url, partial, before, magic, seconds)
                break
            except httpx.TransportError:
                if _size(partial) <= before:  # a cut is taken up again for as long as each try gains something
                    raise
        partial.replace(destination)

    try:
        _wait_for_an_answer(url, seconds)
        path.unlink(missing_ok=True)
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=resume)
    except (httpx.HTTPStatusError, HfHubHTTPError) as error:
        raise OSError(f"HTTP {error.response.status_code}") from None
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.ReadTimeout):
        raise OSError("the download was cut short, and the next try will resume") from None
    except (httpx.HTTPError, TimeoutError) as error:
        raise OSError(str(error) or "no answer") from None
    except ValueError:
        raise OSError("its checksum is not that of the published file") from None


def _wait_for_an_answer(url: str, seconds: float) -> None:
    """Any answer will do. The client's own time-out leaves out DNS, and starts again for each address of a host."""
    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(get_session().head(url, follow_redirects=False, timeout=2 * seconds))
        except Exception as error:  # also a proxy or an endpoint that the client cannot use
            answer.set_exception(OSError(error))

    threading.Thread(target=ask, daemon=True).start()
    answer.result(seconds)


def _append_the_rest(url: str, partial: Path, start: int, magic: bytes, seconds: float) -> None:
    # With no compression on the way, a range counts the bytes that are on our disk.
    headers = {"Accept-Encoding": "identity", "Range": f"bytes={start}-"}
    timeout = httpx.Timeout(seconds, read=5 * seconds)
    with http_stream_backoff(
        "GET", url, headers=headers, timeout=timeout, retry_on_exceptions=(), retry_on_status_codes=429
    ) as response:
        if start and response.status_code == 416:  # nothing was left
            return
        response.raise_for_status()
        total = math.ceil(int(response.headers.get("Content-Length", 0)) / CHUNK) or None
        chunks = track(response.iter_bytes(CHUNK), f"Downloading {partial.stem}", total)
        first = next(chunks, b"")
        is_resumed = start and response.status_code == 206
        if not is_resumed and not first.startswith(magic):  # a login page must not overwrite what has arrived
            raise OSError("it is another kind of file")
        with partial.open("ab" if is_resumed else "wb") as file:
            file.write(first)
            file.writelines(chunks)
            os.fsync(file)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
