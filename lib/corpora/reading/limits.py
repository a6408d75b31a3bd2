"""How much the reader takes. Sizes are checked before the work that they would make slow."""

from lib.checks import check_memory

BYTES = 1_000_000_000
ROWS = 2_000_000
COLUMNS = 1_000
CHARACTERS = 1_000_000
CLASSES = 10_000


def check_size(size: int) -> None:
    """`size` is in bytes, and after unpacking for the formats that are compressed."""
    if size > BYTES:
        raise ValueError(f"It holds {size / 1e6:,.0f} MB, and the limit is {BYTES / 1e6:,.0f} MB. Use a sample of it.")
    # The decoded text takes up to four bytes a character, and lives beside the cells and the table.
    check_memory(10 * size, "Reading this file", "Use a sample of it.")


def check_shape(rows: int, columns: int = 0) -> None:
    if rows > ROWS:
        raise ValueError(f"It has more than {ROWS:,} rows, which is the limit. Use a sample of it.")
    if columns > COLUMNS:
        raise ValueError(f"It has more than {COLUMNS:,} columns, which is the limit. Keep only those you need.")


def check_classes(classes: int) -> None:
    if classes > CLASSES:
        raise ValueError(f"It has {classes:,} classes, and the limit is {CLASSES:,}. Pass the right label=.")


def check_length(length: int, where: str) -> None:
    if length > CHARACTERS:
        raise ValueError(f"The text at {where} has {length:,} characters, and the limit is {CHARACTERS:,}. Split it.")
