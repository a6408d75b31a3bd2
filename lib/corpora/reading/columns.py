"""Which columns are the texts, the label or the summary: as the user says, else by name, else by content."""

from collections.abc import Iterable, Sequence

from lib.corpora.reading import names
from lib.corpora.reading.grid import Column, Grid, cell
from lib.corpora.reading.profiles import profile_columns


def as_columns(text: Column | Sequence[Column] | None) -> list[Column]:
    texts = [] if text is None else [text] if isinstance(text, str) or not isinstance(text, Iterable) else list(text)
    if len(texts) > 2:
        raise ValueError(f"text must be one column, or two for pairs; got {text!r}.")
    return texts


def choose_columns(grid: Grid, texts: Sequence[Column], label: Column | None, summary: Column | None) -> dict[str, int]:
    """The file's column for each column of the table."""
    chooser = Chooser(grid)
    sources = [chooser.find("text", text) for text in texts]
    class_column = None if label is None else chooser.find("label", label)
    summary_column = None if summary is None else chooser.find("summary", summary)
    if summary is None and label is None and len(sources) < 2:
        summary_column = chooser.summary(sources)
    if summary_column is not None:
        return {"article": sources[0] if sources else chooser.text(), "summary": summary_column}
    if class_column is None:
        class_column = chooser.named_label()
    sources = sources or chooser.pair() or [chooser.text()]
    roles = ["text"] if len(sources) == 1 else ["premise", "hypothesis"]
    return dict(zip(roles, sources, strict=True)) | {"label": chooser.label() if class_column is None else class_column}


def choose_texts(grid: Grid, texts: Sequence[Column], pairs: bool) -> list[int]:
    """The columns of texts, in a file that need not have labels."""
    chooser = Chooser(grid)
    if texts:
        return [chooser.find("text", text) for text in texts]
    return (chooser.pair() or chooser.two_texts()) if pairs else [chooser.text()]


class Chooser:
    """Hands out a grid's columns, each at most once."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.rows = [row for _, row in grid.body()]
        if not self.rows:
            raise ValueError("It has no rows under its header.")
        self.profiles = profile_columns(self.rows, len(grid.names))
        self.free = list(range(len(grid.names)))

    def find(self, option: str, wanted: Column) -> int:
        """The column that the user means, by name or else by position."""
        columns, name = range(len(self.grid.names)), str(wanted).strip()
        exact = [c for c in columns if self.grid.titles[c] == name]
        loose = [c for c in columns if names.key(self.grid.names[c]) == names.key(name) != ""]
        placed = [c for c in columns if name in (str(c + 1), f"column {c + 1}")]
        if not (found := (exact or loose or placed) if isinstance(wanted, str) else placed):
            raise ValueError(
                f"{option}={wanted!r} is not among its columns: {self._listed(columns)}. "
                "Give a name, or a position counted from 1."
            )
        return self._take(found, option)

    def text(self) -> int:
        sure, likely = (self._called(tier) for tier in names.TEXT)
        likely = [c for c in likely if self.profiles[c].is_prose]
        full = [c for c in likely if self.profiles[c].filled >= 0.5]
        # A "comment" that is mostly empty may be the text or a note beside it, so it ranks with the unnamed.
        return self._take(sure or full or sorted({*likely, *self._texts_by_content()}), "text")

    def pair(self) -> list[int]:
        for pair in names.PAIRS:
            found = [[c for c in self.free if names.key(self.grid.names[c]) == name] for name in pair]
            if all(found):
                return [self._take(columns, "text") for columns in found]
        return []

    def two_texts(self) -> list[int]:
        if len(found := self._texts_by_content()) != 2:
            raise ValueError(f"Pass text= to name the two columns of a pair. It has {self._listed(self.free)}.")
        return found

    def named_label(self) -> int | None:
        found = self._named_labels()
        return self._take(found, "label") if found else None

    def label(self) -> int:
        splits = self._called(names.SPLIT)
        found = [c for c in self.free if self.profiles[c].is_classes and c not in splits]
        if not found:
            raise ValueError(
                f"No column looks like labels. Read as {self.grid.choices['format']}, it has "
                f"{self._listed(range(len(self.grid.names)))}. Pass label= or summary= to name one; if the columns "
                "are wrong, pass header=, separator=, or format='lines' for lines that begin with a label."
            )
        return self._take(found, "label")

    def summary(self, sources: list[int]) -> int | None:
        """A column that is called a summary, if there is also something for it to summarise."""
        found = [c for c in self._called(names.SUMMARY) if not self.profiles[c].is_classes or self.profiles[c].is_prose]
        if len(found) > 1:  # beside a "tldr", the abstract is the document
            found = [c for c in found if names.key(self.grid.names[c]) != "abstract"] or found
        shortest = min((self.profiles[c].length for c in found), default=0)
        prose = [c for c in self.free if self.profiles[c].is_prose and c not in found]
        others = [c for c in prose if self.profiles[c].length >= shortest]
        if not found or not (sources or others or self._called({"article", "document"})):
            return None
        ratings = [c for c in self._called({"rating", "score", "stars"}) if self.profiles[c].is_classes]
        if labels := self._named_labels() or ratings:
            raise ValueError(
                f"It has both labels and summaries. Pass label={self.grid.titles[labels[0]]!r} to classify, "
                f"or summary={self.grid.titles[found[0]]!r} to summarise."
            )
        return self._take(found, "summary")

    def _texts_by_content(self) -> list[int]:
        worded = [c for c in self.free if self.profiles[c].words > 0 and self.profiles[c].filled >= 0.5]
        found = [c for c in worded if self.profiles[c].is_prose] or worded
        return [c for c in found if not self.profiles[c].is_classes and self.profiles[c].distinct > 1] or found

    def _named_labels(self) -> list[int]:
        sure, likely = (self._called(tier) for tier in names.LABEL)
        # A "target" may be a translation, and a "topic" a line of its own for each row.
        return sure or [c for c in likely if self.profiles[c].is_classes or not self.profiles[c].is_prose]

    def _called(self, wanted: Iterable[str]) -> list[int]:
        """Free columns with one of these names, or failing that with a name that ends in one."""
        whole = [c for c in self.free if names.key(self.grid.names[c]) in wanted]
        endings = [c for c in self.free if names.last_word(self.grid.names[c]) in wanted]
        # "label_text" holds the names of classes.
        return whole or [c for c in endings if not names.key(self.grid.names[c]).startswith("labeltext")]

    def _take(self, found: list[int], option: str) -> int:
        """The only one of these columns."""
        if not found:
            raise ValueError(
                f"No column looks like the {option}. It has {self._listed(range(len(self.grid.names)))}. "
                f"Pass {option}= to name one; if the columns are wrong, pass separator= or format=."
            )
        if len(found) > 1:
            more = ", or two for a pair" if option == "text" else ""
            raise ValueError(f"The {option} could be {self._listed(found)}. Pass {option}= to name one{more}.")
        if found[0] not in self.free:
            raise ValueError(f"{self.grid.titles[found[0]]!r} was named twice. Each role needs its own column.")
        self.free.remove(found[0])
        return found[0]

    def _listed(self, columns: Sequence[int]) -> str:
        shown = [f"{self.grid.titles[c]!r} (as in {cell(self.rows[0], c)[:30]!r})" for c in columns[:12]]
        return ", ".join(shown) + (f" and {len(columns) - 12} more" if len(columns) > 12 else "")
