"""The claims of Pilault et al., each with a verdict from the records."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from lib.evaluation.intervals import Estimate, over_seeds
from lib.experiments.claim import Claim, verdict_table
from lib.experiments.pilault import gaps
from lib.experiments.pilault.runs import PAPERS_DECODING
from lib.experiments.records import load_results

MOVING = 2.0  # points by which a perplexity gap may change over the last third of training, and count as settled
RUNS = {"news-longer": 2, "news-sizes": 21, "news-ablations": 17}

# The paper's Tables 1 and 2. Table 2 is by (encoder size, decoder size), with the gaps as printed.
TABLE_1 = pd.DataFrame(
    [(35.72, 15.08, 32.85), (34.51, 13.89, 31.59), (27.11, 8.14, 25.16), (34.60, 13.98, 31.74)],
    ["trained", "random", "identity", "esn"],
    list(gaps.NAMES),
)
TABLE_2 = pd.DataFrame(
    [
        (256, 64, 17.07, 22.17, 21.84, 30, 28),
        (256, 256, 14.81, 18.03, 18.04, 22, 22),
        (256, 1024, 14.47, 16.75, 16.84, 19, 20),
        (64, 256, 15.66, 22.75, 22.43, 45, 43),
        (1024, 256, 14.02, 17.09, 17.16, 18, 19),
    ],
    columns=["encoder_size", "decoder_size", "trained", "random", "esn", "random_printed", "esn_printed"],
)


@dataclass(frozen=True)
class GapClaim(Claim):
    """Undecided while the gap in any of the `groups` of runs is still moving, whatever was measured."""

    groups: Callable[[], list[pd.DataFrame]] = list

    def _verdict(self, estimate: Estimate) -> str:
        verdict = estimate.verdict(self.bar)
        if "undecided" not in verdict and any(abs(drift(group)) > MOVING for group in self.groups()):
            return f"undecided: it {verdict} so far, but the gap is still moving"
        return verdict


def verdicts(topic: str) -> pd.DataFrame:
    """For "table", "capacity" or "training"."""
    return verdict_table(CLAIMS, topic, "At our scale")


def drift(runs: pd.DataFrame) -> float:
    """By how many points the random encoder's gap changed over the last third of training, along a fitted line."""
    gap = gaps.gaps_by_articles(runs).random
    late = gap[gap.index >= gap.index[-1] * 2 / 3]
    return float(np.polyfit(late.index / gap.index[-1], late, 1)[0] / 3)


def rouge_runs(name: str = "news-rouge", papers_decoding: bool = False) -> pd.DataFrame:
    """A row for each label, with the paper's decoding or with the one chosen on validation. Lead-3 is in both."""
    runs = load_results(name)
    wanted = runs.decoding.map(lambda decoding: not decoding or (decoding == PAPERS_DECODING) == papers_decoding)
    return runs[wanted].set_index("label", drop=False).rename_axis(None)


def table_runs() -> pd.DataFrame:
    """The shipped models' runs, by encoder."""
    return load_results("news-table").set_index("label", drop=False).rename_axis(None).loc[list(TABLE_1.index)]


def at_size(encoder_size: int, decoder_size: int) -> pd.DataFrame:
    """The size study's runs with seed 0, by encoder."""
    runs = _whole("news-sizes")
    own = runs[(runs.encoder_size == encoder_size) & (runs.decoder_size == decoder_size) & (runs.seed == 0)]
    return own.set_index("label", drop=False).rename_axis(None).loc[["trained", "random", "esn"]]


def papers_gaps(varied: str, fixed: str) -> pd.DataFrame:
    """Table 2's gaps, recomputed from its perplexities. Those that disagree with the printed ones are `doubtful`."""
    rows = TABLE_2[TABLE_2[fixed] == 256].set_index(varied).sort_index()
    found = {}
    for name in ("random", "esn"):
        gap = 100 * (rows[name] / rows.trained - 1)
        found[name] = pd.DataFrame({"mean": gap, "doubtful": (gap - rows[f"{name}_printed"]).abs() > 1})
    return pd.concat(found)


def _whole(name: str) -> pd.DataFrame:
    """An experiment that was stopped half way gives no verdicts yet."""
    if len(runs := load_results(name)) < RUNS[name]:
        raise FileNotFoundError(f"{name} has {len(runs)} of its {RUNS[name]} runs. `untrained run {name}` goes on.")
    return runs


def _rouge(first: str, second: str, papers_decoding: bool = True) -> Estimate:
    runs = rouge_runs(papers_decoding=papers_decoding)
    return gaps.rouge_gap(runs.loc[first], runs.loc[second])


def _rouge_in_words(first: str, second: str, how: str, bar: float) -> str:
    needs = f"We allow a loss of {-bar:g}." if bar < 0 else f"We ask for a lead of {bar:g}."
    return f"With {how}, “{first}” is {{}} points of ROUGE-1 {{ahead of|behind}} “{second}”. {needs}"


def _footnote() -> Estimate:
    runs = _whole("news-ablations").set_index(["label", "encoder"]).sort_index()
    frozen = runs.loc["frozen embeddings"]
    above = [frozen.loc["identity"], at_size(64, 64).loc["random"]]
    return gaps.contrast(above, [frozen.loc["random"], runs.loc["as it is", "identity"]], _whole("news-sizes"))


def _narrows(small: tuple[int, int], large: tuple[int, int]) -> GapClaim:
    def measure() -> Estimate:
        first, second = at_size(*small), at_size(*large)
        above, below = [first.loc["random"], second.loc["trained"]], [first.loc["trained"], second.loc["random"]]
        return gaps.contrast(above, below, _whole("news-sizes"))

    side = int(small[0] == large[0])
    says = f"The gap narrows as the {('encoder', 'decoder')[side]} grows (ours: {small[side]} to {large[side]})"
    measured = "The ratio of random to trained perplexity is {}% {higher|lower} at the smaller size."
    steps = TABLE_2.set_index(["encoder_size", "decoder_size"]).random_printed
    reported = " to ".join(f"{steps[4 * encoder, 4 * decoder]}%" for encoder, decoder in (small, large))
    reported += " at four times our sizes" + ", from a doubtful row" * (256 in large)
    return GapClaim("capacity", says, measured, measure, 0, reported, lambda: [at_size(*small), at_size(*large)])


def _grows(small: tuple[int, int], large: tuple[int, int]) -> Estimate:
    return gaps.perplexity_gap(at_size(*small).loc["random"], at_size(*large).loc["random"], _whole("news-sizes"))


def _change_ratio(level: str) -> Estimate:
    small, large = (gaps.history(at_size(size, 64).loc["trained"])[f"{level}_total_change"] for size in (16, 256))
    return over_seeds((large / small).dropna())


def _deviation_ratio(kind: str) -> Estimate:
    small, large = (pd.DataFrame(at_size(size, 64).histograms["trained"]) for size in (16, 256))
    return over_seeds((small.deviation / large.deviation)[(small["of"] == kind) & (small["update"] > 1)])


def _long() -> list[pd.DataFrame]:
    """The longest training that has records."""
    try:
        return [_whole("news-longer")]
    except FileNotFoundError:
        return [table_runs()]


CLAIMS = [
    *(
        GapClaim(
            "table",
            says,
            _rouge_in_words(first, second, f"the {how} and no coverage", bar),
            partial(_rouge, first, second, how == "paper's decoding"),
            bar,
            f"{TABLE_1.rouge1[first] - TABLE_1.rouge1[second]:+.1f}" if how == "paper's decoding" else "not tried",
            _long,
        )
        for says, first, second, how, bar in (
            ("A random encoder loses only 1.2 points", "random", "trained", "paper's decoding", -1.5),
            ("That still holds with trigram blocking", "random", "trained", "chosen decoding", -1.5),
            ("An ESN encoder loses only 1.1 points", "esn", "trained", "paper's decoding", -1.5),
            ("Random weights beat identity ones by far", "random", "identity", "paper's decoding", 3),
        )
    ),
    *(
        GapClaim(
            "table",
            f"{says}, if both models have coverage",
            _rouge_in_words(kind, "trained", "the paper's decoding", -1.5),
            partial(_rouge, f"{kind} + coverage", "trained + coverage"),
            -1.5,
            "coverage in its text, but not in its table's labels",
            _long,
        )
        for says, kind in (
            ("A random encoder loses only 1.2 points", "random"),
            ("An ESN encoder loses only 1.1 points", "esn"),
        )
    ),
    GapClaim(
        "capacity",
        "A wider random encoder lowers perplexity",
        "Perplexity is {}% {higher|lower} with 16 units than with 256.",
        partial(_grows, (16, 64), (256, 64)),
        0,
        "22.8 to 17.1",
    ),
    GapClaim(
        "capacity",
        "A wider decoder lowers it too",
        "Perplexity is {}% {higher|lower} with 16 units than with 256.",
        partial(_grows, (64, 16), (64, 256)),
        0,
        "22.2 to 16.8",
    ),
    GapClaim(
        "capacity",
        "Widening a random encoder helps no less than widening the decoder",
        "Perplexity is {}% {higher|lower} with a decoder of 256 than with an encoder of 256. We allow 2% lower.",
        partial(_grows, (64, 256), (256, 64)),
        -2,
        "within 2%, at 1,024 units",
    ),
    _narrows((16, 64), (64, 64)),
    _narrows((64, 64), (256, 64)),
    _narrows((64, 16), (64, 64)),
    _narrows((64, 64), (64, 256)),
    GapClaim(
        "capacity",
        "Identity falls further behind random if embeddings are frozen",
        "The ratio of identity to random perplexity {rises|falls} by {}%.",
        _footnote,
        0,
        "a footnote",
    ),
    *(
        GapClaim(
            "training",
            f"A large {level} encoder's weights move at least half as much as a small one's",
            "For their size, they move {} times as much at 256 units as at 16, under Adam and in one run.",
            partial(_change_ratio, level),
            0.5,
            "no difference, in its figure 2",
        )
        for level in ("sentence", "document")
    ),
    *(
        GapClaim(
            "training",
            f"Smaller encoders have larger {kind}",
            "They are {} times as large at 16 units as at 256, at three moments of one run.",
            partial(_deviation_ratio, kind),
            1,
            "its figures 5 and 6",
        )
        for kind in ("weights", "gradients")
    ),
]
