"""What people call their columns. Where a role has several sets of names, the earlier ones are surer."""

import re
import unicodedata
from collections.abc import Iterable


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


TEXT = (
    _set("text texts"),
    _set("""sentence message review tweet comment body content question utterance description document article sms
         query post email feedback phrase dialogue story transcript narrative input prompt abstract"""),
)
LABEL = (
    _set("label labels goldlabel"),
    _set("class category target sentiment intent emotion topic tag polarity coarselabel isduplicate y"),
)
SUMMARY = _set("summary summaries highlights abstract tldr synopsis")
SPLIT = _set("split set subset partition")
PAIRS = (
    ("premise", "hypothesis"),
    ("1string", "2string"),
    ("question", "sentence"),
    ("text", "textpair"),
    *((stem + a, stem + b) for stem in ("sentence", "sent", "text", "question", "s") for a, b in ("12", "ab")),
)
_KNOWN = _set("id title subject headline rating score").union(*TEXT, *LABEL, SUMMARY, *PAIRS)


def key(name: str) -> str:
    """The name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def last_word(name: str) -> str:
    """The word that says what "Ticket category", "reviewText" or "data.label" is."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)
    return words[-1].lower() if words else ""


def is_known(name: str, expected: Iterable[object] = ()) -> bool:
    """Whether a cell is a usual name for a column, or one that the user gave."""
    given = {key(other) for other in expected if isinstance(other, str) and not other.isdecimal()}
    return len(name) < 1000 and (plain := key(name)) != "" and (plain in _KNOWN or plain in given)
