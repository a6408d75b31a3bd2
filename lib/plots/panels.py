"""The pictures of the live panels. Their layout is fixed, so nothing jumps, and they draw fast."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from lib.plots.style import BLUE, GREEN, GREY, ORANGE, MovingPicture, Picture, legend_label, name_axes, printable
from lib.support.checks import spelled

SHOWN_UNITS, SHOWN_TRIES = 10, 20


class Dynamics(MovingPicture):
    """What one reservoir does: its states on a sentence, its eigenvalues, its forgetting and its memory."""

    def __init__(self) -> None:
        super().__init__(3.9, "")
        margins = {"left": 0.08, "right": 0.98, "top": 0.94, "bottom": 0.19, "hspace": 1.05, "wspace": 0.2}
        self._paths, plane, forgets, self._recalls = self.grid(2, 2, width_ratios=[3, 2], gridspec_kw=margins)
        self._tokens: list[str] | None = None
        self._states = self._paths.plot(np.zeros((1, SHOWN_UNITS)), color=BLUE, alpha=0.6, linewidth=1.2)
        self._paths.set(ylim=(-1.05, 1.05), yticks=[-1, 0, 1])
        name_axes(self._paths, "States of the first units", y="State")

        # The plane shrinks its contents to fit, so that its axes never have to be drawn again.
        plane.set_position((0.62, 0.53, 0.38, 0.41))
        self._circle = Circle((0, 0), 1, fill=False, color=GREY, linestyle="--", linewidth=0.8)
        (self._plain,) = plane.plot([], [], ".", color=BLUE, markersize=3, label="ρW")
        (self._effective,) = plane.plot([], [], "x", color=ORANGE, markersize=2.5, label="with leak")
        plane.add_patch(self._circle)
        plane.plot([], [], "--", color=GREY, linewidth=0.8, label="distance 1")
        plane.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), xticks=[], yticks=[], aspect=1, anchor="W")
        plane.spines[["left", "bottom"]].set(position="zero", color=GREY, linewidth=0.4)
        plane.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9, markerscale=2)
        name_axes(plane, "Eigenvalues")

        (self._distances,) = forgets.plot([], [], color=BLUE)
        forgets.set(ylim=(-8, 0.5), xlim=(0, 60))
        forgets.set_yticks([0, -4, -8], ["1", "10⁻⁴", "10⁻⁸"])
        name_axes(forgets, "Forgetting: two starts, one text", "Tokens read (the sentence, repeated)", "Distance")

        self._memory = self._recalls.stairs([], [0], fill=True, color=BLUE)
        self._recalls.set(xlim=(-0.5, 29.5), ylim=(0, 1.02), yticks=[0, 0.5, 1])
        name_axes(self._recalls, "Memory of a random signal", "Steps back", "Recall (R²)")
        self.moving(*self._states, self._circle, self._plain, self._effective, self._distances, self._memory)

    def showing(
        self,
        tokens: Sequence[str],
        states: np.ndarray,
        eigenvalues: np.ndarray,
        effective: np.ndarray,
        distances: np.ndarray,
        memory: np.ndarray,
        caption: str,
    ) -> Picture:
        if list(tokens) != self._tokens or printable(caption) != self._caption:
            self._tokens, every = list(tokens), len(tokens) // 25 + 1
            labels = [printable(token, 10) for token in ["(start)", *tokens]][::every]
            places = range(0, len(tokens) + 1, every)
            self._paths.set_xticks(places, labels, rotation=35, ha="right", fontsize=8, parse_math=False)
            self._paths.set_xlim(-0.3, len(tokens) + 0.3)
            self._recalls.set_xlim(-0.5, len(memory) - 0.5)
            self.set_caption(caption)
            self.redraw_all()
        for unit, line in enumerate(self._states):
            path = [0, *states[:, unit]] if unit < states.shape[1] else []
            line.set_data(range(len(path)), path)
        reach = max(1, np.abs(eigenvalues).max())
        self._circle.set_radius(1 / reach)
        self._plain.set_data(eigenvalues.real / reach, eigenvalues.imag / reach)
        self._effective.set_data(effective.real / reach, effective.imag / reach)
        self._distances.set_data(range(len(distances)), np.log10(np.maximum(distances, 1e-12)))
        self._memory.set_data(memory, np.arange(len(memory) + 1) - 0.5)
        return self


def dynamics(
    tokens: Sequence[str],
    states: np.ndarray,
    eigenvalues: np.ndarray,
    effective: np.ndarray,
    distances: np.ndarray,
    memory: np.ndarray,
    caption: str,
) -> Picture:
    return Dynamics().showing(tokens, states, eigenvalues, effective, distances, memory, caption)


class FitSummary(MovingPicture):
    """A confusion matrix, and the trail of the latest tries."""

    def __init__(self, classes: Sequence[str], caption: str) -> None:
        super().__init__(3.1, caption)
        margins = {"left": 0.11, "right": 0.98, "top": 0.91, "bottom": 0.24, "wspace": 0.25}
        matrix, trail = self.grid(1, 2, gridspec_kw=margins)
        self._fill = _confusion(matrix, classes)
        (self._tries,) = trail.plot([], [], "o-", color=GREY, markersize=4, linewidth=0.8)
        (self._now,) = trail.plot([], [], "o-", color=BLUE, markersize=7, markevery=[1])
        trail.set(xlim=(0.5, SHOWN_TRIES + 0.5), xticks=[], ylim=(10 * max(0, 10 // len(classes) - 1), 100))
        trail.grid(axis="y", alpha=0.3)
        name_axes(trail, "Your tries (this one with its 95% interval)", "Earlier to later", "Validation accuracy (%)")
        self.moving(*matrix.collections, *matrix.texts, self._tries, self._now)

    def showing(self, counts: pd.DataFrame, accuracies: Sequence[float], now: int, margin: float) -> Picture:
        """`now` is the try on show, from 0."""
        self._fill(counts)
        first = min(now, max(0, len(accuracies) - SHOWN_TRIES))
        shown = accuracies[first : first + SHOWN_TRIES]
        self._tries.set_data(range(1, len(shown) + 1), shown)
        self._now.set_data([now - first + 1] * 3, accuracies[now] + margin * np.array([-1, 0, 1]))
        return self


class Sweeps(MovingPicture):
    """Accuracy along each setting in turn, through one point of a grid. The settings are the index's levels."""

    def __init__(self, accuracy: pd.Series, caption: str) -> None:
        super().__init__(3, caption)
        margins = {"left": 0.07, "right": 0.99, "top": 0.95, "bottom": 0.25, "wspace": 0.08}
        self._accuracy, self._lines = accuracy, {}
        axes = self.grid(1, accuracy.index.nlevels, sharey=True, gridspec_kw=margins)
        for ax, stops in zip(axes, accuracy.index.levels, strict=True):
            (curve,) = ax.plot([], [], "o-", color=GREY, markersize=4, linewidth=0.8)
            (now,) = ax.plot([], [], "o", color=BLUE, markersize=9)
            ax.set_xticks(range(len(stops)), map(spelled, stops))
            ax.set(xlim=(-0.4, len(stops) - 0.6), ylim=(0, 100))
            ax.grid(axis="y", alpha=0.3)
            name_axes(ax, "", stops.name.replace("_", " ").capitalize(), "Validation accuracy (%)" * (ax is axes[0]))
            self._lines[stops.name] = curve, now
            self.moving(curve, now)

    def showing(self, settings: dict[str, float]) -> Picture:
        for name, (curve, now) in self._lines.items():
            held = {other: value for other, value in settings.items() if other != name}
            along = self._accuracy.xs(tuple(held.values()), level=list(held))
            curve.set_data(range(len(along)), along.to_numpy())
            now.set_data([along.index.get_loc(settings[name])], [along[settings[name]]])
        return self


def score_histogram(answers: pd.DataFrame, counts: pd.DataFrame, threshold: float, caption: str) -> Picture:
    """The scores of two classes against the threshold, and the confusion matrix that results."""
    picture = Picture(3.5, caption)
    margins = {"left": 0.07, "right": 0.98, "top": 0.91, "bottom": 0.24, "wspace": 0.3}
    scores, matrix = picture.grid(1, 2, width_ratios=[2, 1], gridspec_kw=margins)
    for (label, group), shade in zip(answers.groupby("label"), (BLUE, ORANGE), strict=False):
        heights, edges = np.histogram(group.score.clip(-1.6, 1.6), np.linspace(-1.6, 1.6, 41))
        name = legend_label(f"{printable(str(label), 30)} ({len(group)})")
        scores.stairs(heights, edges, fill=True, color=shade, alpha=0.7, label=name)
    scores.axvline(threshold, color="black", linestyle="--", linewidth=1, label="threshold")
    scores.set_yscale("symlog", linthresh=1, linscale=0.3)
    scores.set_yticks([0, 1, 10, 100], ["0", "1", "10", "100"])
    scores.set_ylim(0, len(answers))
    scores.legend(frameon=False, fontsize=9, loc="upper right")
    name_axes(scores, "Scores of the validation texts", "Ridge score (cut at ±1.6)", "Texts (log scale)")
    _confusion(matrix, list(counts.index))(counts)
    return picture


def attention_summary(probabilities: pd.DataFrame, history: pd.DataFrame, kept: int, caption: str) -> Picture:
    """Each model's (column's) probability for each class, and the learning curve."""
    picture = Picture(3, caption)
    margins = {"left": 0.13, "right": 0.98, "top": 0.9, "bottom": 0.28, "wspace": 0.25}
    bars, curve = picture.grid(1, 2, gridspec_kw=margins)
    places, height = np.arange(len(probabilities)), 0.8 / probabilities.shape[1]
    for number, (name, shade) in enumerate(zip(probabilities, (GREEN, GREY), strict=False)):
        edges = places - 0.4 + number * height
        bars.barh(edges, probabilities[name], height, align="edge", color=shade, label=legend_label(name))
    bars.set_yticks(places, [printable(str(name), 14) for name in probabilities.index], parse_math=False)
    bars.set(xlim=(0, 1), ylim=(len(places) - 0.5, -0.5))
    if probabilities.shape[1] > 1:
        bars.legend(frameon=False, fontsize=8, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.97), handlelength=1)
    name_axes(bars, "Prediction", "Probability")
    curve.plot(history.epoch, 100 * history.accuracy, "o-", color=GREEN, markersize=4)
    curve.plot(kept, 100 * history.accuracy[kept - 1], "o", color="black", markersize=10, fillstyle="none")
    curve.set_xticks(history.epoch)
    name_axes(curve, "Training (the ringed epoch is kept)", "Epoch", "Validation accuracy (%)")
    return picture


def _confusion(ax: Axes, classes: Sequence[str]) -> Callable[[pd.DataFrame], None]:
    """Lay out a confusion matrix, and return the function that fills it with counts."""
    size, names = len(classes), [printable(str(name), 8) for name in classes]
    mesh = ax.pcolormesh(*[np.arange(size + 1) - 0.5] * 2, np.zeros((size, size)), cmap="Blues", vmin=0, vmax=1)
    cells = [ax.text(column, row, "", ha="center", va="center", fontsize=9) for row, column in np.ndindex(size, size)]
    ax.set_xticks(range(size), names, fontsize=8, parse_math=False)
    ax.set_yticks(range(size), names, fontsize=8, parse_math=False)
    ax.invert_yaxis()
    name_axes(ax, "Confusions (shaded by row)", "Predicted", "True class")

    def fill(table: pd.DataFrame) -> None:
        counts = table.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        mesh.set_array(shares)
        for cell, count, share in zip(cells, counts.flat, shares.flat, strict=True):
            cell.set(text=str(count if count or size == 2 else ""), color="white" if share > 0.55 else "black")

    return fill
