"""Checking a reader's answer to an exercise."""

from typing import Any

import numpy as np

from lib.plots import html


def check(answer: Any, expected: Any, tolerance: float = 1e-3) -> html.Html:
    """Say whether numbers agree, and if not, how they differ. It never raises, so Run All goes on past it."""
    if answer is None or answer is Ellipsis:
        return html.note("Write your lines in place of the dots, and run the cell again.", "Not tried yet.")
    try:
        right, given = (np.asarray(v.detach() if hasattr(v, "detach") else v, float) for v in (expected, answer))
    except (TypeError, ValueError, RuntimeError):
        return html.note(f"The answer should be numbers, not a {type(answer).__name__}.", "Not yet.", alert=True)
    if given.shape != right.shape:
        return html.note(f"Your answer has shape {given.shape}; it should have {right.shape}.", "Not yet.", alert=True)
    largest = np.abs(right[np.isfinite(right)]).max(initial=0)
    rounding = min(tolerance, 1e-5) * largest  # of float32, for entries near zero
    wrong = ~np.isclose(given, right, tolerance, rounding)
    if not wrong.any():
        return html.note("", "Correct.")
    where = f"{wrong.sum():,} of {wrong.size:,} numbers differ. The first" if right.ndim else "Your answer"
    difference = f"{where} is {given[wrong][0]:z,.9g}; it should be {right[wrong][0]:z,.9g}."
    return html.note(difference, "Not yet.", alert=True)
