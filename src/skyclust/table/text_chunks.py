"""A text file, gzipped or not, in pieces that end with a row."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from skyclust.base.errors import InputError
from skyclust.table.limits import MAX_GZIP_RATIO, MAX_LINE_CHARACTERS

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_FIRST_CHUNK, _LATER_CHUNKS = 2**20, 2**24
_DETECTION_BYTES = 2**24
_GZIP_PROBE = 2**28


class Chunk(NamedTuple):
    text: str
    lines_before: int
    is_last: bool
    encoding: str


def quotes_in(text: str) -> int:
    # Looking for a character is many times quicker than counting it.
    return text.count('"') if '"' in text else 0


def lines_in(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _detect(start: bytes) -> str:
    # Plain ASCII fits every encoding, and whatever follows it is most likely UTF-8.
    if start.isascii() and b"\0" not in start:
        return "utf-8"
    import chardet

    return chardet.detect(start, max_bytes=len(start), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _check_gzip_ratio(path: str) -> None:
    with open(path, "rb") as raw:
        start, unpacker, unpacked = raw.read(_GZIP_PROBE // MAX_GZIP_RATIO), zlib.decompressobj(wbits=31), 0
    while start:
        unpacked += len(unpacker.decompress(start, 2**22))
        if unpacker.eof:
            start, unpacker = unpacker.unused_data.lstrip(b"\0"), zlib.decompressobj(wbits=31)
        else:
            start = unpacker.unconsumed_tail
        if unpacked > _GZIP_PROBE:
            raise InputError(f"{path!r} unpacks to over {MAX_GZIP_RATIO} times its size, which is the limit.")


def _rest_of_row(file: io.TextIOWrapper, text: str) -> str:
    """Read on to the end of a line that is outside quotes. A stray quote ends the attempt after a while."""
    lines, quotes, length = list[str](), quotes_in(text), 0
    while (not lines or (quotes % 2 and length < _FIRST_CHUNK)) and (line := file.readline(MAX_LINE_CHARACTERS)):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"A line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
        lines.append(line)
        quotes, length = quotes + line.count('"'), length + len(line)
    return "".join(lines)


def read_chunks(path: str, encoding: str | None) -> Iterator[Chunk]:
    is_packed = path.lower().endswith(".gz")
    try:
        if is_packed:
            _check_gzip_ratio(path)
        with gzip.open(path) if is_packed else open(path, "rb") as opened:
            start = opened.read(_DETECTION_BYTES)
            if not start.strip():
                raise InputError(f"{path!r} is empty.")
            raw = io.BytesIO(start) if len(start) < _DETECTION_BYTES else opened
            raw.seek(0)
            file = io.TextIOWrapper(raw, encoding or _detect(start), newline="")
            lines, following = 0, file.read(_FIRST_CHUNK)
            while following:
                text = following + _rest_of_row(file, following)
                # A short tail joins the chunk before it, so that the last chunk holds the whole footer.
                following = file.read(_LATER_CHUNKS)
                if len(following) < _FIRST_CHUNK:
                    text, following = text + following, ""
                if "\0" in text:
                    raise InputError(f"{path!r} holds NUL bytes, so it is no text file, or it needs --encoding.")
                yield Chunk(text, lines, not following, file.encoding)
                lines += lines_in(text) if following else 0
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read {path!r} as text ({error}). Name its encoding with --encoding.") from error
    except zlib.error as error:
        raise InputError(f"Cannot unpack {path!r}: {error}.") from error
