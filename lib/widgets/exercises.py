"""Checking a reader's answer to an exercise."""

from typing import Any

import numpy as np

from lib.plots import html


def check(answer: Any, expected: Any, tolerance: float = 1e-3) -> html.Html:
    """Say whether numbers agree, and if not, how they differ. It never raises, so Run All goes on past it."""
    if answer is None or answer is Ellipsis:
        return html.note("Write your lines in place of the dots, and run the cell again.", "Not tried yet.")
    try:
        ours, theirs = (np.asarray(v.detach() if hasattr(v, "detach") else v, float) for v in (expected, answer))
    except (TypeError, ValueError, RuntimeError):
        return html.note(f"The answer should be numbers, not a {type(answer).__name__}.", "Not yet.", alert=True)
    if theirs.shape != ours.shape:
        return html.note(f"Your answer has shape {theirs.shape}; it should have {ours.shape}.", "Not yet.", alert=True)
    largest = np.abs(ours[np.isfinite(ours)]).max(initial=0)
    rounding = min(tolerance, 1e-5) * largest  # of float32, for entries near zero
    wrong = ~np.isclose(theirs, ours, tolerance, rounding)
    if not wrong.any():
        return html.note("", "Correct.")
    where = f"{wrong.sum():,} of {wrong.size:,} numbers differ. The first" if ours.ndim else "Your answer"
    given, right = _told_apart(theirs[wrong][0], ours[wrong][0])
    return html.note(f"{where} is {given}; it should be {right}.", "Not yet.", alert=True)


def _told_apart(*numbers: float) -> list[str]:
    """With four digits, or as many more as it takes to show the difference. Whole numbers are given in full."""
    for digits in range(4, 18):
        texts = [f"{n:z,.0f}" if n.is_integer() and abs(n) < 1e15 else f"{n:,.{digits}g}" for n in numbers]
        if len(set(texts)) == len(texts):
            break
    return texts
