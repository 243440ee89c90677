"""Exact answers to probability and estimation questions, with the working.

Names load on first use, so that the command's parent process never imports sympy.
"""

import typing
from importlib import import_module

from symprob import version

if typing.TYPE_CHECKING:
    from symprob.api import *

__version__ = version.VERSION


def __getattr__(name: str) -> typing.Any:
    from importlib.util import find_spec

    if name == "__all__":
        return __dir__()
    if name.startswith("_") or find_spec(f"symprob.{name}"):
        raise AttributeError(f"module 'symprob' has no attribute {name!r}")
    return getattr(import_module("symprob.api"), name)


def __dir__() -> list[str]:
    return [name for name in dir(import_module("symprob.api")) if not name.startswith("_")]


def load_ipython_extension(shell: typing.Any) -> None:
    """`%load_ext symprob` gives a notebook the `%%symprob` cell."""
    from symprob.notebook import cell_magic

    shell.register_magic_function(cell_magic, "cell", "symprob")
