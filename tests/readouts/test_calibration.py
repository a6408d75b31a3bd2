import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge

from lib.readouts.linear import calibrate, probabilities
from tests.readouts.fitting import fit_ridge, fit_ridge_streamed


def test_it_finds_the_sharpness_that_drew_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 4))
    codes = (3 * scores + rng.gumbel(size=scores.shape)).argmax(1)
    assert calibrate(scores, codes, np.ones(5000))[0] == pytest.approx(3, rel=0.1)
    assert np.allclose(probabilities(scores, 3), softmax(3 * scores, axis=1))


def test_no_mistakes_in_eight_rows_give_nine_chances_in_ten():
    scores, codes = np.array([[1.0], [-1.0]] * 4), np.array([1, 0] * 4)
    assert probabilities(scores, calibrate(scores, codes, np.ones(8))[0])[0, 1] == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("penalty", [2.0, "auto"])
@pytest.mark.parametrize("form", ["primal", "dual", "streamed"])
def test_weighted_leave_one_out_equals_refitting(form, penalty):
    rng = np.random.default_rng(1)
    X, weights = rng.normal(1, 1, (40, 60 if form == "dual" else 6)), rng.uniform(0.2, 4, 40)
    codes = (X[:, :3] + rng.normal(size=(40, 3))).argmax(1)
    Y = 2 * np.eye(3)[codes] - 1
    if form == "streamed":
        ours = fit_ridge_streamed([X.copy()], Y, penalty, row_weights=weights)
        halves = [X[rows].copy() for rows in np.split(np.arange(40), 2)]
        assert np.allclose(fit_ridge_streamed(halves, Y, ours.penalty, row_weights=weights)(X), ours(X), atol=1e-3)
    else:
        ours = fit_ridge(X, Y, penalty, row_weights=weights)
    refits = (Ridge(ours.penalty).fit(X[kept], Y[kept], weights[kept]) for kept in ~np.eye(40, dtype=bool))
    left_out = np.vstack([refit.predict(row[None]) for refit, row in zip(refits, X, strict=True)])
    assert np.allclose(ours(X), Ridge(ours.penalty).fit(X, Y, weights).predict(X), atol=1e-3)
    assert (ours.sharpness, ours.held_out_loss) == pytest.approx(calibrate(left_out, codes, weights), rel=1e-3)
