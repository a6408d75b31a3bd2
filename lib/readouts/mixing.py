"""Choosing the readout, its penalty and each block's share, by the log loss of held-out rows."""

from dataclasses import dataclass, field, replace

import numpy as np

from lib.progress import track
from lib.readouts.blocks import USUAL_PENALTY, Solution, descend
from lib.readouts.linear import UNCALIBRATED, calibrate, codes_of

FOLDS = 3
SCORED = 900  # further folds are held out until there are this many rows to score
FEWEST = 12  # with fewer rows there is nothing to go by
STEP = 4.0  # a share or the penalty is multiplied or divided by this
WORTH = 0.002  # the part of the loss that a change must save, since a smaller gain is luck
TOLERANCE = 2e-3


@dataclass(frozen=True, eq=False)
class Mix:
    readout: str
    penalty: float
    shares: np.ndarray  # they sum to 1
    loss: float = np.nan
    accuracy: float = np.nan
    sharpness: float = UNCALIBRATED
    solutions: dict[int, Solution] = field(default_factory=dict)  # by fold, for the next trial to start from

    def with_share(self, block: int, factor: float) -> "Mix":
        shares = self.shares.copy()
        shares[block] *= factor
        return replace(self, shares=shares / shares.sum())

    def with_penalty(self, factor: float) -> "Mix":
        return replace(self, penalty=self.penalty * factor)


def choose_mix(kernels: list[np.ndarray], Y: np.ndarray, counts: np.ndarray) -> Mix:
    """Start from equal shares under the better readout. Then move one number at a time for as long as that helps.

    `kernels` are the blocks' X Xᵀ, for rows in a random order.
    """
    equal, codes = np.full(len(kernels), 1 / len(kernels)), codes_of(Y)
    starts = [Mix(readout, penalty * float(counts.mean()), equal) for readout, penalty in USUAL_PENALTY.items()]
    if len(Y) < FEWEST:
        return starts[0]
    folds = np.array_split(np.arange(len(Y)), FOLDS)[: -(-FOLDS * SCORED // len(Y))]
    held, stacked = np.concatenate(folds), np.stack(kernels)

    def tried(mix: Mix) -> Mix:
        K, solutions = np.tensordot(mix.shares.astype(np.float32), stacked, 1), {}
        for fold, rows in enumerate(folds):
            others = np.where(np.isin(np.arange(len(Y)), rows), 0, counts)
            start = mix.solutions.get(fold)
            solutions[fold] = descend(K.__matmul__, Y, others, mix.readout, mix.penalty, start, TOLERANCE)
        scores = np.vstack([solutions[fold].scores[rows] for fold, rows in enumerate(folds)])
        sharpness, loss = calibrate(scores, codes[held], counts[held])
        accuracy = float(np.average(codes_of(scores) == codes[held], weights=counts[held]))
        return replace(mix, loss=loss, accuracy=accuracy, sharpness=sharpness, solutions=solutions)

    best = min(map(tried, starts), key=lambda mix: mix.loss)
    for block in track([None, *(range(len(kernels)) if len(kernels) > 1 else []), None], "Choosing the mix"):
        for factors in ((STEP, STEP), (1 / STEP, 1 / STEP if block is None else 0)):
            before = best
            for factor in factors:
                trial = tried(best.with_penalty(factor) if block is None else best.with_share(block, factor))
                if trial.loss > best.loss * (1 - WORTH * (factor > 0)):
                    break
                best = trial
            if best is not before:
                break
    return best
