"""From rendered pieces to a whole document or a file. Importing this does not import sympy."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Protocol

from symprob.errors import Invalid
from symprob.files import write_atomically
from symprob.render.document import Options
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
    """The module of a format that is set on pages."""

    def style(self, options: Options) -> Style: ...

    def piece(self, element: Element, options: Options) -> str: ...

    def framed(self, body: str, options: Options) -> str: ...


def writer(format: str) -> Writer:
    """The module that writes a format, which is loaded only now."""
    if format not in FORMATS:
        raise Invalid("render.option", name="format", value=str(format), known=", ".join(FORMATS))
    module: Writer = import_module(f"symprob.render.{format}")
    return module


def format_of(path: str | Path) -> str:
    """The format that a file's suffix asks for; a PDF is made from LaTeX."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise Invalid("render.suffix", path=str(path), known=", ".join(SUFFIXES))
    return SUFFIXES[suffix]


def assembled(pieces: Iterable[str], format: str, options: Options) -> str:
    """The pieces as one document."""
    body = "".join(pieces)
    return body if format == "json" else writer(format).framed(body, options)


def write(pieces: Iterable[str], path: str | Path, format: str, options: Options) -> None:
    """Write the pieces to a file: compiled if it is a PDF, and with its figures beside it if it is Markdown."""
    path = Path(path)
    if path.suffix.lower() == ".pdf":
        from symprob.render.pdf import compiled

        write_atomically(path, compiled(assembled(pieces, format, Options(options.lang))))
        return
    document = assembled(pieces, format, options)
    if format == "markdown":
        from symprob.render.markdown import with_side_files

        document, figures = with_side_files(document, path.stem)
        for name, content in figures.items():
            write_atomically(path.with_name(name), content)
    write_atomically(path, document.encode())
