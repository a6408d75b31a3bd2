"""What would make a score on these examples mislead: duplicates, leaks into the test set, and rare classes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

import pandas as pd

from lib.corpora.reading.examples import SPREADSHEET_ERRORS, Examples

RARE = 5  # with fewer examples, a class is missing from some fold of a five-fold split
_PLACEHOLDERS = {"na", "n/a", "nan", "null", "?"}
_HELD_OUT = {"test", "testing", "validation", "valid", "val", "dev"}


def audit(examples: Examples, train: pd.DataFrame | None) -> dict[str, Any]:
    """The report's findings: lists of lines, and of classes."""
    inputs = [role for role in examples.values if role not in ("label", "summary")]
    keys = list(_keys(examples.values[role] for role in inputs))
    labels, texts = examples.values.get("label", []), examples.values[inputs[0]]
    classes = Counter(labels)
    seen = set(classes if train is None or not labels else train["label"].astype(str))
    return {
        "classes": dict(classes.most_common()),
        "rare": [label for label, count in classes.items() if count < RARE],
        "unseen": [label for label in classes if label not in seen],
        "placeholders": [label for label in classes if label.casefold() in _PLACEHOLDERS],
        **_repeats(keys, labels or [""] * len(keys), examples.lines),
        "overlap": _overlap(keys, examples, () if train is None else _keys(train[role] for role in inputs)),
        "errors": [line for line, text in zip(examples.lines, texts, strict=True) if text in SPREADSHEET_ERRORS],
    }


def _keys(columns: Iterable[Iterable[str]]) -> Iterator[bytes]:
    """Equal for texts that differ only in case and spacing. Hashed, so as not to hold the corpus twice."""
    for texts in zip(*columns, strict=True):
        plain = "\n".join(" ".join(str(text).casefold().split()) for text in texts)
        yield blake2b(plain.encode(errors="replace"), digest_size=16).digest()


def _repeats(keys: list[bytes], labels: list[str], lines: list[int]) -> dict[str, list[int]]:
    first: dict[bytes, str] = {}
    duplicates, conflicts = [], []
    for key, label, line in zip(keys, labels, lines, strict=True):
        if key in first:
            duplicates.append(line)
        if first.setdefault(key, label) != label:
            conflicts.append(line)
    return {"duplicates": duplicates, "conflicts": conflicts}


def _overlap(keys: list[bytes], examples: Examples, trained_on: Iterable[bytes]) -> list[int]:
    """Lines whose text is in the given training table, or is held out and also in the file's own training split."""
    splits = examples.splits
    given, own = set(trained_on), {key for key, split in zip(keys, splits, strict=True) if split.startswith("train")}
    rows = zip(keys, splits, examples.lines, strict=True)
    return [line for key, split, line in rows if key in given or (split in _HELD_OUT and key in own)]
