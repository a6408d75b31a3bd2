"""Which columns are the texts, the label or the summary: as the user says, else by name, else by content.

Where two columns could have one role, the file is refused, and the message names both.
"""

import random
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from lib.corpora.reading.grid import Column, Grid, Row, cell
from lib.corpora.reading.names import LABEL, LABEL_LIKE, PAIRS, SPLIT, SUMMARY, TEXT, TEXT_LIKE, key

# Thai, Japanese and Chinese put no spaces between words, so two of their letters count as one.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\W\d_][^\s\u0e00-\u0e7f\u3040-\u9fff]*")
_TIME_OR_DATE = re.compile(r"\d:\d\d|\b\d\d?\D.*\b(19|20)\d\d\b")
# The columns that Label Studio adds to its CSV and JSON-MIN, besides the answers.
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}


def count_words(value: str) -> int:
    """A time such as "Mon May 11 03:10:35 UTC 2020" counts as one."""
    count = len(_WORD.findall(value))
    return min(count, 1) if count <= 6 and _TIME_OR_DATE.search(value) else count


class Profile:
    """What a column's values look like: prose, classes or neither."""

    def __init__(self, rows: list[Row], column: int) -> None:
        # At random, since files are often sorted by class or take the classes in turn.
        sample = random.Random(0).sample(rows, min(len(rows), 2000))
        values = [value for row in sample if (value := cell(row, column))]
        total = len(values) or 1
        self.counts = Counter(value[:200].casefold() for value in values)
        self.mean_length = sum(map(len, values)) / total
        self.mean_words = sum(count_words(value) * count for value, count in self.counts.items()) / total
        self.is_full = len(values) >= len(sample) / 2
        self.is_prose = self.mean_words >= 2.5
        repeated = sum(count for count in self.counts.values() if count > 1)
        self.is_classes = len(self.counts) > 1 and repeated >= total / 2 and self.mean_words <= 6


def as_columns(text: Column | Sequence[Column] | None) -> list[Column]:
    if text is None:
        return []
    texts = [text] if isinstance(text, str) or not isinstance(text, Iterable) else list(text)
    if len(texts) > 2:
        raise ValueError(f"text must be one column, or two for pairs; got {text!r}.")
    return texts


def roles_of(texts: list[int]) -> dict[str, int]:
    return dict(zip(["text"] if len(texts) == 1 else ["premise", "hypothesis"], texts, strict=True))


class Chooser:
    """Hands out a grid's columns, each at most once. Those of the `texts` that the user named go first."""

    def __init__(self, grid: Grid, texts: Sequence[Column]) -> None:
        self.grid = grid
        self.rows = list(grid.body.values())
        if not self.rows:
            raise ValueError("It has no rows under its header.")
        self.free = list(range(len(grid.names)))
        self.keys = [key(name.removeprefix("data.")) for name in grid.names]  # Label Studio nests a task in "data"
        self.profiles = [Profile(self.rows, column) for column in self.free]
        self.prose = {column for column in self.free if self.profiles[column].is_prose}
        self.classes = {column for column in self.free if self.profiles[column].is_classes}
        self.named_texts = [self._find("text", text) for text in texts]

    def for_examples(self, label: Column | None, summary: Column | None, prefer: str | None) -> dict[str, int]:
        """The file's column for each column of the table."""
        if summary is not None:
            return self._with_article(self._find("summary", summary))
        if label is not None:
            labels = [self._find("label", label)]
        elif len(self.named_texts) < 2 and (summaries := self._summaries(prefer)):
            return self._with_article(self._take(summaries, "summary"))
        elif labels := self._named_labels():
            self._take(labels, "label")
        texts = self.named_texts or self._pair() or [self._text()]
        return roles_of(texts) | {"label": labels[0] if labels else self._label_by_shape()}

    def for_rows(self, pairs: bool) -> list[int]:
        """The columns of texts, in a file that need not have labels."""
        if self.named_texts or not pairs:
            return self.named_texts or [self._text()]
        if len(pair := self._pair() or self._shaped_texts()) != 2:
            raise ValueError(f"Pass text= to name the two columns of a pair. It has {self._listed()}.")
        return pair

    def _find(self, option: str, wanted: Column) -> int:
        """The column that the user means, by name or else by position."""
        columns, name = range(len(self.keys)), str(wanted).strip()
        matches = [column for column in columns if name in (str(column + 1), f"column {column + 1}")]
        if isinstance(wanted, str):
            exact = [column for column in columns if self.grid.titles[column] == name]
            loose = [column for column in columns if key(self.grid.names[column]) == key(name) != ""]
            matches = exact or loose or matches or (self._annotations() if name == "label" else [])
        if not matches:
            raise ValueError(
                f"{option}={wanted!r} is not among its columns: {self._listed()}. "
                "Give a name, or a position counted from 1."
            )
        return self._take(matches, option)

    def _with_article(self, summary: int) -> dict[str, int]:
        return {"article": self.named_texts[0] if self.named_texts else self._text(), "summary": summary}

    def _text(self) -> int:
        named = self._called(TEXT_LIKE) & self.prose
        if any(self.profiles[column].is_full for column in named):
            rivals = self._ending_in("text") & self.prose
        else:  # a "comment" that is mostly empty may be the text or a note beside it
            rivals = set(self._shaped_texts())
        return self._take(self._called(TEXT) or named | rivals, "text")

    def _shaped_texts(self) -> list[int]:
        worded = {column for column in self.free if self.profiles[column].mean_words and self.profiles[column].is_full}
        texts = worded & self.prose or worded
        varied = {column for column in texts - self.classes if len(self.profiles[column].counts) > 1}
        return sorted(varied or texts)

    def _pair(self) -> list[int]:
        for first, second in PAIRS:
            if self._called({first}) and self._called({second}):
                return [self._take(self._called({name}), "text") for name in (first, second)]
        return []

    def _named_labels(self) -> list[int]:
        # A "target" may be a translation, and a "topic" a line of its own for each row.
        named = self._called(LABEL_LIKE) - (self.prose - self.classes)
        return self._annotations() or sorted(self._called(LABEL) or (named and named | self._ending_in("label")))

    def _annotations(self) -> list[int]:
        """In an annotation tool's export, the columns that may hold the annotator's label and not an imported one."""
        columns = {self.grid.names[column]: column for column in self.free}
        if {"accept", "answer"} <= columns.keys() and self.profiles[columns["accept"]].counts:  # Prodigy
            return [columns["accept"]]
        if {"annotator", "annotation_id"} <= columns.keys():  # nothing here tells an answer from an imported column
            others = {column for name, column in columns.items() if name not in _BOOKKEEPING}
            return sorted(others & (self.classes | self._called(LABEL | LABEL_LIKE)) - self._called(TEXT))
        questions = [column for name, column in columns.items() if name.startswith("choices.")]  # Label Studio's JSON
        if questions and "data.label" in columns:
            imported = self.profiles[columns["data.label"]].counts.keys()
            if len(imported) > 1 and imported.isdisjoint(self.profiles[questions[0]].counts):
                return [*questions, columns["data.label"]]  # the question may be about something else
        return questions

    def _shaped_labels(self) -> set[int]:
        return self.classes.intersection(self.free) - self._called(SPLIT)

    def _label_by_shape(self) -> int:
        column = self._take(self._shaped_labels(), "label")
        self.grid.doubts.append(
            f"The labels were taken from {self._listed([column])} only because its values repeat, as ids or "
            f"dates may too. Pass label={self.grid.titles[column]!r} if that is right, or name another column."
        )
        return column

    def _summaries(self, prefer: str | None) -> set[int]:
        """The columns that may hold summaries; none if the file is one to classify."""
        summaries = self._called(SUMMARY) - (self.classes - self.prose)
        summaries = summaries - self._called({"abstract"}) or summaries  # beside a "tldr", the abstract is the document
        if not (self.named_texts or self._called({"article", "document"})):
            summaries = self._shorter_than_prose(summaries, by=1)  # else there is nothing for them to summarise
        labels = self._named_labels() or sorted(self._called({"rating", "score", "stars"}) & self.classes)
        has_labels = labels or self._shaped_labels() - summaries
        if has_labels and prefer == "label":
            self.free = [column for column in self.free if column not in summaries]  # they are no text to classify
            return set()
        if summaries and labels and prefer is None:
            raise ValueError(
                f"It has both labels and summaries. Pass label={self.grid.titles[labels[0]]!r} to classify, "
                f"or summary={self.grid.titles[min(summaries)]!r} to summarise."
            )
        if summaries or (has_labels and prefer is None):
            return summaries
        # A "target" as long as its source is a translation.
        if headlines := self._shorter_than_prose(self._called({"target", "headline"}) & self.prose, by=1.5):
            self.grid.doubts.append(f"The summaries were taken from {self._listed(headlines)}. If not, pass summary=.")
        return headlines

    def _shorter_than_prose(self, columns: set[int], by: float) -> set[int]:
        longest = max((self.profiles[column].mean_length for column in self.prose - columns), default=0)
        return {column for column in columns if self.profiles[column].mean_length * by <= longest}

    def _called(self, names: Collection[str]) -> set[int]:
        return {column for column in self.free if self.keys[column] in names}

    def _ending_in(self, word: str) -> set[int]:
        """Such as "reply_text". A piece of a name can make a column a rival, but never the winner."""
        return {column for column in self.free if self.keys[column].endswith(word)}

    def _take(self, candidates: Collection[int], option: str) -> int:
        """The only one of these columns."""
        if not candidates:
            raise ValueError(
                f"No column looks like the {option}. Read as {self.grid.choices['format']}, it has {self._listed()}. "
                f"Pass {option}= to name one, or summary= for summaries. If the columns are wrong, pass header=, "
                "separator=, or format='lines' for lines that begin with a label."
            )
        column, *rivals = candidates
        if rivals:
            more = ", or two for a pair" if option == "text" else ""
            raise ValueError(f"The {option} could be {self._listed(candidates)}. Pass {option}= to name one{more}.")
        if column not in self.free:
            raise ValueError(f"{self.grid.titles[column]!r} was named twice. Each role needs its own column.")
        self.free.remove(column)
        return column

    def _listed(self, columns: Collection[int] = ()) -> str:
        shown = sorted(columns or range(len(self.keys)))
        return ", ".join(
            f"{self.grid.titles[column]!r} (as in {cell(self.rows[0], column)[:30]!r})" for column in shown
        )
