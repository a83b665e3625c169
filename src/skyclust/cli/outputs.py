"""The files that commands write: all or none, and never over an input, a stranger's file or an edited one."""

import os
import re
import time
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from skyclust.api.export import REPORT, RESULT, Writer, is_parquet
from skyclust.api.result import Result
from skyclust.base.errors import InputError
from skyclust.base.files import check_not_input, make_folder, naming_errors, replacing_all
from skyclust.persistence.container import MANIFEST
from skyclust.report.pages import SIGNATURE

_OUR_COLUMN = re.compile(r"(?:^|[,;\t])\"?cluster(?:ing_\d+|_name)\b")


def default_folder(table: str, suffix: str) -> Path:
    name = "stdin" if table == "-" else re.sub(r"(?i)\.(?:gz|bz2|xz|zip)$", "", Path(os.path.abspath(table)).name)
    return Path(f"{Path(name).stem}-{suffix}")


def _fingerprint(path: Path) -> int:
    """A number of microseconds, under a second and never round, that follows from the content."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum % 500_000 * 2 + 1


def _seal(path: Path) -> None:
    """Put the fingerprint into the fraction of the file's time. A CSV has no other place for it."""
    moment = ((int(time.time()) - 1) * 10**6 + _fingerprint(path)) * 1000
    with suppress(PermissionError):
        os.utime(path, ns=(moment, moment))


def _is_sealed(path: Path) -> bool:
    return path.stat().st_mtime_ns % 10**9 == _fingerprint(path) * 1000


def _is_ours(path: Path) -> bool:
    if path.suffix == ".skyclust":
        with zipfile.ZipFile(path) as packed:
            return MANIFEST in packed.namelist()
    if is_parquet(path):
        from pyarrow import parquet

        return any(map(_OUR_COLUMN.match, parquet.read_schema(path).names))
    with path.open(encoding="utf-8", errors="replace") as file:
        if path.suffix == ".sql":
            return file.readline(500).startswith("-- skyclust")
        if path.suffix == ".html":
            return SIGNATURE in file.read(500)
        return bool(_OUR_COLUMN.search(file.readline(2**24)))


def _check_target(path: Path, overwrite: bool) -> None:
    try:
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            return
        is_sealed = path.is_file() and _is_sealed(path)
        is_ours = is_sealed or (path.is_file() and _is_ours(path))
    except (OSError, ValueError, zipfile.BadZipFile):
        is_ours = False
    if not is_ours:
        raise InputError(f"{str(path)!r} exists, and skyclust did not write it. Move it, or choose another --out.")
    if not path.stat().st_mode & 0o200:
        raise InputError(f"{str(path)!r} is read-only. Move it, or choose another --out.")
    if not (is_sealed or overwrite):
        raise InputError(
            f"{str(path)!r} was edited or copied since skyclust wrote it. "
            "Move it, choose another --out, or replace it with --overwrite."
        )


def check_targets(paths: Iterable[Path], *inputs: str, overwrite: bool = False) -> None:
    paths = list(paths)
    for path in paths:
        check_not_input(path, *inputs)
        if any(os.path.isdir(one) and path.parent.resolve() == Path(one).resolve() for one in inputs):
            raise InputError(f"{str(path)!r} would become a part of the input. Choose another --out.")
        if blocker := next((folder for folder in path.parents if os.path.isfile(folder)), None):
            raise InputError(f"Cannot write into {str(blocker)!r}: it is a file, not a folder.")
        if (saved := path.with_name(RESULT)) not in paths and path.name == REPORT and saved.exists():
            raise InputError(f"{str(path.parent)!r} holds the result of a search. Choose another --out.")
    for path in paths:
        _check_target(path, overwrite)


def write_all(writers: Mapping[Path, Writer], overwrite: bool = False) -> None:
    """No earlier file is replaced until every new one is complete."""
    new_folders = sorted({folder for path in writers for folder in path.parents if not folder.exists()}, reverse=True)
    try:
        for path in writers:
            make_folder(path.parent)
        with replacing_all(list(writers)) as temporaries:
            for (path, write), temporary in zip(writers.items(), temporaries, strict=True):
                with naming_errors(path):
                    write(temporary)
                    _seal(temporary)
            # A search can take long enough for someone to save an edit meanwhile.
            for path in writers:
                _check_target(path, overwrite)
    except BaseException:
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
        raise


def label_columns(labelings: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    return {f"clustering_{number}": labels for number, labels in enumerate(labelings, 1)}


def name_columns(result: Result) -> dict[str, np.ndarray]:
    """For the clusterings that the user has named."""
    named = ((number, one) for number, one in enumerate(result, 1) if one.is_named)
    return {f"clustering_{number}_name": one.names_of(one.labels) for number, one in named}
