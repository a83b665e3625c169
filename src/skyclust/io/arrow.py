"""Arrow's tables and their files: Parquet, a folder of Parquet files, and Feather."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from skyclust.base.errors import InputError
from skyclust.io.matrix import vectors_among
from skyclust.io.table import MAX_ROWS, Cells, Table, check_columns, check_limit, distinct_names, rows_per_batch
from skyclust.io.values import Moments, in_seconds, level_texts, loses_digits, texts_of

# Spark's and Hive's INT96 moments would wrap round outside 1677-2262 if they were read as nanoseconds.
_INT96_UNIT = "us"


def in_one_piece(cells: Any) -> Any:
    return cells.combine_chunks() if hasattr(cells, "chunks") else cells


def arrow_texts(cells: Any, spell: Callable[[Any], list[str]] = texts_of) -> list[str]:
    import pyarrow as pa

    kind, cells = cells.type, in_one_piece(cells)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return texts_of(cells.to_numpy(zero_copy_only=False))
    # Python's own types stop at microseconds, and Arrow would ask for pandas.
    if pa.types.is_duration(kind) or pa.types.is_time64(kind):
        cells = cells.cast((pa.duration if pa.types.is_duration(kind) else pa.time64)("us"), safe=False)
    with suppress(pa.ArrowNotImplementedError):
        # Copies of a cell then share one string, which saves time and memory at every later step.
        encoded = cells if pa.types.is_dictionary(kind) else cells.dictionary_encode()
        values = encoded.dictionary
        is_coded_time = pa.types.is_dictionary(kind) and pa.types.is_temporal(values.type)
        levels = np.array([*(arrow_texts(values) if is_coded_time else spell(values.to_pylist())), ""], dtype=object)
        places = encoded.indices.cast(pa.int64())
        return levels[(places.fill_null(-1) if places.null_count else places).to_numpy()].tolist()
    try:
        return texts_of(cells.to_pylist())
    except (ValueError, OverflowError) as error:
        raise InputError(f"Cannot read a column of type {kind}. Save the table without it.") from error


def arrow_column(cells: Any) -> Cells:
    import pyarrow as pa

    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        numbers = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return arrow_texts(cells) if pa.types.is_integer(cells.type) and loses_digits(numbers) else numbers
    if pa.types.is_duration(cells.type):
        return in_seconds(cells.to_numpy(zero_copy_only=False))
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return Moments(in_one_piece(cells).to_numpy(zero_copy_only=False))
    is_list = pa.types.is_list(kind := cells.type) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    if is_list and pa.types.is_floating(kind.value_type):
        return vectors_among(in_one_piece(cells).to_numpy(zero_copy_only=False)) or arrow_texts(cells)
    return arrow_texts(cells)


def pandas_metadata(metadata: dict[bytes, bytes] | None) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(found := json.loads((metadata or {}).get(b"pandas", b"{}")), dict):
            return found
    return {}


def _levels(cells: Any) -> tuple[str, ...]:
    """Parquet keeps the order of words in its dictionary. Of numbers it keeps none, so they are sorted."""
    import pyarrow as pa

    cells = in_one_piece(cells)
    levels = cells.dictionary if pa.types.is_dictionary(cells.type) else cells.unique().drop_null().sort()
    return tuple(arrow_texts(levels, level_texts))


def arrow_tables(schema: Any, batches: Iterable[Any], whole: Callable[[int], Any], verbatim: bool) -> Iterator[Table]:
    """`whole` reads the column at a place from all batches."""
    import pyarrow as pa

    check_columns(len(schema))
    names, pandas = distinct_names(schema.names), pandas_metadata(schema.metadata)
    is_ordered = {
        column.get("field_name"): (column.get("metadata") or {}).get("ordered", False)
        for column in pandas.get("columns", [])
        if column.get("pandas_type") == "categorical"
    }
    categories, durations = dict[str, tuple[str, ...] | None](), set[str]()
    for place, (name, field) in enumerate(zip(names, schema, strict=True)):
        if (is_coded := pa.types.is_dictionary(field.type)) or field.name in is_ordered:
            has_order = is_ordered.get(field.name, is_coded and field.type.ordered)
            categories[name] = _levels(whole(place)) if has_order and not verbatim else None
        elif pa.types.is_duration(field.type):
            durations.add(name)
    index = frozenset(name for name in pandas.get("index_columns", []) if isinstance(name, str) and name in names)

    def table(batch: Any) -> Table:
        columns = {
            name: cells if verbatim else arrow_texts(cells, level_texts) if name in categories else arrow_column(cells)
            for name, cells in zip(names, batch.columns, strict=True)
        }
        return Table(
            columns,
            batch.num_rows,
            categories=categories,
            durations=frozenset(durations),
            index_columns=index,
            metadata=schema.metadata,
        )

    tables = (table(batch) for batch in batches if batch.num_rows)
    yield next(tables, None) or table(pa.RecordBatch.from_pylist([], schema))
    yield from tables


def from_arrow(table: Any) -> Table:
    return next(arrow_tables(table.schema, [table], table.column, False))


def _in_batches(pieces: Iterable[Any], n_columns: int) -> Iterator[Any]:
    """Neither a great many small batches, nor one that is too large."""
    import pyarrow as pa

    size, held, n_rows = rows_per_batch(n_columns), [], 0
    for piece in pieces:
        for start in range(0, piece.num_rows, size):
            held.append(piece.slice(start, size))
            if 2 * (n_rows := n_rows + held[-1].num_rows) >= size:
                yield pa.Table.from_batches(held)
                held, n_rows = [], 0
    if held:
        yield pa.Table.from_batches(held)


def read_parquet(path: str, verbatim: bool) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow import parquet

    options = {"buffer_size": 2**20, "pre_buffer": False, "coerce_int96_timestamp_unit": _INT96_UNIT}
    with pa.OSFile(path) as raw, parquet.ParquetFile(raw, **options) as file:
        check_limit("rows", file.metadata.num_rows, MAX_ROWS)
        check_columns(file.metadata.num_columns)
        schema = file.schema_arrow
        batches = file.iter_batches(rows_per_batch(file.metadata.num_columns))
        yield from arrow_tables(schema, batches, lambda place: file.read([schema.names[place]])[0], verbatim)


def parquet_files(folder: str) -> list[Path]:
    """In the order of their numbers, so that part 10 follows part 9. Hidden files and markers are left out."""

    def is_part(path: Path) -> bool:
        if not path.is_file() or any(name.startswith((".", "_")) for name in path.relative_to(folder).parts):
            return False
        with path.open("rb") as file:
            return file.read(4) == b"PAR1"

    # Parts lie in the folder itself, or in folders named for a column and its value.
    paths, folders = list[Path](), [Path(folder)]
    while folders:
        inside = list(folders.pop().iterdir())
        folders += [path for path in inside if "=" in path.name and path.is_dir() and not path.is_symlink()]
        paths += filter(is_part, inside)
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))


def read_parquet_folder(folder: str, name: str, verbatim: bool) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow import dataset

    if Path(folder, "_delta_log").exists():
        raise InputError(f"{name!r} is a Delta table, whose files also hold deleted rows. Export it as Parquet.")
    if not (paths := list(map(str, parquet_files(folder)))):
        raise InputError(f"{name!r} is a folder with no Parquet files. Name the file that holds the table.")
    kind = dataset.ParquetFileFormat(read_options={"coerce_int96_timestamp_unit": _INT96_UNIT})
    parts = dataset.dataset(paths, format=kind, partitioning="hive", partition_base_dir=Path(folder).as_posix())
    own = [part.physical_schema for part in parts.get_fragments()]
    if odd := [path for path, schema in zip(paths, own, strict=True) if set(schema.names) != set(own[0].names)]:
        raise InputError(f"The files in {name!r} are not parts of one table: {Path(odd[0]).name!r} has other columns.")
    parts = parts.replace_schema(pa.unify_schemas([parts.schema, *own], promote_options="permissive"))
    check_limit("rows", parts.count_rows(), MAX_ROWS)
    schema = parts.schema
    pieces = parts.to_batches(batch_size=rows_per_batch(len(schema)), batch_readahead=1, fragment_readahead=1)
    batches = _in_batches(pieces, len(schema))
    yield from arrow_tables(schema, batches, lambda place: parts.to_table([schema.names[place]])[0], verbatim)


def read_feather(path: str, verbatim: bool) -> Iterator[Table]:
    import pyarrow as pa

    def pieces() -> Iterator[Any]:
        """The schema, and then the batches."""
        with pa.OSFile(path) as raw:
            is_file = raw.read(6) == b"ARROW1"
            raw.seek(0)
            reader = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(raw)
            yield reader.schema
            for piece in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
                # Arrow trusts the offsets in a file, and a damaged one would crash the process.
                piece.validate(full=True)
                yield piece

    def whole(place: int) -> Any:
        return pa.chunked_array([piece.column(place) for piece in islice(pieces(), 1, None)], schema.types[place])

    schema = next(batches := pieces())
    yield from arrow_tables(schema, _in_batches(batches, len(schema)), whole, verbatim)
