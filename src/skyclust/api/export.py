"""The files that hand one clustering over. The command writes them, and the live page offers them."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from skyclust.api.result import Clustering
from skyclust.base.phrases import inert, percent
from skyclust.io.table import Source
from skyclust.io.writing import write_csv, write_parquet
from skyclust.model.sql import Sql
from skyclust.report.pages import write_page

Writer = Callable[[Path], object]
MODEL, SCRIPT, SUMMARY, REPORT, RESULT = (
    "model.skyclust",
    "clusters.sql",
    "summary.html",
    "report.html",
    "result.skyclust",
)


def labels_name(source: Source) -> str:
    return "labels.parquet" if source.is_typed else "labels.csv"


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def labels_writer(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> Writer:
    write = write_parquet if is_parquet(path) else write_csv
    return lambda temporary: write(temporary, source, added)


def sql_agreement(sql: Sql) -> str:
    return (
        f"The SQL gives the model's answer on {sql.agreement:.2%} of the {sql.n_rows:,} rows. "
        f"On new rows, expect about {percent(sql.held_out_agreement)}."
    )


def sql_script(sql: Sql, dialect: str) -> str:
    remarks = [f"skyclust, for {dialect}. Use it as: SELECT *, <this expression> AS cluster_name FROM your_table"]
    return "".join(f"-- {inert(line)}\n" for line in [*remarks, sql_agreement(sql), *sql.notes]) + f"{sql.expression}\n"


def export_writers(chosen: Clustering, source: Source | None, dialect: str, include_rows: bool) -> dict[str, Writer]:
    """By file name. Only the labels need the table, and the script's writer refuses if there is no SQL."""
    writers: dict[str, Writer] = {}
    if source is not None:
        name, added = labels_name(source), {"cluster": chosen.labels, "cluster_name": chosen.names_of(chosen.labels)}
        writers[name] = labels_writer(Path(name), chosen.roll_up(source), added)
    return writers | {
        MODEL: chosen.save,
        SUMMARY: lambda path: write_page(path, chosen.html(include_rows=include_rows)),
        SCRIPT: lambda path: path.write_text(sql_script(chosen.sql(dialect), dialect), "utf-8", newline="\n"),
    }
