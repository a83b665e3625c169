"""One clustering's explanation, put together from its parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.labels import members_by_cluster
from skyclust.base.phrases import listed
from skyclust.base.threads import parallel_map
from skyclust.explanation import profiles, rules
from skyclust.explanation.described import Described, binned
from skyclust.explanation.profiles import example_rows, leading_columns, separation
from skyclust.explanation.records import Cluster, ColumnRole, Explanation
from skyclust.explanation.relations import FIRST, relate
from skyclust.explanation.stability import stability, stability_word, without_valley
from skyclust.geometry.space import Space
from skyclust.indices.agreement import adjusted_mutual_information
from skyclust.search.pool import Recipe

MOST_COLUMNS = 60
_MOST_OUTSIDE_COLUMNS = 20
_RULE_COLUMNS = 8
_ROWS = 2200
_MATCH = 0.5

RuleCounter = Callable[[Sequence[Sequence[rules.Conditions]]], Sequence[Ints]]
"""Applies each clustering's rules to the whole input, as `rules.count_rows` does to a batch."""


@dataclass(frozen=True)
class Subject:
    labels: Ints
    """One per input row."""
    space: Space
    recipe: Recipe
    carriers: Sequence[str]
    """The columns that carry the space, in the order of the table."""


@dataclass(frozen=True)
class Setting:
    described: Described
    searched: Ints
    """The input row behind each point of a space."""
    has_structure: bool
    seed: int


def _draft(subject: Subject, setting: Setting) -> Explanation:
    """Everything but the relation, and the rules' figures."""
    described, searched_labels = setting.described, subject.labels[setting.searched]
    values, labels, n_used = described.at(setting.searched[:_ROWS]), searched_labels[:_ROWS], described.n_used
    codes = binned(described.fields, values)
    separations = separation(codes, labels)
    order = np.argsort(-separations, kind="stable")
    used = order[order < n_used][:MOST_COLUMNS]
    shown = order[np.isin(order, [*used, *order[order >= n_used][:_MOST_OUTSIDE_COLUMNS]])].tolist()
    words = profiles.plain_names([described.fields[column].name for column in shown])
    places = {name: place for place, name in enumerate(subject.carriers)}
    carrying = np.array([column for column in used if described.fields[column].name in places] or used)
    leading = carrying[leading_columns(codes[carrying], labels, separations[carrying])]

    members = members_by_cluster(subject.labels[described.rows])
    by_column, roles = {}, []
    for column in shown:
        field, cells = described.fields[column], np.ascontiguousarray(described.values[:, column])
        groups, (means, spreads) = [cells, *(cells[own] for own in members)], described.overall()
        overall, *by_column[field.name] = profiles.summaries(field, cells, groups, means[column], spreads[column])
        roles.append(ColumnRole(field.name, float(separations[column]), column < n_used, overall.text))
    by_cluster = [{name: own[cluster] for name, own in by_column.items()} for cluster in range(len(members))]
    names = profiles.cluster_names([described.fields[c] for c in used], separations[used], by_cluster, words)

    # Besides the best columns overall, each cluster's own most marked one may enter the rules.
    marked = [max(used, key=lambda c: abs(profile[described.fields[c].name].contrast)) for profile in by_cluster]
    ruling = list(dict.fromkeys([*leading, *used[:_RULE_COLUMNS], *marked]))[: 2 * _RULE_COLUMNS]
    conditions = rules.find_conditions([described.fields[c] for c in ruling], values[:, ruling], labels)
    conditions += [()] * (len(members) - len(conditions))

    outside = [column for column in shown if column >= n_used]
    matches = {
        described.fields[c].name: _agreement(described.values[:, c], subject.labels[described.rows]) for c in outside
    }
    jaccards = stability(subject.space, searched_labels, subject.recipe, setting.seed)
    is_cut = without_valley(subject.space, searched_labels) | (not setting.has_structure)
    sizes = np.bincount(subject.labels[subject.labels >= 0])
    clusters = tuple(
        Cluster(
            number=number,
            name=names[number],
            size=int(sizes[number]),
            profile=by_cluster[number],
            rule=rules.measured_rule(conditions[number], np.zeros(3, int)),
            typical_rows=tuple(setting.searched[typical].tolist()),
            borderline_rows=tuple(setting.searched[borderline].tolist()),
            stability=float(jaccards[number]),
            stability_word=stability_word(jaccards[number], is_cut[number]),
        )
        for number, (typical, borderline) in enumerate(example_rows(subject.space, searched_labels))
    )
    named = sorted((described.fields[column].name for column in leading), key=lambda name: places.get(name, 0))
    noun = "groups" if setting.has_structure else "segments"
    return Explanation(
        title=f"{len(clusters)} {noun} by {listed([words[name] for name in named])}",
        relation=FIRST,
        columns=tuple(roles),
        matches={name: agreement for name, agreement in matches.items() if agreement >= _MATCH},
        clusters=clusters,
        n_noise=len(subject.labels) - int(sizes.sum()),
        stability=float(jaccards.mean()),
        stability_word=stability_word(jaccards.mean(), bool(is_cut.mean() > 0.5)),
    )


def _agreement(values: np.ndarray, labels: Ints) -> float:
    """The AMI of labels with a column that takes few enough values to be a class."""
    known = ~np.isnan(values)
    classes, codes = np.unique(values[known], return_inverse=True)
    if not 2 <= len(classes) <= 100:
        return 0.0
    return float(adjusted_mutual_information(codes[None], labels[None, known])[0, 0])


def explain(subjects: Sequence[Subject], setting: Setting, count_rules: RuleCounter) -> list[Explanation]:
    drafts = parallel_map(lambda subject: _draft(subject, setting), subjects)
    counts = count_rules([[cluster.rule.conditions for cluster in draft.clusters] for draft in drafts])
    first, titles, explanations = subjects[0].labels[setting.described.rows], [draft.title for draft in drafts], []
    for position, (subject, draft) in enumerate(zip(subjects, drafts, strict=True)):
        pairs = zip(draft.clusters, counts[position], strict=True)
        clusters = tuple(replace(one, rule=rules.measured_rule(one.rule.conditions, own)) for one, own in pairs)
        relation = relate(first, subject.labels[setting.described.rows]) if position else FIRST
        repeat = titles[:position].count(draft.title)
        title = f"{draft.title} (variant {repeat + 1})" if repeat else draft.title
        explanations.append(replace(draft, title=title, relation=relation, clusters=clusters))
    return explanations
