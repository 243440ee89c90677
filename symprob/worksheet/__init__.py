"""Worksheets: problems stated as a textbook would, and questions about them."""

from collections.abc import Callable, Iterator
from pathlib import Path

from symprob import limits
from symprob.errors import Invalid, SymprobError, own_error
from symprob.render.document import Block, Heading, Premise, Prose, Result
from symprob.tables.worksheets import worksheet_text
from symprob.worksheet.parser import parsed
from symprob.worksheet.scope import Scope
from symprob.worksheet.source import Source, sources
from symprob.worksheet.statements import answer, is_question, state

# A longer statement that was stopped may have been stopped in the parser.
_QUICK_TO_PARSE = 10_000


def solve(worksheet: str | Path) -> list[Result]:
    """The result of each question, and of each statement that fails, in a worksheet's text or in the file at a Path.

    >>> [(result.status, result.value) for result in solve("X ~ Die(6)\\nE(X)")]
    [('ok', 7/2)]
    """
    return [block for block in blocks(worksheet) if isinstance(block, Result)]


def blocks(worksheet: str | Path) -> Iterator[Block]:
    """The worksheet as a document: titles, prose, premises and results."""
    if isinstance(worksheet, Path):
        parts = read(worksheet_text(worksheet), str(worksheet), worksheet.parent)
    else:
        parts = read(worksheet)
    return (block for _, block in parts)


def read(
    text: str,
    file: str = "",
    folder: Path = Path(),
    starting: Callable[[Source], object] = lambda source: None,
    stopped: tuple[int, SymprobError] | None = None,
) -> Iterator[tuple[Source, Block]]:
    """Each block with its source. `starting` hears of each statement before it runs.

    To take up a run that was `stopped` at a line for some reason, only the premises of that problem are read again.
    """
    if len(text) > limits.WORKSHEET_BYTES:
        raise Invalid("worksheet.too_long", limit=str(limits.WORKSHEET_BYTES))
    parts = list(sources(text))
    stop, reason = stopped or (0, None)
    first = max((part.line for part in parts if part.kind == "title" and part.line <= stop), default=0)
    scope: Scope | None = Scope(folder)
    for source in (part for part in parts if part.line >= first):
        if source.kind == "title":
            scope = Scope(folder)
            yield source, Heading(source.text)
        elif scope is not None and source.kind == "prose":
            yield source, Prose(source.text)
        elif scope is not None:
            starting(source)
            block, asked = _run(source, file, scope, source.line < stop, reason if source.line == stop else None)
            if isinstance(block, Result) and not asked:
                scope = None
            yield source, block


def _run(source: Source, file: str, scope: Scope, answered: bool, reason: SymprobError | None) -> tuple[Block, bool]:
    """The statement's block, and whether it was a question, whose failure harms nothing after it."""
    asked, text = False, " ".join(part.strip() for part in source.text.split("\n"))
    try:
        if reason and len(source.code) > _QUICK_TO_PARSE:
            raise reason
        asked = is_question(statement := parsed(source.code))
        if reason:
            raise reason
        if not asked:
            kind, written = state(statement, scope)
            return Premise(text, written, kind), False
        return Result(text, file, source.line, None if answered else answer(statement, scope)), True
    except Exception as fault:
        error = own_error(fault)
    line, column, typed = source.place(error.offset or len(source.text) - len(source.text.lstrip()))
    return Result(text, file, source.line, error=error, source_line=typed, error_line=line, column=column), asked
