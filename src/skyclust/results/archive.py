"""The saved form of a result. Field names here are part of the format: a change needs a new version."""

import os
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Ints, as_ints
from skyclust.base.errors import InputError
from skyclust.base.threads import parallel_map
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.models.discriminant import Discriminant
from skyclust.models.model import Model
from skyclust.pool.constraints import Constraints
from skyclust.pool.pool import Failure, Pool, Recipe
from skyclust.results.clustering import Pick
from skyclust.results.container import DAMAGE, read_container, write_container
from skyclust.results.run import Run
from skyclust.table.encoder import Encoder
from skyclust.table.roles import Field
from skyclust.table.schema import Schema

FORMAT_VERSION = 1
Document = dict[str, Any]


class Saved(NamedTuple):
    run: Run
    picks: Sequence[Pick]
    index_names: Sequence[str]
    scored_in: str | None


def _fields(record: Any) -> Document:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _build(kind: type, stored: Document) -> Any:
    """JSON has no tuples."""
    return kind(**{name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()})


def _compact(labels: Ints) -> Ints:
    return labels.astype(np.min_scalar_type(-int(labels.max()) - 1))


def _pool_document(pool: Pool) -> Document:
    spaces = {
        name: {"projection": _fields(pool.projections[name]), "points": space.points}
        for name, space in pool.spaces.items()
    }
    return {
        "spaces": spaces,
        "makers": [[[r.family, r.space, r.parameters] for r in makers] for makers in pool.makers],
        "labels": _compact(pool.labels),
        "discrete_share": pool.discrete_share,
        "failures": [_fields(failure) for failure in pool.failures],
        "n_evaluated": pool.n_evaluated,
        "merit": pool.merit,
        "telling": pool.telling,
    }


def _pool(stored: Document) -> Pool:
    pool = Pool(
        {name: _build(Projection, space["projection"]) for name, space in stored["spaces"].items()},
        {name: Space(space["points"]) for name, space in stored["spaces"].items()},
        [[Recipe(*recipe) for recipe in makers] for makers in stored["makers"]],
        as_ints(stored["labels"]),
        stored["discrete_share"],
        [Failure(**failure) for failure in stored["failures"]],
        stored["n_evaluated"],
        stored["merit"],
        stored["telling"],
    )
    # Kernels trust shapes and labels, so a file that contradicts itself must stop here.
    n_candidates, n_rows = pool.labels.shape
    fitting = all(space.n_rows == n_rows for space in pool.spaces.values()) and n_candidates == len(pool)
    if not fitting or pool.labels.min() < -1 or pool.labels.max() >= n_rows:
        raise ValueError("its labels do not fit its rows")
    return pool


def _pick_document(pick: Pick, model: Model) -> Document:
    rule = None if model.discriminant is None else _fields(model.discriminant)
    stored_model = {"discriminant": rule, "n_voters": model.n_voters, "exceptions": model.exceptions}
    return _fields(pick) | {"labels": _compact(pick.labels), "model": stored_model}


def write(path: str | os.PathLike[str], saved: Saved) -> None:
    run = saved.run
    models = parallel_map(run.model, [pick.candidate for pick in saved.picks])
    document = {
        "format_version": FORMAT_VERSION,
        "strategy": run.strategy,
        "seed": run.seed,
        "constraints": _fields(run.constraints),
        "has_structure": run.has_structure(),
        "notes": run.notes,
        "schema": _fields(run.schema) | {"fields": [_fields(field) for field in run.schema.fields]},
        "encoder": _fields(run.encoder),
        "rows": run.rows,
        "positions": run.positions,
        "pool": _pool_document(run.pool),
        "shortlist": [_pick_document(pick, model) for pick, model in zip(saved.picks, models, strict=True)],
        "indices": saved.index_names,
        "scored_in": saved.scored_in,
    }
    write_container(path, document)


def _saved(document: Document) -> Saved:
    pool, schema = _pool(document["pool"]), document["schema"]
    run = Run(
        document["strategy"],
        document["seed"],
        _build(Constraints, document["constraints"]),
        _build(Schema, schema | {"fields": [_build(Field, field) for field in schema["fields"]]}),
        Encoder(**document["encoder"]),
        pool,
        document["rows"],
        document["positions"],
        document["notes"],
        document["has_structure"],
    )
    picks = []
    for stored in document["shortlist"]:
        candidate, model = stored["candidate"], stored["model"]
        rule = model["discriminant"] and Discriminant(**model["discriminant"])
        space = pool.spaces[pool.recipes[candidate].space]
        run.models[candidate] = Model(space, pool.labels[candidate], rule, model["n_voters"], model["exceptions"])
        picks.append(Pick(candidate, as_ints(stored["labels"]), stored["numbering"]))
    return Saved(run, picks, document["indices"], document["scored_in"])


def read(path: str | os.PathLike[str]) -> Saved:
    try:
        return _saved(read_container(path, FORMAT_VERSION))
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{os.fspath(path)!r} is damaged, or is not a saved skyclust result ({error}).") from error
