"""Mode seeking: each row climbs to one of the most prominent peaks of density."""

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.geometry.peaks import Peaks


def climb_to_peaks(peaks: Peaks, n_clusters: int) -> Ints:
    """Rows that are cut off from all of the chosen peaks are noise."""
    chosen = peaks.rows[:n_clusters]
    ends = peaks.uphill.copy()
    ends[chosen] = chosen
    for _ in range(len(ends).bit_length()):
        further = ends[ends]
        if (further == ends).all():
            break
        ends = further
    labels = np.full(len(ends), -1, np.int32)
    labels[chosen] = np.arange(len(chosen))
    return labels[ends]
