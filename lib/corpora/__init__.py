"""Named data sets: the published corpora, and one built from text already on the machine."""

from lib.checks import check_choice
from lib.corpora.dataset import Dataset
from lib.corpora.docstrings import load_docstrings
from lib.corpora.published import load_sms, load_snli, load_trec

__all__ = ["Dataset", "load_dataset"]

_PUBLISHED = {"trec": load_trec, "sms": load_sms, "snli": load_snli}


def load_dataset(name: str, *, task: str | None = None) -> Dataset:
    """Load a corpus from `$UNTRAINED_DATA`, else from the cache, else from its publisher.

    Parameters
    ----------
    name : {"trec", "sms", "snli", "docstrings"}
    task : {"subjects", "pairs", "summaries"}, optional
        Which task to make of "docstrings"; "subjects" by default.

    Raises
    ------
    OSError
        If the corpus cannot be had. The message says which file to put where.
    """
    check_choice("The corpus", name, [*_PUBLISHED, "docstrings"])
    if name == "docstrings":
        return load_docstrings(task or "subjects")
    if task is not None:
        raise ValueError(f"{name} has only one task; `task` is for 'docstrings'.")
    return _PUBLISHED[name]()
