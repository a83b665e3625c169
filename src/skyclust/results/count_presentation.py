"""The answer to "how many clusters?" as the plain data that its report shows."""

from itertools import pairwise
from typing import Any

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.counting.votes import Tally
from skyclust.geometry.space import Space
from skyclust.indices.agreement import contingency
from skyclust.report.maps import finite, layout, map_of

_MAPPED_ROWS, _MOST_STEPS = 3000, 60


def tally_sentence(tally: Tally) -> str:
    ranked = sorted((-total, k) for k, total in tally.totals.items() if total)
    return "Votes: " + (", ".join(f"{-total} for k = {k}" for total, k in ranked) or "none in the range") + "."


def method_data(name: str, tally: Tally) -> dict[str, Any]:
    steps = [np.zeros_like(tally.partitions[0]), *tally.partitions[:_MOST_STEPS]]
    indices = [
        {
            "name": index,
            "values": finite(tally.values[index]),
            "vote": vote.n_clusters or None,
            "remark": vote.reason or ("the edge of its range" if vote.at_edge else ""),
        }
        for index, vote in tally.ballots.items()
    ]
    flows = [contingency(before, after)[:-1, :-1].tolist() for before, after in pairwise(steps)]
    return {"name": name, "counts": tally.counts, "flows": flows, "indices": indices, "summary": tally_sentence(tally)}


def map_data(points: Floats, labels: Ints, include_rows: bool) -> dict[str, Any]:
    head = labels[:_MAPPED_ROWS]
    return layout(map_of(Space(points[:_MAPPED_ROWS]), head), head, [], include_rows)
