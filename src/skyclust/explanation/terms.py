"""The phrases or markers that tell the clusters of an embedded column apart."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from skyclust.algorithms.kmeans import seeded_kmeans
from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.columns.embedded import Term
from skyclust.columns.kind import Condition, Reader, Variable
from skyclust.columns.kinds.text import Phrase
from skyclust.columns.preparation import Prepared
from skyclust.explanation import rules
from skyclust.geometry.space import Space

# Terms are chosen before any clustering is, from coarse and fine ones, so that an edit finds its own among them.
_COUNTS, _KEPT_OF_EACH = (2, 4, 8, 16, 28, 48), 5
_CONTENDERS = 25
_IN_A_NAME, IN_A_RULE = 3, 4
# Correlations with membership: the least that is no chance, in standard errors, and beside a cluster's best.
_BEYOND_CHANCE, _BESIDE_THE_BEST = 3.0, 0.3


def _correlations(amounts: Any, labels: Ints) -> Floats:
    """Of each column with being in each cluster. Logarithms keep a few large counts from deciding."""
    amounts, rows = sparse.csr_array(amounts, dtype=np.float64, copy=True), np.flatnonzero(labels >= 0)
    amounts.data = np.nan_to_num(np.arcsinh(amounts.data), posinf=0.0, neginf=0.0)
    members = sparse.csr_array((np.ones(len(rows)), (labels[rows], rows)), (labels.max() + 1, len(labels)))
    shares, means = members.mean(axis=1)[:, None], amounts.mean(axis=0)
    variances = np.maximum(amounts.power(2).mean(axis=0) - means**2, 0.0)
    covariances = (members @ amounts).toarray() / len(labels) - shares * means
    return ratio(covariances, np.sqrt(shares * (1 - shares) * variances * (variances > 1e-12)))


def telling_terms(amounts: Any, labels: Ints, term: Callable[[int], Term]) -> Iterator[list[int]]:
    """For each cluster, the places of its terms from the most telling down, with none that repeats an earlier one."""
    for correlations in _correlations(amounts, labels):
        places = np.argsort(-correlations, kind="stable")[:_CONTENDERS].tolist()
        terms = {
            place: term(place) for place in places if correlations[place] > _BEYOND_CHANCE / np.sqrt(len(labels) + 50)
        }
        scores, chosen = {place: correlations[place] * one.appeal for place, one in terms.items()}, list[int]()
        for place in sorted(scores, key=lambda place: -scores[place]):
            is_new = not any(terms[place].repeats(terms[earlier]) for earlier in chosen)
            chosen += [place] * bool(is_new and scores[place] > _BESIDE_THE_BEST * max(scores.values()))
        yield chosen


def describing_terms(side: Prepared) -> Iterator[tuple[Term, Floats]]:
    """Those that any clustering of this side may need, each with its values in the probe."""
    assert side.encoder.embedded is not None
    reader = side.encoder.schema.reader(side.probe)
    amounts, term, always = side.encoder.embedded.terms(reader)
    searched = sparse.csr_array(amounts[np.searchsorted(side.probe.input_rows, side.rows)])
    filled = np.unique(searched.indices).tolist()
    searched = searched[:, filled]
    space, rng, places = Space(side.sample.features[:, :32]), generator(0, "terms"), set[int]()
    for count in (count for count in _COUNTS if count <= max(2, space.n_distinct() // 5) and searched.shape[1]):
        labels = np.where(side.sample.is_blank[:, 0], -1, seeded_kmeans(space, count, rng, rounds=15)[0])
        telling = telling_terms(searched, labels, lambda place: term(filled[place]))
        places.update(filled[place] for own in telling for place in own[:_KEPT_OF_EACH])
    kept = sorted(places if places or always else filled[:5])
    columns = sparse.csc_array(amounts[:, kept], dtype=np.float64)
    yield from ((one, one.read(Reader(side.probe))) for one in always)
    yield from ((term(place), columns[:, [n]].toarray()[:, 0]) for n, place in enumerate(kept))


def names_from(telling: Sequence[Sequence[Variable]], n_clusters: int) -> list[str]:
    names = [", ".join(one.term for one in own[:_IN_A_NAME] if isinstance(one, Term)) for own in telling]
    names += [""] * (n_clusters - len(names))
    return [name if name and names.count(name) == 1 else f"{name or 'mixed'} ({n})" for n, name in enumerate(names)]


def _any_of(phrases: Sequence[Variable], values: Floats, is_member: np.ndarray) -> rules.Conditions:
    """Texts on one subject seldom share one phrase, so a rule lists alternatives for as long as each adds to its F1."""
    conditions, met, best = list[Condition](), np.zeros(len(values), dtype=bool), 0.0
    for phrase, has in zip(phrases, values.T > 0, strict=True):
        score = 2 * np.sum((met | has) & is_member) / (np.sum(met | has) + is_member.sum())
        if score > best + 0.01:
            conditions, met, best = [*conditions, Condition(phrase, "has", (1.0,))], met | has, score
    return tuple(conditions)


def rule_from(terms: Sequence[Variable], values: Floats, is_member: np.ndarray) -> rules.Conditions:
    if not terms or isinstance(terms[0], Phrase):
        return _any_of(terms, values, is_member)
    return rules.find_conditions(terms, values, is_member.astype(int) - 1)[0]
