"""One spelling for each class, and the marks that mean "no class"."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

SPREADSHEET_ERRORS = frozenset({"#N/A", "#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!"})


def label_key(label: str) -> str:
    """What the spellings of a class share. 1.0 is what 1 becomes in a column that has a gap."""
    key = _tidied(unicodedata.normalize("NFKC", label)).casefold()
    return key.removesuffix(".") or key


def unlabelled_marks(labels: Collection[str], pairs: bool) -> set[str]:
    marks = {"", *SPREADSHEET_ERRORS}
    # SNLI marks a pair without a verdict "-", and Hugging Face's copy -1. Elsewhere both can be classes.
    if "+" not in labels and len({*labels} - marks) > 2:
        marks.add("-")
    if pairs and {*labels} - marks == {"-1", "0", "1", "2"}:
        marks.add("-1")
    return marks


def spellings(labels: Iterable[str], settled: Iterable[str] = ()) -> dict[str, str]:
    """Each label's spelling in `settled`, else its commonest; in a tie, that in the column's usual case."""
    counts, groups, styles = Counter(labels), defaultdict[str, Counter[str]](Counter), Counter[tuple[bool, ...]]()
    for label, count in counts.items():
        groups[label_key(label)][_tidied(label)] += count
        styles[_style(label)] += count
    best = {key: max((n, styles[_style(s)], s) for s, n in group.items())[2] for key, group in groups.items()}
    best |= {label_key(label): label for label in settled}
    return {label: best[label_key(label)] for label in counts}


def _tidied(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFC", label).replace("\u200b", "").split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label)


def _style(label: str) -> tuple[bool, ...]:
    return label.islower(), label.isupper(), label.istitle()
