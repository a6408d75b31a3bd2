"""The decoding of Pilault et al."""

from lib.experiments.plans import spell_out

PAPERS_DECODING = spell_out({"grids": [{"uses": "papers-decoding"}]})[0]["decoding"]
