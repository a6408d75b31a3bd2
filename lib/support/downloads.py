"""One file over HTTP, from any host. `lib.support.files` decides what to fetch, and imports this only when it must.

The hub's client brings `HF_HUB_OFFLINE`, tokens, proxies, redirects and the wait after a 429. Its `hf_hub_download`
is not used: it serves the hub alone, retries a dead network at length, and cannot resume after a restart.
"""

import math
import os
import threading
from concurrent.futures import Future
from pathlib import Path

from huggingface_hub import get_session
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import get_token_to_send, http_stream_backoff, httpx

from lib.progress import track

CHUNK = 2**16
TIMEOUT = 6  # seconds for a server to answer, unless $UNTRAINED_TIMEOUT says otherwise


def fetch(url: str, partial: Path, magic: bytes, on_hub: bool) -> None:
    """Complete the file `partial`, which must begin with `magic`. An OSError says in a few words why not."""
    seconds = float(os.environ.get("UNTRAINED_TIMEOUT") or TIMEOUT)
    try:
        _wait_for_an_answer(url, seconds)
        token = get_token_to_send(None) if on_hub else None
        while True:
            before = _size(partial)
            try:
                _append_the_rest(url, partial, magic, token, seconds)
                return _etag(partial).unlink(missing_ok=True)
            except httpx.TransportError:
                if _size(partial) <= before:  # a cut is taken up again for as long as each try gains something
                    raise
    except OfflineModeIsEnabled:
        raise OSError("HF_HUB_OFFLINE is set") from None
    except (httpx.HTTPStatusError, HfHubHTTPError) as error:
        raise OSError(f"HTTP {error.response.status_code}") from None
    except (httpx.HTTPError, TimeoutError) as error:
        raise OSError(_cause(error) + (", and the next try will resume" if _size(partial) else "")) from None
    except (httpx.InvalidURL, ImportError, ValueError) as error:  # a proxy or an endpoint that the client cannot use
        raise OSError(str(error)) from None


def _wait_for_an_answer(url: str, seconds: float) -> None:
    """Any answer will do. The client's own time-out leaves out DNS, and starts again for each address of a host."""
    answer: Future[object] = Future()
    session = get_session()

    def ask() -> None:
        try:
            answer.set_result(session.head(url, follow_redirects=False, timeout=seconds))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    answer.result(seconds)


def _append_the_rest(url: str, partial: Path, magic: bytes, token: str | None, seconds: float) -> None:
    headers = {"Accept-Encoding": "identity"}  # so that a range counts the bytes that are on our disk
    if start := _size(partial):
        headers["Range"] = f"bytes={start}-"
        if _size(_etag(partial)):  # if the file has changed since, the server then sends all of it
            headers["If-Range"] = _etag(partial).read_text("latin-1")
    if token:
        headers["Authorization"] = f"Bearer {token}"  # the client drops it at a redirect to another host
    timeout = httpx.Timeout(seconds, read=5 * seconds)
    with http_stream_backoff(
        "GET", url, headers=headers, timeout=timeout, retry_on_exceptions=(), retry_on_status_codes=429
    ) as response:
        if response.status_code == httpx.codes.RANGE_NOT_SATISFIABLE and start:
            return  # nothing was left
        response.raise_for_status()
        total = math.ceil(int(response.headers.get("Content-Length", 0)) / CHUNK) or None
        chunks = track(response.iter_bytes(CHUNK), f"Downloading {partial.stem}", total)
        first, resumed = next(chunks, b""), response.status_code == httpx.codes.PARTIAL_CONTENT
        if not resumed and not first.startswith(magic):  # a login page must not overwrite what has arrived
            raise OSError("it is another kind of file")
        with partial.open("ab" if resumed else "wb") as file:
            if not resumed:
                _etag(partial).write_text(response.headers.get("ETag", ""), "latin-1")
            file.write(first)
            file.writelines(chunks)


def _etag(partial: Path) -> Path:
    return partial.with_suffix(".etag")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _cause(error: Exception) -> str:
    if isinstance(error, httpx.RemoteProtocolError | httpx.ReadError):
        return "the download was cut short"
    if "SSL" in str(error):
        return "no secure connection"
    if isinstance(error, httpx.TransportError | TimeoutError):
        return "no answer"
    return str(error)
