"""The saved form of a result. Field names here are part of the format: a change needs a new version."""

import os
from typing import Any

import numpy as np

from skyclust.base.arrays import Ints, as_ints
from skyclust.base.errors import InputError
from skyclust.base.threads import parallel_map
from skyclust.columns.encoder import Encoder
from skyclust.columns.schema import Schema
from skyclust.explanation.described import Described
from skyclust.explanation.records import Explanation
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.model.rules import Discriminant, Model
from skyclust.results.container import DAMAGE, read_container, write_container
from skyclust.results.picks import Pick
from skyclust.results.records import as_document, from_document
from skyclust.results.run import Run
from skyclust.results.shortlisted import Shortlist
from skyclust.search.constraints import Constraints
from skyclust.search.pool import Failure, Judgement, Pool, Recipe

FORMAT_VERSION = 1
Document = dict[str, Any]


def _compact(labels: Ints) -> Ints:
    return labels.astype(np.min_scalar_type(-int(labels.max()) - 1))


def _pool_document(pool: Pool) -> Document:
    spaces = {
        name: {"projection": as_document(pool.projections[name]), "points": space.points}
        for name, space in pool.spaces.items()
    }
    return {
        "spaces": spaces,
        "makers": [[[r.family, r.space, r.parameters] for r in makers] for makers in pool.makers],
        "labels": _compact(pool.labels),
        "discrete_share": pool.discrete_share,
        "failures": [as_document(failure) for failure in pool.failures],
        "n_evaluated": pool.n_evaluated,
        "judgement": pool.judgement and pool.judgement._asdict(),
        "relevance": pool.relevance,
    }


def _pool(stored: Document) -> Pool:
    pool = Pool(
        projections={name: from_document(Projection, space["projection"]) for name, space in stored["spaces"].items()},
        spaces={name: Space(space["points"]) for name, space in stored["spaces"].items()},
        makers=[[Recipe(*recipe) for recipe in makers] for makers in stored["makers"]],
        labels=as_ints(stored["labels"]),
        discrete_share=stored["discrete_share"],
        failures=[Failure(**failure) for failure in stored["failures"]],
        n_evaluated=stored["n_evaluated"],
        judgement=stored["judgement"] and Judgement(**stored["judgement"]),
        relevance=stored["relevance"],
    )
    # Kernels trust shapes and labels, so a file that contradicts itself must stop here.
    n_candidates, n_rows = pool.labels.shape
    fitting = all(space.n_rows == n_rows for space in pool.spaces.values()) and n_candidates == len(pool)
    if not fitting or pool.labels.min() < -1 or pool.labels.max() >= n_rows:
        raise ValueError("its labels do not fit its rows")
    return pool


def _pick_document(pick: Pick, model: Model) -> Document:
    rule = as_document(model.discriminant)
    stored_model = {"discriminant": rule, "n_voters": model.n_voters, "exceptions": model.exceptions}
    return as_document(pick) | {"labels": _compact(pick.labels), "model": stored_model}


def _shown_rows(shortlist: Shortlist) -> Described:
    """The searched rows, in the columns that explanations speak of. Copies of them cost nothing to add."""
    run, names = shortlist.run, {column.name for one in shortlist.explanations() for column in one.columns}
    described = run.described()
    columns = np.flatnonzero([field.name in names for field in described.fields])
    return described.part(described.rows if run.positions.min() >= 0 else run.rows, columns)


def write(path: str | os.PathLike[str], shortlist: Shortlist) -> None:
    run, picks = shortlist.run, shortlist.picks
    models = parallel_map(run.model, [pick.candidate for pick in picks])
    document = {
        "format_version": FORMAT_VERSION,
        "strategy": run.strategy,
        "seed": run.seed,
        "constraints": as_document(run.constraints),
        "has_structure": run.has_structure(),
        "notes": run.notes,
        "left_out": run.left_out,
        "schema": as_document(run.schema),
        "encoder": as_document(run.encoder),
        "rows": run.rows,
        "positions": run.positions,
        "pool": _pool_document(run.pool),
        "shortlist": [_pick_document(pick, model) for pick, model in zip(picks, models, strict=True)],
        "indices": [index.name for index in shortlist.indices if INDICES.get(index.name) is index],
        "scored_in": shortlist.scored_in,
        "calls": shortlist.calls,
        "explanations": as_document(shortlist.explanations()),
        "described": as_document(_shown_rows(shortlist)),
    }
    write_container(path, document)


def _shortlist(document: Document) -> Shortlist:
    pool = _pool(document["pool"])
    run = Run(
        strategy=document["strategy"],
        seed=document["seed"],
        constraints=from_document(Constraints, document["constraints"]),
        schema=from_document(Schema, document["schema"]),
        encoder=Encoder(**document["encoder"]),
        pool=pool,
        rows=document["rows"],
        positions=document["positions"],
        notes=document["notes"],
        verdict=document["has_structure"],
        left_out=document["left_out"],
        saved_rows=from_document(Described, document["described"]),
    )
    picks = []
    for stored in document["shortlist"]:
        candidate, model = stored["candidate"], stored["model"]
        rule, space = from_document(Discriminant, model["discriminant"]), pool.spaces[pool.home(candidate).space]
        run.models[candidate] = Model(space, pool.labels[candidate], rule, model["n_voters"], model["exceptions"])
        picks.append(Pick(candidate, as_ints(stored["labels"]), stored["numbering"]))
    indices = [INDICES[name] for name in document["indices"]]
    explanations = from_document(tuple[Explanation, ...], document["explanations"])
    return Shortlist(run, picks, indices, document["scored_in"], tuple(document["calls"]), explanations)


def read(path: str | os.PathLike[str]) -> Shortlist:
    try:
        return _shortlist(read_container(path, FORMAT_VERSION))
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{os.fspath(path)!r} is damaged, or is not a saved skyclust result ({error}).") from error
