"""Users' files: labelled examples to learn from, rows to predict for, and rows written back."""

from lib.corpora.reading.labelled import read_labelled
from lib.corpora.reading.report import ReadingWarning
from lib.corpora.reading.rows import Rows, columns_of, read_rows, write_rows

__all__ = ["ReadingWarning", "Rows", "columns_of", "read_labelled", "read_rows", "write_rows"]
