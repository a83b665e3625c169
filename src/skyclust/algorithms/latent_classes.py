"""Latent classes (Lazarsfeld and Henry, 1968): a mixture in which columns are independent within each class.

A category has its own chances in each class, and a number its own Gaussian.
"""

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints

_ROUNDS = 15
# A share of each number's variance, so that no class collapses onto tied values.
_VARIANCE_FLOOR = 0.05


def latent_classes(numbers: Floats, indicators: Floats, initial: Ints) -> Ints:
    """Fit one mixture from each labeling in `initial`, which covers the leading rows, and label all rows.

    `numbers` are standardised, and `indicators` has a 0/1 column for every level of every category.
    """
    d, n_fitted = numbers.shape[1], initial.shape[1]
    terms = np.hstack([numbers, numbers**2, indicators]).astype(np.float32)
    fitted, counts = terms[:n_fitted], initial.max(axis=1) + 1
    starts = np.cumsum(counts) - counts
    shares = np.zeros((counts.sum(), n_fitted), np.float32)
    shares[starts[:, None] + initial, np.arange(n_fitted)] = 1.0
    for _ in range(_ROUNDS):
        # One average row joins each class, so that no chance is ever 0.
        sizes = shares.sum(axis=1, keepdims=True) + 1
        means, squares, chances = np.split((shares @ fitted + terms.mean(axis=0)) / sizes, [d, 2 * d], axis=1)
        variances = squares - means**2 + _VARIANCE_FLOOR
        weights = np.hstack([means / variances, -0.5 / variances, np.log(chances + 1e-6)])
        offsets = np.log(sizes) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1, keepdims=True)
        scores = weights @ fitted.T + offsets
        shares = np.exp(np.maximum(scores - np.maximum.reduceat(scores, starts).repeat(counts, axis=0), -30))
        shares /= np.add.reduceat(shares, starts).repeat(counts, axis=0)
    return as_ints([own.argmax(axis=0) for own in np.split(weights @ terms.T + offsets, starts[1:])])
