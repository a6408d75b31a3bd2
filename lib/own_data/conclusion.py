"""From a comparison's scores to advice in plain words. `scores` lists the models from the simplest up."""

from collections.abc import Callable

import pandas as pd

from lib.evaluation.intervals import Estimate
from lib.evaluation.models import MAJORITY, PRETRAINED

TRAINED, FROZEN, MIX = "Bi-GRU", "Bi-ESN", "Frozen mix"
SMALL = 1.0  # points of accuracy that do not pay for a more complicated model
Gap = Callable[[str, str], Estimate]


def recommend(scores: pd.DataFrame, gap: Gap) -> str | None:
    """The simplest model that is neither clearly nor much behind the best. A trained one must be clearly ahead."""
    if len(scores) < 2 or gap(best := scores.accuracy.idxmax(), MAJORITY).low <= 0:
        return None
    untrained = _untrained(scores)
    if len(untrained) and gap(best, untrained.idxmax()).low <= 0:
        best = untrained.idxmax()
    behind = {name: gap(best, name) for name in scores.index.drop(MAJORITY)}
    return next(name for name, points in behind.items() if points.low <= 0 and points.mean <= SMALL)


def conclude(scores: pd.DataFrame, gap: Gap, labels: pd.Series, balanced: bool) -> str:
    """A sentence or two on each line."""
    if len(scores) < 2:
        return "No model has been fitted yet."
    if (chosen := recommend(scores, gap)) is None:
        lines = ["No model is clearly better than always giving the commonest label. Check the columns, or add rows."]
    else:
        lines = [_on_the_choice(chosen, scores, gap), *_on_training(scores, gap), *_on_pretraining(scores, gap)]
    shares = labels.value_counts(normalize=True)
    if not balanced and shares.max() > 4 * shares.min() and shares.max() > 0.5:
        lines.append(
            f"One class has {shares.max():.0%} of the rows, so accuracy says little of the others. "
            "See the F1, or compare again with the classes balanced."
        )
    return "\n".join(lines)


def _on_the_choice(chosen: str, scores: pd.DataFrame, gap: Gap) -> str:
    best, others = scores.accuracy.idxmax(), scores.index.drop([MAJORITY, chosen])
    if chosen != best:
        return f"Use {chosen}. {best} is more complicated, and its lead of {gap(best, chosen)} points may be luck."
    if close := [name for name in others if gap(chosen, name).low <= 0]:
        return f"Use {chosen}, which scores highest, though its lead over {' or '.join(close)} may be luck."
    return f"Use {chosen}. " + ("It is clearly ahead of the others." if len(others) else "No other model was fitted.")


def _on_training(scores: pd.DataFrame, gap: Gap) -> list[str]:
    untrained = _untrained(scores)
    if TRAINED not in scores.index or untrained.empty:
        return [f"Whether training an encoder pays is not tested: that needs the {TRAINED} and an untrained model."]
    rival = untrained.idxmax()
    points = gap(TRAINED, rival)
    if points.low > 0:
        verdict = "pays here" if points.mean > SMALL else "gains a little here"
    elif points.high < SMALL:
        verdict = "does not pay here"
    else:
        verdict = f"is not shown to pay, though a gain of up to {points.high:.1f} points cannot be ruled out"
    times = f"{scores.seconds[TRAINED]:.1f} s against {scores.seconds[rival]:.1f} s"
    lines = [
        f"Training the encoder {verdict}. The best model with no trained encoder is {rival}, "
        f"and {TRAINED} minus {rival} is {points} points, in {times}."
    ]
    if FROZEN in untrained and rival != FROZEN:
        lines.append(f"Against the reservoir alone, {TRAINED} minus {FROZEN} is {gap(TRAINED, FROZEN)} points.")
    if MIX not in untrained and points.high >= SMALL:
        lines.append(f"{MIX} was not compared, and it may close that gap with no training.")
    return lines


def _on_pretraining(scores: pd.DataFrame, gap: Gap) -> list[str]:
    if PRETRAINED not in scores.index or _untrained(scores).empty:
        return []
    rival = _untrained(scores).idxmax()
    return [
        f"{PRETRAINED} minus {rival} is {gap(PRETRAINED, rival)} points. "
        "That transformer was trained by others on far more text, so it does not count as untrained."
    ]


def _untrained(scores: pd.DataFrame) -> pd.Series:
    return scores.accuracy.drop([MAJORITY, TRAINED, PRETRAINED], errors="ignore")
