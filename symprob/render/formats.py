"""Choosing an output format, joining rendered blocks into a document, and saving it. This does not import sympy."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Protocol

from symprob.errors import Invalid
from symprob.files import refuse_overwriting, write_atomically
from symprob.render.document import RenderOptions
from symprob.render.elements import Element, Style

SUFFIXES = {
    ".txt": "text",
    ".tex": "latex",
    ".pdf": "latex",
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".json": "json",
    ".jsonl": "json",
}
FORMATS = tuple(dict.fromkeys(SUFFIXES.values()))


class Writer(Protocol):
    """What the module of each format but JSON provides."""

    def style(self, options: RenderOptions) -> Style: ...

    def render_element(self, element: Element, options: RenderOptions) -> str: ...

    def render_document(self, body: str, options: RenderOptions) -> str: ...


def writer(format: str) -> Writer:
    """The module that writes a format. It is loaded only now, so that the command starts sooner."""
    module: Writer
    if format == "text":
        from symprob.render import text as module
    elif format == "latex":
        from symprob.render import latex as module
    elif format == "html":
        from symprob.render import html as module
    elif format == "markdown":
        from symprob.render import markdown as module
    else:
        raise Invalid("render.option", name="format", value=str(format), known=", ".join(FORMATS))
    return module


def format_of_path(path: str | Path) -> str:
    """The format that a file's suffix asks for; a PDF is made from LaTeX."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise Invalid("render.suffix", path=str(path), known=", ".join(SUFFIXES))
    return SUFFIXES[suffix]


def assemble_document(pieces: Iterable[str], format: str, options: RenderOptions) -> str:
    """The pieces as one document."""
    body = "".join(pieces)
    return body if format == "json" else writer(format).render_document(body, options)


def write_document(
    pieces: Iterable[str], path: str | Path, format: str, options: RenderOptions, kept: Collection[str | Path] = ()
) -> None:
    """Write the pieces to a file: compiled if it is a PDF, and with its figures beside it if it is Markdown.

    Nothing is written if any of it would take the place of a file that must be `kept`.
    """
    files = _file_contents(pieces, Path(path), format, options)
    for file in files:
        refuse_overwriting(file, kept)
    for file, content in files.items():
        write_atomically(file, content)


def _file_contents(pieces: Iterable[str], path: Path, format: str, options: RenderOptions) -> dict[Path, bytes]:
    if path.suffix.lower() == ".pdf":
        from symprob.render.pdf import compile_pdf

        return {path: compile_pdf(assemble_document(pieces, format, RenderOptions(options.lang)))}
    document, figures = assemble_document(pieces, format, options), dict[str, bytes]()
    if format == "markdown":
        from symprob.render.markdown import with_side_files

        document, figures = with_side_files(document, path.stem)
    return {path.with_name(name): content for name, content in figures.items()} | {path: document.encode()}
