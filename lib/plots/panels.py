"""The pictures of the live panels. Their layout is fixed, so nothing jumps, and they draw fast."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from lib.plots.style import BLUE, GREEN, GREY, ORANGE, Picture, legend_label, name_axes, printable


def dynamics(
    tokens: Sequence[str],
    states: np.ndarray,
    eigenvalues: np.ndarray,
    effective: np.ndarray,
    distances: np.ndarray,
    memory: np.ndarray,
    caption: str,
) -> Picture:
    picture = Picture(5.6, caption)
    margins = {"left": 0.08, "right": 0.98, "top": 0.95, "bottom": 0.15, "hspace": 0.72, "wspace": 0.2}
    paths, plane, forgets, recalls = picture.grid(2, 2, width_ratios=[3, 2], gridspec_kw=margins)

    shown = states[:, :10]
    paths.plot(np.vstack([np.zeros(shown.shape[1]), shown]), color=BLUE, alpha=0.6, linewidth=1.2)
    every = len(tokens) // 25 + 1
    labels = [printable(token, 13) for token in ["(start)", *tokens]][::every]
    paths.set_xticks(range(0, len(tokens) + 1, every), labels, rotation=45, ha="right", fontsize=8, parse_math=False)
    paths.set(ylim=(-1.05, 1.05), yticks=[-1, 0, 1])
    name_axes(paths, f"States of {shown.shape[1]} units", y="State")

    plane.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linestyle="--", linewidth=0.8))
    plane.plot(eigenvalues.real, eigenvalues.imag, ".", color=BLUE, markersize=3, label="ρW")
    plane.plot(effective.real, effective.imag, "x", color=ORANGE, markersize=2.5, label="with leak")
    reach = 1.15 * max(1, np.abs(eigenvalues).max())
    plane.set(xlim=(-reach, reach), ylim=(-reach, reach), xticks=[-1, 0, 1], yticks=[-1, 0, 1], aspect=1, anchor="W")
    plane.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9, markerscale=2, handletextpad=0)
    name_axes(plane, "Eigenvalues and the unit circle", "Real part", "Imaginary part")

    forgets.plot(np.log10(np.maximum(distances, 1e-12)), color=BLUE)
    forgets.set(ylim=(-8, 0.5), xlim=(0, 60))
    forgets.set_yticks([0, -2, -4, -6, -8], ["1", "10⁻²", "10⁻⁴", "10⁻⁶", "10⁻⁸"])
    name_axes(forgets, "Forgetting: two starts, one text", "Tokens read (the sentence, repeated)", "Relative distance")

    recalls.stairs(memory, np.arange(len(memory) + 1) - 0.5, fill=True, color=BLUE)
    recalls.set(ylim=(0, 1.02), yticks=[0, 0.5, 1])
    name_axes(recalls, "Memory of a random signal", "Steps back", "Recall (R²)")
    return picture


class FitSummary(Picture):
    """A confusion matrix and the trail of tries. It is updated in place, in half the time of drawing it anew."""

    def __init__(self, classes: Sequence[str], caption: str) -> None:
        super().__init__(3.5, caption)
        margins = {"left": 0.11, "right": 0.98, "top": 0.91, "bottom": 0.21, "wspace": 0.25}
        matrix, self._trail = self.grid(1, 2, gridspec_kw=margins)
        self._fill = _confusion(matrix, classes)
        (self._tries,) = self._trail.plot([], [], "o-", color=GREY, markersize=4, linewidth=0.8)
        (self._now,) = self._trail.plot([], [], "o-", color=BLUE, markersize=7, markevery=[1])
        self._trail.xaxis.set_major_locator(ticker.MaxNLocator(8, integer=True))
        self._trail.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 5, 10]))
        name_axes(self._trail, "Your tries (this one with its 95% interval)", "Try", "Validation accuracy (%)")

    def showing(self, counts: pd.DataFrame, accuracies: Sequence[float], now: int, margin: float) -> Picture:
        """`now` is the try on show, from 0."""
        self._fill(counts)
        self._tries.set_data(range(1, len(accuracies) + 1), accuracies)
        self._now.set_data([now + 1] * 3, accuracies[now] + margin * np.array([-1, 0, 1]))
        self._trail.set_xlim(0.5, max(len(accuracies), 8) + 0.5)
        self._trail.set_ylim(5 * (min(accuracies) // 5 - 1), min(100, 5 * (max(accuracies) // 5 + 2)))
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
