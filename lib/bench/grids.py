"""The designs of the grids that have been run, so that one can be opened again after a restart."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pandas as pd
from sklearn.base import BaseEstimator

from lib.bench.fits import Source
from lib.evaluation.store import Store, key_of
from lib.support.checks import check_choice
from lib.support.files import cache_folder
from lib.support.parameters import as_data, from_data
from lib.support.storage import our_class

if TYPE_CHECKING:
    from lib.bench.ablation import Ablation


def remember(study: "Ablation") -> None:
    with suppress(TypeError):  # a setting that is not plain data; running its code again still finds its fits
        design = as_data((study.model, study.varied, study.seeds, study.rouge, study.fixed), {})
        about = " and ".join(study.models) + "".join(f", by {name.replace('_', ' ')}" for name in study.varied)
        record = {"data": study.data.title, "grid": about, "fits": len(study.fits), "corpus": study.source.name}
        record |= {"fingerprint": study.data.fingerprint, "design": design}
        _store().add({"key": key_of(record), "run at": time.strftime("%Y-%m-%d %H:%M"), **record})


def listed() -> pd.DataFrame:
    columns = ["key", "run at", "data", "grid", "fits", "corpus", "fingerprint"]
    table = pd.DataFrame(list(_store().refresh().values()), columns=columns).set_index("key")
    return table.iloc[::-1].sort_values("run at", ascending=False, kind="stable")


def reopen(kind: Any, key: str, data: Any, classes: Iterable[Any]) -> Any:
    records = _store().refresh()
    check_choice("The grid", key, records)
    record, given = records[key], {own.__name__: own for own in classes}
    source = Source.of(record["corpus"] or data) if record["corpus"] or data is not None else None
    if source is None or source.data.fingerprint != record["fingerprint"]:
        raise ValueError(
            f"This grid was run on {record['data']}, and needs those very rows. No text is stored with it."
        )
    model, varied, seeds, rouge, fixed = from_data(record["design"], lambda name: given.get(name) or _defined(name))
    return kind(source, model, varied, seeds, rouge=rouge, **fixed)


def _store() -> Store:
    return Store(cache_folder() / "ablations" / "grids.jsonl")


def _defined(name: str) -> Any:
    """Ours, one defined in the notebook, or an estimator that has been imported. A file never says what to import."""
    own = getattr(sys.modules["__main__"], name, None)
    if getattr(own, "__module__", "") == "__main__":
        return own
    estimators = [kind for kind in _subclasses(BaseEstimator) if kind.__name__ == name]
    if found := our_class(name) or (estimators and estimators[-1]):
        return found
    raise ValueError(
        f"This grid needs {name}. Run the cell that defines it, or give it to Ablation.reopen in `classes`."
    )


def _subclasses(kind: Any) -> Iterator[type]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
