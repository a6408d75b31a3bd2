"""The cells of an ablation, the fits that each needs, and the scores of those that are done."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from lib.bench import design
from lib.bench.edition import behaviour_of_class, edition_of, loaded_source
from lib.bench.factors import OF_THE_ROWS, defaults, paths, short, summarises, title
from lib.bench.fits import Fit, store_for
from lib.bench.rows import dataset_and_name
from lib.bench.script import Script
from lib.evaluation.fits import resampled_score, unpack
from lib.evaluation.intervals import GAP, Estimate, estimate, interval
from lib.evaluation.store import Record, key_of
from lib.plots.grids import level_name
from lib.support.checks import check_choice, check_count, counted

Cell = tuple[Any, ...]  # a level of each factor
ROUGE_ROWS, ROUGES = 500, ("rouge1", "rouge2", "rougeLsum")
CAPTIONED = ("encoder", "hidden_size", "embeddings")  # settings that a caption always gives


class Grid:
    """`Ablation` describes the arguments, and adds running, storing and exporting."""

    def __init__(
        self,
        data: Any,
        model: Any,
        factors: Mapping[str, Iterable] | None = None,
        seeds: int | Iterable[int] = 3,
        *,
        rouge: bool | int = False,
        **fixed: Any,
    ) -> None:
        self.models, is_dict = design.models_by_label(model), isinstance(model, Mapping)
        self.model: Any = self.models if is_dict else clone(model, safe=False)
        self.varied = design.checked_factors({} if factors is None else factors, fixed, is_dict)
        self.seeds, self.fixed, self.scored_on = design.checked_seeds(seeds), fixed, "validation"
        self.rouge = ROUGE_ROWS if rouge is True else rouge or 0
        check_count("rouge", self.rouge, least=0)
        self.source = data
        self.data, self.corpus = dataset_and_name(data)
        self.score = self._checked_score()
        self.scores = [self.score, *(ROUGES if self.rouge else ())]
        self.factors = {"model": list(self.models)} if is_dict else {}
        self.factors |= {name: [*map(design.as_level, levels)] for name, levels in self.varied.items()}
        self.cells: list[Cell] = list(product(*self.factors.values()))
        self.numbers = list(range(len(self.cells)))  # of its cells in the whole grid; `on_test` keeps only some
        self._estimates: dict[str, Estimate] = {}
        self._plan()
        for name in (self.varied | fixed).keys() - OF_THE_ROWS.keys():
            if not any(paths(fit.model, name) for fit in self.fits):
                check_choice(f"A factor of the {' or '.join(self.models)}", name, defaults(*self.models.values()))

    @property
    def fits(self) -> list[Fit]:
        """The distinct ones, with every cell's first seed before any second. A model without randomness needs one."""
        return list({fit.key: fit for of_a_seed in zip(*self._fits, strict=True) for fit in of_a_seed}.values())

    @property
    def missing(self) -> list[Fit]:
        return [fit for fit in self.fits if fit.key not in self.records]

    @property
    def records(self) -> Mapping[str, Record]:
        """Every fit on these rows, by its key."""
        return ChainMap(self.unstored, self._store.records)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each cell: its score and 95% interval, the seeds done and due, and a fit's mean seconds."""
        rows = []
        for planned in self._fits:
            keys = dict.fromkeys(fit.key for fit in planned)
            records = [self.records[key] for key in keys if key in self.records]
            estimates = [number for score in self.scores for number in self._estimate(score, records)]
            seconds = np.mean([record["results"]["seconds"] for record in records] or np.nan)
            rows.append((*estimates, len(records), len(keys), seconds))
        names = [name for score in self.scores for name in self.columns_of(score)]
        figures = pd.DataFrame(rows, columns=[*names, "seeds", "seeds_due", "seconds"])
        headings = [f"{name}_level" if name in figures else name for name in self.factors]  # a setting may be "low"
        return pd.DataFrame(self.cells, columns=headings, dtype=object).join(figures)

    def columns_of(self, score: str) -> list[str]:
        """Those of `table` that hold a score and the ends of its interval."""
        check_choice("score", score, self.scores)
        return [score, "low", "high"] if score == self.score else [score, f"{score}_low", f"{score}_high"]

    def difference(self, first: Any, second: Any, score: str | None = None) -> Estimate:
        """The score of one cell minus that of another, paired by row and by seed.

        A cell is a level, or with several factors a tuple of levels. `score` may name a ROUGE score.
        """
        score = score or self.score
        check_choice("score", score, self.scores)
        if not (seeds := self.shared_seeds(first, second)):
            raise LookupError("These two settings have no finished seed in common yet.")
        one, other = (_values(score, [self._done(cell)[seed] for seed in seeds]) for cell in (first, second))
        return interval(one - other, GAP) if score == "accuracy" else estimate(one - other)

    def shared_seeds(self, first: Any, second: Any) -> list[int]:
        """Those that are finished in both cells."""
        return [seed for seed in self._done(first) if seed in self._done(second)]

    def place(self, cell: Any) -> int:
        """Its number in `cells`."""
        for levels in (design.as_level([cell]), design.as_level(cell)):
            if levels in self.cells:
                return self.cells.index(levels)
        raise ValueError(f"{cell!r} is not a setting of this ablation. The first is {self.cells[0]!r}.")

    def on_test(self, *cells: Any) -> Self:
        """The chosen cells, to be fitted on the training and validation rows and scored on the test set."""
        if not cells:
            raise ValueError("Name the settings to test. Choose them on validation data first.")
        final, places = copy(self), dict.fromkeys(map(self.place, cells))
        final.scored_on, final.cells = "test", [self.cells[place] for place in places]
        final.numbers = [self.numbers[place] for place in places]
        final._fits = [[replace(fit, scored_on="test") for fit in self._fits[place]] for place in places]
        return final

    @property
    def caption(self) -> str:
        """The data, its scale and the settings behind the scores."""
        held, copies = getattr(self.data, self.scored_on), self.data.train.attrs.get("copies")
        rows = len(self.data.before(self.scored_on))
        parts = [
            f"{self.data.title}: {rows:,} training rows, {len(held):,} to score ({self.scored_on})",
            self.data.shortfall,
            copies and f"{counted(copies, 'near copy', 'near copies')} kept on one side of the split",
            *map(self._described, self.models),
            counted(len(self.seeds), "seed"),
        ]
        caption = "; ".join(filter(None, parts)) + "."
        if self.rouge:
            caption += f" ROUGE is on {min(self.rouge, len(held)):,} of them."
        records = [self.records[fit.key] for fit in self.fits if fit.key in self.records]
        if len({record["results"].get("vocabulary") for record in records}) > 1:
            caption += " The vocabularies differ, so the perplexities are not on one scale."
        if self.unstored:
            caption += " A model's code or values may have changed as it ran, so its fits are not stored."
        return caption

    def _plan(self) -> None:
        """Each cell's fit for each seed, and the code that stands for them, as all is at this moment."""
        behaviour_of_class.cache_clear()  # a notebook may have replaced one of the library's functions
        designs = list(product(self.models.items(), *self.varied.values()))
        self._fits = [self._fits_of(*designs[number]) for number in self.numbers]
        self._store, self._library = store_for(self.data), loaded_source()
        self.unstored: dict[str, Record] = {}  # fits that cannot be trusted beyond this plan
        self.script = Script()
        options = self.script.keywords(self.fixed | {"seeds": self.seeds, "rouge": self.rouge})
        self.arguments = f"{self.script.of(self.model)}, {self.script.of(self.varied)}, {options}"

    def _fits_of(self, labelled_model: tuple[str, Any], *levels: Any) -> list[Fit]:
        """Those of one cell."""
        fit = Fit.of(*labelled_model, self.fixed | dict(zip(self.varied, levels, strict=True)), self.data)
        fit = replace(fit, edition=edition_of(fit.identity), scored_on=self.scored_on, rouge=self.rouge)
        return [replace(fit, seed=seed if fit.is_random else 0) for seed in self.seeds]

    def _checked_score(self) -> str:
        has_summaries = "label" not in self.data.train
        for label, model in self.models.items():
            if summarises(model) != has_summaries:
                raise ValueError(
                    f"{label} does not suit {self.data.title}. A summariser needs summaries, and a classifier labels."
                )
        if self.rouge and not has_summaries:
            raise ValueError("ROUGE scores summaries, and these models classify.")
        return "perplexity" if has_summaries else "accuracy"

    def _described(self, label: str) -> str:
        settings = defaults(self.models[label])
        parts = [label]
        for name, value in (settings | self.fixed).items():
            if (name in CAPTIONED or name in self.fixed) and short(name) in settings and name not in self.varied:
                parts.append(f"{title(name).lower()} {level_name(value)}")
        parts += [f"which has no {title(name).lower()}" for name in self.varied if short(name) not in settings]
        return ", ".join(parts)

    def _done(self, cell: Any) -> dict[int, Record]:
        """By seed."""
        planned = zip(self.seeds, self._fits[self.place(cell)], strict=True)
        return {seed: self.records[fit.key] for seed, fit in planned if fit.key in self.records}

    def _estimate(self, score: str, records: list[Record]) -> Estimate:
        """Remembered, since a panel asks for the table again after every fit."""
        if not records:
            return Estimate(np.nan, np.nan, np.nan)
        if (key := key_of([score, records])) not in self._estimates:
            self._estimates[key] = (interval if score == "accuracy" else estimate)(_values(score, records))
        return self._estimates[key]


def _values(score: str, records: list[Record]) -> np.ndarray:
    """From a record for each seed: which rows were right, or a summariser's score on each resampling."""
    if score == "accuracy":
        return unpack((record["results"]["correct"] for record in records), records[0]["data"]["scored_rows"])
    return resampled_score([record["results"]["blocks"] for record in records], score)
