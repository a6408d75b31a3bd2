"""Bytes to text."""

import codecs
import re

import charset_normalizer

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAMPLE = 200_000


def decode(data: bytes, encoding: str | None) -> tuple[str, str, list[str]]:
    """The text with plain line ends and no byte-order mark, its encoding, and a doubt if that is a guess."""
    known = encoding or _evident(data)
    encoding = known or _legacy(data)
    try:
        text = data.decode(encoding)
    except (LookupError, TypeError):
        raise ValueError(f"There is no encoding {encoding!r}. Try 'utf-8', 'cp1252' or 'utf-16'.") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ValueError(f"Line {line} is not {encoding} text. Correct it, or pass the right encoding=.") from None
    # Files that were joined end to end have a mark at each join.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    return text, encoding, [] if known else [_doubt(text, encoding)]


def _evident(data: bytes) -> str | None:
    if marked := next((name for mark, name in _MARKS.items() if data.startswith(mark)), None):
        return marked
    head = data[:4096]
    if len(re.findall(rb"[\x00-\x08\x0e-\x1a]", head)) > max(3, len(head) / 30):
        return _unmarked_utf16(head)
    try:
        data.decode()
    except UnicodeDecodeError:
        # Valid multi-byte sequences are rare by chance. If they prevail, this is UTF-8 with a damaged line.
        text = data.decode(errors="replace")
        foreign = len(text) - len(text.encode("ascii", "ignore"))
        return "utf-8" if foreign > 2 * text.count("\ufffd") else None
    return "utf-8"


def _unmarked_utf16(head: bytes) -> str:
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < len(head) / 10 or min(even, odd) > max(even, odd) / 10:
        raise ValueError("It is not text, xlsx or parquet. Save it as CSV, or pass encoding= if it is text.")
    return "utf-16-be" if even > odd else "utf-16-le"


def _legacy(data: bytes) -> str:
    """Detectors take English with a few accents for Polish or Chinese, so they judge only other scripts."""
    first = re.search(rb"[\x80-\xff]", data)
    start = data.rfind(b"\n", 0, first.start() if first else 0) + 1
    sample = data[start : data.find(b"\n", start + _SAMPLE) + 1 or None][: 10 * _SAMPLE]
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    other_script = sum(runs) > len(sample) / 5 or sum(run for run in runs if run > 3) > sum(runs) / 2
    if other_script and (match := charset_normalizer.from_bytes(sample).best()):
        return match.encoding
    return "latin-1" if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data) else "cp1252"  # it lacks these five


def _doubt(text: str, encoding: str) -> str:
    at = match.start() if (match := re.search(r"[^\x00-\x7f]", text)) else 0
    line, example = text.count("\n", 0, at) + 1, text[max(at - 15, text.rfind("\n", 0, at) + 1) : at + 15]
    example = example.partition("\n")[0]
    return f"It is not UTF-8, and was read as {encoding}. If {example!r} on line {line} looks wrong, pass encoding=."
