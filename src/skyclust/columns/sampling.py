"""Which rows a search sees."""

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.phrases import counted
from skyclust.columns.encoder import fit_encoder
from skyclust.columns.ordering import RowOrder
from skyclust.geometry.neighbours import nearest
from skyclust.io.table import Table

_PROBED_CELLS = 1_000_000
_LANDMARKS = 600
_GROUP_NEIGHBOURS = 6


def without_piles(order: RowOrder, table: Table, notes: list[str]) -> Ints:
    """The shuffled rows, less the surplus of any row that is repeated far more than the others."""
    counts = np.bincount(order.groups)
    limit = 3 * int(np.quantile(counts, 0.9, method="higher"))
    if counts.max() <= 2 * limit:
        return order.rows
    first = table.row_number(int(np.argmax(counts[order.groups])))
    others = int(np.count_nonzero(counts > limit)) - 1
    notes.append(
        f"Row {first:,} has {counts.max():,} identical copies"
        + (f", and {counted(others, 'other row')} had more than {limit}" if others else "")
        + f". The search counted {limit} of each, so that duplicates do not pass for a cluster."
    )
    return order.rows[order.copy_numbers[order.rows] < limit]


def sample_rows(values: Floats, shuffled: Ints, n_levels: Ints, size: int) -> Ints:
    """The first `size` shuffled rows, topped up from small, distant groups that they would barely touch."""
    if len(shuffled) <= size:
        return shuffled
    probed = shuffled[: max(2 * size, _PROBED_CELLS // values.shape[1])]
    points = fit_encoder(values[probed[:size]], n_levels, tame_extremes=False).complete(values[probed])
    points = points[:, n_levels == 0]
    if not points.shape[1]:
        return shuffled[:size]
    low, high = np.quantile(points[:size], [0.02, 0.98], axis=0)
    points = (points - low) * ratio(1.0, high - low)
    remoteness = nearest(points[:_LANDMARKS], points, _GROUP_NEIGHBOURS).distances[:, -1]
    remote = np.sort(np.argsort(-remoteness, kind="stable")[: max(len(probed) // 50, 50)])
    # A remote row is in a group when other remote rows are much nearer to it than the landmarks are.
    company = nearest(points[remote], points[remote], _GROUP_NEIGHBOURS).distances[:, -1]
    usual = np.quantile(remoteness, 0.9)
    extra = remote[(remoteness[remote] > 1.6 * np.maximum(company, usual)) & (remote >= size)]
    extra = probed[extra[: size // 20]]
    # Later stages look at leading parts of the sample, so these rows are spread through it.
    return np.insert(shuffled[:size], np.arange(len(extra)) * size // max(len(extra), 1), extra)
