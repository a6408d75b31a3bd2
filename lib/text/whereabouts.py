"""Where a user's own embeddings lie. A path names its owner and their projects, so a saved model does not hold it.

The model keeps the file's bare name, and this machine's cache keeps the path, under the table's fingerprint.
"""

import os
from contextlib import suppress
from pathlib import Path

from lib.support.files import cache_folder, replacing
from lib.text.embeddings import CONTEXTUAL, NAMES


def portable_name(name: str, fingerprint: str) -> str:
    """What a saved model calls these embeddings."""
    prefix, path = _parts(name)
    if name in NAMES or not path.exists():  # a hub's name means the same everywhere
        return name
    with suppress(OSError), replacing(_note(fingerprint)) as scratch:  # with no note, load_model asks for the path
        scratch.write_bytes(os.fsencode(path.absolute()))
    return f"{prefix}./{path.absolute().name}"


def local_name(name: str | os.PathLike, fingerprint: str) -> str | os.PathLike:
    """Where they were when the model was saved, if they are still there; otherwise the name as it stands."""
    prefix, path = _parts(str(name))
    with suppress(OSError):
        noted = Path(os.fsdecode(_note(fingerprint).read_bytes()))
        if str(name) == f"{prefix}./{path.name}" and noted.exists():
            return prefix + str(noted)
    return name


def _parts(name: str) -> tuple[str, Path]:
    return CONTEXTUAL if name.startswith(CONTEXTUAL) else "", Path(name.removeprefix(CONTEXTUAL)).expanduser()


def _note(fingerprint: str) -> Path:
    return cache_folder() / "whereabouts" / fingerprint.encode().hex()[:64]
