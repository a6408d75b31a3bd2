"""Users' files: labelled examples to learn from, rows to predict for, and rows written back.

A file is read in three steps. `formats` turns it into a `Grid` of strings, `header` finds where its table begins,
and `columns` gives the columns their roles. `labelled` and `rows` then make a DataFrame of it.
"""

from lib.corpora.reading.labelled import read_labelled
from lib.corpora.reading.report import ReadingWarning
from lib.corpora.reading.rows import Rows, columns_of, read_rows
from lib.corpora.reading.writing import write_rows

__all__ = ["ReadingWarning", "Rows", "columns_of", "read_labelled", "read_rows", "write_rows"]
