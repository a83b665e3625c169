"""What each command does."""

import shlex
from pathlib import Path
from typing import Any

import click
import numpy as np

import skyclust
from skyclust.api.result import Result
from skyclust.base.errors import InputError
from skyclust.base.phrases import counted
from skyclust.cli import outputs, summaries
from skyclust.cli.options import typed_words
from skyclust.cli.terminal import progress, say, say_json, say_notes
from skyclust.io.table import Source
from skyclust.report.pages import write_page
from skyclust.report.shortlist import Commands

_READING = ("delimiter", "encoding", "decimal", "date_order", "sheet", "header", "skip")


def _open(table: str, given: dict[str, Any]) -> Source:
    """Read the table, taking the reading options out of `given` and splitting its lists of columns."""
    source = skyclust.read_table(table, **{name: given.pop(name) for name in _READING})
    for option in given.keys() & {"columns", "exclude"}:
        known = source.head().columns if given[option] else {}
        lists = ([value] if value in known else value.split(",") for value in given[option])
        given[option] = [name.strip() for names in lists for name in names] or None
    return source


def _result_paths(source: Source, folder: Path, overwrite: bool, *inputs: str) -> list[Path]:
    paths = [folder / name for name in (outputs.labels_name(source), outputs.REPORT, outputs.RESULT)]
    outputs.check_targets(paths, *inputs, overwrite=overwrite)
    return paths


def _finish(writers: dict[Path, outputs.Writer], document: dict[str, Any] | None) -> None:
    if document is not None:
        say_json(document | {"files": list(map(str, writers))})
    elif writers:
        say()
        say(f"Wrote {', '.join(map(str, writers))}")


def _deliver(
    result: Result, source: Source, table: str, paths: list[Path], no_rows: bool, overwrite: bool, as_json: bool
) -> None:
    labels, report, saved = paths
    repeat = shlex.join(["skyclust", str(click.get_current_context().info_name), *typed_words()])
    refine = ["skyclust", "refine", str(saved), table, *typed_words([*_READING, "no_rows"])]

    def refine_command(number: int) -> str:
        return shlex.join([*refine, "--like", str(number), "--out", str(saved.parent / f"like-{number}")])

    page = result.html(include_rows=not no_rows, commands=Commands(repeat, refine_command))
    writers: dict[Path, outputs.Writer] = {
        labels: outputs.labels_writer(labels, source, outputs.label_columns(one.labels for one in result)),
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
    with progress("Searching") as advance:
        result = skyclust.explore(source, on_progress=advance, **given)
    _deliver(result, source, table, paths, no_rows, overwrite, as_json)


def refine(
    result: str, table: str, out: str | None, no_rows: bool, overwrite: bool, as_json: bool, **given: Any
) -> None:
    earlier, source = skyclust.load(result), _open(table, given)
    for option in ("like", "unlike"):
        if wrong := [number for number in given[option] if not 1 <= number <= len(earlier)]:
            raise InputError(f"There is no clustering {wrong[0]}: this result has 1 to {len(earlier)}.")
        given[option] = [number - 1 for number in given[option]]
    paths = _result_paths(source, Path(out or outputs.default_folder(table, "refined")), overwrite, table, result)
    _deliver(earlier.refine(table=source, **given), source, table, paths, no_rows, overwrite, as_json)


def choose_k(table: str, out: str | None, no_rows: bool, overwrite: bool, as_json: bool, **given: Any) -> None:
    if no_rows and not out:
        raise InputError("--no-rows applies to the report, so it needs --out.")
    if overwrite and not out:
        raise InputError("--overwrite applies to written files, so it needs --out.")
    source = _open(table, given)
    paths = [Path(out) / name for name in (outputs.labels_name(source), outputs.REPORT)] if out else []
    outputs.check_targets(paths, table, overwrite=overwrite)
    choice, writers = skyclust.choose_k(source, **given), dict[Path, outputs.Writer]()
    if paths:
        writers[paths[0]] = outputs.labels_writer(paths[0], source, outputs.label_columns([choice.labels]))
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
    notes = source.notes()
    labelings = saved.predict(source, notes=notes)
    added = outputs.label_columns(labelings)
    for name, clustering in zip(list(added), saved, strict=True) if details else ():
        prediction = clustering.predict_details(source)
        added |= {f"{name}_confidence": prediction.confidence.round(3), f"{name}_unusual": prediction.unusual}
    writers = {path: outputs.labels_writer(path, source, added)}
    outputs.write_all(writers, overwrite)
    sizes = [np.bincount(own[own >= 0], minlength=one.n_clusters) for own, one in zip(labelings, saved, strict=True)]
    if not as_json:
        say(f"Labelled {counted(labelings.shape[1], 'row')}.", bold=True)
        for number, (clustering, own) in enumerate(zip(saved, sizes, strict=True), 1):
            say(f"{number}. {clustering.title}: {' / '.join(map(str, own))}")
        say_notes(notes)
    _finish(writers, {"n_rows": labelings.shape[1], "sizes": sizes, "notes": notes} if as_json else None)
