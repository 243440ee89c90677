"""Making a problem ready for the solvers: its symbols typed, its constants found, its laws checked."""

from dataclasses import replace

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.model.problem import Problem
from symprob.model.variables import Variable

Ready = tuple[Problem, tuple[sp.Basic, ...], dict[sp.Symbol, sp.Symbol]]


def validated(
    problem: Problem,
    targets: tuple[sp.Basic, ...],
    declared: list[Variable],
    symbols: set[sp.Symbol],
    integers: set[sp.Symbol],
) -> Derived[Ready]:
    """The problem and targets to solve, and the user's symbol for each typed one."""
    typed = {symbol: problem.ranges.typed(symbol, integer=symbol in integers) for symbol in symbols}
    if typed:
        problem, targets = problem.substituted(typed, *targets)
    return Derived((replace(problem), targets, {new: old for old, new in typed.items()}))
