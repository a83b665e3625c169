"""One clustering's explanation, put together from its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.labels import members_by_cluster, sizes_of
from skyclust.base.phrases import listed
from skyclust.base.threads import parallel_map
from skyclust.columns.embedded import Embedded, Term
from skyclust.columns.preparation import Searched
from skyclust.explanation import rules, terms
from skyclust.explanation.described import Described, binned, count_in_input
from skyclust.explanation.names import cluster_names, plain_names
from skyclust.explanation.outcome import Outcome
from skyclust.explanation.profiles import example_rows, leading_columns, separation
from skyclust.explanation.records import Cluster, ColumnRole, Explanation
from skyclust.explanation.stability import lie_apart, stability_word
from skyclust.explanation.wording import FIRST, distinct_title, relate
from skyclust.geometry.space import Space
from skyclust.indices.agreement import adjusted_mutual_information
from skyclust.ranking.reproduction import reproduction
from skyclust.search.pool import Recipe

# A profile with more columns is not read.
_MOST_COLUMNS, _MOST_OUTSIDE_COLUMNS = 60, 20
# The beam search costs the columns times the rows. These rows cover the usual sample with its small groups.
_RULE_COLUMNS, _ROWS = 8, 2200
# The AMI from which a column that took no part is worth a remark.
_MATCH = 0.5
Rules = Sequence[Sequence[rules.Conditions]]
# Among many clusters, one pair that touches does not speak for all.
_MOSTLY = 0.75


@dataclass(frozen=True)
class Subject:
    labels: Ints
    """One per input row."""
    space: Space
    recipe: Recipe
    carriers: Sequence[str]
    """The columns that carry the space, in the order of the table."""
    names: Sequence[str] = ()
    """The names that clusters keep from before an edit, with "" for those that need one."""
    kept: Sequence[Cluster] = ()
    """Those that an edit left alone. A new rule might contradict the name that they keep."""
    embedded: Embedded | None = None
    is_unclustered: bool = False
    """Whether its side of the table has no clusters, though another has."""


@dataclass(frozen=True)
class Setting:
    table: Searched
    described: Described
    has_structure: bool
    outcome: Outcome | None = None


def _narrowed(subject: Subject, setting: Setting) -> tuple[Setting, list[list[int]]]:
    """With the terms that tell these clusters apart and no others, and the places of each cluster's own."""
    described, rows = setting.described, setting.table.rows
    columns, setting = (
        described.schema.columns,
        replace(setting, has_structure=setting.has_structure and not subject.is_unclustered),
    )
    plain = [place for place, column in enumerate(columns) if not isinstance(column, Term)]
    if not subject.embedded:
        used = [place for place in plain if described.schema.places[place].start < described.n_used]
        is_whole = len(plain) == len(columns)
        return setting if is_whole else replace(setting, described=described.among(used, plain[len(used) :])), []
    source = subject.embedded.described_by
    own = [(place, one) for place, one in enumerate(columns) if isinstance(one, Term) and one.source == source]
    if not own:
        setting.table.at_hand()
    values = described.at(rows)[:, [described.schema.places[place].start for place, _ in own]]
    telling = [
        places[: terms.IN_A_RULE] for places in terms.telling_terms(values, subject.labels[rows], lambda n: own[n][1])
    ]
    shown = sorted({place for places in telling for place in places} or {0})
    narrowed = described.among([own[place][0] for place in shown], plain)
    return replace(setting, described=narrowed), [list(map(shown.index, places)) for places in telling]


def _draft(subject: Subject, setting: Setting) -> Explanation:
    """Everything but the relation, and the rules' figures."""
    setting, telling = _narrowed(subject, setting)
    described, searched, schema = setting.described, setting.table.rows, setting.described.schema
    searched_labels, variables = as_ints(subject.labels[searched]), schema.variables
    values, labels, n_used = described.at(searched[:_ROWS]), searched_labels[:_ROWS], described.n_used
    codes = binned(schema, values)
    separations = separation(codes, labels)
    order = np.argsort(-separations, kind="stable")
    used = order[order < n_used][: None if subject.embedded else _MOST_COLUMNS]
    shown = order[np.isin(order, [*used, *order[order >= n_used][:_MOST_OUTSIDE_COLUMNS]])].tolist()
    words = plain_names([variables[column].name for column in shown])
    places = {name: place for place, name in enumerate(subject.carriers)}
    owners = {column: schema.columns[schema.owners[column]].name for column in used}
    carrying = np.array([column for column in used if owners[column] in places] or used)
    leading = carrying[leading_columns(codes[carrying], labels, separations[carrying])]

    members = members_by_cluster(subject.labels[described.rows])
    by_column, whole, roles = {}, {}, []
    for column in shown:
        variable, cells = variables[column], np.ascontiguousarray(described.values[:, column])
        groups, (means, spreads) = [cells, *(cells[own] for own in members)], described.overall()
        overall, *by_column[variable.name] = variable.summaries(groups, float(means[column]), float(spreads[column]))
        whole[variable.name] = overall
        roles.append(ColumnRole(variable.name, float(separations[column]), column < n_used, overall.text))
    by_cluster = [{name: own[cluster] for name, own in by_column.items()} for cluster in range(len(members))]

    # Besides the best columns overall, each cluster's own most marked one may enter the rules.
    marked = [max(used, key=lambda c: abs(profile[variables[c].name].contrast)) for profile in by_cluster]
    ruling = list(dict.fromkeys([*leading, *used[:_RULE_COLUMNS], *marked]))[: 2 * _RULE_COLUMNS]
    conditions = (
        [terms.rule_from([variables[c] for c in own], values[:, own], labels == n) for n, own in enumerate(telling)]
        if subject.embedded
        else rules.find_conditions([variables[c] for c in ruling], values[:, ruling], labels)
    )
    conditions += [()] * (len(members) - len(conditions))
    for cluster in subject.kept:
        conditions[subject.names.index(cluster.name)] = cluster.rule.conditions
    names = (
        terms.names_from([[variables[c] for c in own] for own in telling], len(members))
        if subject.embedded
        else cluster_names([variables[c] for c in used], separations[used], by_cluster, whole, conditions, words)
    )
    for number, kept in enumerate(subject.names):
        names[number] = kept or (f"{names[number]} ({number})" if names[number] in subject.names else names[number])

    outside = [column for column in shown if column >= n_used]
    matches = {variables[c].name: _agreement(described.values[:, c], subject.labels[described.rows]) for c in outside}
    jaccards = reproduction(subject.space, searched_labels, subject.recipe)
    apart = lie_apart(subject.space, searched_labels) & setting.has_structure
    sizes = sizes_of(subject.labels)
    clusters = tuple(
        Cluster(
            number=number,
            name=names[number],
            size=int(sizes[number]),
            profile=by_cluster[number],
            rule=rules.measured_rule(conditions[number], np.zeros(3, int)),
            typical_rows=tuple(searched[typical].tolist()),
            borderline_rows=tuple(searched[borderline].tolist()),
            stability=float(jaccards[number]),
            stability_word=stability_word(jaccards[number], setting.has_structure),
            apart=bool(apart[number]),
            outcome=setting.outcome.estimate(subject.labels == number) if setting.outcome else None,
        )
        for number, (typical, borderline) in enumerate(example_rows(subject.space, searched_labels))
    )
    named = [variables[column].name for column in sorted(leading, key=lambda column: places.get(owners[column], 0))]
    noun = "groups" if setting.has_structure else "segments"
    basis = subject.embedded.title if subject.embedded else listed([words[name] for name in named])
    return Explanation(
        title=f"{len(clusters)} {noun} by {basis}",
        relation=FIRST,
        columns=tuple(roles),
        matches={name: agreement for name, agreement in matches.items() if agreement >= _MATCH},
        clusters=clusters,
        n_noise=len(subject.labels) - int(sizes.sum()),
        stability=float(jaccards.mean()),
        stability_word=stability_word(jaccards.mean(), setting.has_structure),
        apart=bool(apart.mean() > _MOSTLY),
    )


def _agreement(values: np.ndarray, labels: Ints) -> float:
    """The AMI of labels with a column that takes few enough values to be a class."""
    known = ~np.isnan(values)
    classes, codes = np.unique(values[known], return_inverse=True)
    if not 2 <= len(classes) <= 100:
        return 0.0
    return float(adjusted_mutual_information(codes[None], labels[None, known])[0, 0])


def _count(all_rules: Rules, columns: dict[str, Floats], labelings: Sequence[Ints]) -> Ints:
    return np.vstack([rules.count_rows(own, columns, labels) for own, labels in zip(all_rules, labelings, strict=True)])


def _measured(subjects: Sequence[Subject], setting: Setting) -> list[Explanation]:
    drafts = parallel_map(lambda subject: _draft(subject, setting), subjects)
    all_rules = [[cluster.rule.conditions for cluster in draft.clusters] for draft in drafts]
    tested, labelings = {one.column for own in all_rules for rule in own for one in rule}, [s.labels for s in subjects]
    counts = iter(count_in_input(setting.table, setting.described, tested, partial(_count, all_rules), labelings))

    def measured(cluster: Cluster) -> Cluster:
        return replace(cluster, rule=rules.measured_rule(cluster.rule.conditions, next(counts)))

    return [replace(draft, clusters=tuple(map(measured, draft.clusters))) for draft in drafts]


def explain(subjects: Sequence[Subject], setting: Setting, known: Sequence[Explanation | None]) -> list[Explanation]:
    """Explain the subjects that are not `known`, and relate all to the first."""
    lacks_columns = setting.described.n_used < len(setting.table.encoder.schema.variables)
    # The saved terms do for an edit, but a new clustering needs its own.
    if not any(known) and any(not one.names if one.embedded else lacks_columns for one in subjects):
        setting.table.at_hand()
    unknown = [subject for subject, own in zip(subjects, known, strict=True) if not own]
    fresh = iter(_measured(unknown, setting) if unknown else ())
    drafts = [own or next(fresh) for own in known]
    first, explanations = subjects[0].labels[setting.described.rows], list[Explanation]()
    for position, (subject, draft) in enumerate(zip(subjects, drafts, strict=True)):
        relation = relate(first, subject.labels[setting.described.rows], setting.has_structure) if position else FIRST
        title = distinct_title(draft, [earlier.title for earlier in explanations])
        explanations.append(replace(draft, title=title, relation=relation))
    return explanations


def with_row_names(explanation: Explanation, table: Searched) -> Explanation:
    """Names are never saved, so they come from the table whenever it is at hand."""

    def named(cluster: Cluster) -> Cluster:
        names = table.texts(table.name_column, np.array(cluster.typical_rows, int)) or ()
        return replace(cluster, typical_names=tuple(name.strip() for name in names))

    return replace(explanation, clusters=tuple(map(named, explanation.clusters)))
