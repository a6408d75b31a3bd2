"""The readouts with defaults for what a test does not care about, and without overwriting its features."""

import numpy as np

from lib.readouts import logistic, ridge


def _with_defaults(fit, given=np.copy):
    def fitted(X, Y, penalty="auto", standardize=False, row_weights=None):
        counts = np.ones(len(Y)) if row_weights is None else row_weights
        return fit(given(X), Y, counts, penalty, standardize, np.ones(len(Y), bool))

    return fitted


fit_ridge, fit_logistic = _with_defaults(ridge.fit_ridge), _with_defaults(logistic.fit_logistic)
fit_ridge_streamed = _with_defaults(ridge.fit_ridge_streamed, iter)
