"""Writing files so that a failure leaves the old one as it was."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from symprob.errors import Invalid, cause_of


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file whose bytes take the place of `path` if the block ends well. A device or a pipe is written directly."""
    named = Path(path).expanduser()
    try:
        # /dev/stdout may lead to a regular file, which the shell holds open.
        if named.exists() and (not named.is_file() or named.parent in (Path("/dev"), Path("/dev/fd"))):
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
