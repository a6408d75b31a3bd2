"""What a column looks like: prose, classes or numbers."""

import random
import re
from collections import Counter
from dataclasses import dataclass

from lib.corpora.reading.grid import Row, cell

# Thai, Japanese and Chinese put no spaces between words, so two of their letters count as one.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\W\d_][^\s\u0e00-\u0e7f\u3040-\u9fff]*")
_SAMPLE = 2000


@dataclass(frozen=True)
class Profile:
    filled: float  # the share of rows with a value
    length: float  # the mean number of characters in a value
    words: float  # and of words in its first 200 characters
    numbers: float  # the share of values that are numbers, dates or codes
    repeated: float  # the share of values that occur more than once
    distinct: int

    @property
    def is_prose(self) -> bool:
        return self.words >= 2.5

    @property
    def is_classes(self) -> bool:
        return self.distinct > 1 and self.repeated >= 0.5 and self.words <= 6


def profile_columns(rows: list[Row], width: int) -> list[Profile]:
    # At random, since files are often sorted by class or take the classes in turn.
    sample = rows if len(rows) <= _SAMPLE else random.Random(0).sample(rows, _SAMPLE)
    return [_profile([cell(row, column) for row in sample]) for column in range(width)]


def count_words(value: str) -> int:
    return len(_WORD.findall(value))


def _profile(values: list[str]) -> Profile:
    counts = Counter(value[:200].casefold() for value in values if value)
    total, words = counts.total() or 1, {value: count_words(value) for value in counts}
    return Profile(
        filled=counts.total() / (len(values) or 1),
        length=sum(map(len, values)) / total,
        words=sum(words[value] * count for value, count in counts.items()) / total,
        numbers=sum(count for value, count in counts.items() if re.search(r"\d", value) and words[value] < 2) / total,
        repeated=sum(count for count in counts.values() if count > 1) / total,
        distinct=len(counts),
    )
