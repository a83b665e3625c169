"""Nested JSON with arrays in it, stored as a ZIP file of one JSON document and one .npy file per array."""

import json
import os
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from skyclust.base.errors import InputError

MANIFEST = "skyclust.json"
_MOST_UNPACKED_BYTES = 8 * 2**30


def write_container(target: Path | IO[bytes], document: dict[str, Any]) -> None:
    """An array that stands in several places is stored once."""
    names: dict[int, str] = {}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:

        def store(value: object) -> object:
            if isinstance(value, np.generic):
                return value.item()
            if not isinstance(value, np.ndarray):
                raise TypeError(f"{type(value).__name__} cannot be saved")
            if id(value) not in names:
                names[id(value)] = f"arrays/{len(names)}.npy"
                with file.open(names[id(value)], "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.ascontiguousarray(value), allow_pickle=False)
            return {"$array": names[id(value)]}

        file.writestr(MANIFEST, json.dumps(document, default=store))


def read_container(path: str | os.PathLike[str] | IO[bytes], name: str, newest_version: int) -> dict[str, Any]:
    """Raises InputError for a missing, oversized or newer file, and one of `DAMAGE` for a broken one."""
    if isinstance(path, str | os.PathLike) and not os.path.isfile(path):
        raise InputError(f"Cannot read {name}: there is no such file.")
    with zipfile.ZipFile(path) as file:
        if sum(member.file_size for member in file.infolist()) > _MOST_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to more than the limit of {_MOST_UNPACKED_BYTES >> 30} GB.")
        text = file.read(MANIFEST)
        version = json.loads(text)["format_version"]
        if version > newest_version:
            raise InputError(
                f"{name} was saved by a newer skyclust, in format {version}. "
                f"This one reads formats up to {newest_version}, so upgrade it."
            )

        @cache
        def array(name: str) -> np.ndarray:
            with file.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        return json.loads(text, object_hook=lambda value: array(value["$array"]) if set(value) == {"$array"} else value)


DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    ValueError,
    TypeError,
    EOFError,
    OSError,
    RuntimeError,
    AttributeError,
)
