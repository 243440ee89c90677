"""The `%%symprob` cell of a notebook."""

from typing import Any

from symprob.errors import Invalid
from symprob.render import frames, pieces
from symprob.render.document import Options
from symprob.worksheet import blocks

_USAGE = "%%symprob [--lang zh] [--steps none|brief|full] [--digits N]"


def cell(line: str, worksheet: str) -> None:
    """Solve the cell as a worksheet: `%%symprob [--lang zh] [--steps none|brief|full] [--digits N]`."""
    from IPython.display import display

    options, solved = _options(line), list(blocks(worksheet))
    formats = {"text/plain": "text", "text/markdown": "markdown"}
    display({kind: frames.assembled(pieces(solved, f, options), f, options) for kind, f in formats.items()}, raw=True)


def _options(line: str) -> Options:
    words = line.replace("=", " ").split()
    chosen: dict[str, Any] = dict(zip((word.removeprefix("--") for word in words[::2]), words[1::2], strict=False))
    if len(words) % 2 or set(chosen) - {"lang", "steps", "digits"} or not chosen.get("digits", "1").isdecimal():
        raise Invalid("render.cell_usage", usage=_USAGE)
    chosen["digits"] = int(chosen.get("digits", Options.digits))
    return Options(**chosen)
