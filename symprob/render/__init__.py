"""Answers and worksheets as text, LaTeX, HTML, Markdown and JSON. Importing this does not import sympy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symprob.render import formats, json
from symprob.render.block_elements import elements_of
from symprob.render.document import Block, Heading, RenderOptions, Result

if TYPE_CHECKING:
    from symprob.derivation.answer import Answer
    from symprob.derivation.steps import Step


def render_block(block: Block, format: str, options: RenderOptions, earlier: Sequence[Block] | None = ()) -> str:
    """One block as a piece of a document. `earlier` are its problem's blocks before it; None if it stands alone."""
    if format == "json":
        return json.json_line(block, options)
    writer = formats.writer(format)
    elements = elements_of(block, options, writer.style(options), earlier)
    return "".join(writer.render_element(element, options) for element in elements)


def render_blocks(blocks: Iterable[Block], format: str, options: RenderOptions) -> Iterator[str]:
    """The blocks of a worksheet, each as a piece of a document."""
    earlier: list[Block] = []
    for block in blocks:
        earlier = [] if isinstance(block, Heading) else earlier
        yield render_block(block, format, options, earlier)
        earlier.append(block)


def render_answer(answer: Answer, format: str = "text", **options: Any) -> str:
    """One answer with its derivation, as a whole document."""
    chosen = RenderOptions(**options)
    return formats.assemble_document([render_block(Result("", answer=answer), format, chosen, None)], format, chosen)


def render_steps(steps: Iterable[Step], format: str) -> str:
    """Steps that answer no question, such as those that describe a model."""
    from symprob.render.solution import SolutionWriter

    options, writer = RenderOptions(), formats.writer(format)
    solution = SolutionWriter.styled(options, writer.style(options))
    return "".join(writer.render_element(solution.paragraph("premise", "", said), options) for said in steps)


def save(blocks: Iterable[Block | Answer], path: str | Path, **options: Any) -> None:
    """Write answers, or the blocks of a worksheet, to a file in the format that its suffix names.

    `options` are those of `Answer.render`.

    >>> from tempfile import TemporaryDirectory
    >>> from symprob import Die, E, rv
    >>> folder = TemporaryDirectory()
    >>> path = Path(folder.name, "die.md")
    >>> save([E(rv("X", Die(6)))], path)
    >>> "3.5" in path.read_text("utf-8")
    True
    >>> folder.cleanup()
    """
    chosen, format = RenderOptions(**options), formats.format_of_path(path)
    every = (block if isinstance(block, Block) else Result("", answer=block) for block in blocks)
    formats.write_document(list(render_blocks(every, format, chosen)), path, format, chosen)
