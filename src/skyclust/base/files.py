"""Writing that leaves either all the new files or all the old ones."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from skyclust.base.errors import InputError

AnyPath = str | os.PathLike[str]


def _beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.{ending}")


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def naming_errors(path: AnyPath) -> Iterator[None]:
    """Report a failure to write under the name that the user gave."""
    try:
        yield
    except OSError as error:
        # Within another replacement, that one knows the name.
        if Path(path).suffix == ".part":
            raise
        is_locked = isinstance(error, PermissionError) and os.path.exists(path)
        hint = " If another program has it open, close it there." if is_locked else ""
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.{hint}") from error


@contextmanager
def replacing_all(paths: Sequence[AnyPath]) -> Iterator[list[Path]]:
    """Yield a temporary path beside each of `paths`. If the block succeeds, they all take their places, or none."""
    targets = [Path(os.path.realpath(path)) for path in paths]
    temporaries, earlier = [_beside(target, "part") for target in targets], list[Path]()
    files = list(zip(paths, targets, temporaries, strict=True))
    try:
        for path, target, temporary in files:
            with naming_errors(path):
                if target.exists():
                    if not target.is_file():
                        raise InputError(f"Cannot write {os.fspath(path)!r}: it exists and is not an ordinary file.")
                    # The new file must be no more readable than the one that it replaces.
                    temporary.touch(target.stat().st_mode & 0o777 | 0o200)
        yield temporaries
        for path, _, temporary in files:
            with naming_errors(path), temporary.open("r+b") as written:
                os.fsync(written.fileno())
        with ExitStack() as undo:
            for path, target, temporary in files:
                with naming_errors(path):
                    # Any later file may prove to be locked, so the earlier ones step aside and can come back.
                    if target.exists() and target is not targets[-1]:
                        earlier.append(target.replace(_beside(target, "old")))
                        undo.callback(earlier[-1].replace, target)
                    elif target is not targets[-1]:
                        undo.callback(_remove, target)
                    temporary.replace(target)
            undo.pop_all()
        temporaries += earlier
    finally:
        for temporary in temporaries:
            _remove(temporary)


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place if the block succeeds."""
    with replacing_all([path]) as (temporary,), naming_errors(path):
        yield temporary


def check_not_input(path: str | os.PathLike[str], *inputs: str | os.PathLike[str] | None) -> None:
    if os.path.exists(path) and any(one and os.path.exists(one) and os.path.samefile(path, one) for one in inputs):
        raise InputError(f"{os.fspath(path)!r} is an input, and will not be overwritten. Choose another name.")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {str(path)!r}: {error.strerror}.") from error
