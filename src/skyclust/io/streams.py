"""The bytes behind a name: standard input, compression, archives, what the content is, and its text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from skyclust.base.errors import InputError
from skyclust.base.phrases import quoted
from skyclust.io.table import MAX_CELL_CHARACTERS, MAX_LINE_CHARACTERS, MAX_PACKING_RATIO

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x15\0]",
    "feather": rb"ARROW1\0\0|\xff\xff\xff\xff...\0",
    "npy": rb"\x93NUMPY",
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_EXPORT = "Export the table as CSV or Parquet."
_UNREADABLE = {
    rb"%PDF-": ("a PDF document", "Copy its table into a spreadsheet."),
    rb"SQLite format 3\0": ("an SQLite database", _EXPORT),
    rb".{8}DUCK.\0": ("a DuckDB database", _EXPORT),
    rb"\0\x01\0\0Standard (?:Jet|ACE)": ("an Access database", _EXPORT),
    rb"\x89HDF\r\n|CDF[\x01\x02]": ("an HDF5 or NetCDF file", _EXPORT),
    rb"MATLAB \d\.\d MAT": ("a MATLAB file", "Save the table with writetable."),
    rb"RD[XA][23]\n|X\n\0\0\0": ("an R data file", "Save the table with write.csv."),
    rb"\x80[\x02-\x05]": ("a Python pickle, which could run code when opened", _EXPORT),
    rb"Obj\x01": ("an Avro file", _EXPORT),
    rb"ORC[\x00-\x08\n\x11]": ("an ORC file", _EXPORT),
    rb"FEA1\0": ("a Feather file of version 1", "Save it again with a current Arrow."),
    rb"\x03.[\x01-\x0c][\x01-\x1f]...\0": ("a dBase file", _EXPORT),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0": ("an image", "Pass the table itself, as CSV or a workbook."),
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": ("a 7z, RAR or tar archive", "Unpack it first."),
    rb"\x28\xb5\x2f\xfd|\x04\x22\x4d\x18": ("compressed with Zstandard or LZ4", "Unpack it first."),
    rb"\{\\rtf": ("an RTF document", "Copy its table into a spreadsheet."),
    rb"version https://git-lfs": ("a Git LFS pointer", "Fetch the file itself with git lfs pull."),
    rb"%%MatrixMarket": ("a Matrix Market file", _EXPORT),
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|table|\?xml|head|meta)\b": (
        "an HTML or XML document",
        "If it holds the table, open it in a spreadsheet and save it as xlsx or CSV.",
    ),
}
_ZIPPED_WORKBOOK = {"xl/workbook.xml", "content.xml"}
_ZIPPED_DOCUMENTS = {
    "xl/workbook.bin": "a binary workbook (xlsb)",
    "word/": "a Word document",
    "ppt/": "a PowerPoint file",
    "Index/": "an Apple Numbers file",
}
_ABOUT_THE_DATA = re.compile(r"(?i)(?:^|/)(?:\.|__MACOSX|readme|licen[cs]e|metadata|index$)|(?:/|\.names|\.md|\.pdf)$")
_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
_PACKING_PROBE = 2**28

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_DETECTION_BYTES = 2**26
"""Looking at a byte takes about half as long as parsing it, so a very long file is judged by its start."""


def _kind_of(start: bytes, name: str) -> str:
    # Only its name tells it from other HDF5 files, before a library has opened it.
    if start.startswith(b"\x89HDF") and ".h5ad" in name.lower():
        return "h5ad"
    for signature, (what, advice) in _UNREADABLE.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name!r} is {what}, and skyclust does not read those. {advice}")
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), "text")


class Stream:
    """Content that can be read again and again. `kind` is "text", "folder" or a binary format at `path`."""

    def __init__(self, name: str) -> None:
        self.name, self.path = name, os.path.abspath(name)
        self._packing: str | None = None
        self._member = ""
        self._unpacked_text: bytes | None = None
        if name == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("'-' reads a table from standard input, but nothing is piped in.")
            self._keep_copy(sys.stdin.buffer)
        elif os.path.isdir(name):
            self.kind = "folder"
            return
        elif not os.path.isfile(name):
            with open(name, "rb") as pipe:
                self._keep_copy(pipe)
        self.kind = self._sniff()
        if self.kind == "zip":
            self._choose_member()
        if self.kind in ("zip", *_DECOMPRESSORS):
            self._unpack()

    def _keep_copy(self, content: IO[bytes]) -> None:
        handle, path = tempfile.mkstemp(prefix="skyclust-")
        weakref.finalize(self, Path(path).unlink, missing_ok=True)
        with open(handle, "wb") as copy:
            shutil.copyfileobj(content, copy)
        self.path = path

    def _sniff(self) -> str:
        with self.open() as content:
            return _kind_of(content.read(512), self.name)

    def _choose_member(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            names = archive.namelist()
        for folder, what in _ZIPPED_DOCUMENTS.items():
            if any(name.startswith(folder) for name in names):
                raise InputError(f"{self.name!r} is {what}, and skyclust does not read those. {_EXPORT}")
        tables = [name for name in names if not _ABOUT_THE_DATA.search(name)]
        if _ZIPPED_WORKBOOK.intersection(names):
            self.kind = "workbook"
        elif len(tables) == 1:
            self._member = tables[0]
        else:
            held = f"several files: {quoted(tables)}" if tables else "no table"
            raise InputError(f"The zip archive {self.name!r} holds {held}. Unpack it, and name the table.")

    def _unpack(self) -> None:
        self._packing = self.kind
        with open(self.path, "rb") as packed, self._unpacked(packed) as content:
            start, unpacked = packed.tell(), 0
            while packed.tell() - start < _PACKING_PROBE // MAX_PACKING_RATIO and (block := content.read(2**20)):
                if (unpacked := unpacked + len(block)) > _PACKING_PROBE:
                    raise InputError(
                        f"{self.name!r} unpacks to over {MAX_PACKING_RATIO} times its size, which is the limit."
                    )
        self.kind = self._sniff()
        # Text streams through its decompressor. Other formats jump about in their file.
        if self.kind != "text":
            with self.open() as content:
                self._keep_copy(content)
            self._packing = None
        if self.kind == "zip":
            self._choose_member()
        if self.kind in ("zip", *_DECOMPRESSORS):
            raise InputError(f"{self.name!r} is an archive within an archive. Unpack it first.")

    def _unpacked(self, packed: IO[bytes]) -> IO[bytes]:
        if self._unpacked_text is not None:
            return io.BytesIO(self._unpacked_text)
        if self._packing != "zip":
            return _DECOMPRESSORS[self._packing](packed) if self._packing else packed
        try:
            return zipfile.ZipFile(packed).open(self._member)
        except RuntimeError as error:
            raise InputError(f"Cannot open the zip archive {self.name!r}: {error}. Unpack it first.") from error

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with open(self.path, "rb") as packed, self._unpacked(packed) as content:
            yield content

    def detect_encoding(self) -> str:
        import chardet

        with self.open() as content:
            raw = content.read(_DETECTION_BYTES if self._packing else min(_DETECTION_BYTES, os.path.getsize(self.path)))
        # Unpacking is the slowest part of reading, so it is not done twice.
        self._unpacked_text = raw if self._packing and len(raw) < _DETECTION_BYTES else None
        found = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
        return "utf-8" if found in (None, "ascii") else str(found)

    def blocks(self, encoding: str, first_size: int, later_size: int) -> Iterator[bytes]:
        """The text as UTF-8, without a byte order mark."""
        try:
            is_narrow = b"\0" not in "\n".encode(encoding)
            decoder, size, mark = codecs.getincrementaldecoder(encoding)(), first_size, "\ufeff"
            with self.open() as content:
                while raw := content.read(size):
                    is_binary = is_narrow and b"\0" in raw
                    if is_binary or b"\0" in (block := decoder.decode(raw).removeprefix(mark).encode()):
                        raise InputError(f"{self.name!r} holds NUL bytes, so it is not a table in text. {_EXPORT}")
                    yield block
                    size, mark = later_size, ""
            decoder.decode(b"", final=True)
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"Cannot read {self.name!r} as text ({error}). Name its encoding with --encoding."
            ) from error

    def whole_lines(self, encoding: str, first_size: int, later_size: int) -> Iterator[tuple[bytes, bool]]:
        """Blocks that end with a line break, and whether each is the last. The last one is never short."""
        blocks = self.blocks(encoding, first_size, later_size)
        text = next(blocks, b"")
        for following in blocks:
            # A final CR may be half of a CRLF.
            end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
            if end and 2 * len(following) >= first_size:
                yield text[:end], False
                text = text[end:]
            elif not end:
                check_line(text)
            text += following
        yield text if text.endswith((b"\n", b"\r")) else text + b"\n", True


def check_cells(cells: Iterable[object], line: int) -> None:
    if any(isinstance(cell, str) and len(cell) > MAX_CELL_CHARACTERS for cell in cells):
        raise InputError(f"A cell on line {line:,} is longer than the limit of {MAX_CELL_CHARACTERS:,} characters.")


def check_line(line: bytes) -> None:
    if len(line) > MAX_LINE_CHARACTERS and len(line.decode(errors="ignore")) > MAX_LINE_CHARACTERS:
        raise InputError(f"A line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
