"""The controls that describe an ablation, and the reading of what is typed in them."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import ipywidgets as widgets
import traitlets

from lib.bench import factors
from lib.bench.ablation import Ablation
from lib.bench.fits import Source
from lib.corpora import NAMES, Dataset
from lib.evaluation.models import MODELS
from lib.plots.grids import level_name
from lib.support.checks import check_choice
from lib.widgets import controls

MOST_LEVELS = 12  # what a picture has room for
NEWS = "cnn_dailymail"
NONE = {"(none)": ""}  # a menu whose value is None shows nothing


class Design(widgets.Box):
    """`value` is the state of every control, and `build` makes an `Ablation` of it."""

    value = traitlets.Tuple()

    def __init__(self, study: Ablation) -> None:
        self.corpus, self.seeds = controls.menu("Corpus", []), controls.entry("Seeds (a list)")
        self.model, self.rival = controls.menu("Model", []), controls.menu("Beside it", [])
        self.factors = [controls.menu(name, []) for name in ("Factor", "Second factor")]
        self.levels = [controls.entry(name) for name in ("Its levels", "Second levels")]
        self.fixed = controls.entry("Held fixed", "such as hidden_size=500, leak_rate=1", width="804px")
        self._parts = [self.corpus, self.seeds, self.model, self.rival, self.factors[0], self.levels[0]]
        self._parts += [self.factors[1], self.levels[1], self.fixed]
        super().__init__(self._parts, layout={"flex_flow": "row wrap"})
        self.first = study
        self.take(study)
        for part in self._parts:
            part.observe(self._edited, "value")

    def take(self, study: Ablation) -> None:
        """Set every control to describe this grid. The data and model of the first grid stay on offer."""
        self._setting, self._given = True, study
        self._sizes = ""  # the training sizes last suggested
        self._sizes_are_typed = False  # the reader's own stay when the corpus changes
        alike = [one for one in (study, self.first) if one.score == study.score]
        classifies = study.score == "accuracy"
        self._sources = {one.source.name or one.data.title: one.source for one in alike}
        self._models = {_menu_name(one): one.model for one in alike} | {label: label for label in MODELS if classifies}
        corpora = [*self._sources, *(name for name in NAMES if classifies and name != NEWS)]
        _offer(self.corpus, {_corpus_title(name): name for name in corpora}, corpora[0])
        _offer(self.model, {name: name for name in self._models}, _menu_name(study))
        _offer(self.rival, NONE | {label: label for label in MODELS if classifies}, "")
        # What cannot be typed, such as an encoder, stands in a box under its name.
        given = [*study.fixed.values(), *(level for levels in study.varied.values() for level in levels)]
        self._objects = {level_name(value): value for value in given if not _is_literal(value)}
        self._offer_factors(list(study.varied), study.fixed)
        for box, levels in zip(self.levels, study.varied.values(), strict=False):
            box.value = _typed(levels)
        self.seeds.value, self._setting = _typed(study.seeds), False
        self._publish()

    def build(self, value: tuple) -> Ablation:
        given, corpus, seeds, model, rival, first, levels, second, other_levels, fixed = value
        if first and first == second:
            raise ValueError("The two factors are the same. Choose another, or none.")
        source, chosen = Source.of(self._sources.get(corpus, corpus)), self._chosen(model, rival)
        varied = {}
        for name, typed, box in ((first, levels, self.levels[0]), (second, other_levels, self.levels[1])):
            if typed is None:
                typed = box.value = self._sizes = _typed(_training_sizes(source.data))
            if name:
                varied[name] = [self._object(level) for level in _values(typed)]
        if max(map(len, varied.values()), default=0) > MOST_LEVELS:
            raise ValueError(f"The picture has room for {MOST_LEVELS} levels. `lib.Ablation` takes any number.")
        held = {name: self._object(level) for name, level in _assignments(fixed).items()}
        for name in held:
            check_choice("What is held fixed", name.split("__")[-1], _defaults(chosen))
        return Ablation(source, chosen, varied, _values(seeds), rouge=given.rouge, **held)

    def _chosen(self, model: str, rival: str) -> Any:
        chosen = self._models[model]
        if not rival:
            return chosen
        named = chosen if isinstance(chosen, Mapping) else {factors.label_of(factors.as_model(chosen)): chosen}
        return {**named, f"{rival}, as built in" if named.get(rival, rival) != rival else rival: rival}

    def _object(self, level: Any) -> Any:
        return self._objects.get(level, level) if isinstance(level, str) else level

    def _edited(self, change: Any) -> None:
        if self._setting or (change.owner in self.levels and change.new == self._sizes != ""):
            return
        self._setting = True
        if change.owner in (self.model, self.rival):
            try:
                fixed = _assignments(self.fixed.value)
            except ValueError:
                fixed = None
            self._offer_factors([menu.value for menu in self.factors], fixed)
        for side, (menu, box) in enumerate(zip(self.factors, self.levels, strict=True)):
            is_size = menu.value == "training_size"
            if is_size and change.owner is box:
                self._sizes, self._sizes_are_typed = "", True
            if change.owner is menu or (is_size and change.owner is self.corpus and not self._sizes_are_typed):
                self._suggest(side)
        self._setting = False
        self._publish()

    def _publish(self) -> None:
        """Training sizes that follow the corpus are None, since only `build` may take the time to load it."""
        values = {part: part.value for part in self._parts}
        for menu, box in zip(self.factors, self.levels, strict=True):
            if menu.value == "training_size" and box.value == self._sizes:
                values[box] = None
        self.value = (self._given, *values.values())

    def _offer_factors(self, wanted: list[str], fixed: dict[str, Any] | None) -> None:
        """List the models' factors, and keep those `wanted` and `fixed` that they have."""
        chosen = self._chosen(self.model.value, self.rival.value)
        known = _defaults(chosen)
        kept = [name for name in wanted if name and name.split("__")[-1] in known]
        options = {factors.title(name): name for name in [*known, *kept]}
        needs_one = not isinstance(chosen, Mapping)
        if needs_one and not kept:
            kept = [next(name for name in known if name not in (fixed or {}))]
        for side, (menu, name) in enumerate(zip(self.factors, [*kept, "", ""], strict=False)):
            before = menu.value
            _offer(menu, options if needs_one and not side else NONE | options, name)
            if name != before or not name:
                self._suggest(side)
        if fixed is not None:
            # On a machine that is offline, other embeddings than the first grid's could not be had.
            offline = {name: value for name, value in self._given.fixed.items() if name == "embeddings"}
            held = {n: v for n, v in (offline | fixed).items() if n.split("__")[-1] in known and n not in kept}
            self.fixed.value = ", ".join(f"{name}={_typed([value])}" for name, value in held.items())

    def _suggest(self, side: int) -> None:
        name, box = self.factors[side].value, self.levels[side]
        box.disabled = not name
        if name == "training_size":
            self._sizes, self._sizes_are_typed = "", False
        if not name or name == "training_size":
            box.value = ""
            return
        own = _defaults(self._chosen(self.model.value, self.rival.value))[name.split("__")[-1]]
        levels = factors.FACTORS[name].levels if name in factors.FACTORS else (own,)
        if name == "encoder" and self._given.score == "perplexity":
            levels = "random", "trained"
        elif isinstance(own, bool):
            levels = False, True
        elif not _is_literal(own):
            self._objects[level_name(own)] = own
            levels = (own,) if name == "encoder" else tuple(dict.fromkeys((own, *levels)))
        box.value = _typed(levels)


def _offer(menu: widgets.Dropdown, options: dict[str, Any], chosen: Any) -> None:
    menu.options = list(options.items())
    menu.index = list(options.values()).index(chosen)


def _corpus_title(name: str) -> str:
    titles = {"docstrings": "Built-in docstrings", NEWS: "CNN/Daily Mail"}
    titles |= {"trec-fine": "TREC, 50 classes", "banking77": "Banking77"}
    return titles.get(name, name.upper() if name in NAMES else name)


def _menu_name(study: Ablation) -> str:
    return study.model if isinstance(study.model, str) else f"Yours: {' · '.join(study.models)}"


def _defaults(chosen: Any) -> dict[str, Any]:
    models = chosen.values() if isinstance(chosen, Mapping) else [chosen]
    found: dict[str, Any] = {}
    for model in models:
        found |= {name: value for name, value in factors.defaults(model).items() if name not in found}
    return found


def _training_sizes(data: Dataset) -> list[int]:
    rows = len(data.train)
    classes = data.train.label.nunique() if "label" in data.train else 1
    least = min(rows, 10 * classes)  # so that a network can hold some out for early stopping
    return sorted({max(least, rows // share) for share in (27, 9, 3, 1)})


def _is_literal(value: Any) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (ValueError, SyntaxError):
        return False


def _typed(values: Any) -> str:
    """As they would be typed in a box: a word needs no quotation marks unless it could be misread."""
    words = [value if _is_literal(value) else level_name(value) for value in values]
    bare = (isinstance(word, str) and _parts(word) == [word] and _value(word) == word for word in words)
    return ", ".join(word if is_bare else repr(word) for word, is_bare in zip(words, bare, strict=True))


def _parts(typed: str) -> list[str]:
    """Split at the commas that are outside brackets and quotation marks."""
    found = re.findall(r"""(?:\([^)]*\)|\[[^\]]*\]|\{[^}]*\}|'[^']*'|"[^"]*"|[^,])+""", typed)
    return [part.strip() for part in found if part.strip()]


def _value(part: str) -> Any:
    try:
        return ast.literal_eval(part)
    except (ValueError, SyntaxError, TypeError):
        return part


def _values(typed: str) -> list[Any]:
    if unclear := re.search(r"(?<![\d.,])\d{1,3},\d{3}(?![\d.])", typed):
        one, two = unclear[0].replace(",", ""), unclear[0].replace(",", ", ")
        raise ValueError(f"Is {unclear[0]} one number or two? Write {one}, or {two}.")
    return [_value(part) for part in _parts(typed)]


def _assignments(typed: str) -> dict[str, Any]:
    found = {}
    for part in _parts(typed):
        name, _, value = part.partition("=")
        if not value.strip():
            raise ValueError(f"Write what is held fixed as name=value, with commas between; got {part!r}.")
        found[name.strip().replace(" ", "_")] = _values(value)[0]
    return found
