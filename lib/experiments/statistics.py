"""Means, intervals and paired differences, from which examples each run got right."""

import base64
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

RESAMPLES = 2000


class Estimate(NamedTuple):
    """A mean with its 95% interval, in points."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:+.1f} ({self.low:+.1f} to {self.high:+.1f})"

    def verdict(self, bar: float) -> str:
        """On the claim that the true value is above `bar`."""
        return "holds" if self.low > bar else "does not hold" if self.high < bar else "undecided at this scale"


def pack(correct: np.ndarray) -> str:
    return base64.b64encode(np.packbits(correct).tobytes()).decode()


def correctness(runs: pd.DataFrame) -> np.ndarray:
    """(runs, examples) of 0 and 1, in the order of the seeds."""
    if runs.seed.duplicated().any():
        raise ValueError("These runs repeat a seed, so they are of different settings or splits. Select one of them.")
    runs = runs.sort_values("seed")
    bits = [np.unpackbits(np.frombuffer(base64.b64decode(text), np.uint8)) for text in runs.correct]
    return np.array(bits, float)[:, : runs.scored_rows.iloc[0]]


def bootstrap(values: np.ndarray) -> Estimate:
    """Resample both the seeds and the examples of a (seeds, examples) table: each is a source of luck."""
    rng = np.random.default_rng(0)
    by_example = rng.integers(values.shape[1], size=(RESAMPLES, values.shape[1]), dtype=np.int32)
    seed_means = np.stack([row[by_example].mean(1) for row in values], axis=1)
    by_seed = rng.integers(len(values), size=seed_means.shape)
    low, high = np.percentile(np.take_along_axis(seed_means, by_seed, 1).mean(1), [2.5, 97.5])
    return Estimate(100 * float(values.mean()), 100 * float(low), 100 * float(high))


def adjusted_mean(values: np.ndarray, weights: np.ndarray, padding: tuple[int, ...]) -> Estimate:
    """A normal interval after adding a few made-up values, so that it never has zero width, as a bootstrap's can.

    Padding (0, 0, 1, 1) is Agresti and Coull's interval for a share, and (-1, 1) Bonett and Price's for a paired gap.
    """
    usual = weights @ weights / weights.sum()  # heavy values decide the mean, so the made-up ones are as heavy
    padded, shares = np.append(values, padding), np.append(weights, np.full(len(padding), usual))
    shares, mean = shares / shares.sum(), np.average(values, weights=weights)
    margin = 1.96 * np.linalg.norm(shares * (padded - shares @ padded))
    low, high = np.clip(shares @ padded + [-margin, margin], min(padding), max(padding))
    return Estimate(100 * float(mean), 100 * float(min(low, mean)), 100 * float(max(high, mean)))


def over_seeds(values: ArrayLike) -> Estimate:
    """The mean of one number a seed, with its interval."""
    return bootstrap(np.asarray(values, float)[:, None] / 100)


def summarise(runs: pd.DataFrame, by: str | list[str] = "label") -> pd.DataFrame:
    """For each group: mean accuracy, its deviation over seeds, its 95% interval, and mean seconds."""

    def row(group: pd.DataFrame) -> pd.Series:
        accuracy, low, high = bootstrap(correctness(group))
        figures = {"accuracy": accuracy, "deviation": group.accuracy.std(ddof=0), "low": low, "high": high}
        return pd.Series(figures | {"seconds": group.seconds.mean(), "seeds": len(group)})

    return (
        runs.groupby(by, sort=False)[["seed", "correct", "scored_rows", "accuracy", "seconds"]]
        .apply(row)
        .astype({"seeds": int})
    )


def score_table(runs: pd.DataFrame, scores: tuple[str, ...] = ("accuracy",)) -> pd.DataFrame:
    """The paper's kind of table: mean ± deviation over seeds, as text, with a row for each model."""
    names = {"accuracy": "Accuracy (%)", "f1": "Macro F1 (%)", "mcc": "MCC", "seconds": "Training (s)"}
    groups, columns = runs.groupby("label", sort=False), {}
    for score in (*scores, "seconds"):
        plain = score.removeprefix("unseen_")
        digits = {"mcc": 3, "seconds": 1}.get(plain, 2)
        pairs = zip(groups[score].mean(), groups[score].std(ddof=0), strict=True)
        name = names[plain] + (", no repeats" if plain != score else "")
        columns[name] = [f"{mean:.{digits}f} ± {deviation:.{digits}f}" for mean, deviation in pairs]
    trained = ["" if np.isnan(count) else f"{count:,.0f}" for count in groups.trained_parameters.mean()]
    return pd.DataFrame(columns | {"Trained weights": trained, "Seeds": groups.size()}).rename_axis(None)


def compare(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    """The accuracy of `first` less that of `second`, paired by example and by seed.

    A model without randomness has a single run, which is paired with every seed of the other.
    """
    both = pd.concat([first, second])
    if first.empty or second.empty or len(both[["fingerprint", "scored_on"]].drop_duplicates()) > 1:
        raise ValueError("Only runs that were scored on the same examples can be compared.")
    if min(len(first), len(second)) > 1 and sorted(first.seed) != sorted(second.seed):
        raise ValueError("Only runs with the same seeds can be compared.")
    return bootstrap(correctness(first) - correctness(second))
