"""What follows from how a model was built: independence, exchangeability, marginal laws and supports."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, listed, relation, show
from symprob.errors import NoMethod
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number, sort_key
from symprob.exact.linked_groups import linked_groups
from symprob.exact.logic import Choice
from symprob.families.distribution import Distribution, Family, Outcomes
from symprob.families.listed_laws import Draw, Switch
from symprob.families.vectors import Vector
from symprob.families.without_formula import UnnamedLaw
from symprob.model.facts import BareEventLaw
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, variables_in

# Only facts can make bare events independent, so they all count as one draw.
_BARE_EVENTS = sp.Dummy("events")


def underlying_draws(*expressions: sp.Basic) -> set[Variable]:
    """One variable for each draw that the expressions depend on; those with none in common are independent."""
    variables = ancestry(variables_in(*expressions))
    return {_BARE_EVENTS if isinstance(v.law, BareEventLaw) else v.siblings[0] for v in variables}


def independent_groups(items: Iterable[sp.Basic]) -> list[list[sp.Basic]]:
    """The items in as many mutually independent groups as possible, in order: groups share no draw."""
    return linked_groups(items, underlying_draws)


def dependent_pairs(left: Iterable[sp.Expr], right: Iterable[sp.Expr]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """The pairs of terms that share a draw, found without going through all pairs."""
    users: dict[Variable, dict[int, sp.Expr]] = {}
    for place, term in enumerate(right):
        for source in underlying_draws(term):
            users.setdefault(source, {})[place] = term
    for term in left:
        partners = {user for source in underlying_draws(term) for user in users.get(source, {}).items()}
        yield from ((term, partner) for _, partner in sorted(partners))


def parents_in(variables: Sequence[Variable]) -> set[Variable]:
    """The variables on which the laws of these depend."""
    return {parent for variable in variables for parent in variable.parents}


def marginal_given_parents(variable: Variable) -> Distribution | None:
    """The marginal law of the variable, given its parents."""
    if len(variable.siblings) == 1:
        return variable.law
    return variable.law.marginal(variable.position) if isinstance(variable.law, Vector) else None


def family_formula(law: Distribution | None, fact: Callable[[Distribution], sp.Expr | None]) -> sp.Expr | None:
    """A family's fact, such as its mean; for a choice between laws, the choice between their facts."""
    if isinstance(law, Switch):
        then, otherwise = family_formula(law.then, fact), family_formula(law.otherwise, fact)
        return None if then is None or otherwise is None else Choice(law.condition, then, otherwise)
    return fact(law) if isinstance(law, Family | UnnamedLaw) else None


def ranges_with_supports(problem: Problem, *expressions: sp.Basic) -> Assumptions:
    """The ranges of the symbols, and of the variables that the expressions depend on."""
    variables = [v for v in ancestry(variables_in(*expressions)) if not v.labels]
    return problem.ranges.assuming(*(variable.support for variable in variables))


def exchangeability_key(expressions: Sequence[sp.Basic]) -> object:
    """A key that expressions share if they differ only by exchanging independent copies, or draws from one urn."""
    numbers: dict[object, int] = {}

    def shape(part: sp.Basic) -> object:
        if not isinstance(part, Variable) or isinstance(part.law, BareEventLaw):
            return (part.func, *map(shape, part.args)) if part.args else part
        if part.parents:
            # Exchanging another variable might change this one's law.
            numbers[None] = 0
        draw = numbers.setdefault(("draw", part.siblings[0]), len(numbers))
        position = numbers.setdefault(part, len(numbers)) if isinstance(part.law, Draw) else part.position
        return part.law, draw, position

    shapes = tuple(map(shape, expressions))
    return tuple(expressions) if None in numbers and len(variables_in(*expressions)) > 1 else shapes


def moment_key(problem: Problem, expressions: Sequence[sp.Basic]) -> object:
    """The same for expressions that must have the same moments. Evidence may tell apart any two."""
    return tuple(expressions) if problem.has_evidence else exchangeability_key(expressions)


def urn_sequences(urn: Draw, draws: int) -> Outcomes:
    """Each sequence of draws without replacement, with its probability. Symbolic entries may yet prove equal."""
    found: Outcomes = []
    for places in product(range(len(urn.values)), repeat=draws):
        left = ((urn.weights[p] - places[:turn].count(p)) / (urn.size - turn) for turn, p in enumerate(places))
        found.append((sp.Tuple(*(urn.values[place] for place in places)), sp.Mul(*left)))
    return found


def distributed_as(problem: Problem, law: Distribution, *subject: Any) -> Formula:
    """`X ~ law`. Whatever was put into the laws stands after a bar, and then so do the law's random parameters."""
    if not problem.supposed:
        return relation(*subject, "~", law)
    parents = [show(parent) for parent in variables_in(*law.free_symbols)]
    return relation(
        *subject, "|", listed([*(x for x in parents if x not in problem.supposed), *problem.supposed]), "~", law
    )


def row_order(values: Iterable[sp.Basic]) -> list[Any]:
    """A key that sorts rows of a table by their numbers, and leaves labels in the order they came."""
    return [sort_key(value if is_number(value) else 0) for value in values]


def require_joint_law(problem: Problem, *targets: sp.Basic) -> None:
    """Raise `Unsolved` unless the declared laws give the joint law: there is no bare event, and no sample."""
    if problem.samples or any(isinstance(variable.law, BareEventLaw) for variable in problem.variables(*targets)):
        raise NoMethod()


def are_exchangeable(terms: Sequence[sp.Basic]) -> bool:
    """Whether the terms differ only by exchanging independent copies, or draws from one urn."""
    return len({exchangeability_key([term]) for term in terms}) == 1


def are_independent(terms: Sequence[sp.Basic]) -> bool:
    return len(independent_groups(terms)) == len(terms)
