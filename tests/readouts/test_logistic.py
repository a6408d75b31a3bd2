import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from lib.progress import Stopped, watched_by
from lib.readouts.linear import probabilities
from tests.readouts.fitting import fit_logistic, fit_ridge


def as_targets(codes, classes):
    return np.where(codes[:, None] == (np.arange(classes) if classes > 2 else [1]), 1.0, -1.0)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("width", [6, 150], ids=["tall", "wide"])
def test_it_solves_scikit_learns_problem(classes, width):
    rng = np.random.default_rng(0)
    codes, counts = rng.integers(classes, size=80), rng.uniform(0.5, 3, 80)
    X = (rng.normal(size=(80, width)) + 0.5 * codes[:, None]) * rng.uniform(0.5, 4, width) + 5
    ours = fit_logistic(X, as_targets(codes, classes), 4.0, standardize=True, row_weights=counts)
    Z = StandardScaler().fit_transform(X, sample_weight=counts)
    theirs = LogisticRegression(C=1 / 4, tol=1e-9, max_iter=5000).fit(Z, codes, counts)
    assert np.allclose(probabilities(ours(X), ours.sharpness), theirs.predict_proba(Z), atol=5e-3)


def test_it_finds_the_middle_classes_that_a_ridge_masks():
    """Along a line, a middle class's least-squares score is flat, and never the highest."""
    rng = np.random.default_rng(0)
    codes = np.arange(600) % 6
    X = codes[:, None] + rng.normal(0, 0.1, (600, 1))
    ridge, logistic = (fit(X, as_targets(codes, 6)) for fit in (fit_ridge, fit_logistic))
    assert np.mean(ridge(X).argmax(1) == codes) < 0.5 and np.mean(logistic(X).argmax(1) == codes) > 0.98


def test_its_own_penalty_keeps_it_unsure_of_noise():
    rng = np.random.default_rng(0)
    found = fit_logistic(rng.normal(size=(200, 300)), as_targets(rng.integers(2, size=200), 2))
    assert probabilities(found(rng.normal(size=(200, 300))), 1).max(1).mean() < 0.65


@pytest.mark.parametrize("X", [np.zeros((2, 5)), np.eye(2, 500), np.ones((10, 3))])
def test_too_little_to_learn_from_gives_finite_weights(X):
    assert np.isfinite(fit_logistic(X, as_targets(np.arange(len(X)) % 2, 2), standardize=True)(X)).all()


def test_it_can_be_stopped_at_any_step():
    def stop(label, done, total):
        if done == 2:
            raise Stopped

    with watched_by(stop), pytest.raises(Stopped):
        fit_logistic(np.eye(9), as_targets(np.arange(9) % 3, 3), 0.01)
