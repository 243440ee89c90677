"""A program that renders a failure in every format, and prints whether that loaded sympy."""

import sys

from symprob.errors import Unsolved
from symprob.render import formats, pdf, render_block  # noqa: F401
from symprob.render.document import RenderOptions, Result

if __name__ == "__main__":
    for format in formats.FORMATS:
        piece = render_block(Result("E(X)", error=Unsolved("inference.no_method")), format, RenderOptions())
        assert "No method" in formats.assemble_document([piece], format, RenderOptions())
    print("sympy" in sys.modules)
