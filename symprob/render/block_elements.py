"""A worksheet's blocks as elements of a page, with verdicts and errors. One without a formula needs no sympy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, TypeGuard

from symprob.errors import SymprobError, Undefined
from symprob.render.document import Block, Heading, Premise, Prose, RenderOptions, Result
from symprob.render.elements import Element, Paragraph, Runs, Style, Title, Verbatim
from symprob.render.typeset.characters import printable, text_width
from symprob.sentences import sentence

if TYPE_CHECKING:
    from symprob.render.solution import SolutionWriter

_FAULTS = {"unsolved": "render.is_unsolved", "invalid": "render.is_invalid"}
_VERDICT_MARKS = {
    "proved": "render.checked_exactly",
    "agrees numerically": "render.checked_numerically",
    "undecided": "render.unconfirmed",
}
_SOURCE_COLUMNS = 72


def elements_of(
    block: Block, options: RenderOptions, style: Style, earlier: Sequence[Block] | None
) -> Iterator[Element]:
    """What a block puts on the page, after the `earlier` blocks of its problem."""
    # Facts wait for the end of their run, to be listed in one sentence.
    facts = [*takewhile(_is_waiting, reversed(earlier or ()))][::-1]
    if _is_waiting(block):
        return
    if facts or _is_fact(block):
        stated = [fact for fact in (*facts, block) if _is_fact(fact)]
        yield from _solution_writer(options, style).facts(stated)
    if not _is_fact(block):
        yield from _own_elements(block, options, style, earlier)


def _is_fact(block: Block) -> TypeGuard[Premise]:
    return isinstance(block, Premise) and block.kind == "fact" and block.written is not None


def _is_waiting(block: Block) -> bool:
    return _is_fact(block) and block.followed


def _own_elements(
    block: Block, options: RenderOptions, style: Style, earlier: Sequence[Block] | None
) -> Iterator[Element]:
    match block:
        case Heading(title):
            yield Title(title)
        case Prose(text):
            yield Paragraph("prose", runs=(text,))
        case Premise(source, None):
            yield Paragraph("premise", runs=(source,))
        case Result(question, error=Undefined() as error):
            reason = _error_message(error, options, style)
            said = _undefined_paragraphs(question, reason, _question_label(options, earlier), options)
            yield from _solution_writer(options, style).model(None, earlier or ())
            yield from _with_verdict(said, block, options.lang)
        case Result(error=SymprobError() as error):
            yield _fault_paragraph(block, _error_message(error, options, style), options.lang)
        case _:
            solution = _solution_writer(options, style)
            if isinstance(block, Premise):
                yield solution.premise(block)
            elif block.answer is not None:
                said = solution.answered(block.answer, _question_label(options, earlier), earlier or ())
                yield from _with_verdict(said, block, options.lang)


def _solution_writer(options: RenderOptions, style: Style) -> "SolutionWriter":
    from symprob.render.solution import SolutionWriter

    return SolutionWriter.styled(options, style)


def _with_verdict(paragraphs: Iterable[Paragraph], result: Result, lang: str) -> list[Paragraph]:
    """A result's paragraphs, with a few words beside the answer on how it was checked."""
    *working, end = paragraphs
    if result.verdict is None:
        return [*working, end]
    mark = sentence(_VERDICT_MARKS[result.verdict.status], lang)
    if end.exhibits and end.label:
        return [*working, replace(end, label=sentence("render.answer_checked", lang).format(mark=mark))]
    if end.exhibits:
        return [*working, end, Paragraph("answer", runs=(mark,))]
    return [*working, replace(end, runs=(*end.runs, f" {mark}"))]


def _question_label(options: RenderOptions, earlier: Sequence[Block] | None) -> str:
    if earlier is None:
        return ""
    number = 1 + sum(isinstance(block, Result) for block in earlier)
    return sentence("render.question", options.lang).format(number=number)


def _error_message(error: SymprobError, options: RenderOptions, style: Style) -> Runs:
    if all(isinstance(word, str | SymprobError) for word in error.words.values()):
        return (error.message(options.lang),)
    return _solution_writer(options, style).reason(error)


def _undefined_paragraphs(question: str, reason: Runs, label: str, options: RenderOptions) -> Iterator[Paragraph]:
    from symprob.render.typeset.question_text import typeset_source

    verdict = sentence("render.is_undefined", options.lang)
    if options.only_answers:
        yield Paragraph("answer", runs=(typeset_source(question), f": {verdict} ", *reason))
        return
    before, _, after = sentence("render.ask", options.lang).partition("{subject}")
    yield Paragraph("question", label, (before, typeset_source(question), after))
    if not options.questions_only:
        yield Paragraph("answer", verdict, reason)


def _fault_paragraph(result: Result, reason: Runs, lang: str) -> Paragraph:
    place = ":".join(str(part) for part in (result.file, result.error_line or result.line, result.column) if part)
    # An error about a whole file may name it itself.
    place = "" if not result.line and result.error and "file" in result.error.words else place
    lines = _with_caret(result.source_line or result.question, result.column if result.source_line else 0)
    runs = (f"{place}: ", *reason) if place else reason
    return Paragraph("fault", sentence(_FAULTS[result.status], lang), runs, (Verbatim(lines),) if any(lines) else ())


def _with_caret(line: str, column: int) -> tuple[str, ...]:
    """The part of a line around a column, with a caret under that column."""
    before, after = printable(line[: max(column - 1, 0)]), printable(line[max(column - 1, 0) :]).rstrip()
    if text_width(before + after) > _SOURCE_COLUMNS:
        before = _clipped(before[::-1], _SOURCE_COLUMNS // 2)[::-1]
        after = _clipped(after, _SOURCE_COLUMNS - text_width(before))
    return (before + after, " " * text_width(before) + "^") if column else (after,)


def _clipped(text: str, columns: int) -> str:
    if text_width(text) <= columns:
        return text
    text = text[:columns]
    while text_width(text) >= columns:
        text = text[:-1]
    return text + "…"
