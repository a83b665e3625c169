"""The files of statistics packages, which declare their categories: SPSS, Stata, SAS and Weka's ARFF."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from skyclust.base.errors import InputError, import_extra
from skyclust.base.phrases import quoted
from skyclust.io.streams import Stream, check_line
from skyclust.io.table import MAX_ROWS, Cells, Table, check_columns, check_filled, check_limit, distinct_names
from skyclust.io.values import level_texts, texts_of

PACKAGES = {"sav": "an SPSS file", "dta": "a Stata file", "sas7bdat": "a SAS file", "xport": "a SAS transport file"}


def _labelled(values: list[Any], labels: dict[Any, str]) -> list[str]:
    return level_texts(labels.get(value, value) for value in values)


def read_package(stream: Stream, encoding: str | None, verbatim: bool) -> Iterator[Table]:
    """Codes that the file declares as missing are blank, except in the copy with labels."""
    try:
        pyreadstat = import_extra("pyreadstat", "stats")
    except InputError as error:
        raise InputError(f"{stream.name!r} is {PACKAGES[stream.kind]}. {error}") from error
    read = getattr(pyreadstat, f"read_{stream.kind}")
    options = {"output_format": "dict", "encoding": encoding} | (
        {"user_missing": True} if verbatim and stream.kind != "xport" else {}
    )
    try:
        declared = read(stream.path, metadataonly=True, **options)[1]
        check_columns(declared.number_columns or 0)
        check_limit("rows", declared.number_rows or 0, MAX_ROWS)
        found, about = read(stream.path, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"Cannot read {stream.name!r} as {PACKAGES[stream.kind]}: {error}.") from error
    columns, categories = dict[str, Cells](), dict[str, tuple[str, ...] | None]()
    for name, given in found.items():
        values = [None if value != value else value for value in given]
        labels, present = about.variable_value_labels.get(name, {}), set(values) - {None, ""}
        # A scale with labels on its ends alone stays a number.
        if labels and present <= labels.keys():
            columns[name] = _labelled(values, labels)
            has_order = about.variable_measure.get(name) in ("ordinal", "scale")
            codes = sorted(present, key=lambda code: (isinstance(code, str), code))
            categories[name] = tuple(dict.fromkeys(_labelled(codes, labels))) if has_order else None
        elif all(isinstance(value, int | float) for value in present):
            columns[name] = np.array(values, np.float64)
        else:
            columns[name] = texts_of(values) if isinstance(next(iter(present)), dt.date) else level_texts(values)
    notes = [f"Read the codes of {quoted(categories)} as their value labels."] if categories else []
    yield Table(columns, len(next(iter(columns.values()), ())), notes=notes, categories=categories)


# SciPy's reader of ARFF takes no strings, no accents and no sparse rows.
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,{{}}%'"][^,{{}}%\t]*|,""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_SPARSE_CELL = re.compile(rf"(\d{{1,9}})\s+({_QUOTED}|[^\s,}}]+)")
_IS_INTRICATE = re.compile(r"""['"%\t{]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_CHUNK = 2**23


def is_arff(start: str) -> bool:
    first = next((line for line in map(str.strip, start.splitlines()) if line and line[0] != "%"), "")
    return bool(re.match(r"@relation\s", first, re.IGNORECASE))


def _unquoted(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda escaped: _ESCAPES.get(escaped[1], escaped[1]), token[1:-1])
    return token


def _values(line: str) -> list[str]:
    if not _IS_INTRICATE.search(line):
        return [cell.strip() for cell in line.removesuffix(",").split(",")]
    tokens = _TOKEN.findall(re.sub(r",\s*\{[\d.]+\}$", "", line))
    return [_unquoted(token.strip()) for token in tokens if token != "," and token[0] != "%"]


def read_arff(stream: Stream, encoding: str) -> Iterator[Table]:
    names, zeros, nominal, is_data, number = list[str](), list[str](), list[int](), False, 0
    rows, lines, n_written = list[list[str]](), list[int](), 0
    for text, _ in stream.whole_lines(encoding, _CHUNK, _CHUNK):
        for raw in text.splitlines():
            check_line(raw)
            number, line = number + 1, raw.decode().strip()
            if not line or line[0] == "%":
                continue
            if not is_data:
                if attribute := _ATTRIBUTE.match(line):
                    levels = _values(attribute[2][1:].rpartition("}")[0]) if attribute[2].startswith("{") else []
                    nominal += [len(names)] if levels else []
                    names.append(_unquoted(attribute[1]))
                    zeros.append(levels[0] if levels else "0")
                    check_columns(len(names))
                is_data = line.lower().startswith("@data")
                continue
            if line[0] == "{":
                cells = {int(place): _unquoted(value) for place, value in _SPARSE_CELL.findall(line)}
                row = zeros + [""] * (max(cells, default=0) >= len(zeros))
                for place, value in cells.items():
                    row[min(place, len(row) - 1)] = value
                n_written += 20 * len(cells)
                check_filled(len(rows), len(names), n_written, "Sparse data is not supported.")
            else:
                # Spaces part values too, though files that use commas seldom quote them.
                row = _values(line)
                n_written += len(row := row if len(row) > 1 or len(names) == 1 else line.split())
            if len(row) != len(names):
                raise InputError(f"Line {number} has {len(row)} values, but the ARFF header declares {len(names)}.")
            rows.append(row)
            lines.append(number)
    if not is_data or not names:
        raise InputError(f"{stream.name!r} starts as an ARFF file, but has no @attribute and @data lines.")
    names = distinct_names(names)
    columns: dict[str, Cells] = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    table = Table(columns, len(rows), delimiter=",", lines=np.array(lines, np.int64))
    yield replace(table, categories=dict.fromkeys(names[place] for place in nominal))
