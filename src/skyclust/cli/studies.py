"""What the study commands do."""

from pathlib import Path
from typing import Any

from skyclust.cli.terminal import progress, say, say_json, say_table
from skyclust.search.options import check_seed
from skyclust.search.strategies import STRATEGIES
from skyclust.study.exploration import study_explore
from skyclust.study.index_comparison import study_choose_k
from skyclust.study.running import Row, grouped
from skyclust.study.tables import Labelled, generated_tables, marked_tables, read_folder


def _setup(given: dict[str, Any], kind: str, only: list[str] | None) -> tuple[list[Labelled], Path, dict[str, Any]]:
    folder, seed = Path(given["folder"]), check_seed(given["random_state"])
    out = Path(given["out"] or f"{folder.resolve().name}-{kind}-study")
    tables = [table.cut_to(given["max_rows"], seed) for table in read_folder(folder, given["labels"], only, out)]
    return tables, out, {"seed": seed, "n_jobs": given["n_jobs"]}


def _finish(rows: list[Row], shown: list[Row], out: Path, as_json: bool) -> None:
    if as_json:
        say_json({"summary": rows, "folder": str(out)})
        return
    say_table(list(shown[0]), [[f"{v:.3f}" if isinstance(v, float) else v for v in row.values()] for row in shown])
    say()
    failed = " Some runs failed: see failures.csv." if (out / "failures.csv").exists() else ""
    say(f"Wrote tables and plots to {out}.{failed}")


def explore(strategies: list[str] | None, as_json: bool, **given: Any) -> None:
    tables, out, settings = _setup(given, "explore", given["only"])
    strategies = list(STRATEGIES) if strategies == ["all"] else strategies or ["auto", "paper"]
    with progress("Studying") as advance:
        summary = study_explore(tables, out, strategies, on_progress=advance, **settings)
    _finish(summary, summary, out, as_json)


def choose_k(generated: bool | None, baselines: bool, as_json: bool, **given: Any) -> None:
    marked = [] if given["only"] else marked_tables(Path(given["folder"]))
    tables, out, settings = _setup(given, "choose-k", given["only"] or marked)
    if bool(marked) if generated is None else generated:
        tables += [table.cut_to(given["max_rows"], settings["seed"]) for table in generated_tables(settings["seed"])]
    with progress("Studying") as advance:
        ranks = study_choose_k(tables, out, baselines=baselines, on_progress=advance, **settings)

    def entry(row: Row) -> str:
        return f"{row['index']} {row['rank']:.2f}"

    shown = [
        dict(zip(("definitions", "group", "distance"), where, strict=True))
        | {"best mean ranks": ", ".join(map(entry, own[:5])), "last": entry(own[-1])}
        for where, own in grouped(ranks, "definitions", "group", "distance").items()
    ]
    _finish(ranks, shown, out, as_json)
