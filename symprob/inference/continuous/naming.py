"""Names for the variables that stand for parts of a question."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import Defined, Formula, Name, relation, show
from symprob.inference.rules.closure import fresh_stem
from symprob.model.problem import Problem
from symprob.model.variables import Variable


def stand_ins(
    problem: Problem, targets: Sequence[sp.Basic], parts: Sequence[sp.Basic], stems: str = "TWVZSUQ"
) -> list[tuple[str, int | None]]:
    """For each part its own name or the user's name for it, or else one that the question does not use."""
    own = [_own_name(problem, part) for part in parts]
    stem, several = fresh_stem(problem, tuple(targets), stems), own.count(None) > 1
    return [name or (stem, own[: place + 1].count(None) if several else None) for place, name in enumerate(own)]


def _own_name(problem: Problem, part: sp.Basic) -> tuple[str, int | None] | None:
    if isinstance(part, Variable):
        return part.stem, part.index
    written = problem.names.get(part)
    named = isinstance(written, Defined) and isinstance(written.name, Name) and written.name.index is None
    return (written.name.name, None) if named else None


def defining(problem: Problem, variable: Variable, part: sp.Basic) -> Formula:
    """`T = part`, or just `T` if that is what the part was called already."""
    return show(variable) if _own_name(problem, part) else relation(variable, "=", problem.show(part))
