"""The summariser's records as tables: scores with intervals, and gaps between runs that are paired by article."""

import numpy as np
import pandas as pd
from scipy import stats

from lib.evaluation.fits import resampled_score
from lib.evaluation.intervals import RESAMPLES, Estimate, estimate

NAMES = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeLsum": "ROUGE-Lsum"}
OUTLETS = {"cnn": "CNN", "daily_mail": "Daily Mail"}


def history(run: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(run.history, dtype=float)


def histories(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if runs.encoder.duplicated().any():
        raise ValueError("These runs repeat an encoder. Select one run of each.")
    return {run.encoder: history(run) for _, run in runs.iterrows()}


def score(run: pd.Series, kind: str = "perplexity") -> Estimate:
    """Perplexity or a ROUGE score, with its interval over articles."""
    return estimate(_resampled(run, kind))


def scores(runs: pd.DataFrame, kind: str) -> pd.DataFrame:
    return pd.DataFrame([score(run, kind) for _, run in runs.iterrows()], runs.label)


def rouge_table(runs: pd.DataFrame) -> pd.DataFrame:
    """As text, with half the width of each 95% interval."""

    def row(run: pd.Series) -> dict[str, str]:
        cells = {name: _with_margin(score(run, kind)) for kind, name in NAMES.items()}
        cells |= {f"ROUGE-1, {name}": f"{run[f'{outlet}_rouge1']:.1f}" for outlet, name in OUTLETS.items()}
        shares = {f"{name.capitalize()} trigrams": f"{run[name][2]:.0f}%" for name in ("copied", "repeated")}
        return cells | shares | {"Tokens": f"{run.tokens:.0f}"}

    return pd.DataFrame([row(run) for _, run in runs.iterrows()], list(runs.label))


def perplexity_table(runs: pd.DataFrame) -> pd.DataFrame:
    """As text, with each run's gap to the first."""

    def row(run: pd.Series) -> dict[str, str]:
        cells = {"Perplexity": _with_margin(score(run)), "Gap (%)": str(perplexity_gap(run, runs.iloc[0]))}
        cells |= {name: f"{run[f'{outlet}_perplexity']:.1f}" for outlet, name in OUTLETS.items()}
        return cells | {"Trained weights": f"{run.trained_parameters:,}"}

    return pd.DataFrame([row(run) for _, run in runs.iterrows()], list(runs.label))


def rouge_gap(first: pd.Series, second: pd.Series, kind: str = "rouge1") -> Estimate:
    """`first` minus `second`, in points, with its interval over articles."""
    _check_paired(first, second)
    return estimate(_resampled(first, kind) - _resampled(second, kind))


def perplexity_gap(first: pd.Series, second: pd.Series, seeds: pd.DataFrame | None = None) -> Estimate:
    """By how many percent `first`'s perplexity is above `second`'s.

    The interval is over articles, and also over seeds if `seeds` has repeated runs to tell their noise from.
    """
    return contrast([first], [second], seeds)


def contrast(above: list[pd.Series], below: list[pd.Series], seeds: pd.DataFrame | None = None) -> Estimate:
    """The product of some runs' perplexities over that of others, as a percentage above 1.

    With two runs on each side, it says whether one gap is wider than another.
    """
    _check_paired(*above, *below)
    for name in ("vocabulary_size", "copying", "article_tokens", "summary_tokens"):
        if len({run.all_settings[name] for run in above + below}) > 1:
            raise ValueError(f"These runs differ in {name}, so their perplexities are not on one scale.")
    top, bottom = (np.log([_resampled(run, "perplexity") for run in side]).sum(0) for side in (above, below))
    logs = top - bottom
    if seeds is not None:
        deviation, freedom = seed_noise(seeds)
        logs[1:] += deviation * np.sqrt(len(above + below)) * stats.t.rvs(freedom, size=RESAMPLES, random_state=0)
    return estimate(100 * np.expm1(logs))


def seed_noise(runs: pd.DataFrame) -> tuple[float, int]:
    """The deviation of log perplexity between seeds, pooled over the settings that were repeated; and its freedom."""
    logs, settings = np.log(runs.perplexity), runs.settings.astype(str)
    freedom = len(runs) - settings.nunique()
    if not freedom:
        raise ValueError("No setting was run with more than one seed.")
    return float(np.sqrt(((logs - logs.groupby(settings).transform("mean")) ** 2).sum() / freedom)), freedom


def gaps_by_size(runs: pd.DataFrame, varied: str, fixed: str) -> pd.DataFrame:
    """Each frozen encoder's gap along one size, with the other size at 64."""
    ladder = runs[(runs[fixed] == 64) & (runs.seed == 0)].set_index(["encoder", varied]).sort_index(level=1)
    keys = [(encoder, size) for encoder in ("random", "esn") for size in ladder.loc[encoder].index]
    found = [perplexity_gap(ladder.loc[key], ladder.loc["trained", key[1]], runs) for key in keys]
    return pd.DataFrame(found, pd.MultiIndex.from_tuples(keys))


def gaps_by_articles(runs: pd.DataFrame) -> pd.DataFrame:
    """The percentage by which each frozen encoder's validation perplexity is above the trained one's."""
    curves = pd.DataFrame(
        {n: h.set_index("articles").validation_perplexity for n, h in histories(runs).items()}
    ).dropna()
    return 100 * (curves.drop(columns="trained").div(curves.trained, axis=0) - 1)


def _resampled(run: pd.Series, kind: str) -> np.ndarray:
    return resampled_score([run.blocks], kind)


def _with_margin(found: Estimate) -> str:
    return f"{found.mean:.2f} ± {found.margin:.2f}"


def _check_paired(*runs: pd.Series) -> None:
    if len({(run.fingerprint, run.scored_on, run.scored_rows) for run in runs}) > 1:
        raise ValueError("Only runs that were scored on the same articles can be compared.")
