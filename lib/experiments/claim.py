"""A paper's claim, and the verdict that the records give it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from lib.evaluation.intervals import Estimate


@dataclass(frozen=True)
class Claim:
    """It holds if the interval of what `measure` returns lies above `bar`. `reported` is the paper's own evidence.

    `measured` says what was found and what the claim needs. In it, {} stands for the size of the mean, and {a|b} for
    a if the mean is positive and b if it is negative.
    """

    topic: str
    says: str
    measured: str
    measure: Callable[[], Estimate]
    bar: float
    reported: str = ""

    def judged(self) -> tuple[str, str]:
        """The mean with its interval, and the verdict."""
        return self.in_words()[1:]

    def in_words(self) -> tuple[str, str, str]:
        """The same, after a sentence that says what was found."""
        try:
            estimate = self.measure()
            verdict = self._verdict(estimate)
        except FileNotFoundError:
            return "", "", "not run yet"
        sentence = re.sub(r"\{([^{}]*)\|([^{}]*)\}", r"\1" if estimate.mean >= 0 else r"\2", self.measured)
        figures = estimate.level if self.bar > 0 and estimate.low > 0 else str(estimate)
        return sentence.replace("{}", f"{abs(estimate.mean):.1f}"), figures, verdict

    def _verdict(self, estimate: Estimate) -> str:
        return estimate.verdict(self.bar)


class WithinChance(Claim):
    """That a loss is not significant. It holds unless the whole interval lies below `bar`."""

    def _verdict(self, estimate: Estimate) -> str:
        return "holds" if estimate.high >= self.bar else "does not hold"


def verdict_table(claims: Iterable[Claim], topic: str, heading: str) -> pd.DataFrame:
    rows = [(claim.says, *claim.in_words()) for claim in claims if claim.topic == topic]
    return pd.DataFrame(rows, columns=["The paper's claim", "We measure", "Mean (95% interval)", heading])
