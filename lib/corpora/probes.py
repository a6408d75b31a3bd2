"""Probes: small tasks about word order, made from the texts of any corpus.

Each text is used once. Its label is dealt at random, and its words are then arranged to fit that label. So which
words a text has says nothing about its label, and a model that is blind to their order is at chance.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex

from lib.corpora.dataset import Dataset
from lib.support.checks import check_choice, check_count

MARKERS = ("apple", "horse", "music", "stone")  # the planted words: unlike each other, and one token each
PLACES = 5
SHORTEST, LONGEST = 5, 12  # words; a longer text is cut
FEWEST = 5  # texts of each class in a split
_WORD = regex.compile(r"\w+(?:['’]\w+)*")


class Probe(NamedTuple):
    title: str
    question: str
    classes: tuple[str, ...]


PROBES = {
    "swapped": Probe(
        "swapped neighbours",
        "Were the inner words swapped in pairs, so that “a b c d e f” became “a c b e d f”?",
        ("in order", "swapped"),
    ),
    "back": Probe(
        "the word k places back",
        f"Which of apple, horse, music and stone stands {PLACES} places before the last word?",
        MARKERS,
    ),
    "first": Probe("which came first", "Which comes first, apple or horse?", MARKERS[:2]),
}


def make_probe(source: Dataset | pd.DataFrame | Sequence[str], kind: str, *, places: int = PLACES) -> Dataset:
    """A balanced task on the first 12 words of each text, in lower case and without punctuation.

    Parameters
    ----------
    source : a `Dataset`, a table, or a list of texts
        Only the texts, premises or articles are read. A `Dataset` keeps its splits. Other texts are split into
        three fifths to fit, a fifth to validate and a fifth to test. Those with the same words count as one.
    kind : {"swapped", "back", "first"}
        "swapped": were the inner words swapped in pairs? "back": which of four planted words stands `places` before
        the last word? "first": which of two planted words comes first?
    places : int
        For "back". With 0, the answer is the last word.
    """
    check_choice("The probe", kind, PROBES)
    check_count("places", places, least=0)
    shortest = max(SHORTEST, places) if kind == "back" else SHORTEST
    rng, seen = np.random.default_rng(0), set[tuple[str, ...]]()
    if isinstance(source, Dataset):
        name, title = source.name, source.title
        splits = {split: _new_texts(getattr(source, split), shortest, seen) for split in source.sizes}
    else:
        name, title, texts = "own", "Your texts", _new_texts(source, shortest, seen)
        texts = [texts[row] for row in rng.permutation(len(texts))]
        fifth = len(texts) // 5
        splits = {"train": texts[2 * fifth :], "validation": texts[:fifth], "test": texts[fifth : 2 * fifth]}

    probe, tables = PROBES[kind], {}
    for split, texts in splits.items():
        each = len(texts) // len(probe.classes)
        may_be_empty = split == "test" and isinstance(source, Dataset) and source.test.empty
        if each < FEWEST and not may_be_empty:
            raise ValueError(
                f"{title}: the probe {kind!r} needs {FEWEST * len(probe.classes)} different texts of at least "
                f"{shortest} words in each split, and the {split} split has {len(texts)}."
            )
        labels = rng.permutation(probe.classes * each).tolist()
        arranged = [_arranged(words, kind, label, places, rng) for words, label in zip(texts, labels, strict=False)]
        tables[split] = pd.DataFrame({"text": [" ".join(words) for words in arranged], "label": labels})
    title += f", {probe.title}" + (f" (k = {places})" if kind == "back" else "")
    return Dataset(f"{name}:{kind}", title, **tables)


def plain_words(text: str) -> list[str]:
    """A text as the probes see it."""
    return _WORD.findall(text.lower())


def _arranged(words: list[str], kind: str, label: str, places: int, rng: np.random.Generator) -> list[str]:
    words = words.copy()
    if kind == "swapped" and label == "swapped":
        # The two ends stay, or the first word alone would give the answer away.
        for left in range(1, len(words) - 2, 2):
            words[left], words[left + 1] = words[left + 1], words[left]
    elif kind == "back":
        for other in MARKERS:  # all are planted, so that only their places tell the answer
            if other != label:
                words.insert(rng.integers(len(words) + 1), other)
        words.insert(len(words) - places, label)
    elif kind == "first":
        early, late = sorted(rng.integers(len(words) + 1, size=2))
        words.insert(late, MARKERS[1] if label == MARKERS[0] else MARKERS[0])
        words.insert(early, label)
    return words


def _new_texts(source: pd.DataFrame | Sequence[str], shortest: int, seen: set[tuple[str, ...]]) -> list[list[str]]:
    """The words of each text that is long enough, unless the same words are in `seen`, to which they are added."""
    texts, longest = [], max(LONGEST, shortest)
    for text in _texts(source):
        start = plain_words(text[: 50 * longest])  # an article need not be read to its end
        words = [word for word in start if word not in MARKERS][:longest]
        bag = tuple(sorted(words))
        if len(words) >= shortest and words[1] != words[2] and bag not in seen:  # a swap of equal words cannot show
            seen.add(bag)
            texts.append(words)
    return texts


def _texts(source: pd.DataFrame | Sequence[str]) -> list[str]:
    if isinstance(source, pd.DataFrame):
        source = source.get("text", source.get("premise", source.get("article")))
    if isinstance(source, str) or not isinstance(source, Iterable):
        raise ValueError("A probe needs a Dataset, a list of texts, or a column called text, premise or article.")
    texts = list(source)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"The text at position {row} is {text!r:.40}, not a string. Drop that row.")
    return texts
