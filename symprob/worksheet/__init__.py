"""Running worksheets, which state problems as a textbook would and ask questions about them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from symprob import limits
from symprob.derivation.answer import Answer
from symprob.errors import Invalid, SymprobError, Undefined, Unsolved, own_error
from symprob.model.dependence import not_dependent
from symprob.render.document import Block, Heading, Premise, Prose, Result
from symprob.tables.worksheet_files import folder_of, worksheet_text
from symprob.thresholds.worksheet import QUICK_TO_PARSE_CHARACTERS
from symprob.worksheet.folders import Folders
from symprob.worksheet.long_loops import starts_long_chain
from symprob.worksheet.premise_context import in_context
from symprob.worksheet.scope import Scope
from symprob.worksheet.statements.execution import answer_question, is_question, state_premise
from symprob.worksheet.syntax.parser import parse_statement
from symprob.worksheet.syntax.source import WorksheetPart, split_worksheet

if TYPE_CHECKING:
    from symprob.checking import Verdict

Checker = Callable[[Sequence[Answer | Undefined]], "Verdict"]
"""Gives one verdict on the outcomes of a statement."""


def solve(worksheet: str | Path, *, allow_read: str | Path | Sequence[str | Path] = ()) -> list[Result]:
    """The result of each question, and of each statement that fails, in a worksheet's text or in the file at a Path.

    It may read tables below its own folder, the current one, and the folder or folders of `allow_read`.

    >>> [(result.status, result.value) for result in solve("X ~ Die(6)\\nE(X)")]
    [('ok', 7/2)]
    """
    return [block for block in blocks(worksheet, allow_read=allow_read) if isinstance(block, Result)]


def blocks(worksheet: str | Path, *, allow_read: str | Path | Sequence[str | Path] = ()) -> Iterator[Block]:
    """The worksheet as a document: titles, prose, premises and results."""
    allowed = [allow_read] if isinstance(allow_read, str | Path) else allow_read
    if isinstance(worksheet, Path):
        parts = run_worksheet(worksheet_text(worksheet), str(worksheet), folder_of(worksheet), allowed=allowed)
    else:
        parts = run_worksheet(worksheet, allowed=allowed)
    return (block for _, block in parts)


def run_worksheet(
    text: str,
    file: str = "",
    folder: Path = Path(),
    starting: Callable[[WorksheetPart], object] = lambda source: None,
    stopped: tuple[int, SymprobError | None] | None = None,
    *,
    allowed: Sequence[str | Path] = (),
    checker: Checker | None = None,
) -> Iterator[tuple[WorksheetPart, Block]]:
    """Run the worksheet, and yield each block with its source. `starting` hears of each statement before it runs.

    To take up a run that was `stopped` at a line, only the premises of that problem are read again. The line fails
    for the reason that is given with it, and is tried again if there is none.
    """
    if len(text) > limits.WORKSHEET_BYTES:
        raise Invalid("worksheet.too_long", limit=str(limits.WORKSHEET_BYTES))
    parts, folders = list(split_worksheet(text)), Folders(folder, allowed)
    stop, reason = stopped or (0, None)
    first = max((part.line for part in parts if part.kind == "title" and part.line <= stop), default=0)
    scope: Scope | None = Scope(folders, starts_long_chain(parts))
    premises: list[WorksheetPart] = []
    for place, source in enumerate(parts):
        if source.line < first:
            continue
        if source.kind == "title":
            scope, premises = Scope(folders, starts_long_chain(islice(parts, place + 1, None))), []
            yield source, Heading(source.text)
        elif scope is not None and source.kind == "prose":
            yield source, Prose(source.text)
        elif scope is not None:
            starting(source)
            scope.answers.clear()
            answered, failure = source.line < stop, reason if source.line == stop else None
            block, asked = _run_statement(source, file, scope, answered, failure)
            if scope.keeps_loops and isinstance(block, Result) and block.error and not failure:
                scope = Scope(folders, verdicts=scope.verdicts)
                block, asked = _run_again([*premises, source], file, scope)
            premises += [] if asked else [source]
            if isinstance(block, Premise):
                block = in_context(block, parts, place)
            if checker:
                block = _with_verdict(block, source, file, scope, checker)
            if isinstance(block, Result) and not asked:
                scope = None
            yield source, block


def _run_statement(
    source: WorksheetPart, file: str, scope: Scope, answered: bool, reason: SymprobError | None
) -> tuple[Premise | Result, bool]:
    """The statement's block, and whether it was a question, whose failure harms nothing after it."""
    asked = False
    try:
        if reason and len(source.code) > QUICK_TO_PARSE_CHARACTERS:
            raise reason
        asked = is_question(statement := parse_statement(source.code))
        if reason:
            raise reason
        if not asked:
            kind, written = state_premise(statement, scope)
            return Premise(
                source.one_line, written, kind, not_dependent(scope.evidence.declared, scope.evidence.facts)
            ), False
        return Result(source.one_line, file, source.line, None if answered else answer_question(statement, scope)), True
    except Exception as fault:
        return _failure(source, file, own_error(fault)), asked


def _run_again(sources: list[WorksheetPart], file: str, scope: Scope) -> tuple[Premise | Result, bool]:
    """The outcome of the last of these statements, or of the first that fails, in a new scope."""
    for source in sources:
        scope.answers.clear()
        block, asked = _run_statement(source, file, scope, False, None)
        if isinstance(block, Result):
            break
    return block, asked


def _failure(source: WorksheetPart, file: str, error: SymprobError) -> Result:
    if error.worksheet_key:
        error = type(error)(error.worksheet_key, **error.words).at(error.offset)
    error.interface = "worksheet"
    line, column, typed = source.place(error.offset or len(source.text) - len(source.text.lstrip()))
    return Result(source.one_line, file, source.line, error=error, source_line=typed, error_line=line, column=column)


def _with_verdict(
    block: Premise | Result, source: WorksheetPart, file: str, scope: Scope, checker: Checker
) -> Premise | Result:
    """The block with its verdict, which covers the answers inside the statement and in the premises above it.

    A statement with a refuted answer fails, so that the answer is neither shown nor used.
    """
    # Late, so that those who check nothing do not load the checker.
    from symprob.checking.verdict import worst
    from symprob.worksheet.verdicts import inherited_verdict

    outcomes: list[Answer | Undefined] = [*scope.answers]
    if isinstance(block, Result):
        outcome = block.error if isinstance(block.error, Undefined) else block.answer
        if outcome is None:
            return block
        outcomes.append(outcome)
    outcomes = [outcome for outcome in outcomes if not _is_figure(outcome)]
    if not outcomes:
        return block
    verdict = worst([checker(outcomes), *scope.verdicts])
    if verdict.status == "refuted":
        return replace(_failure(source, file, Unsolved("worksheet.withheld", reason=verdict.reason)), verdict=verdict)
    if isinstance(block, Premise):
        scope.verdicts = [verdict if verdict in scope.verdicts else inherited_verdict(verdict)]
        return block
    return block if _is_figure(block.answer) else replace(block, verdict=verdict)


def _is_figure(outcome: Answer | Undefined | None) -> bool:
    return isinstance(outcome, Answer) and outcome.derived.value is None
