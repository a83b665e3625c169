"""Writing that leaves either the whole new file or the old one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skyclust.base.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place if the block succeeds."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:80]}.{secrets.token_hex(4)}.part")
    try:
        try:
            if target.exists():
                if not target.is_file():
                    raise InputError(f"Cannot write {os.fspath(path)!r}: it exists and is not an ordinary file.")
                # The new file must be no more readable than the one that it replaces.
                temporary.touch(target.stat().st_mode & 0o777 | 0o200)
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        # Within another replacement, that one knows the name that the user gave.
        if target.suffix == ".part":
            raise
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.") from error


def check_not_input(path: str | os.PathLike[str], *inputs: str | os.PathLike[str] | None) -> None:
    if os.path.exists(path) and any(one and os.path.exists(one) and os.path.samefile(path, one) for one in inputs):
        raise InputError(f"{os.fspath(path)!r} is an input, and will not be overwritten. Choose another name.")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {str(path)!r}: {error.strerror}.") from error
