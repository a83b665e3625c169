"""JSON Lines whose records are flat and alike, cut into cells as they were written, with no object for each."""

import json

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.io.grid import CR, LF, QUOTE, SPACE, Bytes, Grid, Packed

_COLON, _CLOSE, _NULL, _BACKSLASH = b":}n\\"


def _are_same(text: Bytes, opens: Ints, closes: Ints) -> bool:
    """Whether every line has the first one's key at this place."""
    key = text[opens[0] : closes[0] + 1]
    return bool((closes - opens == len(key) - 1).all() and (text[opens[:, None] + np.arange(len(key))] == key).all())


def _unescaped(cells: Packed) -> Packed:
    if _BACKSLASH not in cells.text:
        return cells
    return Packed.of(json.loads('["' + '","'.join(map(cells.cell, range(len(cells.offsets) - 1))) + '"]'))


def flat_columns(lines: bytes) -> dict[str, Packed] | None:
    """None if the records differ in their keys or their spacing, or hold lists, records or escaped quotes."""
    text = np.frombuffer(bytearray(lines.rstrip() + b"\n"), np.uint8)
    quotes, breaks = np.flatnonzero(text == QUOTE), np.flatnonzero(text == LF)
    if b'\\"' in lines or len(quotes) % 2:
        return None
    keys = quotes.reshape(-1, 2)[text[quotes[1::2] + 1] == _COLON]
    n, width = len(breaks), len(keys) // len(breaks)
    if not width or (np.searchsorted(keys[:, 0], breaks) != width * np.arange(1, n + 1)).any():
        return None
    opens, closes = keys.reshape(n, width, 2).transpose(2, 0, 1)
    last = breaks - 1 - (text[breaks - 1] == CR)
    starts = closes + 2 + (text[closes + 2] == SPACE)
    ends = np.column_stack([opens[:, 1:] - 1 - (text[opens[:, 1:] - 1] == SPACE), last])
    heads = text[starts]
    is_plain = (text[last] == _CLOSE).all() and (text[ends - 1] > SPACE).all() and (text[ends] > SPACE).all()
    if not is_plain or ((heads <= SPACE) | (heads == ord("[")) | (heads == ord("{"))).any():
        return None
    if not all(_are_same(text, *own) for own in zip(opens.T, closes.T, strict=True)):
        return None
    starts, ends = starts + (heads == QUOTE), np.where(heads == _NULL, starts, ends - (heads == QUOTE))
    # What lies between two values makes a cell of its own, which is never asked for.
    edges = np.stack([starts, ends + 1], axis=2).astype(np.int32).ravel()
    grid = Grid(text, edges, 2 * width * np.arange(n), np.full(n, 2 * width), np.arange(n))
    names = [json.loads(text[first : final + 1].tobytes()) for first, final in keys[:width]]
    columns = {name: _unescaped(grid.column(2 * place)) for place, name in enumerate(names)}
    return columns if len(columns) == width else None
