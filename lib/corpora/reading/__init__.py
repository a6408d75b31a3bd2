"""Users' files. `read_grid` turns one into cells, and `read_labelled` takes a task's columns from those."""

from lib.corpora.reading.formats import read_grid
from lib.corpora.reading.grid import Grid, Options
from lib.corpora.reading.labelled import read_labelled
from lib.corpora.reading.report import ReadingWarning

__all__ = ["Grid", "Options", "ReadingWarning", "read_grid", "read_labelled"]
