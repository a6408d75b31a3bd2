"""One run: fit a model on a corpus, score it once, and describe all that went into it."""

import platform
import time
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn import metrics
from sklearn.dummy import DummyClassifier

import lib
from lib.classifiers import tfidf_svm
from lib.classifiers.neural import NeuralClassifier
from lib.corpora import Dataset, load_dataset
from lib.corpora.dataset import texts_of
from lib.experiments.statistics import pack
from lib.experiments.store import Record, key_of
from lib.text import load_embeddings

QUESTION_WORDS = ("what", "which", "who", "whom", "whose", "when", "where", "why", "how")
PACKAGES = ("untrained-encoders", "numpy", "scipy", "numba", "torch", "scikit-learn")


@dataclass(frozen=True)
class Run:
    """All that decides a result.

    Attributes
    ----------
    label : what figures call it; runs that differ only in their seed share one
    model : a classifier's name in `lib`, "tfidf_svm" or "majority"
    scored_on : "validation" fits on train; "test" and "leave-one-out" fit on train plus validation
    view : "shuffled" mixes each text's words; "hypothesis" drops the premise of a pair
    rows : at most this many rows are fitted on
    """

    label: str
    corpus: str
    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    scored_on: str = "validation"
    view: str | None = None
    rows: int | None = None

    @property
    def key(self) -> str:
        return key_of(asdict(self))

    def build(self) -> Any:
        if self.model in ("majority", "tfidf_svm"):
            return DummyClassifier() if self.model == "majority" else tfidf_svm()
        model = getattr(lib, self.model)(**self.settings)
        return model.set_params(random_state=self.seed) if hasattr(model, "random_state") else model

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows to fit on and the rows to score."""
        data = corpus(self.corpus)
        fit = data.before(self.scored_on)
        held = data.test if self.scored_on == "test" else data.validation
        if self.view == "hypothesis":
            fit, held = (table.drop(columns="premise").rename(columns={"hypothesis": "text"}) for table in (fit, held))
        if self.view == "shuffled":
            rng = np.random.default_rng(self.seed)
            fit, held = shuffled_words(fit, rng), shuffled_words(held, rng)
        if self.scored_on == "leave-one-out":  # a row is not left out while its twin stays in
            fit = fit.drop_duplicates(list(fit.columns.drop("label")))
        if self.rows and self.rows < len(fit):
            fit = fit.sample(self.rows, random_state=0)
        return fit, fit if self.scored_on == "leave-one-out" else held


def shuffled_words(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    columns = table.columns.drop("label")
    return table.assign(**{name: [" ".join(rng.permutation(text.split())) for text in table[name]] for name in columns})


@lru_cache(maxsize=4)
def corpus(name: str) -> Dataset:
    return load_dataset(name)


def execute(run: Run, device: str = "cpu") -> Record:
    (fit, held), model, data = run.tables(), run.build(), corpus(run.corpus)
    if hasattr(model, "device"):
        model.set_params(device=device)
    table = load_embeddings(model.embeddings, scaled=model.scale_embeddings) if hasattr(model, "embeddings") else None
    # A network on validation data watches it, for early stopping and for its learning curve.
    watches = isinstance(model, NeuralClassifier) and run.scored_on == "validation"
    started = time.process_time()  # not the clock: a busy or paused machine must not change a record
    model.fit(texts_of(fit), fit.label, **({"validation": (texts_of(held), held.label)} if watches else {}))
    results: dict[str, Any] = {"seconds": round(time.process_time() - started, 3)}
    if run.scored_on == "leave-one-out":
        results["accuracy"] = 100 * model.readout_.held_out_accuracy
    else:
        results |= _scores(fit, held, model.predict(texts_of(held)))
    kept = {"trained_parameters": "trained_parameters_", "penalty": "ridge_", "epochs": "epochs_"}
    results |= {name: getattr(model, attribute) for name, attribute in kept.items() if hasattr(model, attribute)}
    if watches:
        results["curve"] = (model.history_[["seconds", "accuracy"]] * [1, 100]).round(3).to_numpy().tolist()
    if hasattr(model, "attention") and run.corpus == "trec":
        results |= attention_shares(model.attention(held.text))
    described = {
        **data.described,
        "fitted_rows": len(fit),
        "scored_rows": len(held),
        "table": table.fingerprint if table else None,
    }
    return {"key": run.key, "run": asdict(run), "results": results, "data": described, "machine": machine(device)}


def attention_shares(attention: list[pd.DataFrame]) -> dict[str, Any]:
    """The mean share of attention on question words and on each of the first words, and what even attention gives."""
    shares = []
    for scores in (table.mean(axis=1) for table in attention):
        places = [scores.index.str.lower().isin(QUESTION_WORDS), *np.eye(5, len(scores), dtype=bool)]
        shares.append([(scores[place].sum(), place.mean()) for place in places])
    names = ["question words", *(f"word {number}" for number in range(1, 6))]
    found, even = (100 * np.mean(shares, axis=0)).round(2).T.tolist()
    return {"attention_share": dict(zip(names, found, strict=True)), "even_share": dict(zip(names, even, strict=True))}


def machine(device: str = "cpu") -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    return {
        "processor": names[0].split(":")[1].strip() if names else platform.processor(),
        "instructions": torch.backends.cpu.get_cpu_capability(),  # a virtual machine may hide its model
        "device": torch.cuda.get_device_name(device) if device.startswith("cuda") else device,
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}},
        "date": datetime.now(UTC).date().isoformat(),
    }


def _scores(fit: pd.DataFrame, held: pd.DataFrame, predicted: np.ndarray) -> dict[str, Any]:
    truth = held.label.to_numpy()
    fitted_texts, held_texts = (pd.MultiIndex.from_frame(table.drop(columns="label")) for table in (fit, held))
    unseen = ~held_texts.isin(fitted_texts)
    scores: dict[str, Any] = {"unseen_rows": int(unseen.sum()), "correct": pack(predicted == truth)}
    for prefix, rows in (("", slice(None)), ("unseen_", unseen)):
        pair = truth[rows], predicted[rows]
        scores[f"{prefix}accuracy"] = 100 * metrics.accuracy_score(*pair)
        scores[f"{prefix}f1"] = 100 * metrics.f1_score(*pair, average="macro", zero_division=0)
        scores[f"{prefix}mcc"] = metrics.matthews_corrcoef(*pair)
    classes = sorted({*truth, *predicted})
    return scores | {"classes": classes, "confusion": metrics.confusion_matrix(truth, predicted).tolist()}
