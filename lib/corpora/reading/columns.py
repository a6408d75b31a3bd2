"""Which columns are the texts, the label or the summary: as the user says, else by name, else by content."""

import random
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from lib.corpora.reading.grid import Column, Grid, Row, cell

# What people call their columns. Where a role has several sets of names, the earlier ones are surer.
TEXT = (
    {"text", "texts"},
    {"sentence", "message", "review", "tweet", "comment", "body", "content", "question", "utterance", "description"}
    | {"document", "article", "sms", "query", "post", "email", "feedback", "phrase", "dialogue", "story"}
    | {"transcript", "narrative", "input", "prompt", "abstract"},
)
LABEL = (
    {"label", "labels", "goldlabel"},
    {"class", "category", "target", "sentiment", "intent", "emotion", "topic", "tag", "polarity", "coarselabel"}
    | {"isduplicate", "y"},
)
SUMMARY = {"summary", "summaries", "highlights", "abstract", "tldr", "synopsis"}
SPLIT = {"split", "set", "subset", "partition"}
PAIRS = (
    ("premise", "hypothesis"),
    ("1string", "2string"),
    ("question", "sentence"),
    ("text", "textpair"),
    *((stem + a, stem + b) for stem in ("sentence", "sent", "text", "question", "s") for a, b in ("12", "ab")),
)
_KNOWN = {"id", "title", "subject", "headline", "rating", "score"}.union(*TEXT, *LABEL, SUMMARY, *PAIRS)
# Thai, Japanese and Chinese put no spaces between words, so two of their letters count as one.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\W\d_][^\s\u0e00-\u0e7f\u3040-\u9fff]*")


def key(name: str) -> str:
    """The name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def is_known(name: str, expected: Iterable[object] = ()) -> bool:
    """Whether a cell is a usual name for a column, or one that the user gave."""
    given = {key(other) for other in expected if isinstance(other, str) and not other.isdecimal()}
    return len(name) < 1000 and (plain := key(name)) != "" and (plain in _KNOWN or plain in given)


def count_words(value: str) -> int:
    return len(_WORD.findall(value))


class Profile:
    """What a column's values look like: prose, classes or numbers."""

    def __init__(self, values: list[str]) -> None:
        counts = Counter(value[:200].casefold() for value in values if value)
        total, words = counts.total() or 1, {value: count_words(value) for value in counts}
        self.distinct = len(counts)
        # Means over the values.
        self.length = sum(map(len, values)) / total
        self.breaks = sum(value.count("\n") for value in values) / total
        self.words = sum(words[value] * count for value, count in counts.items()) / total
        # Shares. Dates and codes count as numbers.
        self.filled = counts.total() / (len(values) or 1)
        self.numbers = sum(n for value, n in counts.items() if re.search(r"\d", value) and words[value] < 2) / total
        repeated = sum(count for count in counts.values() if count > 1) / total
        self.is_prose = self.words >= 2.5
        self.is_classes = self.distinct > 1 and repeated >= 0.5 and self.words <= 6


def profile_columns(rows: list[Row], width: int) -> list[Profile]:
    # At random, since files are often sorted by class or take the classes in turn.
    sample = rows if len(rows) <= 2000 else random.Random(0).sample(rows, 2000)
    return [Profile([cell(row, column) for row in sample]) for column in range(width)]


def as_columns(text: Column | Sequence[Column] | None) -> list[Column]:
    if text is None:
        return []
    texts = [text] if isinstance(text, str) or not isinstance(text, Iterable) else list(text)
    if len(texts) > 2:
        raise ValueError(f"text must be one column, or two for pairs; got {text!r}.")
    return texts


def choose_columns(
    grid: Grid, texts: Sequence[Column], label: Column | None, summary: Column | None, prefer: str | None
) -> dict[str, int]:
    """The file's column for each column of the table."""
    chooser = Chooser(grid)
    sources = [chooser.find("text", text) for text in texts]
    if summary is not None:
        summary_column: int | None = chooser.find("summary", summary)
    else:
        summary_column = chooser.summary(sources, prefer) if label is None and len(sources) < 2 else None
    if summary_column is not None:
        return {"article": sources[0] if sources else chooser.text(), "summary": summary_column}
    label_column = chooser.label_by_name() if label is None else chooser.find("label", label)
    sources = sources or chooser.pair() or [chooser.text()]
    return roles_of(sources) | {"label": chooser.label_by_shape() if label_column is None else label_column}


def roles_of(texts: list[int]) -> dict[str, int]:
    return dict(zip(["text"] if len(texts) == 1 else ["premise", "hypothesis"], texts, strict=True))


def choose_texts(grid: Grid, texts: Sequence[Column], pairs: bool) -> list[int]:
    """The columns of texts, in a file that need not have labels."""
    chooser = Chooser(grid)
    if texts:
        return [chooser.find("text", text) for text in texts]
    if not pairs:
        return [chooser.text()]
    if len(found := chooser.pair() or chooser.texts_by_content()) != 2:
        raise ValueError(f"Pass text= to name the two columns of a pair. It has {chooser.listed()}.")
    return found


class Chooser:
    """Hands out a grid's columns, each at most once."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.rows = [row for _, row in grid.body()]
        if not self.rows:
            raise ValueError("It has no rows under its header.")
        self.profiles = profile_columns(self.rows, len(grid.names))
        self.keys = [key(name) for name in grid.names]
        # The last word says what "Ticket category", "reviewText" or "data.label" is.
        self.endings = ["".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)[-1:]).lower() for name in grid.names]
        self.free = list(range(len(grid.names)))

    def find(self, option: str, wanted: Column) -> int:
        """The column that the user means, by name or else by position."""
        columns, name = range(len(self.grid.names)), str(wanted).strip()
        exact = [c for c in columns if self.grid.titles[c] == name]
        loose = [c for c in columns if self.keys[c] == key(name) != ""]
        placed = [c for c in columns if name in (str(c + 1), f"column {c + 1}")]
        if not (found := (exact or loose or placed) if isinstance(wanted, str) else placed):
            raise ValueError(
                f"{option}={wanted!r} is not among its columns: {self.listed()}. "
                "Give a name, or a position counted from 1."
            )
        return self._take(found, option)

    def text(self) -> int:
        sure, likely = (self._called(tier) for tier in TEXT)
        likely = [c for c in likely if self.profiles[c].is_prose]
        full = [c for c in likely if self.profiles[c].filled >= 0.5]
        # A "comment" that is mostly empty may be the text or a note beside it, so it ranks with the unnamed.
        return self._take(sure or full or sorted({*likely, *self.texts_by_content()}), "text")

    def pair(self) -> list[int]:
        for pair in PAIRS:
            found = [[c for c in self.free if self.keys[c] == name] for name in pair]
            if all(found):
                return [self._take(columns, "text") for columns in found]
        return []

    def label_by_name(self) -> int | None:
        return self._take(found, "label") if (found := self._named_labels()) else None

    def label_by_shape(self) -> int:
        if not (found := self._shaped_labels()):
            raise ValueError(
                f"No column looks like labels. Read as {self.grid.choices['format']}, it has {self.listed()}. "
                "Pass label= or summary= to name one; if the columns are wrong, pass header=, separator=, "
                "or format='lines' for lines that begin with a label."
            )
        column = self._take(found, "label")
        self.grid.doubts.append(
            f"The labels were taken from {self.listed(found)} only because its values repeat, as ids or "
            f"dates may too. Pass label={self.grid.titles[column]!r} if that is right, or name another column."
        )
        return column

    def summary(self, sources: list[int], prefer: str | None) -> int | None:
        """The column of summaries, unless the file is one to classify."""
        found = self._named_summaries(sources)
        ratings = [c for c in self._called({"rating", "score", "stars"}) if self.profiles[c].is_classes]
        named = self._of_whole_texts(self._named_labels()) or ratings
        labelled = bool(named or self._of_whole_texts([c for c in self._shaped_labels() if c not in found]))
        if labelled and prefer == "label":
            self.free = [c for c in self.free if c not in found]  # a summary is not the text to classify
            return None
        if found and named and prefer is None:
            raise ValueError(
                f"It has both labels and summaries. Pass label={self.grid.titles[named[0]]!r} to classify, "
                f"or summary={self.grid.titles[found[0]]!r} to summarise."
            )
        if not found and (prefer == "summary" or not labelled) and (found := self._headlines()):
            self.grid.doubts.append(f"The summaries were taken from {self.listed(found)}. If not, pass summary=.")
        return self._take(found, "summary") if found else None

    def _named_summaries(self, sources: list[int]) -> list[int]:
        """Columns that are called a summary, if there is also something for them to summarise."""
        found = [c for c in self._called(SUMMARY) if not self.profiles[c].is_classes or self.profiles[c].is_prose]
        if len(found) > 1:  # beside a "tldr", the abstract is the document
            found = [c for c in found if self.keys[c] != "abstract"] or found
        shortest = min((self.profiles[c].length for c in found), default=0)
        prose = [self.profiles[c] for c in self.free if self.profiles[c].is_prose and c not in found]
        longer = any(profile.length >= shortest for profile in prose)
        return found if sources or longer or self._called({"article", "document"}) else []

    def _headlines(self) -> list[int]:
        """Columns whose names may mean a summary. A "target" as long as its source is a translation."""
        longest = max(profile.length for profile in self.profiles)
        found = [c for c in self._called({"target", "headline"}) if self.profiles[c].is_prose]
        return [c for c in found if self.profiles[c].length < longest / 1.5]

    def _of_whole_texts(self, labels: list[int]) -> list[int]:
        """Leave out lists that have a label for each sentence of a text."""
        breaks = {profile.breaks for profile in self.profiles if profile.is_prose and profile.breaks}
        return [c for c in labels if self.profiles[c].is_prose or self.profiles[c].breaks not in breaks]

    def _shaped_labels(self) -> list[int]:
        splits = self._called(SPLIT)
        return [c for c in self.free if self.profiles[c].is_classes and c not in splits]

    def texts_by_content(self) -> list[int]:
        worded = [c for c in self.free if self.profiles[c].words > 0 and self.profiles[c].filled >= 0.5]
        found = [c for c in worded if self.profiles[c].is_prose] or worded
        return [c for c in found if not self.profiles[c].is_classes and self.profiles[c].distinct > 1] or found

    def _named_labels(self) -> list[int]:
        sure, likely = (self._called(tier) for tier in LABEL)
        # A "target" may be a translation, and a "topic" a line of its own for each row.
        return sure or [c for c in likely if self.profiles[c].is_classes or not self.profiles[c].is_prose]

    def _called(self, wanted: Collection[str]) -> list[int]:
        """Free columns with one of these names, or failing that with a name that ends in one."""
        whole = [c for c in self.free if self.keys[c] in wanted]
        endings = [c for c in self.free if self.endings[c] in wanted]
        # "label_text" holds the names of classes.
        return whole or [c for c in endings if not self.keys[c].startswith("labeltext")]

    def _take(self, found: list[int], option: str) -> int:
        """The only one of these columns."""
        if not found:
            raise ValueError(
                f"No column looks like the {option}. It has {self.listed()}. "
                f"Pass {option}= to name one; if the columns are wrong, pass separator= or format=."
            )
        if len(found) > 1:
            more = ", or two for a pair" if option == "text" else ""
            raise ValueError(f"The {option} could be {self.listed(found)}. Pass {option}= to name one{more}.")
        if found[0] not in self.free:
            raise ValueError(f"{self.grid.titles[found[0]]!r} was named twice. Each role needs its own column.")
        self.free.remove(found[0])
        return found[0]

    def listed(self, columns: Sequence[int] = ()) -> str:
        columns = columns or range(len(self.keys))
        shown = [f"{self.grid.titles[c]!r} (as in {cell(self.rows[0], c)[:30]!r})" for c in columns[:12]]
        return ", ".join(shown) + (f" and {len(columns) - 12} more" if len(columns) > 12 else "")
