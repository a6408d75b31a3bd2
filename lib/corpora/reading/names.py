"""What people call their columns."""

import re
import unicodedata
from collections.abc import Iterable

# Each role has its own names, which settle the matter, and other usual ones.
TEXT = {"text", "texts"}
TEXT_LIKE = {
    *("sentence", "message", "review", "tweet", "comment", "body", "content", "question", "utterance"),
    *("description", "document", "article", "sms", "query", "post", "email", "feedback", "phrase", "dialogue"),
    *("story", "transcript", "narrative", "input", "prompt", "abstract"),
}
LABEL = {"label", "labels", "goldlabel"}
LABEL_LIKE = {
    *("class", "category", "target", "sentiment", "intent", "emotion", "topic", "tag", "polarity"),
    *("coarselabel", "isduplicate", "y"),
}
SUMMARY = {"summary", "summaries", "highlights", "abstract", "tldr", "synopsis"}
SPLIT = {"split", "set", "subset", "partition"}
PAIRS = (
    ("premise", "hypothesis"),
    ("1string", "2string"),
    ("question", "sentence"),
    ("text", "textpair"),
    *((stem + a, stem + b) for stem in ("sentence", "sent", "text", "question", "s") for a, b in ("12", "ab")),
)
_KNOWN = {"id", "title", "subject", "headline", "rating", "score"}.union(
    TEXT, TEXT_LIKE, LABEL, LABEL_LIKE, SUMMARY, *PAIRS
)


def key(name: str) -> str:
    """The name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def is_known(name: str, expected: Iterable[str] = ()) -> bool:
    """Whether a cell is a usual name for a column, or one that the user gave."""
    return len(name) < 1000 and (key(name) in _KNOWN or key(name) in map(key, expected))
