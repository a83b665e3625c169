"""What the three learned models say of a pool."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Bools, Floats
from skyclust.base.threads import parallel_map
from skyclust.pool.pool import Judgement, Pool
from skyclust.ranking.forest import Forest, shipped_forest
from skyclust.ranking.telling import telling_candidates
from skyclust.ranking.traits import Traits, candidate_traits
from skyclust.table.preparation import Sample

MODEL_NAMES = ("merit", "exactness", "presence")
_WITNESSES = 5
_ENOUGH_EVIDENCE = 0.34

Forests = Callable[[str], Forest]


def judge(traits: Traits, telling: Bools, forests: Forests = shipped_forest) -> Judgement:
    merit, exactness, presence = parallel_map(lambda name: forests(name).predict(traits), MODEL_NAMES)
    return Judgement(merit, exactness, presence, telling)


def judged(pool: Pool, sample: Sample | None, forests: Forests = shipped_forest) -> Pool:
    """Without the sample, no candidate is known to restate a category."""
    return replace(pool, judgement=judge(candidate_traits(pool), telling_candidates(pool, sample), forests))


def evidence_of_structure(judgement: Judgement) -> float:
    presence: Floats = np.where(judgement.telling, judgement.presence, 0.0)
    return float(np.sort(presence)[-_WITNESSES:].mean())


def chance_of_structure(judgement: Judgement) -> float:
    """A smooth form of the verdict, one half at its threshold."""
    odds = (max(evidence_of_structure(judgement), 1e-3) / _ENOUGH_EVIDENCE) ** 4
    return odds / (1 + odds)


def has_structure(judgement: Judgement) -> bool:
    return chance_of_structure(judgement) > 0.5
