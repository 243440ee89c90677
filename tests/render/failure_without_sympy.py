"""A program that renders a failure in every format, and prints whether that loaded sympy."""

import sys

from symprob.errors import Unsolved
from symprob.render import frames, pdf, render_block  # noqa: F401
from symprob.render.document import Options, Result

if __name__ == "__main__":
    for format in frames.FORMATS:
        piece = render_block(Result("E(X)", error=Unsolved("inference.no_method")), format, Options())
        assert "No method" in frames.assembled([piece], format, Options())
    print("sympy" in sys.modules)
