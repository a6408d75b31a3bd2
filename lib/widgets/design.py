"""The controls that describe an ablation, and the reading of what is typed in them."""

import ast
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import ipywidgets as widgets
import traitlets

from lib.bench import factors
from lib.bench.ablation import Ablation
from lib.corpora import NAMES
from lib.evaluation.models import MODELS
from lib.plots.grids import level_name
from lib.widgets import controls

MOST_LEVELS = 12  # what a picture has room for
NONE = {"(none)": ""}  # a menu whose value is None shows nothing


class Design(widgets.Box):
    """`value` is the state of every control, and `build` makes an `Ablation` of it."""

    value = traitlets.Tuple()

    def __init__(self, study: Ablation) -> None:
        self.corpus, self.model = controls.menu("Corpus", []), controls.menu("Model", [])
        self.factors = [controls.menu(name, []) for name in ("Factor", "Second factor")]
        self.levels = [controls.entry(name) for name in ("Its levels", "Second levels")]
        self.fixed = controls.entry("Held fixed", "such as hidden_size=500, leak_rate=1")
        self.seeds = controls.entry("Seeds (a list)")
        first, second = zip(self.factors, self.levels, strict=True)
        super().__init__([self.corpus, self.model, *first, *second, self.fixed, self.seeds])
        self.layout.flex_flow = "row wrap"
        self.take(study)
        for control in self.children:
            control.observe(self._edited, "value")

    def take(self, study: Ablation) -> None:
        """Set every control to describe this grid. Its data and its model head their menus, with the value ""."""
        self._is_setting, self._given = True, study
        classifies = study.score == "accuracy"
        corpora = [name for name in NAMES if classifies and name not in ("cnn_dailymail", study.source.name)]
        _fill(self.corpus, {name: name for name in [study.data.title, *corpora]} | {study.data.title: ""})
        title = study.model if isinstance(study.model, str) else f"Yours: {' · '.join(study.models)}"
        _fill(self.model, {label: label for label in [title, *MODELS] if classifies} | {title: ""})
        # What cannot be typed, such as an encoder, stands in a box under its name.
        self._objects: dict[str, Any] = {}
        self._list_factors(list(study.varied), study.fixed)
        for box, levels in zip(self.levels, study.varied.values(), strict=False):
            box.value = self._typed(levels)
        self.seeds.value = self._typed(study.seeds)
        self._publish()

    def build(self, value: tuple) -> Ablation:
        given, corpus, model, first, first_levels, second, second_levels, fixed, seeds = value
        if first and first == second:
            raise ValueError("The two factors are the same. Choose another, or none.")
        varied = {name: self._read(typed) for name, typed in ((first, first_levels), (second, second_levels)) if name}
        if any(len(levels) > MOST_LEVELS for levels in varied.values()):
            raise ValueError(f"The picture has room for {MOST_LEVELS} levels. `lib.Ablation` takes any number.")
        return Ablation(
            corpus or given.source,
            model or given.model,
            varied,
            self._read(seeds),
            rouge=given.rouge,
            **self._assignments(fixed),
        )

    def _edited(self, change: Any) -> None:
        if self._is_setting:
            return
        self._is_setting = True
        if change.owner is self.model:
            with suppress(ValueError):  # `build` will name a slip in what is held fixed
                self._list_factors([menu.value for menu in self.factors], self._assignments(self.fixed.value))
        if change.owner in self.factors:
            self._suggest_levels(self.factors.index(change.owner))
        self._publish()

    def _publish(self) -> None:
        self._is_setting = False
        self.value = (self._given, *(control.value for control in self.children))

    def _defaults(self) -> dict[str, Any]:
        model = self.model.value or self._given.model
        return factors.defaults(*model.values()) if isinstance(model, Mapping) else factors.defaults(model)

    def _list_factors(self, varied: list[str], fixed: dict[str, Any]) -> None:
        """List the model's factors, and keep those of `varied` and `fixed` that it has."""
        defaults = self._defaults()
        varied = [name for name in varied if factors.short(name) in defaults]
        if not varied and (self.model.value or self._given.varied):
            varied = [next(name for name in defaults if name not in fixed)]
        options = NONE | {factors.title(name): name for name in [*defaults, *varied]}
        for side, name in enumerate([*varied, "", ""][:2]):
            before = self.factors[side].value
            _fill(self.factors[side], options, list(options.values()).index(name))
            if name != before:
                self._suggest_levels(side)
        # On a machine that is offline, other embeddings than the given grid's could not be had.
        fixed = {name: value for name, value in self._given.fixed.items() if name == "embeddings"} | fixed
        names = [name for name in fixed if factors.short(name) in defaults and name not in varied]
        self.fixed.value = ", ".join(f"{name}={self._typed([fixed[name]])}" for name in names)

    def _suggest_levels(self, side: int) -> None:
        name, box = self.factors[side].value, self.levels[side]
        default, rows = self._defaults().get(factors.short(name)), len(self._given.data.train)
        levels = factors.LEVELS.get(name, [default])
        if name == "training_size":
            levels = [rows // 9, rows // 3, None]
        elif name == "encoder" and default not in levels:  # a summariser's, or an `Encoder`
            levels = ["random", "trained"] if isinstance(default, str) else [default]
        elif isinstance(default, bool):
            levels = [False, True]
        box.value, box.disabled = self._typed(levels) if name else "", not name

    def _typed(self, values: Iterable[Any]) -> str:
        """As they would be typed in a box. A word needs no quotation marks unless it could be misread."""
        words = []
        for value in values:
            if repr(_literal(repr(value))) != repr(value):
                self._objects[level_name(value)], value = value, level_name(value)
            is_bare = isinstance(value, str) and [*map(_literal, _split(value))] == [value]
            words.append(value if is_bare else repr(value))
        return ", ".join(words)

    def _read(self, typed: str) -> list[Any]:
        if unclear := re.search(r"(?<![\d.,])(\d{1,3}),(\d{3})(?![\d.])", typed):
            raise ValueError(unclear.expand(r"Is \1,\2 one number or two? Write \1\2, or \1, \2."))
        values = map(_literal, _split(typed))
        return [self._objects.get(value, value) if isinstance(value, str) else value for value in values]

    def _assignments(self, typed: str) -> dict[str, Any]:
        settings = {}
        for part in _split(typed):
            name, _, value = part.partition("=")
            if not value.strip():
                raise ValueError(f"Write what is held fixed as name=value, with commas between; got {part!r}.")
            settings[name.strip().replace(" ", "_")] = self._read(value)[0]
        return settings


def _fill(menu: widgets.Dropdown, options: dict[str, Any], chosen: int = 0) -> None:
    menu.options = list(options.items())
    menu.index = chosen


def _split(typed: str) -> list[str]:
    """At the commas that are outside brackets and quotation marks."""
    parts = re.findall(r"""(?:\([^)]*\)|\[[^\]]*\]|\{[^}]*\}|'[^']*'|"[^"]*"|[^,])+""", typed)
    return [part.strip() for part in parts if part.strip()]


def _literal(text: str) -> Any:
    """The Python value that it spells, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text
