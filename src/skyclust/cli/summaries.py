"""Results as lines for a terminal, and as JSON documents."""

from dataclasses import asdict
from typing import Any

from skyclust.api.export import sql_agreement
from skyclust.api.result import Clustering, Result
from skyclust.base.phrases import shortened
from skyclust.cli.terminal import say, say_notes, say_table
from skyclust.counting.answer import CountChoice
from skyclust.explanation.records import Cluster
from skyclust.explanation.wording import nouns, remarks
from skyclust.indices.registry import INDICES, LARGER
from skyclust.indices.scoring import Scores
from skyclust.model.sql import Sql

# What fits on a line, and on a screen.
_MOST_SIZES, _MOST_CLUSTERS, _LONGEST_EXAMPLE = 6, 12, 60


def _attributes(owner: object, *names: str) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}


def _sizes(clustering: Clustering) -> str:
    sizes, n_noise = [f"{size:,}" for size in clustering.sizes], clustering.explanation.n_noise
    shown = sizes if len(sizes) <= _MOST_SIZES else [*sizes[:3], "...", sizes[-1]]
    return " / ".join(shown) + (f" + {n_noise:,} noise" if n_noise else "")


def _print_clusters(clustering: Clustering) -> None:
    result, shown = clustering.result, clustering.clusters[:_MOST_CLUSTERS]
    columns: dict[str, list[object]] = {
        nouns(result.has_structure)[1].capitalize(): [one.number for one in shown],
        "Name": [one.name for one in shown],
        "Rows": [f"{one.size:,}" for one in shown],
    }
    if result.outcome:
        columns[f"{result.outcome.title} (95% interval)"] = [one.outcome for one in shown]
    say_table([*columns, "Rule"], list(zip(*columns.values(), [one.rule for one in shown], strict=True)))
    if more := clustering.n_clusters - len(shown):
        say(f"... and {more:,} more")
    is_about_text = {result.roles[name] for name in clustering.columns} <= {"text", "vector"}
    if is_about_text and any(texts := [clustering.typical_texts(one.number) for one in shown]):
        say()
        say("Typical texts", bold=True)
        for number, said in enumerate(texts):
            say(f"{number}: {shortened(' | '.join(said), 2 * _LONGEST_EXAMPLE)}")
    elif any(examples := [one.typical_names or clustering.typical_texts(one.number) for one in shown]):
        say()
        by = next((f", by {name}" for name, role in result.roles.items() if role == "name"), "")
        say(f"Typical rows{by}", bold=True)
        for number, own in enumerate(examples):
            say(f"{number}: {' | '.join(shortened(text, _LONGEST_EXAMPLE) for text in own)}")


def print_result(result: Result) -> None:
    say(result.verdict, bold=True)
    say()
    rows = [(number, one.title, _sizes(one), one.explanation.standing) for number, one in enumerate(result, 1)]
    whole, part = nouns(result.has_structure)
    say_table(("#", whole.capitalize(), "Rows", f"Its {part}s"), rows)
    say()
    for number, clustering in enumerate(result, 1):
        if said := remarks(clustering.explanation, result.has_structure):
            say(" ".join([f"{number}:", *said]))
    say()
    say(f"{whole.capitalize()} 1: {result[0].title}", bold=True)
    if finding := result.outcome and result.outcome.finding:
        say(finding)
    _print_clusters(result[0])
    if result.examples and result.rows_to_name:
        say()
        say(f"Most useful to name next: rows {', '.join(map(str, result.row_numbers(result.rows_to_name)))}")
    say_notes([note for note in result.notes if note != finding])


def print_export(clustering: Clustering, sql: Sql | None, notes: list[str]) -> None:
    say(clustering.title, bold=True)
    say()
    _print_clusters(clustering)
    say_notes([sql_agreement(sql), *sql.notes] if sql else notes)


def export_document(clustering: Clustering, sql: Sql | None, notes: list[str]) -> dict[str, Any]:
    clusters = {"clusters": list(map(_cluster_document, clustering.clusters)), "sql": sql and asdict(sql)}
    return _attributes(clustering, "title", "n_clusters", "sizes", "names") | clusters | {"notes": notes}


def _cluster_document(cluster: Cluster) -> dict[str, Any]:
    conditions = [_attributes(condition, "column", "operator", "value") for condition in cluster.rule.conditions]
    document = asdict(cluster) | _attributes(cluster, "reproduces")
    return document | {"rule": document["rule"] | {"text": str(cluster.rule), "conditions": conditions}}


def result_document(result: Result) -> dict[str, Any]:
    clusterings = [
        {"number": number}
        | asdict(one.explanation)
        | _attributes(one.explanation, "reproduces")
        | _attributes(one, "n_clusters", "sizes", "description", "family", "parameters", "scaling", "columns", "scores")
        | {
            "separation": list(map(asdict, one.explanation.columns)),
            "clusters": list(map(_cluster_document, one.clusters)),
        }
        for number, one in enumerate(result, 1)
    ]
    counts: dict[str, Any] = {"n_rows": len(result[0].labels), "n_candidates": len(result.candidates)}
    counts |= {"outcome": result.outcome and _attributes(result.outcome, "column", "level", "is_related", "finding")}
    return (
        _attributes(result, "verdict", "has_structure", "notes", "rows_to_name") | counts | {"clusterings": clusterings}
    )


def print_choice(choice: CountChoice) -> None:
    say(choice.verdict, bold=True)
    say()
    voters: dict[int | None, list[str]] = {}
    for name, vote in choice.votes.items():
        voters.setdefault(vote, []).append(name)
    counts = sorted({k for k, weight in choice.support.items() if weight >= 0.02} | {k for k in voters if k})
    rows = [
        (k, f"{choice.support.get(k, 0):.0%}", len(voters.get(k, ())), ", ".join(voters.get(k, ()))) for k in counts
    ]
    say_table(("k", "Support", "Votes", f"Indices, on {choice.method}"), rows)
    say_notes([*(f"{name} abstains: {reason}." for name, reason in choice.reasons.items()), *choice.notes])


def choice_document(choice: CountChoice) -> dict[str, Any]:
    tallied = ("majority", "votes", "counts", "values", "reasons")
    by_method = {method: _attributes(tally, *tallied) for method, tally in choice.by_method.items()}
    own = _attributes(choice, "verdict", "n_clusters", "support", "at_edge", "method", *tallied, "notes")
    return own | {"by_method": by_method}


def print_scores(scores: Scores) -> None:
    def remark(name: str) -> str:
        better = "larger is better" if INDICES[name].direction == LARGER else "smaller is better"
        return f"undefined: {scores.reasons[name]}" if name in scores.reasons else better

    say_table(("Index", "Value", ""), [(name, f"{value:.6g}", remark(name)) for name, value in scores.items()])
    say_notes(scores.notes)
