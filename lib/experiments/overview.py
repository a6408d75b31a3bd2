"""Every claim of both papers in one table, built from the records."""

import pandas as pd

from lib.experiments.di_sarli import claims
from lib.experiments.pilault import claims as summary_claims

NOTEBOOKS = {
    "attention": "03_attention_readout",
    "spam": "04_spam_and_transfer",
    "pairs": "05_sentence_pairs",
    "cost": "06_cost_of_training",
    "table": "07_random_summarizer",
    "capacity": "08_capacity",
    "training": "09_gradient_flow",
}
# The figures behind these claims could not be obtained, so there is nothing to measure against.
_UNCHECKED = (
    ("The models compete with published ones on TREC", "its figure 6", "attention"),
    ("The models beat comparable published ones on SMS", "slightly", "spam"),
)


def every_claim() -> pd.DataFrame:
    rows = []
    for paper, listed in (("Di Sarli", claims.CLAIMS), ("Pilault", summary_claims.CLAIMS)):
        for claim in listed:
            sentence, figures, verdict = claim.in_words()
            measured = figures and f"{sentence} Mean and interval: {figures}."
            rows.append((paper, claim.says, claim.reported, measured, verdict, NOTEBOOKS[claim.topic]))
    for says, reported, topic in reversed(_UNCHECKED):
        row = "Di Sarli", says, reported, "", "no verdict: no figures to compare", NOTEBOOKS[topic]
        rows.insert(len(claims.CLAIMS), row)
    return pd.DataFrame(rows, columns=["Paper", "Claim", "It reports", "We measured", "Verdict", "Notebook"])
