"""Notebook 10, on the reader's own file: a comparison of classifiers, a summariser, and a trial of a saved model."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets as widgets
import pandas as pd

from lib import plots
from lib.corpora.reading import columns_of, read_rows, write_rows
from lib.evaluation.explanation import word_effects
from lib.evaluation.models import COMPARED, LABELS
from lib.hred.settings import ALL_ENCODERS
from lib.own_data.comparison import Comparison
from lib.own_data.panels.file_controls import FileChooser, Saver
from lib.own_data.panels.upload import FileBox
from lib.own_data.predictions import caution, predictions, unfamiliar_rows, with_columns
from lib.own_data.quick import quick_fit
from lib.own_data.review import THRESHOLDS
from lib.own_data.summaries import PausableTrial
from lib.plots import Picture, html
from lib.progress import Stopped, report
from lib.support.storage import load_model
from lib.widgets import controls
from lib.widgets.panel import KEPT, Panel, Values

Offer = tuple[str, Any, Callable[[], Any]]


class FilePanel(Panel):
    """Another file or other columns mark the result as out of date. The button or a setting starts the work."""

    CACHED = 4

    def __init__(self, chooser: FileChooser, settings: Values, queries: Values, saver: Saver) -> None:
        self.chooser, self.saver, self.caution = chooser, saver, widgets.HTML()
        super().__init__({"file": chooser} | settings, queries)
        place = self.children.index(self.picture)
        self.children = (*self.children[:place], self.caution, *self.children[place:], saver)
        # The form is tall, so on a small screen the picture gives way.
        self.picture.layout.max_height, self.picture.layout.object_fit = "max(260px, 100vh - 500px)", "contain"
        chooser.button.on_click(lambda _: self.start("run"))
        self.observe(self._mark, "shown")
        for control in self.settings.values():
            control.observe(self._mark, "value")

    @property
    def should_run(self) -> bool:
        return self.action == "run" or self.shown is None

    def changed(self, name: str) -> None:
        if name != "file":
            self.start("run")

    def start(self, action: str = "") -> None:
        start = super().start
        self.chooser.read(then=lambda: start(action))  # the file may have been edited since it was read

    def wait(self, timeout: float | None = None) -> None:
        self.chooser.wait(timeout)
        super().wait(timeout)

    def preview_of(self, settings: Values, picture: Picture, summary: str) -> None:
        """A preview that takes the place of the whole of the earlier result."""
        self.preview(picture, summary)
        self.shown, self.details.value = settings, ""

    def check_up_to_date(self) -> None:
        self.chooser.wait()
        if self.is_behind and self.is_busy:
            raise RuntimeError("The panel is still working. Save once its result is shown.")
        if self.is_behind:
            raise RuntimeError(f"The form above has no result yet. Press {self.chooser.button.description} first.")

    def _mark(self, _: Any) -> None:
        with self._lock:
            if self.shown and self.is_behind:
                file = self.shown["file"]
                earlier = f"It is for the form as it was before: {file.name}, columns {', '.join(file.columns)}."
                self.caution.value = html.note(earlier, "The result below is out of date.", alert=True)
            else:
                self.caution.value = ""


class ComparisonPanel(FilePanel):
    """Models appear as they finish. Stop keeps those, and Compare goes on with the rest."""

    def __init__(self, path: str | Path, embeddings: str = "minilm", **columns: str) -> None:
        self._fitting = ""
        tables = {
            embeddings: Path(embeddings).name,
            "minilm": "minilm (English)",
            "multilingual": "multilingual (480 MB)",
        }
        settings = {
            "embeddings": controls.menu("Embeddings", [(name, table) for table, name in tables.items()], "285px"),
            "balanced": controls.switch("Every class counts the same, however rare"),
            "pretrained": controls.switch("Add a pretrained encoder"),
        }
        reviewed = [("the advised model", None), *((LABELS[model], model) for model in (*COMPARED, "pretrained"))]
        self.model = controls.menu("Model", [(name, model) for model, name in LABELS.items()], "285px")
        self._advised = self.model.value
        chooser, saver = (
            FileChooser(path, "label", "Compare", **columns),
            Saver(self._offer, "my-classifier", self.model),
        )
        super().__init__(chooser, settings, {"reviewed": controls.menu("Look closer at", reviewed, "285px")}, saver)
        *above, menu, details, _ = self.children
        self.children = (*above, saver, menu, details)  # Save stays beside the advice, above the long review
        self.details.add_class(KEPT)

    @property
    def embeddings(self) -> str:
        """Those of the result shown."""
        return self.shown["embeddings"]

    @property
    def table(self) -> pd.DataFrame:
        """The rows of the file whose result is shown."""
        return self.shown["file"].table

    def compute(self, **settings: Any) -> Comparison:
        return Comparison(settings.pop("file").table, **settings)

    def show(self, result: Comparison, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        with self.until_stopped():
            for _ in result.running() if self.should_run else ():
                self.preview_of(settings, *self._so_far(result, settings))
        if result.scores.empty:
            raise Stopped
        advice, *reasons = result.conclusion.splitlines()
        notes = [html.note("", advice), *map(html.note, [*reasons, result.CAVEAT])]
        if len(result.scores) < len(result.names):
            notes.insert(0, html.note("Compare goes on with the other models.", "Stopped.", alert=True))
        if result.recommended and self.model.value == self._advised:  # the reader's own choice stands
            self.model.value = self._advised = result.recommended
        picture, scores = self._so_far(result, settings)
        return picture, html.join(scores, *notes), self._reviewed(result, queries["reviewed"])

    def describe_progress(self, label: str, done: int, total: int | None) -> tuple[str, float]:
        if label in LABELS.values():
            self._fitting = label
        elif self._fitting:
            label = f"{self._fitting}: {label}"
        return super().describe_progress(label, done, total)

    def _so_far(self, found: Comparison, settings: Values) -> tuple[Picture, html.Html]:
        embeddings = Path(settings["embeddings"]).name
        caption = f"{settings['file'].name}: {found.protocol} Embeddings: {embeddings}. One seed."
        scores = found.scores.reindex(found.names)
        picture = plots.intervals(scores, caption, f"{found.measure} (%)", over="the rows scored")
        return picture, html.table(found.described())

    def _reviewed(self, found: Comparison, model: str | None) -> html.Html:
        if len(found.scores) < 2 or (model and LABELS[model] not in found.scores.index):
            return html.note("That model has not been compared.")
        review = found.review(model)
        tables = (html.table(rows, f"{title} ({review.name})", 200) for title, rows in review.described().items())
        return html.join(*map(html.scrolled, tables))

    def _offer(self) -> Offer:
        self.check_up_to_date()
        file, kind, balanced = self.shown["file"], self.model.value, self.shown["balanced"]
        embeddings = self.embeddings
        return (
            f"{LABELS[kind]}, fitted to {file.name} to predict {file.columns[-1]!r}",
            (file, kind, balanced, embeddings),
            lambda: quick_fit(file.table, kind, balanced=balanced, embeddings=embeddings),
        )


class SummariserPanel(FilePanel):
    """Trains on a file's documents and summaries, and scores held-out ones against their first sentences.

    Stop keeps the training. Train goes on from there, and "Score so far" makes a model of it, which can be saved.
    """

    def __init__(self, path: str | Path, **columns: str) -> None:
        settings = {
            "encoder": controls.menu("Encoder", ["random", *(kind for kind in ALL_ENCODERS if kind != "random")]),
            "epochs": controls.slider("Passes", (1, 2, 3, 5, 10, 20, 30), 10),
            "continuation": controls.switch("Continuation: with the delay encoder, the better choice on news"),
        }
        document = widgets.Textarea(rows=2, continuous_update=False, layout={"width": "99%"})
        document.placeholder = "Paste a document to summarise, then click outside the box."
        chooser = FileChooser(path, "summary", "Train", **columns)
        super().__init__(chooser, settings, {"document": document}, Saver(self._offer, "my-summariser"))
        self.score_button = self.add_button("Score so far", "score", primary=False)

    def compute(self, **settings: Any) -> PausableTrial:
        return PausableTrial(settings.pop("file").table, **settings)

    def show(self, result: PausableTrial, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        if result.history.empty:  # so that there are curves to draw, however soon Stop comes
            result.step()
        will_train = self.should_run and not result.finished
        if self.shown is not None and (will_train or settings != self.shown):
            self.preview_of(settings, *self._so_far(result, settings))
        self.trial = result
        with self.until_stopped():
            while will_train and not result.finished:
                report("Training", result.articles, result.planned)
                result.step()
                if self.preview_is_due:
                    self.preview(*self._so_far(result, settings))
            if self.action == "score":
                result.keep_so_far()
            if result.has_model:
                scores = html.join(html.table(result.described()), html.note("", result.conclusion))
                typed = queries["document"] if any(map(str.isalnum, queries["document"])) else None
                samples = html.table(result.samples(typed), "Yours" if typed else "Held-out documents")
                picture, progress = self._so_far(result, settings)
                return picture, scores if result.finished else html.join(progress, scores), samples
        picture, progress = self._so_far(result, settings)
        advice = 'Train goes on from here. "Score so far" scores the model as it is, and lets you try it and save it.'
        return picture, html.join(progress, html.note(advice, "Stopped.", alert=True)), ""

    def _so_far(self, trial: PausableTrial, settings: Values) -> tuple[Picture, html.Html]:
        encoder, epochs, seconds = settings["encoder"], settings["epochs"], trial.seconds_left
        encoder += " + continuation" * settings["continuation"]
        caption = f"{settings['file'].name}: {trial.protocol} One seed; encoder {encoder}, epochs {epochs}."
        estimate = f"The rest takes roughly {controls.duration(seconds)}." if seconds else ""
        progress = html.note(estimate, f"{trial.articles:,} of {trial.planned:,} documents seen.")
        return plots.summaries.race({encoder: trial.history}, trial.planned, caption), progress

    def _offer(self) -> Offer:
        self.check_up_to_date()
        trial, model, file = self.trial, self.trial.model, self.shown["file"]
        if not trial.has_model:
            stop = "Stop and then " if self.is_busy else ""
            raise RuntimeError(f'Training has not finished. To save the model as it is, press {stop}"Score so far".')
        passes = f"{trial.articles / len(trial.train):.3g} of {self.shown['epochs']} passes"
        return f"A summariser ({self.shown['encoder']} encoder), after {passes} over {file.name}", model, lambda: model


class ModelTester(Panel):
    """Runs the classifier or summariser that is saved in a folder on a typed text, on a file, or on both."""

    def __init__(self, folder: str | Path = "my-classifier") -> None:
        self.file = FileBox()
        self.file.layout.width = "100%"
        settings = {
            "folder": controls.text_box("Model's folder", str(folder)),
            "text": controls.text_box("A text", ""),
            "second": controls.text_box("Second text", "", "Only for a model of sentence pairs"),
            "file": self.file,
            "column": controls.text_box("Its text column", "", "Worked out. For pairs, name two, with a comma between"),
            "abstain": controls.menu(
                "Abstain below", [("never", None), *((f"{p:.2f}", p) for p in THRESHOLDS)], "285px"
            ),
            "explain": controls.switch("Add each answer's strongest words to the file"),
        }
        super().__init__(settings, {})
        self.picture.layout.display = "none"
        self.try_button = self.add_button("Try", "try")

    def compute(self, **settings: Any) -> None:
        """Nothing is cached, since the folder or the file may have changed."""

    def show(self, result: None, settings: Values, **queries: Any) -> tuple[None, str, str]:
        has_text, has_file = settings["text"].strip(), settings["file"][0]
        if not self.action or not (has_text or has_file):
            return None, html.note("Type a text or choose a file, and press Try."), ""
        self.summary.value = self.details.value = ""
        model = load_model(settings["folder"].strip())
        is_paired = getattr(model, "paired_", False)
        on_text = self._on_text(model, settings, is_paired) if has_text else ""
        return None, on_text, self._on_file(model, settings, is_paired) if has_file else ""

    def _on_text(self, model: Any, settings: Values, is_paired: bool) -> html.Html:
        texts = [settings["text"], settings["second"]] if is_paired else [settings["text"]]
        answer = predictions(model, pd.DataFrame([texts])).iloc[0]
        if pd.isna(answer.iloc[0]):
            raise ValueError("This model needs a second text too." if is_paired else "The text has no words.")
        if "summary" in answer:
            return html.note(answer.summary, "Summary:")
        if not model.is_familiar(pd.DataFrame([texts]))[0]:
            reason = f"The text is unlike those that the model was fitted on, so {answer.prediction} is only a guess."
            return html.note(reason, "Unfamiliar.", alert=True)
        lead = "Abstains. The likeliest" if answer.probability < (settings["abstain"] or 0) else "Answer"
        parts = [html.note(f"with probability {answer.probability:.2f}", f"{lead}: {answer.prediction}")]
        effects = word_effects(model, texts)
        for _, side in effects.groupby("side"):
            parts.append(html.shaded("Probability lost without it", list(side.words), side.effect))
        return html.join(*parts, html.note(caution(model, [])))

    def _on_file(self, model: Any, settings: Values, is_paired: bool) -> html.Html:
        typed, usual = settings["column"], getattr(model, "columns_", None)
        columns = [name.strip() for name in (typed.split(",") if is_paired else [typed]) if name.strip()]
        with self.file.opened(settings["file"]) as path:
            if not columns and usual and set(usual) <= set(columns_of(path)):
                columns = usual
            rows = read_rows(path, columns or None, pairs=is_paired, quiet=True)
        texts, cautions = rows.table.iloc[:, rows.text], list(rows.report["warnings"])
        answers = predictions(model, texts, abstain_below=settings["abstain"], explain=settings["explain"])
        if "prediction" in answers:
            cautions.append(caution(model, unfamiliar_rows(model, texts)))
        name = f"{path.stem}-answers{'.xlsx' if path.suffix.lower() == '.xlsx' else '.csv'}"
        with TemporaryDirectory() as folder:
            write_rows(with_columns(rows.table, answers), Path(folder, name))
            link = html.download(name, Path(folder, name).read_bytes())
        warnings = (html.note(warning, alert=True) for warning in cautions if warning)
        first = with_columns(texts[:5], answers[:5]).fillna("")
        return html.join(html.note(str(rows.report)), *warnings, html.table(first, "The first rows", 200), link)
