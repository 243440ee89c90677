"""Writing files so that a failure leaves the old one as it was."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from symprob.errors import Invalid, cause_of


def is_stream(path: Path) -> bool:
    """Whether the path is that of a device or a pipe."""
    # /dev/stdout may lead to a regular file, which the shell holds open.
    return path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd")))


def time_of_change(path: Path) -> int | None:
    """When the file was last written, or None if it is not there."""
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def refuse_overwriting(path: str | Path, kept: Iterable[str | Path]) -> None:
    """Raise if writing to `path` would change one of the `kept` files, by whatever name or link."""
    written = os.path.expanduser(path)
    for other in map(os.path.expanduser, kept):
        if os.path.exists(written):
            same = os.path.isfile(other) and os.path.samefile(written, other)
        else:
            same = os.path.realpath(written) == os.path.realpath(other)
        if same:
            raise Invalid("tables.same_file", file=str(path))


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file whose bytes take the place of `path` if the block ends well. A device or a pipe is written directly."""
    named = Path(path).expanduser()
    try:
        if is_stream(named):
            with named.open("ab") as file:
                yield file
            return
        final = Path(os.path.realpath(named))
        draft = final.with_name(f".symprob-{secrets.token_hex(8)}")
        try:
            with draft.open("xb") as file:
                if final.exists():
                    # Replacing would get round a file's being read-only.
                    final.open("ab").close()
                    shutil.copymode(final, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Invalid("tables.cannot_write", file=str(path), cause=cause_of(error)) from None


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Make `data` the content of the file, whole or not at all."""
    with replacing(path) as file:
        file.write(data)
