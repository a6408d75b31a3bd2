import hashlib
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from lib.progress import Stopped, watched_by
from lib.support import files
from lib.support.downloads import CHUNK

BODY = b"GOOD" + np.random.default_rng(0).bytes(8 * CHUNK - 4)


@pytest.fixture
def get(server):
    server.files["/big"] = BODY

    def obtain(path="/big", **checks):
        return files.obtain("set", [files.Remote("big", server.url + path, magic=b"GOOD", **checks)])[0].read_bytes()

    return obtain


def kept():
    return {path.name: path.read_bytes() for path in (files.cache_folder() / "set").iterdir()}


def leave(content):
    (files.cache_folder() / "set").mkdir(parents=True)
    (files.cache_folder() / "set" / "big.part").write_bytes(content)


def test_a_cut_download_goes_on_while_it_gains_and_again_at_the_next_try(server, get):
    server.cut.add("/big")
    with pytest.raises(files.Unavailable, match="cut short, and the next try will resume"):
        get()
    assert kept() == {"big.part": BODY[: 7 * CHUNK]}
    server.cut.clear()
    assert get() == BODY and list(kept()) == ["big"]
    assert [sent["Range"] for sent in server.headers] == [f"bytes={n * CHUNK}-" for n in (0, 4, 6, 7, 7)]


def test_a_server_that_cannot_resume_starts_again_and_is_not_asked_for_ever(server, get):
    server.ranges, server.cut = False, {"/big"}
    with pytest.raises(files.Unavailable, match="cut short"):
        get()
    assert len(server.asked) == 2
    server.cut.clear()
    assert get() == BODY


def test_a_download_that_was_killed_at_its_very_end_is_used(get):
    leave(BODY)
    assert get() == BODY


def test_a_damaged_beginning_is_not_resumed_twice(get):
    leave(b"GOOD, but then not")
    with pytest.raises(files.Unavailable, match="checksum"):
        get(sha256=hashlib.sha256(BODY).hexdigest())
    assert get(sha256=hashlib.sha256(BODY).hexdigest()) == BODY


def test_a_login_page_does_not_spoil_what_has_arrived(server, get):
    leave(BODY[:100])
    server.files["/big"], server.ranges = b"<html>Sign in", False
    with pytest.raises(files.Unavailable, match="another kind of file"):
        get()
    assert kept() == {"big.part": BODY[:100]}


def test_stop_keeps_what_has_arrived(get):
    def stop_at_three(label, done, total):
        assert (label, total) == ("Downloading big", 8)
        if done == 3:
            raise Stopped

    with watched_by(stop_at_three), pytest.raises(Stopped):
        get()
    assert kept() == {"big.part": BODY[: 3 * CHUNK]}
    assert get() == BODY


def test_several_at_once_download_it_once(server, get):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(get, ["/big"] * 3)) == [BODY] * 3
    assert server.asked == ["/big"]


def test_a_429_is_tried_again_after_the_wait_that_it_asks_for(server, get, monkeypatch):
    waits = []
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=waits.append))
    server.detours["/big"] = [(429, {"Retry-After": 40})]
    assert get() == BODY and len(waits) == 1 and waits[0] >= 40
    server.detours["/busy"] = [(429, {})] * 99
    with pytest.raises(files.Unavailable, match="HTTP 429"):
        files.obtain("other", [files.Remote("busy", f"{server.url}/busy")])


def test_a_redirect_is_followed(server, get):
    server.detours["/moved"] = [(302, {"Location": "/big"})]
    assert get("/moved") == BODY


def test_a_name_server_that_hangs_is_not_waited_for(get, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: over.wait(30) and [])
    monkeypatch.setenv("UNTRAINED_TIMEOUT", "0.1")
    with pytest.raises(files.Unavailable, match="no answer"):
        get()
    over.set()


def test_no_token_is_sent_for_a_file_on_the_hub(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.url + "/")
    server.files["/owner/name/resolve/abc/big"] = BODY
    (path,) = files.obtain("hub", [files.Remote("big", files.hub_url("owner/name", "abc", "big"))])
    assert path.read_bytes() == BODY
    assert [sent["Authorization"] for sent in server.headers] == [None]


def test_a_damaged_file_in_the_cache_is_fetched_again(get):
    get()
    (files.cache_folder() / "set" / "big").write_bytes(b"<html>")
    assert get() == BODY


def test_a_proxy_that_cannot_be_used_is_a_failed_download(get, monkeypatch, dead_port):
    monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{dead_port}")
    with pytest.raises(files.Unavailable, match="proxy"):
        get()


def test_the_client_is_imported_only_to_download_and_obeys_hf_hub_offline(server, get, monkeypatch):
    get()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    code = f"""import sys, lib.support.storage, lib.text.embeddings
from lib.support.files import Remote, obtain
obtain("set", [Remote("big", "{server.url}/big")])
print({{"huggingface_hub", "filelock", "pooch"}} & set(sys.modules))
obtain("other", [Remote("big", "{server.url}/big")])"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "set()\n" and "HF_HUB_OFFLINE" in done.stderr and len(server.asked) == 1
