"""CNN/Daily Mail, and folders of its `.story` files. `data/README.md` credits the authors."""

import hashlib
import json
import lzma
import os
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from lib.corpora.dataset import Dataset
from lib.progress import track
from lib.support.files import Remote, cache_folder, find, hub_url, obtain, replacing, search_folders
from lib.text.tokenised import PUBLIC_TABLES

NAME, TITLE, OFFICIAL = "cnn_dailymail", "CNN/Daily Mail", (287_113, 13_368, 11_490)
SHARDS = {"train": 3, "validation": 1, "test": 1}
SCHEMA = pa.schema([("article", pa.large_string()), ("summary", pa.large_string())])
Rows = Iterator[tuple[str, str]]


def published_files() -> list[Remote]:
    files = [f"{split}-{n:05}-of-{shards:05}.parquet" for split, shards in SHARDS.items() for n in range(shards)]
    revision = "96df5e686bee6baa90b8bee7c28b81fa3fa6223d"
    return [Remote(f, hub_url("datasets/abisee/cnn_dailymail", revision, f"3.0.0/{f}"), magic=b"PAR1") for f in files]


def packed_files() -> list[Path]:
    """Local files in the form that is read but not downloaded; empty if there are none."""
    for folder in search_folders(NAME):
        splits = [_shards(folder, split) for split in SHARDS]
        if all(splits):
            return list(chain(*splits))
    return []


def is_on_this_machine() -> bool:
    """Whether loading needs no download, which is over 800 MB."""
    return bool(packed_files() or find(NAME, published_files()))


def load_cnn_dailymail(shuffle: bool = True) -> Dataset:
    packed = packed_files()
    paths = packed or obtain(NAME, published_files())
    parts = ([path for path in paths if path.name.startswith(split)] for split in SHARDS)
    # The published files hold one outlet after the other. Shuffled, any prefix is a fair sample of both.
    train, validation, test = (
        _mapped(part, _read_lines) if packed else _mapped(part, _read_parquet, shuffle) for part in parts
    )
    # So that its tokens may be cached, as a user's own never are. Arrow's copy shares the memory.
    PUBLIC_TABLES[f"{NAME}, shuffle={shuffle}"] = train.copy()
    return Dataset(NAME, TITLE, train, validation, test, OFFICIAL)


def load_stories(folder: str | os.PathLike) -> Dataset:
    """Subfolders named train, validation and test are the splits. Otherwise file names decide, about 90/5/5."""
    folder = Path(folder).expanduser()
    paths = sorted(folder.rglob("*.story"))
    if not paths:
        raise FileNotFoundError(f"There are no .story files in {folder}.")
    splits = defaultdict(list)
    for path in paths:
        subfolder = path.relative_to(folder).parts[0].lower()
        splits["validation" if subfolder in ("val", "valid", "dev") else subfolder].append(path)
    if splits.keys().isdisjoint(SHARDS):
        for path in paths:
            splits[{0: "test", 1: "validation"}.get(zlib.crc32(os.fsencode(path.name)) % 20, "train")].append(path)
    elif strays := splits.keys() - SHARDS:
        raise ValueError(f"{splits[min(strays)][0]} is in none of the subfolders train, validation and test. Move it.")
    # These may be a user's own texts, so no copy goes to the cache.
    stories = (map(_read_story, track(splits[split], "Reading")) for split in SHARDS)
    train, validation, test = (pd.DataFrame(rows, columns=SCHEMA.names, dtype=str) for rows in stories)
    return Dataset("stories", f"Stories in {folder.resolve().name}", train, validation, test)


def _shards(folder: Path, split: str) -> list[Path]:
    paths = sorted(folder.glob(f"{split}*.jsonl.xz"))
    total = paths[0].name.removesuffix(".jsonl.xz").partition("-of-")[2] if paths else ""
    if total.isdigit() and int(total) != len(paths):
        raise ValueError(f"{folder} has {len(paths)} of the {int(total)} {split} files. Copy the rest there.")
    return paths


def _mapped(paths: list[Path], read: Callable[[Path], Rows], shuffle: bool = False) -> pd.DataFrame:
    """The files' rows, unpacked once into the cache and memory-mapped from there."""
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    key = hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
    cached = cache_folder() / "unpacked" / (f"{key}-shuffled.arrow" if shuffle else f"{key}.arrow")

    with suppress(OSError, pa.ArrowInvalid):  # it is not there yet, or damaged
        return _open(cached)
    rows = track((row for path in paths for row in read(path)), "Unpacking")
    with replacing(cached) as scratch, pa.OSFile(str(scratch), "wb") as file, pa.ipc.new_file(file, SCHEMA) as writer:
        rows = _shuffled(rows, cached.parent) if shuffle else rows
        while block := list(islice(rows, 5000)):
            writer.write(pa.record_batch(list(zip(*block, strict=True)), SCHEMA))
    return _open(cached)


def _shuffled(rows: Rows, folder: Path) -> Rows:
    """The rows wait on disk, so that memory stays flat."""
    with tempfile.TemporaryFile(dir=folder) as waiting:
        starts = []
        for row in rows:
            starts.append(waiting.tell())
            waiting.write(json.dumps(row).encode() + b"\n")
        for start in track(np.random.RandomState(0).permutation(starts), "Shuffling"):  # a stream fixed for good
            waiting.seek(start)
            yield json.loads(waiting.readline())


def _open(path: Path) -> pd.DataFrame:
    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    return table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))


def _read_lines(path: Path) -> Rows:
    try:
        with lzma.open(path) as lines:
            for row in map(json.loads, filter(bytes.strip, lines)):
                yield row["article"].strip(), row["highlights"].strip()
    except (lzma.LZMAError, EOFError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not xz-compressed JSON Lines with article and highlights: {error!r}") from error


def _read_parquet(path: Path) -> Rows:
    import pyarrow.parquet  # slow to import, and `untrained predict` needs none

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            for block in file.iter_batches(2000, columns=["article", "highlights"]):
                yield from ((row["article"].strip(), row["highlights"].strip()) for row in block.to_pylist())
    except (OSError, ValueError, KeyError, AttributeError) as error:
        raise ValueError(f"{path} is damaged. Delete it, and it will be downloaded again.") from error


def _read_story(path: Path) -> tuple[str, str]:
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if "@highlight" not in lines:
        raise ValueError(f"{path} has no line '@highlight' to mark its summary.")
    first = lines.index("@highlight")
    return "\n".join(lines[:first]), "\n".join(line for line in lines[first:] if line != "@highlight")
