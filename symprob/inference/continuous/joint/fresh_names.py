"""Names for variables of integration, and for random variables that stand for parts of a question."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import Formula, relation, show
from symprob.exact.names import unused_name
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.problem import Problem
from symprob.model.variables import Variable


def names_for_parts(
    problem: Problem, targets: Sequence[sp.Basic], parts: Sequence[sp.Basic], stems: str = "TWVZSUQ"
) -> list[tuple[str, int | None]]:
    """A stem and an index for a new variable in place of each part: the part's own name, or else an unused one."""
    own = [own_name(problem, part) for part in parts]
    stem, several = unused_letter(problem, tuple(targets), stems), own.count(None) > 1
    return [name or (stem, own[: place + 1].count(None) if several else None) for place, name in enumerate(own)]


def own_name(problem: Problem, part: sp.Basic) -> tuple[str, int | None] | None:
    """The stem and the index by which the user calls the part, if it has them."""
    if isinstance(part, Variable):
        return part.stem, part.index
    return (letter, None) if (letter := problem.own_letter(part)) else None


def written_definition(problem: Problem, variable: Variable, part: sp.Basic) -> Formula:
    """`T = part`, or just `T` if that is what the part was called already."""
    return show(variable) if own_name(problem, part) else relation(variable, "=", problem.show(part))


def integration_variable(stem: str, index: int | None, taken: set[str], integer: bool = False) -> sp.Symbol:
    """A variable of integration, x for X if that is not taken. Its name is added to `taken`."""
    suffix = "" if index is None else str(index)
    spare = "kjmn" if integer else "tuvw"
    # The differential of d would be dd.
    own = [] if stem == "D" and not integer else [stem.lower()]
    name = unused_name([letter + suffix for letter in (*own, *spare)], taken)
    taken.add(name)
    return sp.Dummy(name, integer=True) if integer else sp.Dummy(name, real=True)


def value_symbols(
    problem: Problem, quantities: Sequence[sp.Basic], stem: str = "z", *, integer: bool = False
) -> tuple[sp.Symbol, ...]:
    """New symbols for the values of the quantities, named after them where they have names."""
    taken = {symbol.name for symbol in problem.symbols_used(quantities) if not isinstance(symbol, Variable)}
    taken |= {v.name.lower() for v in problem.variables(*quantities) if v not in quantities or v.name == v.name.lower()}
    return tuple(integration_variable(*(own_name(problem, q) or (stem, None)), taken, integer) for q in quantities)


def unused_integration_variable(problem: Problem, targets: Sequence[sp.Basic], stem: str) -> sp.Symbol:
    """A variable of integration whose name the user has not given to anything in the question."""
    return integration_variable(
        stem, None, {symbol.name for symbol in problem.symbols_used(targets) if not symbol.is_Dummy}
    )


def by_names(expression: sp.Basic) -> sp.Basic:
    """The expression with plain symbols for its variables of integration, so that a repeated step is seen to be one."""
    return expression.xreplace({x: sp.Symbol(x.name, **x.assumptions0) for x in expression.atoms(sp.Dummy)})
