"""The controls that describe an ablation, and the reading of what is typed in them."""

import ast
import re
from typing import Any

import ipywidgets as widgets
import traitlets

from lib.ablation import Ablation, factors
from lib.ablation.sources import CORPORA
from lib.checks import check_choice
from lib.widgets import controls

MOST_LEVELS = 12  # what a picture has room for


class Design(widgets.Box):
    """`value` is the state of every control, and `build` makes an `Ablation` of it."""

    value = traitlets.Tuple()

    def __init__(self, study: Ablation) -> None:
        self._given, self._setting, self._labels = study, False, study.data.train.label
        named = [(name.upper() if name != "docstrings" else "Built-in docstrings", name) for name in CORPORA]
        own = next((name for name in CORPORA if study.source.code == f"data = {name!r}"), "")
        self.corpus = controls.menu("Corpus", named if own else [(study.data.title, ""), *named])
        self.model = controls.menu("Base model", list(factors.MODELS))
        self.corpus.value, self.model.value = own, study.model
        self.factors = [controls.menu(name, []) for name in ("Factor", "Second factor")]
        self.levels = [controls.entry(name) for name in ("Its levels", "Second levels")]
        self.seeds, self.fixed = controls.entry("Seeds (a list)"), controls.entry("Held fixed")
        self.seeds.value, self.fixed.placeholder = _typed(study.seeds), "such as hidden_size=500, leak_rate=1"
        self._offer(list(study.factors), study.fixed)
        for box, levels in zip(self.levels, study.factors.values(), strict=False):
            box.value = _typed(levels)
        self._parts = [self.corpus, self.model, self.factors[0], self.levels[0], self.factors[1], self.levels[1]]
        self._parts += [self.seeds, self.fixed]
        super().__init__(self._parts, layout={"flex_flow": "row wrap"})
        self.value = tuple(part.value for part in self._parts)
        for part in self._parts:
            part.observe(self._edited, "value")

    def build(self, value: tuple) -> Ablation:
        corpus, model, first, levels, second, other_levels, seeds, fixed = value
        if first == second:
            raise ValueError("The two factors are the same. Choose another, or none.")
        varied = {name: _values(typed) for name, typed in ((first, levels), (second, other_levels)) if name}
        if max(map(len, varied.values())) > MOST_LEVELS:
            raise ValueError(f"The picture has room for {MOST_LEVELS} levels. `lib.Ablation` takes any number.")
        held = {name: level for name, level in _assignments(fixed).items() if name not in varied}
        for name in held:
            check_choice("What is held fixed", name, factors.defaults(model))
        study = Ablation(corpus or self._given.source, model, varied, _values(seeds), **held)
        self._labels = study.data.train.label
        return study

    def _edited(self, change: Any) -> None:
        if self._setting:
            return
        self._setting = True
        if change.owner is self.model:
            try:
                fixed = _assignments(self.fixed.value)
            except ValueError:
                fixed = None
            self._offer([menu.value for menu in self.factors], fixed)
        elif change.owner in self.factors:
            self._suggest(self.factors.index(change.owner))
        self._setting = False
        self.value = tuple(part.value for part in self._parts)

    def _offer(self, wanted: list[str], fixed: dict[str, Any] | None) -> None:
        """List the model's factors, and keep those `wanted` and `fixed` that it has."""
        names = list(factors.defaults(self.model.value))
        options = [(factors.title(name), name) for name in names]
        first, second, *_ = [*(name for name in wanted if name in names), None, None]
        for side, (menu, name) in enumerate(zip(self.factors, (first or names[0], second), strict=True)):
            before, menu.options = menu.value, [("(none)", None)] * side + options
            menu.index = [value for _, value in menu.options].index(name)
            if name != before or name is None:
                self._suggest(side)
        if fixed is not None:
            start = {name: value for name, value in self._given.fixed.items() if name == "embeddings"}
            self.fixed.value = ", ".join(f"{n}={_typed([v])}" for n, v in (start | fixed).items() if n in names)

    def _suggest(self, side: int) -> None:
        name, box = self.factors[side].value, self.levels[side]
        box.disabled = name is None
        if name == "training_size":
            rows = len(self._labels)
            least = min(rows, 10 * self._labels.nunique())  # so that a network can hold some out for early stopping
            box.value = _typed(sorted({max(least, rows // share) for share in (27, 9, 3, 1)}))
        elif name in factors.FACTORS:
            box.value = _typed(factors.FACTORS[name].levels)
        else:
            box.value = _typed([factors.defaults(self.model.value)[name]] if name else [])


def _typed(values: Any) -> str:
    plain = (isinstance(value, str) and "," not in value and _values(value) == [value] for value in values)
    return ", ".join(value if bare else repr(value) for value, bare in zip(values, plain, strict=True))


def _parts(typed: str) -> list[str]:
    """Split at the commas that are outside brackets and quotation marks."""
    found = re.findall(r"""(?:\([^)]*\)|\[[^\]]*\]|\{[^}]*\}|'[^']*'|"[^"]*"|[^,])+""", typed)
    return [part.strip() for part in found if part.strip()]


def _values(typed: str) -> list[Any]:
    def value(part: str) -> Any:
        try:
            return ast.literal_eval(part)
        except (ValueError, SyntaxError, TypeError):
            return part

    if unclear := re.search(r"(?<![\d.,])\d{1,3},\d{3}(?![\d.])", typed):
        one, two = unclear[0].replace(",", ""), unclear[0].replace(",", ", ")
        raise ValueError(f"Is {unclear[0]} one number or two? Write {one}, or {two}.")
    return [value(part) for part in _parts(typed)]


def _assignments(typed: str) -> dict[str, Any]:
    found = {}
    for part in _parts(typed):
        name, _, value = part.partition("=")
        if not value.strip():
            raise ValueError(f"Write what is held fixed as name=value, with commas between; got {part!r}.")
        found[name.strip().replace(" ", "_")] = _values(value)[0]
    return found
