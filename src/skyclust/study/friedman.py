"""Friedman's test of ranks, and the Bonferroni-Dunn comparison with the best (Demsar, 2006)."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from skyclust.base.arrays import Floats, ratio

LEVEL = 0.05


class Ranking(NamedTuple):
    ranks: Floats
    """The mean rank of each competitor, from 1."""
    statistic: float
    p_value: float
    critical_difference: float
    p_against_best: Floats


def friedman(errors: Floats) -> Ranking:
    """`errors` has a row per block and a column per competitor. NaN, an abstention, ranks last."""
    n, k = errors.shape
    ranks = stats.rankdata(np.where(np.isnan(errors), np.inf, errors), axis=1)
    means, middle = ranks.mean(axis=0), (k + 1) / 2
    # This form allows for ties.
    statistic = float(ratio((k - 1) * n**2 * ((means - middle) ** 2).sum(), ((ranks - middle) ** 2).sum()))
    error = np.sqrt(k * (k + 1) / (6 * n))
    against_best = np.minimum(2 * stats.norm.sf((means - means.min()) / error) * (k - 1), 1.0)
    critical = float(stats.norm.isf(LEVEL / (2 * (k - 1))) * error)
    return Ranking(means, statistic, float(stats.chi2.sf(statistic, k - 1)), critical, against_best)
