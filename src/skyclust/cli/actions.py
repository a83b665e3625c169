"""What each command does."""

import shlex
from pathlib import Path
from typing import Any

import click
import numpy as np

import skyclust
from skyclust.api.export import (
    MODEL,
    REPORT,
    RESULT,
    SCRIPT,
    SUMMARY,
    Writer,
    export_writers,
    labels_name,
    labels_writer,
)
from skyclust.api.model import Model
from skyclust.api.result import Result
from skyclust.base.errors import InputError, check_choice
from skyclust.base.labels import sizes_of
from skyclust.base.phrases import counted
from skyclust.cli import edits, outputs, summaries
from skyclust.cli.hints import take_hints
from skyclust.cli.options import typed_words
from skyclust.cli.terminal import progress, say, say_json, say_notes
from skyclust.io.sources import READING_OPTIONS
from skyclust.io.table import Source
from skyclust.model.sql import DIALECTS
from skyclust.report.pages import write_page
from skyclust.report.shortlist import Commands


def _open(table: str, given: dict[str, Any]) -> Source:
    """Read the table, taking the reading options out of `given` and splitting its lists of columns."""
    source = skyclust.read_table(table, **{name: given.pop(name) for name in READING_OPTIONS})
    for option in given.keys() & {"columns", "exclude"}:
        known = source.head().columns if given[option] else {}
        lists = ([value] if value in known else value.split(",") for value in given[option])
        given[option] = [name.strip() for names in lists for name in names] or None
    return source


def _result_paths(source: Source, folder: Path, overwrite: bool, *inputs: str) -> list[Path]:
    paths = [folder / name for name in (labels_name(source), REPORT, RESULT)]
    outputs.check_targets(paths, *inputs, overwrite=overwrite)
    return paths


def _finish(writers: dict[Path, Writer], document: dict[str, Any] | None) -> None:
    if document is not None:
        say_json(document | {"files": list(map(str, writers))})
    elif writers:
        say()
        say(f"Wrote {', '.join(map(str, writers))}")


def _commands(table: str, saved: Path, no_rows: bool) -> Commands:
    """A page without rows is made to be passed on, so it names files and no folders."""
    context = click.get_current_context()
    paths = {
        str(saved),
        str(saved.parent),
        *(context.params.get(name) for name in ("table", "result", "out", "text_model")),
    }

    def line(*words: str) -> str:
        return shlex.join(
            Path(word).name or "." if no_rows and word in paths else word for word in ("skyclust", *words)
        )

    same = [str(saved), table, *typed_words([*READING_OPTIONS, "no_rows"])]

    def refine_command(number: int) -> str:
        folder = Path() if no_rows else saved.parent
        return line("refine", *same, "--like", str(number), "--out", str(folder / f"like-{number}"))

    return Commands(line(str(context.info_name), *typed_words()), refine_command, line("export", *same))


def _load_result(path: str) -> Result:
    if not isinstance(saved := skyclust.load(path), Result):
        raise InputError(f"{path!r} holds one model and no search. Give the {RESULT} that explore wrote.")
    return saved


def _deliver(
    result: Result, source: Source, table: str, paths: list[Path], no_rows: bool, overwrite: bool, as_json: bool
) -> None:
    labels, report, saved = paths
    page = result.html(include_rows=not no_rows, commands=_commands(table, saved, no_rows))
    writers: dict[Path, Writer] = {
        labels: labels_writer(
            labels,
            result[0].roll_up(source),
            outputs.label_columns(one.labels for one in result) | outputs.name_columns(result),
        ),
        report: lambda path: write_page(path, page),
        saved: result.save,
    }
    outputs.write_all(writers, overwrite)
    if not as_json:
        summaries.print_result(result)
    _finish(writers, summaries.result_document(result) if as_json else None)


def explore(table: str, out: str | None, no_rows: bool, overwrite: bool, as_json: bool, **given: Any) -> None:
    source = _open(table, given)
    paths = _result_paths(source, Path(out or outputs.default_folder(table, "clusters")), overwrite, table)
    settings = given["strategy_options"]
    given["strategy_options"] = {name: int(value) if value.isdecimal() else value for name, value in settings.items()}
    take_hints(given, source, given["group_by"] is not None)
    with progress("Searching") as advance:
        result = skyclust.explore(source, on_progress=advance, **given)
    _deliver(result, source, table, paths, no_rows, overwrite, as_json)


def refine(
    result: str, table: str, out: str | None, no_rows: bool, overwrite: bool, as_json: bool, **given: Any
) -> None:
    earlier, source = _load_result(result), _open(table, given)
    for option in ("like", "unlike"):
        if wrong := [number for number in given[option] if not 1 <= number <= len(earlier)]:
            raise InputError(f"There is no clustering {wrong[0]}: this result has 1 to {len(earlier)}.")
        given[option] = [number - 1 for number in given[option]]
    paths = _result_paths(source, Path(out or outputs.default_folder(table, "refined")), overwrite, table, result)
    take_hints(given, source, earlier[0].roll_up(source) is not source)
    _deliver(earlier.refine(table=source, **given), source, table, paths, no_rows, overwrite, as_json)


def choose_k(table: str, out: str | None, no_rows: bool, overwrite: bool, as_json: bool, **given: Any) -> None:
    if no_rows and not out:
        raise InputError("--no-rows applies to the report, so it needs --out.")
    if overwrite and not out:
        raise InputError("--overwrite applies to written files, so it needs --out.")
    source = _open(table, given)
    paths = [Path(out) / name for name in (labels_name(source), REPORT)] if out else []
    outputs.check_targets(paths, table, overwrite=overwrite)
    choice, writers = skyclust.choose_k(source, **given), dict[Path, Writer]()
    if paths:
        writers[paths[0]] = labels_writer(paths[0], source, outputs.label_columns([choice.labels]))
        writers[paths[1]] = lambda path: choice.report(path, include_rows=not no_rows)
        outputs.write_all(writers, overwrite)
    if not as_json:
        summaries.print_choice(choice)
    _finish(writers, summaries.choice_document(choice) if as_json else None)


def score(table: str, as_json: bool, **given: Any) -> None:
    source = _open(table, given)
    scores = skyclust.score(source, **{name: value for name, value in given.items() if value is not None})
    if as_json:
        say_json({"scores": scores, "reasons": scores.reasons, "notes": scores.notes})
    else:
        summaries.print_scores(scores)


def assign(result: str, table: str, out: str, details: bool, overwrite: bool, as_json: bool, **given: Any) -> None:
    saved, source, path = skyclust.load(result), _open(table, given), Path(out)
    if path.suffix.lower() not in (".csv", ".parquet", ".pq", ""):
        raise InputError(f"Labels are written as CSV or Parquet, so {out!r} should end in .csv or .parquet.")
    outputs.check_targets([path], table, result, overwrite=overwrite)
    models: list[Any] = [saved] if (is_alone := isinstance(saved, Model)) else list(saved)
    source = models[0].roll_up(source)
    notes = source.notes()
    labelings = np.atleast_2d(saved.predict(source, notes=notes))
    added = {"cluster": labelings[0]} if is_alone else outputs.label_columns(labelings)
    for (name, labels), model in zip(list(added.items()), models, strict=True):
        if is_alone or model.is_named:
            added[f"{name}_name"] = model.names_of(labels)
        if details:
            prediction = model.predict_details(source)
            added |= {f"{name}_confidence": prediction.confidence.round(3), f"{name}_unusual": prediction.unusual}
    writers = {path: labels_writer(path, source, added)}
    outputs.write_all(writers, overwrite)
    sizes = [sizes_of(own, one.n_clusters) for own, one in zip(labelings, models, strict=True)]
    if not as_json:
        say(f"Labelled {counted(labelings.shape[1], 'row')}.", bold=True)
        for number, (clustering, own) in enumerate(zip(models, sizes, strict=True), 1):
            say(f"{number}. {clustering.title}: {' / '.join(map(str, own))}")
        say_notes(notes)
    _finish(writers, {"n_rows": labelings.shape[1], "sizes": sizes, "notes": notes} if as_json else None)


def export(
    result: str, table: str, out: str | None, no_rows: bool, overwrite: bool, as_json: bool, **given: Any
) -> None:
    check_choice("dialect", dialect := given["dialect"] or DIALECTS[0], DIALECTS)
    source, folder = _open(table, given), Path(out or outputs.default_folder(table, "export"))
    paths = [folder / name for name in (labels_name(source), MODEL, SCRIPT, SUMMARY)]
    outputs.check_targets(paths, table, result, overwrite=overwrite)
    chosen = edits.chosen_clustering(skyclust.load(result, source), given["clustering"], given["candidate"])
    chosen = edits.edited(chosen, given["merges"], given["splits"], given["names"])
    writers = {folder / name: write for name, write in export_writers(chosen, source, dialect, not no_rows).items()}
    try:
        sql, notes = chosen.sql(dialect), []
    except InputError as refusal:
        if given["dialect"]:
            raise
        del writers[folder / SCRIPT]
        sql, notes = None, [f"No SQL was written. {refusal}"]
    outputs.write_all(writers, overwrite)
    if not as_json:
        summaries.print_export(chosen, sql, notes)
    _finish(writers, summaries.export_document(chosen, sql, notes) if as_json else None)
