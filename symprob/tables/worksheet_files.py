"""The text of a worksheet file. It is apart from the interpreter because the command's parent process reads it."""

import sys
from pathlib import Path

from symprob import limits
from symprob.errors import Invalid, cause_of
from symprob.files import is_stream
from symprob.tables.decoding import decoded


def folder_of(path: Path | None) -> Path:
    """The folder from which a worksheet's paths start: the current one, if it comes from a pipe."""
    return Path() if path is None or is_stream(path) else path.parent


def worksheet_text(path: Path | None) -> str:
    """The text of the file, or of standard input; no more is read than the limit allows."""
    try:
        with path.open("rb") if path else sys.stdin.buffer as file:
            data = file.read(limits.WORKSHEET_BYTES + 1)
    except OSError as error:
        raise Invalid("tables.cannot_read", file=str(path or "-"), cause=cause_of(error)) from None
    if len(data) > limits.WORKSHEET_BYTES:
        raise Invalid("worksheet.too_long", limit=str(limits.WORKSHEET_BYTES))
    return decoded(data) if data else ""
