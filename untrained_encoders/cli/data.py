"""`untrained data`"""

import filecmp
import shutil
from argparse import Namespace
from pathlib import Path

from lib.corpora import news, published, tasks
from lib.support.checks import check_choice
from lib.support.files import Remote, find, obtain, replacing
from lib.text.embeddings import FASTTEXT, MINILM, MULTILINGUAL
from untrained_encoders.cli.common import answer

# What each is, about how large a download, and where it is published.
ITEMS: dict[str, tuple[str, str, list[list[Remote]]]] = {
    "trec": ("corpus of questions", "0.4 MB", published.sources("trec")),
    "sms": ("corpus of text messages", "0.2 MB", published.sources("sms")),
    "snli": ("corpus of sentence pairs", "20 MB", published.sources("snli")),
    "mr": ("corpus of film reviews", "1.3 MB", [tasks.published_files("mr")]),
    "subj": ("corpus of opinion and plot", "1.3 MB", [tasks.published_files("subj")]),
    "banking77": ("corpus of bank requests", "1.1 MB", [tasks.published_files("banking77")]),
    "sick": ("corpus of sentence pairs", "1.1 MB", [tasks.published_files("sick")]),
    "r8": ("corpus of news topics", "4.5 MB", [tasks.published_files("r8")]),
    "cnn_dailymail": ("corpus of news", "800 MB", [news.published_files()]),
    "minilm": ("the default embeddings", "90 MB", [MINILM.files()]),
    "multilingual": ("embeddings, 50 languages", "480 MB", [MULTILINGUAL.files()]),
    "fasttext": ("the paper's embeddings", "1.3 GB", [[FASTTEXT]]),
}
BUILT_IN = {"docstrings": "corpus of all three tasks", "random": "hashed embeddings"}
FOR_A_CLASS = ["trec", "sms", "snli", "minilm"]


def main(arguments: Namespace) -> None:
    names = arguments.names or (FOR_A_CLASS if arguments.to else [])
    for name in names:
        check_choice("What to download", name, ITEMS)
    if not names:
        return _list(arguments)
    folders, failures = {}, []
    for name in names:
        try:
            paths = _local(name) or obtain(name, *ITEMS[name][2])
            for path in paths if arguments.to else []:
                _copy(path, arguments.to / name / path.name, arguments.force)
            folders[name] = arguments.to / name if arguments.to else paths[0].parent
        except OSError as error:  # on a poor network, the others are still worth having
            failures.append(str(error))
    lines = [f"{name} is in {folder}" for name, folder in folders.items()]
    if arguments.to and folders:
        lines.append(f"Copy {arguments.to} to each machine, and set UNTRAINED_DATA to its path there.")
    if folders:
        answer(arguments, folders, "\n".join(lines))
    if failures:
        raise OSError(" ".join(failures))


def _list(arguments: Namespace) -> None:
    rows = [
        {"name": name, "about": about, "download": size, "folder": next((path.parent for path in _local(name)), None)}
        for name, (about, size, _) in ITEMS.items()
    ]
    rows += [{"name": name, "about": about, "download": None, "folder": None} for name, about in BUILT_IN.items()]
    lines = (
        f"{row['name']:15}{row['about']:27}{row['download'] or '':>7}  "
        f"{row['folder'] or ('not here' if row['download'] else 'built in')}"
        for row in rows
    )
    answer(arguments, rows, "\n".join(lines))


def _local(name: str) -> list[Path]:
    """The files that loading it would read."""
    other_forms = news.packed_files() if name == news.NAME else published.unpacked_files(name)
    return other_forms or find(name, *ITEMS[name][2])


def _copy(path: Path, target: Path, force: bool) -> None:
    if target.exists() and filecmp.cmp(path, target, shallow=False):
        return
    if target.exists() and not force:
        raise FileExistsError(f"{target} exists and differs. Add --force to replace it.")
    with replacing(target) as scratch:
        shutil.copyfile(path, scratch)
