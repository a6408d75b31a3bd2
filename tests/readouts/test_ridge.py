import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.preprocessing import StandardScaler

from lib.readouts import ridge
from lib.readouts.ridge import solve_in_place
from tests.readouts.fitting import fit_ridge, fit_ridge_streamed


def problem(rows, features, seed=0, dtype=np.float64):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, features)) + rng.normal(size=(rows, features)) + 3
    Y = 2 * np.eye(3)[(X @ rng.normal(size=(features, 3)) + rng.normal(size=(rows, 3)) - X.mean()).argsort(0).argmax(1)]
    return (X * rng.uniform(0.5, 2, features)).astype(dtype), (Y - 1).astype(dtype)


@given(
    st.integers(5, 150), st.integers(1, 150), st.floats(-4, 6), st.booleans(), st.sampled_from([np.float32, np.float64])
)
def test_both_forms_agree_with_scikit_learn(rows, features, exponent, standardize, dtype):
    X, Y = problem(rows, features, dtype=dtype)
    scaler, unseen = StandardScaler(with_std=standardize), X[:4] + 0.5
    expected = linear_model.Ridge(10**exponent, solver="svd").fit(scaler.fit_transform(X.astype(float)), Y)
    found = fit_ridge(X, Y, 10**exponent, standardize=standardize)(unseen)
    assert np.allclose(
        found, expected.predict(scaler.transform(unseen.astype(float))), atol=5e-3 if dtype == np.float32 else 1e-6
    )


@pytest.mark.parametrize("shape", [(80, 10), (40, 90), (40, 40)])
def test_auto_is_leave_one_out(shape):
    X, Y = problem(*shape)
    candidates = ridge.CANDIDATES * np.linalg.norm(X - X.mean(0), 2) ** 2
    expected, found = linear_model.RidgeCV(candidates).fit(X, Y), fit_ridge(X, Y)
    assert found.penalty == pytest.approx(expected.alpha_)
    assert np.allclose(found(X), expected.predict(X))
    held_out = cross_val_predict(linear_model.Ridge(found.penalty), X, Y, cv=LeaveOneOut())
    assert found.held_out_accuracy == np.mean(held_out.argmax(1) == Y.argmax(1))


def test_auto_in_single_precision_on_a_large_problem():
    X, Y = problem(1600, 1520, dtype=np.float32)
    found = fit_ridge(X, Y)
    assert np.allclose(found(X), linear_model.Ridge(found.penalty).fit(X.astype(float), Y).predict(X), atol=0.01)


def test_the_intercept_is_not_penalised():
    X, Y = problem(30, 5)
    assert np.allclose(fit_ridge(X, Y + 100, 1e12)(X), Y.mean(0) + 100)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("penalty", [1e-4, 1e-30, "auto"])
def test_duplicates_and_the_smallest_penalty_give_finite_weights(penalty, standardize):
    X, Y = problem(10, 500, dtype=np.float32)
    X[5:], X[:, 0] = X[:5], 1
    found = fit_ridge(X, Y, penalty, standardize=standardize)
    assert np.isfinite(found.weights).all()
    if penalty == 1e-4:  # twins with different targets get their mean
        assert np.allclose(found(X[:5]), (Y[:5] + Y[5:]) / 2, atol=1e-2)


@pytest.mark.parametrize("features", [2, 20])
@pytest.mark.parametrize("penalty", [1.0, "auto"])
def test_constant_features_give_the_mean(penalty, features):
    X, Y = np.ones((9, features), np.float32), problem(9, 2)[1]
    assert np.allclose(fit_ridge(X, Y, penalty, standardize=True)(X), Y.mean(0), atol=1e-6)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("penalty", [1e-4, 30.0, "auto"])
def test_streaming_agrees_with_scikit_learn(penalty, standardize):
    X, Y = problem(500, 20, dtype=np.float32)
    blocks = (X[start : start + 150].copy() for start in range(0, 500, 150))
    found, Z = fit_ridge_streamed(blocks, Y, penalty, standardize=standardize), StandardScaler(with_std=standardize)
    Z = Z.fit_transform(X.astype(float))
    assert np.allclose(found(X), linear_model.Ridge(found.penalty).fit(Z, Y).predict(Z), atol=1e-3)


def test_streamed_auto_on_one_block_is_plain_auto():
    X, Y = problem(200, 30)
    assert fit_ridge_streamed([X.copy()], Y).penalty == pytest.approx(fit_ridge(X, Y).penalty, rel=1e-4)


@pytest.mark.parametrize("size", [1, 64, 65, 300])
def test_cholesky(size):
    X, B = problem(size, size)
    A = X @ X.T + np.eye(size)
    assert np.allclose(solve_in_place(A.copy(), B.copy()), np.linalg.solve(A, B))
