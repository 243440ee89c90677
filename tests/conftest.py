"""The half of tests/source/test_lint.py that needs types: while tests run, symprob may not order constants with `<`."""

import gc
import sys
from pathlib import Path

import sympy as sp

import symprob

SOURCE = str(Path(symprob.__file__).parent)


def refusing_irrationals(comparison):
    def compare(left, right):
        if left.is_number and getattr(right, "is_number", True) and not (left.is_Number and sp.S(right).is_Number):
            caller = sys._getframe(1)
            while caller.f_globals["__name__"] in ("sympy.core.numbers", "sympy.core.decorators"):
                caller = caller.f_back
            assert not caller.f_code.co_filename.startswith(SOURCE), f"{caller} must use symprob.exact.constants"
        return comparison(left, right)

    return compare


for name in ("__lt__", "__le__", "__gt__", "__ge__"):
    setattr(sp.Expr, name, refusing_irrationals(getattr(sp.Expr, name)))


def pytest_collection_finish():
    # sympy's caches make a large heap, which the collector would otherwise walk again and again.
    gc.freeze()
    gc.set_threshold(50_000)
