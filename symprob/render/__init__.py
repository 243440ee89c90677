"""Answers and worksheets as text, LaTeX, HTML, Markdown and JSON. Importing this does not import sympy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symprob.render import frames, json
from symprob.render.document import Block, Heading, Options, Result
from symprob.render.sheet import elements_of

if TYPE_CHECKING:
    from symprob.derivation.answer import Answer
    from symprob.derivation.steps import Step


def render_block(block: Block, format: str, options: Options, earlier: Sequence[Block] | None = ()) -> str:
    """One block as a piece of a document. `earlier` are its problem's blocks before it; None if it stands alone."""
    if format == "json":
        return json.line(block, options)
    writer = frames.writer(format)
    elements = elements_of(block, options, writer.style(options), earlier)
    return "".join(writer.render_element(element, options) for element in elements)


def pieces(blocks: Iterable[Block], format: str, options: Options) -> Iterator[str]:
    """The blocks of a worksheet, each as a piece of a document."""
    earlier: list[Block] = []
    for block in blocks:
        earlier = [] if isinstance(block, Heading) else earlier
        yield render_block(block, format, options, earlier)
        earlier.append(block)


def render_answer(answer: Answer, format: str = "text", **options: Any) -> str:
    """One answer with its derivation, as a whole document."""
    chosen = Options(**options)
    return frames.assembled([render_block(Result("", answer=answer), format, chosen, None)], format, chosen)


def render_steps(steps: Iterable[Step], format: str) -> str:
    """Steps that answer no question, such as those that describe a model."""
    from symprob.render.solution import Solution

    options, writer = Options(), frames.writer(format)
    solution = Solution.styled(options, writer.style(options))
    return "".join(writer.render_element(solution.paragraph("premise", "", said), options) for said in steps)


def save(blocks: Iterable[Block | Answer], path: str | Path, **options: Any) -> None:
    """Write answers, or the blocks of a worksheet, to a file in the format that its suffix names."""
    chosen, format = Options(**options), frames.format_of(path)
    every = (block if isinstance(block, Block) else Result("", answer=block) for block in blocks)
    frames.write(list(pieces(every, format, chosen)), path, format, chosen)
