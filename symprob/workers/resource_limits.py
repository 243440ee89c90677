"""Limits on the worker process's lifetime, memory and size of numbers. None touches a Python user's process."""

import ctypes
import math
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from symprob import limits
from symprob.errors import Unsolved

_PR_SET_PDEATHSIG = 1


def cap_lifetime() -> None:
    """Have the system end this process with its parent, even inside a library call that holds the interpreter lock."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def cap_memory() -> None:
    """Have an allocation past the limit fail, where the system can."""
    # numpy's linear algebra would otherwise set memory aside for every core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if sys.platform != "win32":
        import resource

        # A lower limit is already in force if this fails.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (limits.MEMORY_BYTES, limits.MEMORY_BYTES))


def cap_numbers() -> None:
    """Refuse at once a number that could not be worked out in any time limit.

    sympy multiplies out every power and factorial of numbers, in whichever method one arises, and has no such option.
    So the hooks by which it evaluates them are wrapped.
    """
    import sympy as sp

    for kind in (sp.Integer, sp.Rational):
        kind._eval_power = _capped(kind._eval_power, _power_digits)
    sp.factorial.eval = staticmethod(_capped(sp.factorial.eval, lambda n: _product_digits(n, n)))
    sp.binomial.eval = staticmethod(_capped(sp.binomial.eval, lambda n, k: _product_digits(n, k, n - k)))


def _capped(compute: Callable[..., Any], digits: Callable[..., int]) -> Callable[..., Any]:
    def guarded(*arguments: Any) -> Any:
        if all(argument.is_Rational for argument in arguments) and digits(*arguments) > limits.WORKING_DIGITS:
            raise Unsolved("command.number_too_large", limit=str(limits.WORKING_DIGITS))
        return compute(*arguments)

    return guarded


def _power_digits(base: Any, exponent: Any) -> int:
    return int(abs(exponent.p) * int(1000 * math.log10(max(abs(base.p), base.q))) // (1000 * exponent.q))


def _product_digits(largest: Any, *counts: Any) -> int:
    """About the length of a product of factors up to `largest`, as many as the least of the counts."""
    return min(map(int, counts)) * int(math.log10(max(int(largest), 1)))
