"""The saved format, key by key. To change it after a release, raise `FORMAT_VERSION` and add a migration."""

import copyreg
import io
import os
from collections.abc import Callable, Mapping
from dataclasses import astuple, replace
from typing import IO, Any, NamedTuple

import numpy as np

from skyclust import __version__
from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.errors import InputError
from skyclust.base.files import replacing
from skyclust.base.threads import parallel_map, threads
from skyclust.columns.blanks import Donors
from skyclust.columns.encoder import Encoder
from skyclust.columns.kind import KINDS, Column, Condition, Summary, Variable
from skyclust.columns.logs import Logged, RollUp
from skyclust.columns.preparation import Searched
from skyclust.columns.schema import Schema, Usage
from skyclust.columns.sentences import TextModel
from skyclust.explanation import records
from skyclust.explanation.described import Described
from skyclust.explanation.outcome import Estimate, Outcome
from skyclust.exploration.choice import Scorer
from skyclust.exploration.exploration import Exploration, Partition
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.model.cluster_model import ClusterModel
from skyclust.model.rules import Border, Discriminant, Edit, Rule
from skyclust.model.sql import Sql
from skyclust.persistence.container import DAMAGE, read_container, write_container
from skyclust.persistence.migrations import MIGRATIONS
from skyclust.search.hints import Hints, Steering
from skyclust.search.options import Constraints, SearchOptions
from skyclust.search.pool import Failure, Judgement, Pool, Recipe
from skyclust.search.spaces import SearchSpace, SpaceKind

FORMAT_VERSION = 2
Document = dict[str, Any]
Spaces = Callable[[Floats], Space]
"""Gives the same space for the same saved array, so that what a space computes is shared again."""


def _compact(labels: Ints) -> Ints:
    return labels.astype(np.min_scalar_type(-int(labels.max()) - 1))


def _checked(labels: Ints, n_rows: int) -> Ints:
    """Kernels trust shapes and labels, so a file that contradicts itself must stop here."""
    if labels.shape[-1] != n_rows or labels.min() < -1 or labels.max() >= n_rows:
        raise ValueError("its labels do not fit its rows")
    return as_ints(labels)


def _tuple(saved: list[Any] | None) -> tuple[Any, ...] | None:
    return None if saved is None else tuple(saved)


def _save_options(options: SearchOptions) -> Document:
    return {
        "strategy": options.strategy,
        "columns": options.usage.columns,
        "exclude": options.usage.exclude,
        "roles": list(options.usage.roles.items()),
        "n_clusters": options.constraints.n_clusters,
        "min_cluster_size": options.constraints.min_cluster_size,
        "allow_noise": options.constraints.allow_noise,
        "random_state": options.seed,
        "metric": options.metric,
        "time_budget": options.time_budget,
        "algorithms": list(map(str, options.algorithms)),
        "labelings": [[name, _compact(labels)] for name, labels in options.labelings.items()],
        "strategy_options": dict(options.strategy_options),
        "group_by": options.group_by,
        "text_model": options.usage.text_model.name,
    }


def _options(saved: Document) -> SearchOptions:
    usage = Usage(
        _tuple(saved["columns"]), tuple(saved["exclude"]), dict(saved["roles"]), TextModel.saved(saved["text_model"])
    )
    constraints = Constraints(_tuple(saved["n_clusters"]), saved["min_cluster_size"], saved["allow_noise"])
    how = saved["random_state"], saved["metric"], saved["time_budget"]
    added = tuple(saved["algorithms"]), dict(saved["labelings"]), saved["strategy_options"]
    return SearchOptions(saved["strategy"], usage, constraints, *how, *added, group_by=saved["group_by"])


def _save_column(column: Column) -> Document:
    return {"name": column.name, "kind": column.kind, "settings": column.settings()}


def _column(saved: Document) -> Column:
    return KINDS[saved["kind"]].from_settings(saved["name"], saved["settings"])


def _save_roll_up(roll_up: RollUp) -> Document:
    columns = [[one.name, one.reading and _save_column(one.reading), one.how, one.levels] for one in roll_up.columns]
    return {"key": roll_up.key, "columns": columns, "decimal": roll_up.decimal}


def _roll_up(saved: Document) -> RollUp:
    columns = [Logged(name, read and _column(read), how, tuple(levels)) for name, read, how, levels in saved["columns"]]
    return RollUp(saved["key"], tuple(columns), saved["decimal"])


def _save_schema(schema: Schema) -> Document:
    columns = list(map(_save_column, schema.columns))
    return {"columns": columns, "table_columns": schema.source_names, "decimal": schema.decimal}


def _schema(saved: Document) -> Schema:
    return Schema(tuple(map(_column, saved["columns"])), tuple(saved["table_columns"]), saved["decimal"])


def _save_encoder(encoder: Encoder) -> Document:
    return _save_schema(encoder.schema) | {
        "readable": encoder.readable,
        "bulk": encoder.bulk,
        "fences": encoder.fences,
        "means": encoder.means,
        "donors": encoder.donors.values,
        "donor_weights": encoder.donors.weights,
        "blank_shares": encoder.donors.blank_shares,
        "is_smooth": encoder.donors.is_smooth,
        "fewest_known": encoder.fewest_known,
        "roll_up": encoder.roll_up and _save_roll_up(encoder.roll_up),
    }


def _encoder(saved: Document) -> Encoder:
    donors = Donors(saved["donors"], saved["donor_weights"], saved["blank_shares"], saved["is_smooth"])
    limits = saved["readable"], saved["bulk"], saved["fences"]
    roll_up = saved["roll_up"] and _roll_up(saved["roll_up"])
    return Encoder(_schema(saved), *limits, saved["means"], donors, saved["fewest_known"], roll_up)


def _save_space(projection: Projection, space: Space) -> Document:
    return {
        "scaling": projection.scaling,
        "columns": projection.columns,
        "features": projection.features,
        "unit_length": projection.unit_length,
        "quantiles": projection.quantiles,
        "ranks": projection.ranks,
        "centre": projection.centre,
        "weights": projection.weights,
        "basis": projection.basis,
        "points": space.points,
    }


def _space(saved: Document, spaces: Spaces) -> tuple[Projection, Space]:
    steps = [saved[key] for key in ("features", "unit_length", "quantiles", "ranks", "centre", "weights", "basis")]
    return Projection(saved["scaling"], tuple(saved["columns"]), *steps), spaces(saved["points"])


def _save_recipe(recipe: Recipe) -> list[Any]:
    return [recipe.family, recipe.space, recipe.parameters]


def _save_pool(pool: Pool) -> Document:
    spaces, said = pool.spaces.values(), pool.judgement
    return {
        "spaces": [{"name": s.name, "kind": s.kind} | _save_space(s.projection, s.geometry) for s in spaces],
        "recipes": [list(map(_save_recipe, makers)) for makers in pool.makers],
        "labels": _compact(pool.labels),
        "discrete_share": pool.discrete_share,
        "failures": [[failure.family, failure.space, failure.error] for failure in pool.failures],
        "n_evaluated": pool.n_evaluated,
        "judgement": said and {"merit": said.merit, "telling": said.telling},
        "ranker_version": pool.ranker_version,
        "relevance": pool.relevance,
    }


def _pool(saved: Document, spaces: Spaces) -> Pool:
    by_name = {s["name"]: SearchSpace(SpaceKind(s["kind"]), s["name"], *_space(s, spaces)) for s in saved["spaces"]}
    (n_rows,), said = {space.geometry.n_rows for space in by_name.values()}, saved["judgement"]
    return Pool(
        by_name,
        [[Recipe(*recipe) for recipe in makers] for makers, _ in zip(saved["recipes"], saved["labels"], strict=True)],
        _checked(saved["labels"], n_rows),
        saved["discrete_share"],
        [Failure(*failure) for failure in saved["failures"]],
        saved["n_evaluated"],
        said and Judgement(said["merit"], said["telling"]),
        saved["ranker_version"],
        saved["relevance"],
    )


def _save_model(model: ClusterModel) -> Document:
    """All but its encoder, which the models of one result share."""
    border = model.rule.border()
    rule = border.discriminant
    return {
        "space": _save_space(model.projection, model.rule.space),
        "overview": _save_space(*model.overview),
        "labels": _compact(model.rule.labels),
        "discriminant": rule and {"centres": rule.centres, "whiteners": rule.whiteners, "offsets": rule.offsets},
        "n_voters": border.n_voters,
        "exceptions": border.exceptions,
        "reach": None if np.isinf(border.reach) else border.reach,
        "edits": [[edit.clusters, edit.targets, edit.centres] for edit in model.rule.edits],
        "label_map": model.label_map,
        "names": model.names,
    }


def _model(saved: Document, encoder: Encoder, spaces: Spaces) -> ClusterModel:
    (projection, space), smooth = _space(saved["space"], spaces), saved["discriminant"]
    discriminant = smooth and Discriminant(smooth["centres"], smooth["whiteners"], smooth["offsets"])
    border = Border(
        discriminant, saved["n_voters"], saved["exceptions"], np.inf if saved["reach"] is None else saved["reach"]
    )
    rule = Rule(space, _checked(saved["labels"], space.n_rows), border, tuple(Edit(*one) for one in saved["edits"]))
    overview = _space(saved["overview"], spaces)
    return ClusterModel(encoder, projection, rule, saved["label_map"], overview, tuple(saved["names"]))


def _save_cluster(cluster: records.Cluster) -> Document:
    profile = [
        [name, s.text, s.contrast, s.mean, s.quartiles, s.shares and list(s.shares.items())]
        for name, s in cluster.profile.items()
    ]
    return {
        "name": cluster.name,
        "size": cluster.size,
        "profile": profile,
        "conditions": [[one.column, one.operator, one.codes] for one in cluster.rule.conditions],
        "coverage": cluster.rule.coverage,
        "precision": cluster.rule.precision,
        "typical_rows": cluster.typical_rows,
        "borderline_rows": cluster.borderline_rows,
        "outcome": cluster.outcome and astuple(cluster.outcome),
        "stability": cluster.stability,
        "stability_word": cluster.stability_word,
        "apart": cluster.apart,
    }


def _cluster(number: int, saved: Document, variables: dict[str, Variable]) -> records.Cluster:
    profile = {
        name: Summary(text, contrast, mean, _tuple(quartiles), shares if shares is None else dict(shares))
        for name, text, contrast, mean, quartiles, shares in saved["profile"]
    }
    tests = tuple(Condition(variables[name], operator, tuple(codes)) for name, operator, codes in saved["conditions"])
    rule = records.Rule(tests, saved["coverage"], saved["precision"])
    rows = tuple(saved["typical_rows"]), tuple(saved["borderline_rows"])
    stability = saved["stability"], saved["stability_word"], saved["apart"]
    outcome = saved["outcome"] and Estimate(saved["outcome"][0], tuple(saved["outcome"][1]), *saved["outcome"][2:])
    return records.Cluster(number, saved["name"], saved["size"], profile, rule, *rows, *stability, outcome=outcome)


def _save_explanation(explanation: records.Explanation) -> Document:
    return {
        "title": explanation.title,
        "relation": [explanation.relation.kind, explanation.relation.text],
        "columns": [[one.name, one.separation, one.is_used, one.overall] for one in explanation.columns],
        "matches": list(explanation.matches.items()),
        "clusters": list(map(_save_cluster, explanation.clusters)),
        "n_noise": explanation.n_noise,
        "stability": explanation.stability,
        "stability_word": explanation.stability_word,
        "apart": explanation.apart,
    }


def _explanation(saved: Document, variables: dict[str, Variable]) -> records.Explanation:
    relation, columns = records.Relation(*saved["relation"]), tuple(records.ColumnRole(*c) for c in saved["columns"])
    clusters = tuple(_cluster(number, cluster, variables) for number, cluster in enumerate(saved["clusters"]))
    figures = saved["n_noise"], saved["stability"], saved["stability_word"], saved["apart"]
    return records.Explanation(saved["title"], relation, columns, dict(saved["matches"]), clusters, *figures)


def _save_described(exploration: Exploration) -> Document:
    """The searched rows, in the columns that explanations speak of. Copies of them cost nothing to add."""
    table, described = exploration.table, exploration.described()
    names = {column.name for explanation in exploration.explanations() for column in explanation.columns}
    shown = described.part(described.rows if table.is_all_searched else table.rows, names)
    return _save_schema(shown.schema) | {"n_used": shown.n_used, "values": shown.values, "rows": shown.rows}


def _save_outcome(outcome: Outcome) -> Document:
    found = {"is_related": outcome.is_related, "finding": outcome.finding}
    return {"column": outcome.column, "level": outcome.level, "values": outcome.values} | found


def _save_steering(steering: Steering) -> Document:
    hints = steering.hints
    said = {"examples": list(hints.examples.items()), "together": hints.together, "apart": hints.apart}
    return said | {"doubtful": steering.doubtful, "notes": steering.notes}


def _steering(saved: Document) -> Steering:
    together, apart = (tuple((first, second) for first, second in saved[key]) for key in ("together", "apart"))
    return Steering(Hints(dict(saved["examples"]), together, apart), tuple(saved["doubtful"]), tuple(saved["notes"]))


def _save(exploration: Exploration) -> Document:
    table, scorer = exploration.table, exploration.scorer
    models = parallel_map(_save_model, [partition.model for partition in exploration.partitions])
    clusterings = [
        {
            "model": model,
            "labels": _compact(partition.labels),
            "recipe": _save_recipe(partition.recipe),
            "candidate": partition.candidate,
            "given_names": partition.given_names,
            "explanation": _save_explanation(explanation),
        }
        for model, partition, explanation in zip(
            models, exploration.partitions, exploration.explanations(), strict=True
        )
    ]
    return {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "options": _save_options(exploration.options),
        "calls": exploration.calls,
        "has_structure": exploration.has_structure,
        "unclustered": exploration.unclustered,
        "outcome": exploration.outcome and _save_outcome(exploration.outcome),
        "steering": exploration.steering and _save_steering(exploration.steering),
        "n_first": exploration.n_first,
        "disliked": exploration.disliked,
        "encoder": _save_encoder(table.encoder),
        "table": {
            "searched_rows": table.rows,
            "positions": table.positions,
            "notes": table.notes,
            "far_cells": table.far_cells,
            "left_out": list(table.left_out.items()),
            "unused": list(table.unused.items()),
            "sides": [{"encoder": _save_encoder(own.encoder), "positions": own.positions} for own in table.sides],
        },
        "described": _save_described(exploration),
        "pool": _save_pool(exploration.pool),
        "clusterings": clusterings,
        "scores": {"indices": [i.name for i in scorer.indices if INDICES.get(i.name) is i], "space": scorer.space},
    }


def _exploration(saved: Document) -> Exploration:
    encoder, table, shown, known = _encoder(saved["encoder"]), saved["table"], saved["described"], dict[int, Space]()

    def spaces(points: Floats) -> Space:
        return known.setdefault(id(points), Space(points))

    searched = Searched(
        encoder=encoder,
        rows=table["searched_rows"],
        positions=table["positions"],
        notes=tuple(table["notes"]),
        far_cells=table["far_cells"],
        left_out=dict(table["left_out"]),
        unused=dict(table["unused"]),
    )
    sides = [
        replace(
            searched, encoder=_encoder(own["encoder"]), positions=own["positions"], far_cells=searched.far_cells[:0]
        )
        for own in table["sides"]
    ]
    searched = replace(searched, sides=sides)
    described = Described(_schema(shown), shown["n_used"], shown["values"], shown["rows"])
    variables, partitions, explanations = {one.name: one for one in described.schema.variables}, [], []
    for one in saved["clusterings"]:
        side = searched.behind(next(iter(one["model"]["space"]["columns"]), ""))
        model, labels = _model(one["model"], side.encoder, spaces), _checked(one["labels"], len(searched.positions))
        partitions.append(Partition(model, labels, Recipe(*one["recipe"]), one["candidate"], tuple(one["given_names"])))
        explanations.append(_explanation(one["explanation"], variables))
    found = _options(saved["options"]), searched, _pool(saved["pool"], spaces), saved["has_structure"]
    scorer = Scorer(tuple(INDICES[name] for name in saved["scores"]["indices"]), saved["scores"]["space"])
    chosen, outcome = (tuple(partitions), explanations, scorer), saved["outcome"] and Outcome(**saved["outcome"])
    later = {
        "steering": saved["steering"] and _steering(saved["steering"]),
        "n_first": saved["n_first"],
        "disliked": tuple(saved["disliked"]),
    }
    later["unclustered"] = tuple(saved["unclustered"])
    return Exploration(*found, lambda: described, *chosen, tuple(saved["calls"]), outcome=outcome, **later)


class SavedModel(NamedTuple):
    model: ClusterModel
    title: str
    sql: Mapping[str, Sql]
    """By dialect."""


def write_model(path: str | os.PathLike[str], saved: SavedModel) -> None:
    encoder = _save_encoder(saved.model.encoder)
    # A column that takes no part leaves only its place, for tables without names.
    used = {name for column in saved.model.encoder.schema.columns for name in column.roles}
    encoder["table_columns"] = [name if name in used else "" for name in encoder["table_columns"]]
    if roll_up := saved.model.encoder.roll_up:
        encoder["roll_up"] = _save_roll_up(roll_up.only(used))
    document = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "encoder": encoder,
        "model": _save_model(saved.model),
        "title": saved.title,
        "sql": [
            [dialect, sql.expression, sql.agreement, sql.n_rows, sql.held_out_agreement, sql.notes]
            for dialect, sql in saved.sql.items()
        ],
    }
    with replacing(path) as temporary:
        write_container(temporary, document)


def _model_alone(saved: Document) -> SavedModel:
    sql = {
        dialect: Sql(text, share, n_rows, held_out, tuple(notes))
        for dialect, text, share, n_rows, held_out, notes in saved["sql"]
    }
    return SavedModel(_model(saved["model"], _encoder(saved["encoder"]), Space), saved["title"], sql)


def write(path: str | os.PathLike[str], exploration: Exploration) -> None:
    document = _save(exploration)
    with replacing(path) as temporary:
        write_container(temporary, document)


def read(file: str | os.PathLike[str] | IO[bytes]) -> Exploration | SavedModel:
    name = repr(os.fspath(file)) if isinstance(file, str | os.PathLike) else "The pickle"
    try:
        document = read_container(file, name, FORMAT_VERSION)
        for version in range(document["format_version"], FORMAT_VERSION):
            document = MIGRATIONS[version](document)
        return _model_alone(document) if "model" in document else _exploration(document)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{name} is damaged, or is not a saved skyclust result ({error}).") from error


def _pickled(exploration: Exploration) -> tuple[Callable[..., Any], tuple[IO[bytes]]]:
    """A pickle is a saved result, so it holds no more of the table, and opens in later releases."""
    with threads(exploration.n_jobs):
        write_container(saved := io.BytesIO(), _save(exploration))
    return read, (saved,)


copyreg.pickle(Exploration, _pickled)
