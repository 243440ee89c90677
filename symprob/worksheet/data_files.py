"""Finding the data files that a worksheet names without running it, to watch them and never overwrite them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from symprob.worksheet.arguments import keywords
from symprob.worksheet.folders import Folders
from symprob.worksheet.syntax.parser import parse_statement
from symprob.worksheet.syntax.source import split_worksheet

_READERS = ("column", "NaiveBayes")


def tables_named(text: str, folders: Folders) -> Iterator[Path]:
    """Every table that the worksheet may read, even in a statement that a run does not reach."""
    for source in split_worksheet(text):
        if any(reader in source.code for reader in _READERS):
            # A fault is reported when the statement runs.
            with suppress(Exception):
                yield from map(folders.file, _file_names(source.code))


def _file_names(code: str) -> Iterator[str]:
    statement = parse_statement(code)
    for part in filter(None, (*statement.items, statement.right, *statement.loops)):
        for call in part.find_data("call"):
            callee, arguments = call.children
            if callee in _READERS:
                (file, *_), _ = keywords(arguments.children[0].children)
                name = str(file.children[0])
                yield name[1:-1] if file.data == "text" else name.strip("`")
