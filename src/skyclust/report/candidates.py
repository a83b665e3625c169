"""The whole pool as a page shows it: scores for all, and a map for each candidate on a skyline."""

from itertools import combinations_with_replacement

import numpy as np

from skyclust.base.arrays import Floats, nan_last
from skyclust.explanation.wording import name_method
from skyclust.exploration.exploration import Exploration
from skyclust.indices.registry import INDICES, LARGER, SKYLINE_INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.report.layout import Data, finite, layout
from skyclust.report.maps import principal_map
from skyclust.search.pool import Pool

# Scoring a whole pool for one chart must cost less than the search did.
_SCORED_ROWS, _FEW_CANDIDATES = 300, 150
_QUICK_INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin", "dunn")
# Each map takes about 3 kB.
_MOST_MAPS, _MAPPED_ROWS, _COUNTED_ROWS = 160, 300, 1000


def _on_skylines(qualities: list[Floats]) -> list[int]:
    """The candidates on the skyline of any two indices, those of the first two ahead."""
    members: list[int] = []
    for first, second in combinations_with_replacement(map(nan_last, qualities), 2):
        order = np.lexsort((-second, -first))
        members += order[second[order] >= np.maximum.accumulate(second[order])].tolist()
    return list(dict.fromkeys(members))


def candidate_map(pool: Pool, candidate: int, include_rows: bool) -> Data:
    space = pool.spaces[pool.home(candidate).space].geometry.head(_MAPPED_ROWS if include_rows else _COUNTED_ROWS)
    return layout(principal_map(space), pool.labels[candidate, : space.n_rows], include_rows)


def candidates_data(exploration: Exploration, include_rows: bool) -> Data:
    pool, scorer = exploration.pool, exploration.scorer
    if scorer.space is not None:
        scores = scorer.scores(pool, range(len(pool)), scorer.indices, scorer.space)
        indices, note = list(scorer.indices), scores.notes[0]
    else:
        names = SKYLINE_INDICES if len(pool) <= _FEW_CANDIDATES else _QUICK_INDICES
        indices, head = [INDICES[name] for name in names], pool.main.geometry.head(_SCORED_ROWS)
        scores = score_labelings(head, pool.labels[:, : head.n_rows], indices)
        note = f"Scored on {head.n_rows} searched rows in the space {pool.main.name!r}."
    measures = [(index.name, index.direction, scores[index.name]) for index in indices]
    if pool.judgement is not None:
        measures.insert(1, ("learned rank", LARGER, pool.judgement.merit))
    shown = [{"name": name, "direction": direction, "values": finite(values)} for name, direction, values in measures]

    # As the page gets them, since rounding makes ties.
    mapped = _on_skylines([np.array(own["values"], float) * own["direction"] for own in shown])[:_MOST_MAPS]
    homes, counts = list(map(pool.home, range(len(pool)))), (pool.labels.max(axis=1) + 1).tolist()
    return {
        "indices": shown,
        "counts": counts,
        "methods": [f"{name_method(home.family, home.parameters)}, {home.space}" for home in homes],
        "maps": {c: candidate_map(pool, c, include_rows) for c in mapped},
        "shortlisted": [None if one.model.rule.edits else one.candidate for one in exploration.partitions],
        "note": note,
    }
