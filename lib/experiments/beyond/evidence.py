"""The records of `continuation.py` as tables: scores over seeds, paired gaps, and what the probes read."""

import numpy as np
import pandas as pd

from lib.evaluation.fits import resampled_score
from lib.evaluation.intervals import Estimate, estimate, resampled_means
from lib.experiments.records import load_results
from lib.hred.probing import OFFSETS

ENCODERS = ("trained", "random", "esn", "delay")
ORDER = (*ENCODERS, *(f"{encoder} + continuation" for encoder in ENCODERS), "lead-3")
KINDS = {"starts": "Starts a span", "continues": "Continues a span", "absent": "Not in the article"}
NEAR = {"the word itself": 0, "1 back": -1, "2 back": -2, "1 ahead": 1}


def short_runs() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The perplexity runs and the ROUGE runs of the eight models, and of lead-3."""
    return load_results("news-continuation"), load_results("news-continuation-rouge")


def long_runs() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same for the best frozen model and its trained twin."""
    runs, rouge = load_results("news-best"), load_results("news-continuation-rouge")
    scored = pd.concat([runs.dropna(subset="rouge1"), rouge[rouge.label == "lead-3"]], ignore_index=True)
    return runs.dropna(subset="perplexity"), scored


def table(perplexities: pd.DataFrame, rouge: pd.DataFrame) -> pd.DataFrame:
    """As text: the mean over seeds of each score, and of the shares that say how the summaries were made."""

    def row(label: str) -> dict[str, str]:
        runs, perplexity = rouge[rouge.label == label], perplexities.perplexity[perplexities.label == label]
        return {
            "Seeds": str(len(runs)) if len(perplexity) else "",
            "Perplexity": f"{perplexity.mean():.1f}" if len(perplexity) else "",
            "ROUGE-1 / 2 / Lsum": " / ".join(f"{runs[kind].mean():.1f}" for kind in ("rouge1", "rouge2", "rougeLsum")),
            "From the lead": f"{runs.from_lead.mean():.0f}%",
            "Novel": f"{np.mean(list(runs.novel), axis=0)[2]:.0f}%",
            "Whole": f"{runs.whole.mean():.0f}%",
            "Spliced": f"{runs.spliced.mean():.0f}%",
        }

    labels = [label for label in ORDER if label in set(rouge.label)]
    return pd.DataFrame(map(row, labels), labels)


def gap(runs: pd.DataFrame, first: str, second: str, kind: str = "perplexity") -> Estimate:
    """`first` above `second`: in percent for perplexity, and in points for ROUGE. Paired by article and by seed."""
    above, below = (resampled_score(list(own.blocks), kind) for own in _same_seeds(runs, first, second))
    return estimate(100 * (above / below - 1) if kind == "perplexity" else above - below)


def gaps_by_kind(runs: pd.DataFrame, labels: list[str], reference: str) -> dict[str, pd.DataFrame]:
    """For each kind of target word, the surprise that it adds to 100 words of summary, beyond the reference's."""

    def extra(label: str, kind: str) -> Estimate:
        own, other = _same_seeds(runs, label, reference)
        ours, theirs = ([blocks[kind]["surprise"] for blocks in side.blocks_by_kind] for side in (own, other))
        words = resampled_means([blocks["words"] for blocks in own.blocks])
        return estimate(100 * resampled_means(np.subtract(ours, theirs)) / words)

    shares = pd.Series({kind: sum(runs.blocks_by_kind.iloc[0][kind]["words"]) for kind in KINDS})
    shares /= shares.sum()
    return {
        f"{title} ({shares[kind]:.0%})": pd.DataFrame([extra(label, kind) for label in labels], labels)
        for kind, title in KINDS.items()
    }


def gaps_by_width(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The same for the random encoder, beyond the trained one of its own width, with a row for each width."""
    widths = {f"{size} units": gaps_by_kind(own, ["random"], "trained") for size, own in runs.groupby("encoder_size")}
    titles = next(iter(widths.values()))
    return {title: pd.concat([parts[title] for parts in widths.values()]).set_axis(list(widths)) for title in titles}


def by_offset(probes: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Of the finished encoders of the usual width: "words" or "loudness", with a column for each encoder."""
    runs = _finished(probes[probes.encoder_size == 64])
    return pd.DataFrame(dict(zip(runs.label, runs[measure], strict=True)), list(OFFSETS))


def by_training(probes: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The trained encoder's, by articles seen, with a column for each of the nearest words."""
    runs = probes[(probes.encoder_size == 64) & (probes.label == "trained")].sort_values("articles")
    table = pd.DataFrame(list(runs[measure]), runs.articles, list(OFFSETS))
    return pd.DataFrame({name: table[offset] for name, offset in NEAR.items()})


def by_width(probes: pd.DataFrame, measure: str, offset: int) -> pd.DataFrame:
    runs = _finished(probes[probes.label != "delay"])
    found = runs.assign(found=[values[OFFSETS.index(offset)] for values in runs[measure]])
    return found.pivot_table("found", "encoder_size", "label")


def places(probes: pd.DataFrame) -> pd.DataFrame:
    """How much of a word's place the ridge explains, in percent."""
    runs = _finished(probes).sort_values(["encoder_size", "label"]).set_index(["encoder_size", "label"])
    table = runs[["in_sentence", "in_article"]].set_axis(["Place in the sentence", "Place in the article"], axis=1)
    return table.rename_axis(["Units", "Encoder"])


def by_removal(runs: pd.DataFrame, kind: str | None = None) -> pd.DataFrame:
    """Perplexity, of all target words or of one kind, by the number of directions removed."""
    blocks = runs.blocks if kind is None else [own[kind] for own in runs.blocks_by_kind]
    found = runs.assign(
        count=[removed["count"] for removed in runs.removed],
        found=[np.exp(sum(own["surprise"]) / sum(own["words"])) for own in blocks],
    )
    table = found.pivot_table("found", "count", "label", sort=False)
    table.loc[0] = table.nothing[0]
    return table.drop(columns="nothing")


def removal_costs(runs: pd.DataFrame) -> pd.DataFrame:
    """As text: each removal's perplexity, and the share of the states' variance that it takes."""
    cuts = runs.assign(count=[removed["count"] for removed in runs.removed]).query("count > 0")
    means = cuts.pivot_table(["perplexity", "lost"], "label", "count", sort=False)
    return means.perplexity.map("{:.1f}".format) + means.lost.map(" ({:.0f}%)".format)


def _finished(probes: pd.DataFrame) -> pd.DataFrame:
    return probes[probes.articles == probes.articles.max()]


def _same_seeds(runs: pd.DataFrame, first: str, second: str) -> list[pd.DataFrame]:
    """Lead-3 has no randomness, so its one run stands beside every seed."""
    sides = [runs[runs.label == label].sort_values("seed") for label in (first, second)]
    if "lead-3" in (first, second):
        return sides
    return [side[side.seed.isin(sides[0].seed) & side.seed.isin(sides[1].seed)] for side in sides]
