"""A paper's claim, and the verdict that the records give it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from lib.evaluation.intervals import Estimate


@dataclass(frozen=True)
class Claim:
    """It holds if the interval of what `measure` returns lies above `bar`. `reported` is the paper's own evidence."""

    topic: str
    says: str
    measured: str
    measure: Callable[[], Estimate]
    bar: float
    reported: str = ""

    def judged(self) -> tuple[str, str]:
        """What was found, and the verdict."""
        try:
            estimate = self.measure()
            figures = estimate.level if self.bar > 0 else estimate
            return f"{figures}, against a bar of {self.bar:g}", self._verdict(estimate)
        except FileNotFoundError:
            return "", "not run yet"

    def _verdict(self, estimate: Estimate) -> str:
        return estimate.verdict(self.bar)


class WithinChance(Claim):
    """That a loss is not significant. It holds unless the whole interval lies below `bar`."""

    def _verdict(self, estimate: Estimate) -> str:
        return "holds" if estimate.high >= self.bar else "does not hold"


def verdict_table(claims: Iterable[Claim], topic: str, heading: str) -> pd.DataFrame:
    rows = [(claim.says, claim.measured, *claim.judged()) for claim in claims if claim.topic == topic]
    return pd.DataFrame(rows, columns=["The paper's claim", "We measure", "Mean (95% interval)", heading])
