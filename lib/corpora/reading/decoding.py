"""Bytes to text."""

import codecs
import re

import charset_normalizer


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
    if len(re.findall("[\x00-\x08\x0e-\x1a]", text[:4096])) > max(3, len(text[:4096]) / 30):
        raise ValueError("It is not text, xlsx or parquet. Save it as CSV, or pass its encoding=, such as 'utf-16-le'.")
    # Files that were joined end to end have a mark at each join.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    return text, encoding, [] if known else [_doubt(text, encoding)]


def _evident(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # Valid multi-byte sequences are rare by chance. If they prevail, this is UTF-8 with a damaged line.
    text = data.decode(errors="ignore")
    foreign, invalid = len(text) - len(text.encode("ascii", "ignore")), len(data) - len(text.encode())
    return "utf-8" if foreign >= invalid else None


def _legacy(data: bytes) -> str:
    """Detectors take English with a few accents for Polish or Chinese, so they judge only other scripts."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", data[:200_000])]
    if sum(run for run in runs if run > 3) > sum(runs) / 2 and (match := charset_normalizer.from_bytes(data).best()):
        return match.encoding
    return "latin-1" if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data) else "cp1252"  # it lacks these five


def _doubt(text: str, encoding: str) -> str:
    at = match.start() if (match := re.search(r"[^\x00-\x7f]", text)) else 0
    line, example = text.count("\n", 0, at) + 1, text[max(at - 15, text.rfind("\n", 0, at) + 1) : at + 15]
    example = example.partition("\n")[0]
    return f"It is not UTF-8, and was read as {encoding}. If {example!r} on line {line} looks wrong, pass encoding=."
