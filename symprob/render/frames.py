"""From rendered pieces to a whole document or a file. Importing this does not import sympy."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from symprob.errors import Invalid
from symprob.files import write_atomically
from symprob.render.document import Options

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


def writer(format: str) -> ModuleType:
    """The module that writes a format."""
    if format not in FORMATS:
        raise Invalid("render.option", name="format", value=str(format), known=", ".join(FORMATS))
    return import_module(f"symprob.render.{format}")


def format_of(path: str | Path) -> str:
    """The format that a file's suffix asks for; a PDF is made from LaTeX."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise Invalid("render.suffix", path=str(path), known=", ".join(SUFFIXES))
    return SUFFIXES[suffix]


def assembled(pieces: Iterable[str], format: str, options: Options) -> str:
    """The pieces as one document."""
    body = "".join(pieces)
    frame = getattr(writer(format), "framed", None)
    return str(frame(body, options)) if frame else body.lstrip("\n")


def write(pieces: Iterable[str], path: str | Path, format: str, options: Options) -> None:
    """Write the pieces to a file: compiled if it is a PDF, and with its figures beside it if it is Markdown."""
    path = Path(path)
    if path.suffix.lower() == ".pdf":
        from symprob.render.pdf import compiled

        write_atomically(path, compiled(assembled(pieces, format, Options(options.lang))))
        return
    document = assembled(pieces, format, options)
    if format == "markdown":
        document, figures = writer(format).with_side_files(document, path.stem)
        for name, content in figures.items():
            write_atomically(path.with_name(name), content)
    write_atomically(path, document.encode())
