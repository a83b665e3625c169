"""The files that commands write: never over an input or a stranger's file, and all or none."""

import os
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from skyclust.base.errors import InputError
from skyclust.base.files import check_not_input, make_folder, replacing
from skyclust.io.sources import file_format
from skyclust.io.table import Source
from skyclust.io.writing import write_csv, write_parquet
from skyclust.persistence.container import MANIFEST
from skyclust.report.pages import SIGNATURE

REPORT, RESULT = "report.html", "result.skyclust"
Writer = Callable[[Path], object]
_OUR_LAST_COLUMN = re.compile(r"(?:^|,)clustering_\d+(?:_unusual)?\r?$")


def default_folder(table: str, suffix: str) -> Path:
    return Path(f"{Path(Path(table).name.removesuffix('.gz')).stem}-{suffix}")


def labels_name(table: str) -> str:
    return "labels.parquet" if file_format(table) == "parquet" else "labels.csv"


def _is_ours(path: Path) -> bool:
    if path.name == RESULT:
        with zipfile.ZipFile(path) as packed:
            return MANIFEST in packed.namelist()
    if file_format(path) == "parquet":
        from pyarrow import parquet

        return bool(_OUR_LAST_COLUMN.search(parquet.read_schema(path).names[-1]))
    with path.open(encoding="utf-8", errors="replace") as file:
        if path.name == REPORT:
            return SIGNATURE in file.read(500)
        return bool(_OUR_LAST_COLUMN.search(file.readline(2**24)))


def check_targets(paths: Iterable[Path], *inputs: str) -> None:
    for path in paths:
        check_not_input(path, *inputs)
        if blocker := next((folder for folder in path.parents if os.path.isfile(folder)), None):
            raise InputError(f"Cannot write into {str(blocker)!r}: it is a file, not a folder.")
        try:
            is_free = not path.exists() or (path.is_file() and (not path.stat().st_size or _is_ours(path)))
        except (OSError, ValueError, IndexError, zipfile.BadZipFile):
            is_free = False
        if not is_free:
            raise InputError(f"{str(path)!r} exists, and skyclust did not write it. Move it, or choose another --out.")


def write_all(writers: Mapping[Path, Writer]) -> None:
    """No earlier file is replaced until every new one is complete."""
    with ExitStack() as stack:
        for path, write in writers.items():
            make_folder(path.parent)
            write(stack.enter_context(replacing(path)))


def labels_writer(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> Writer:
    write = write_parquet if file_format(path) == "parquet" else write_csv
    return lambda temporary: write(temporary, source, added)


def label_columns(labelings: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    return {f"clustering_{number}": labels for number, labels in enumerate(labelings, 1)}
