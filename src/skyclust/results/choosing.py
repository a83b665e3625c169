"""The user's choice of selection, applied to a run's pool."""

import numpy as np

from skyclust import selection
from skyclust.base.arrays import Floats, Ints, nan_last
from skyclust.base.errors import InputError, check_choice
from skyclust.indices.registry import INDICES
from skyclust.ranking.ranker import judged
from skyclust.ranking.shortlist import shortlist, standing
from skyclust.results.candidates import DEFAULT_INDICES
from skyclust.results.choice import Choice
from skyclust.results.picks import Pick, numbered_by_size
from skyclust.results.run import Run
from skyclust.selection import maximal_marginal_relevance


def _quality(run: Run, choice: Choice, allowed: Ints) -> Floats:
    if run.pool.relevance is not None and not choice.uses_indices(run):
        return run.pool.relevance[allowed, None]
    single = {"best": "dbcv", "mmr": "silhouette", "top": "silhouette"}.get(str(choice.select))
    indices = choice.indices or ([INDICES[single]] if single else DEFAULT_INDICES)
    scores = run.scores(allowed.tolist(), indices, choice.scored_in(run) or run.pool.main_space)
    return np.column_stack([scores[index.name] * index.direction for index in indices])


def _by_quality(run: Run, choice: Choice, allowed: Ints) -> Ints:
    quality, everyone = _quality(run, choice, allowed), np.arange(len(allowed))
    # A user's function sees labels in the order of the input, as `candidates` shows them.
    labels = run.pool.labels[allowed][:, run.positions[run.searched_rows()]]

    def similarity(first: Ints, second: Ints) -> Floats:
        return np.nan_to_num(choice.similarity(labels[first], labels[second]), nan=1.0)

    if callable(choice.select):
        returned = choice.select(nan_last(quality), similarity(everyone, everyone))
        chosen = list(dict.fromkeys(np.ravel(list(returned)).tolist()))
        if not chosen or not all(type(member) is int and 0 <= member < len(allowed) for member in chosen):
            raise InputError(f"The select function must return positions from 0 to {len(allowed) - 1}.")
        return np.array(chosen[: choice.most])
    if choice.select == "best":
        return selection.best(quality, choice.reduce)
    if choice.select == "top":
        relevance = quality.mean(axis=1)
        return np.argsort(-relevance, kind="stable")[: max(1, np.count_nonzero(~np.isnan(relevance)))][: choice.most]
    if choice.select == "mmr":
        relevance, count = quality.mean(axis=1), choice.most or 1
        return maximal_marginal_relevance(relevance, lambda one: similarity(everyone[[one]], everyone)[0], count)
    members = selection.skyline(quality)
    if choice.select == "pruned":
        members = members[selection.prune(similarity(members, members), choice.epsilon)][: choice.most]
    return selection.by_mean_rank(quality, members)[: choice.most]


def _candidates(run: Run, choice: Choice, allowed: Ints) -> Ints:
    if choice.uses_indices(run) or (choice.select != "coverage" and run.pool.relevance is not None):
        return allowed[_by_quality(run, choice, allowed)]
    if run.pool.judgement is None:
        run.pool = judged(run.pool, run.data.sample if run.data else None, run.forests)
    merit = standing(run.pool.judged()) + (0.0 if choice.preference is None else choice.preference)
    liked = np.searchsorted(allowed, choice.liked) if choice.liked else None
    return allowed[shortlist(run.pool.labels[allowed], merit[allowed], choice.most or 1, liked)]


def choose(run: Run, choice: Choice) -> list[Pick]:
    if choice.space is not None:
        check_choice("space", choice.space, run.pool.spaces)
    in_sample = run.sample_constraints()
    allowed = np.flatnonzero(in_sample.allows(run.pool.labels)) if len(run.pool) else np.arange(0)
    allowed, labelled = np.union1d(allowed, choice.liked).astype(int), dict[int, Ints]()
    while len(allowed):
        chosen = _candidates(run, choice, allowed).tolist()
        if fresh := [candidate for candidate in chosen if candidate not in labelled]:
            labelled.update(zip(fresh, run.label_input(fresh), strict=True))
        # A cluster that is large enough in the sample can fall short in the whole table.
        conforming = np.array([run.constraints.allows(labelled[candidate][None])[0] for candidate in chosen])
        if conforming.all():
            return [numbered_by_size(candidate, labelled[candidate]) for candidate in chosen]
        allowed = np.setdiff1d(allowed, np.array(chosen)[~conforming])
    raise InputError(run.constraints.explain_empty_pool(run.strategy))
