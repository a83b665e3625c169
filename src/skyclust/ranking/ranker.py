"""The learned ranker: three models of boosted trees as plain arrays, and what they say of a table and of its pool."""

import hashlib
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.kernels import kernel
from skyclust.base.threads import once
from skyclust.columns.preparation import Sample
from skyclust.ranking.evidence import Evidence
from skyclust.ranking.features import Traits, candidate_traits
from skyclust.ranking.filters import telling_candidates
from skyclust.search.pool import Judgement, Pool

MODELS = Path(__file__).with_name("models")
MODEL_NAMES = ("merit", "flat_merit", "structure")
# What it is worth to neither cut nor join pieces, if their gaps are about three times any step within them.
_CLEAN, _WIDE_GAP = 0.3, 2.9
# Real clusters overlap more than those that the model learned from, and a miss hides the best clustering.
_BENEFIT_OF_DOUBT = 2.5


@kernel
def _add_trees(inputs: Floats, roots: Ints, traits: Ints, values: Floats, children: Ints, out: Floats) -> None:
    """All rows descend a tree in step, so the processor never waits on one row's branches."""
    nodes, rows = np.empty(out.size, np.int64), np.empty(out.size, np.int64)
    for root in roots:
        for i in range(out.size):
            nodes[i], rows[i] = root, i
        n_descending = out.size if traits[root] >= 0 else 0
        while n_descending:
            kept = 0
            for place in range(n_descending):
                i = np.uint64(rows[place])
                node = np.uint64(nodes[i])
                nodes[i] = children[node] + (inputs[np.uint32(traits[node]), i] > values[node])
                rows[np.uint64(kept)] = i
                kept += traits[np.uint64(nodes[i])] >= 0
            n_descending = kept
        for i in range(out.size):
            out[i] += values[np.uint64(nodes[i])]


@dataclass(frozen=True)
class Forest:
    """A node tests `traits[node]` against `values[node]`, and its two children are adjacent.

    A leaf has trait -1 and holds its output in `values`.
    """

    names: np.ndarray
    roots: Ints
    traits: Ints
    values: Floats
    children: Ints

    def predict(self, traits: dict[str, Floats]) -> Floats:
        inputs = np.array([traits[name] for name in self.names], np.float32)
        out = np.zeros(inputs.shape[1])
        _add_trees(inputs, self.roots, self.traits, self.values, self.children, out)
        return out

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{field.name: getattr(self, field.name) for field in fields(self)})


def _read_forest(path: Path) -> Forest:
    with np.load(path) as arrays:
        return Forest(**arrays)


@dataclass(frozen=True)
class Ranker:
    """The models in one folder. A study takes another folder, to measure out of fold."""

    folder: Path = MODELS

    @once
    def _forests(self) -> dict[str, Forest]:
        return {name: _read_forest(self.folder / f"{name}.npz") for name in MODEL_NAMES}

    @once
    def version(self) -> str:
        """A digest of the models, which cannot be forgotten when they change."""
        return hashlib.sha256(b"".join(forest.values.tobytes() for forest in self._forests().values())).hexdigest()[:12]

    def merit(self, traits: Traits) -> Floats:
        """A picture shows its clusters, and many columns only hint at theirs, so each has its own model."""
        merit = self._forests()["flat_merit" if traits["is_flat"][0] else "merit"].predict(traits)
        is_clean = (traits["clearance"] >= _WIDE_GAP) & (traits["clusters_over_pieces"] == 0)
        return merit + _CLEAN * traits["from_pieces"] * is_clean

    def judged(self, pool: Pool, sample: Sample | None) -> Pool:
        """Without the sample, no candidate is known to restate a category."""
        judgement = Judgement(self.merit(candidate_traits(pool)), telling_candidates(pool, sample))
        return replace(pool, judgement=judgement, ranker_version=self.version())

    def chance_of_structure(self, evidence: Evidence) -> float:
        """The chance that a table has clusters."""
        odds = _BENEFIT_OF_DOUBT * np.exp(
            self._forests()["structure"].predict({name: np.array([value]) for name, value in evidence.items()})[0]
        )
        return float(odds / (1 + odds))


SHIPPED = Ranker()
