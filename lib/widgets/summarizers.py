"""The panels of notebook 07: the attention behind each encoder's summary, and a pair trained while you watch."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

from lib.corpora.spans import copying_task
from lib.experiments.live import Live
from lib.experiments.live_summaries import RACE, SMALL, Race, copying_curve
from lib.hred import Summarizer, Trace
from lib.plots import Picture, html, summaries
from lib.plots.explorer import explorer
from lib.progress import report
from lib.widgets import controls
from lib.widgets.panel import KEPT, Panel, Values

OWN = "Your own: paste it below"
FOREIGN = 0.4  # a share of unknown words; English news has about a tenth
FIRST = 320  # articles behind the picture that is there from the start


class ExplorerPanel(Panel):
    """`source` says what the models were trained on."""

    CACHED = 8

    def __init__(self, models: Mapping[str, Summarizer], examples: Mapping[str, str], source: str) -> None:
        self.models, self.source = models, source
        example = controls.menu("Article", [*examples, OWN])
        article = widgets.Textarea(examples[example.value], rows=2, continuous_update=False, layout={"width": "99%"})
        article.placeholder = "Paste an article in English, then press Summarise."
        headlines = {text: headline for headline, text in examples.items()}

        self._pasted = ""

        def choose(_: Any) -> None:
            article.value = examples.get(example.value, self._pasted)

        def paste(_: Any) -> None:
            if article.value not in headlines:
                self._pasted = article.value
            example.value = headlines.get(article.value, OWN)

        example.observe(choose, "value")
        article.observe(paste, "value")
        usual = next(iter(models.values())).decoding_
        settings = {
            "beam_size": controls.slider("Beam size", (1, 2, 4, 8), 4),
            "min_length": controls.slider(
                "Fewest tokens", sorted({1, 20, 35, 50, 65, 80, usual.min_length}), usual.min_length
            ),
            "block_trigrams": widgets.Checkbox(True, description="Block repeated trigrams"),
            "article": article,
        }
        super().__init__(settings, {})
        self.form.children = (example, *settings.values())
        self.summarise_button = self.add_button("Summarise", "summarise")

    def compute(self, **settings: Any) -> dict[str, Trace]:
        article = settings.pop("article")
        if not any(map(str.isalnum, article)):
            return {}
        return {name: model.trace(article, **settings)[0] for name, model in self.models.items()}

    def show(self, result: dict[str, Trace], settings: Values, **queries: Any) -> tuple[Picture | None, str, str]:
        if not result:
            return None, html.note("Paste an article, then press Summarise. The picture is of the last one."), ""
        first = next(iter(result.values()))
        notes = []
        if first.cut:
            notes.append(
                html.note(f"Only its first {len(first.source):,} tokens were read.", "The article is cut.", True)
            )
        if (unknown := self._unknown_share(first)) > FOREIGN:
            why = f"The models know only English news, and {unknown:.0%} of these words are new to them."
            notes.append(html.note(why, "Expect nonsense.", alert=True))
        picture = summaries.attention_maps({name: trace.attention for name, trace in result.items()}, self.source)
        return picture, html.join(*notes), explorer(result)

    def _unknown_share(self, trace: Trace) -> float:
        known = set(next(iter(self.models.values())).vocabulary_)
        words = [word.strip().lower() for word in trace.source if any(map(str.isalpha, word))]
        return sum(word not in known for word in words) / max(1, len(words))


class TrainingPanel(Panel):
    """A slider starts a new pair. Stop keeps the curves, and Train goes on from there.

    A finished pair is kept for good, and `runs` has the scores of every pair that has any.
    """

    CACHED = 4

    def __init__(self, live: Live) -> None:
        self.live, notices = live, live.notices
        if live.data.name == "docstrings":  # which are so seldom copied from that no gap shows
            self.live = Live(copying_task(RACE), "learnt", ())
            notices = ("NOT CNN/DAILY MAIL: a made-up task is used instead, to copy six words in a row from thirty.",)
        self.runs: dict[tuple, dict[str, str]] = {}
        self._finished: dict[tuple, Race] = {}
        every = controls.reservoir((8, 16, 32, 64), 32, scaling=1.0, leak=1.0)
        settings = {"encoder_size": every["hidden_size"]} | {n: every[n] for n in ("spectral_radius", "input_scaling")}
        super().__init__(settings, {}, notices)
        self.train_button = self.add_button("Train", "train")
        self.details.add_class(KEPT)

    def compute(self, **settings: Any) -> Race:
        return self._finished.get(tuple(settings.values())) or Race(self.live, **settings)

    def show(self, result: Race, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        goal = RACE if self.action == "train" else 0
        if self.shown is None:
            goal = FIRST
        if not result.articles:  # so that there are curves to draw, however soon Stop comes
            result.step()
        with self.until_stopped():
            while result.articles < goal and not result.finished:
                report("Training", result.articles, RACE)
                result.step()
                if self.preview_is_due:
                    self.preview(*self._so_far(result, settings))
        if result.finished:
            self._finished[tuple(settings.values())] = result
        picture, summary = self._so_far(result, settings)
        return picture, summary, html.scrolled(html.table(pd.DataFrame(self.runs.values()), "Your runs"))

    def changed(self, name: str) -> None:
        self.start("train")

    def _so_far(self, race: Race, settings: Values) -> tuple[Picture, str]:
        cut = f"articles cut to {SMALL['article_tokens']} tokens, {SMALL['vocabulary_size']:,} words"
        picture = summaries.race(
            race.histories, RACE, f"{self.live.source}; {cut}; one seed; {controls.describe(settings)}."
        )
        total = race.articles if race.finished else max(RACE, race.articles)  # whole batches seldom end on RACE
        state = f"{race.articles:,} of {total:,} articles seen."
        curves = [history.get("validation_perplexity") for history in race.histories.values()]
        if any(curve is None for curve in curves):
            return picture, html.note("", state)
        trained, frozen = (curve.dropna().iloc[-1] for curve in curves)
        scores = {"trained": f"{trained:.1f}", "esn": f"{frozen:.1f}", "gap": f"{frozen / trained - 1:+z.0%}"}
        row = {name.replace("_", " "): controls.as_text(value) for name, value in settings.items()}
        self.runs[tuple(settings.values())] = row | {"articles seen": f"{race.articles:,}"} | scores
        early = " Compare widths only at the end: a wider encoder starts to learn sooner." * (not race.finished)
        found = "Validation perplexity: trained {trained}, esn {esn} ({gap}).".format(**scores)
        return picture, html.note(found + early, state)


class CopyingPanel(Panel):
    """Three encoders on the made-up copying task. It needs no corpus, and a change retrains only those it affects."""

    def __init__(self) -> None:
        self.data = copying_task()
        self._curve = cache(partial(copying_curve, self.data))
        every = controls.reservoir((8, 16, 32, 64), 16, scaling=1.0, leak=1.0)
        settings = {name: every[name] for name in ("spectral_radius", "input_scaling")}
        settings |= {"encoder_size": every["hidden_size"], "continuation": controls.switch("Continuation", False)}
        super().__init__(settings, {})

    def compute(self, **settings: Any) -> dict[str, pd.DataFrame]:
        shared = {name: settings[name] for name in ("encoder_size", "continuation")}
        curves = {encoder: self._curve(encoder, **shared) for encoder in ("random", "trained")}
        return curves | {"delay": self._curve("delay", **settings)}

    def show(self, result: dict[str, pd.DataFrame], settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        sizes = self.data.sizes
        source = f"{self.data.title}: {sizes['train']:,} to fit, {sizes['validation']:,} to validate; one seed"
        picture = summaries.learning_curves({"": result}, f"{source}; {controls.describe(settings)}.")
        ends = ", ".join(f"{name} {history.validation_perplexity.iloc[-1]:.2f}" for name, history in result.items())
        return picture, html.note(f"{ends}.", "Validation perplexity at the end:"), ""
