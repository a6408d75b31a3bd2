"""What a label cell means: one class, none or several, as people and annotation tools write them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

SPREADSHEET_ERRORS = frozenset({"#N/A", "#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!"})
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e-?\d+)?", re.IGNORECASE)
_FLAGS = re.compile(r"\[ *[01](\.0?)?([ ,]+[01](\.0?)?)+ *\]|[01](\.0)?(\n[01](\.0)?)+")


def annotated_labels(record: dict[str, Any]) -> dict[str, Any]:
    """More columns for a JSON record, in which an annotation tool has nested the label."""
    match record:
        case {"cats": dict(cats)} if len(cats) > 1:  # spaCy
            return {"label": [name for name, value in cats.items() if value in (True, "1", "1.0")]}
        case {"accept": list(chosen), "answer": _}:  # Prodigy's multiple choice
            return {"label": chosen}
        case {"annotations": list(annotations)}:  # Label Studio
            kept = [one for one in annotations if isinstance(one, dict) and not one.get("was_cancelled")]
            columns = defaultdict[str, list](list)
            for result in (result for one in kept if isinstance(one.get("result"), list) for result in one["result"]):
                match result:
                    case {"from_name": question, "value": {"choices": list(choices)}}:
                        for name in ("label", f"choices.{question}"):
                            columns[name] += [choice for choice in choices if choice not in columns[name]]
            return columns
    return {}


def classes_in(cells: Collection[str], pairs: bool) -> dict[str, list[str]]:
    """The classes that each of a column's distinct cells stands for."""
    classes: dict[str, list[str]] = {mark: [] for mark in _unlabelled_marks(cells, pairs)}
    flags = {typed: re.findall(r"(?<!\.)[01]", typed) for typed in cells if typed not in classes}
    if all(map(_FLAGS.fullmatch, flags)) and len(set(map(len, flags.values()))) == 1:
        # One-hot lists name no classes, so a class is called by its list.
        return classes | {typed: [f"[{', '.join(own)}]"] * own.count("1") for typed, own in flags.items()}
    parts = {typed: re.split("[#|;,]", typed.strip("[]")) for typed in flags}
    alone = {class_key(own[0]) for own in parts.values() if len(own) == 1}
    for typed, own in parts.items():
        if re.fullmatch(r"""\[['"].*['"]\]""", typed):  # a list, as Python prints one
            classes[typed] = [item for _, item in re.findall(r"""(['"])(.*?)\1""", typed)]
        elif len(own) > 1 and alone.issuperset(map(class_key, own)):  # "Food, drink" is one unless both are classes
            classes[typed] = own
        else:
            classes[typed] = typed.split("\n")
    return classes


def are_scores(labels: Collection[str]) -> bool:
    """Whether these are numbers on a scale. Codes such as 1.1, 1.2 and 2.1 are not."""
    if len(labels) < 3 or not all(map(_NUMBER.fullmatch, labels)):
        return False
    fractions = sum(not float(label.replace(",", ".")).is_integer() for label in labels)
    return fractions > 1 and not all(re.fullmatch(r"[1-9]\d*\.[1-9]\d?", label) for label in labels)


def spellings(labels: Iterable[str], settled: Iterable[str]) -> dict[str, str]:
    """Each label's spelling in `settled`, else its commonest."""
    counts, groups = Counter(labels), defaultdict[str, Counter[str]](Counter)
    for label, count in counts.items():
        groups[class_key(label)][_tidied(label)] += count
    best = {key: max((count, spelling) for spelling, count in group.items())[1] for key, group in groups.items()}
    best |= {class_key(label): label for label in settled}
    return {label: best[class_key(label)] for label in counts}


def _unlabelled_marks(labels: Collection[str], pairs: bool) -> set[str]:
    marks = {"", "[]", *SPREADSHEET_ERRORS}
    # SNLI marks a pair without a verdict "-", and Hugging Face's copy -1. Elsewhere both can be classes.
    if "+" not in labels and len({*labels} - marks) > 2:
        marks.add("-")
    if pairs and {*labels} - marks == {"-1", "0", "1", "2"}:
        marks.add("-1")
    return marks


def class_key(label: str) -> str:
    """What the spellings of a class share."""
    key = _tidied(unicodedata.normalize("NFKC", label)).casefold()
    return key.removesuffix(".") or key


def _tidied(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFC", label).replace("\u200b", "").split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label)  # what 1 becomes in a column that has a gap
