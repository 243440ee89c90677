"""The ranges that symbols must have for the laws that use them to be valid, such as 0 ≤ p ≤ 1 in Bernoulli(p)."""

from collections.abc import Iterable, Iterator

import sympy as sp
from sympy.core.relational import Relational

from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import first_integer_from, is_infinite, signum
from symprob.exact.logic import SIGNS, Choice, all_of, any_of, compare, conjuncts, negation, strictly, substituted
from symprob.families.by_formula import Improper, Mass
from symprob.families.copies import Copies
from symprob.families.differing_terms import UnlikeTerms
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import ListedDistribution, Switch
from symprob.model.data.row_law import RowLaw
from symprob.model.facts import Unknown
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.model import MOST_CHOICES_IN_PARAMETER, MOST_PARENTS_AT_CORNERS

_ARGUMENT = sp.Dummy("t", real=True)


def distinct_laws(variables: Iterable[Variable]) -> list[Distribution]:
    """The variables' laws, with one that several of them share taken once."""
    return list({id(variable.law): variable.law for variable in variables}.values())


def branch_laws(variables: Iterable[Variable]) -> list[Distribution]:
    """The different laws of the variables, with each choice between laws opened up."""
    found: dict[int, Distribution] = {}
    pending = distinct_laws(variables)[::-1]
    while pending:
        law = pending.pop()
        if isinstance(law, Switch):
            pending += [law.otherwise, law.then]
        elif isinstance(law, RowLaw):
            pending += law.laws[::-1]
        else:
            found[id(law)] = law
            pending += [law.law] if isinstance(law, Copies) and not isinstance(law, UnlikeTerms) else []
    return list(found.values())


def improper_variables(variables: Iterable[Variable]) -> list[Variable]:
    """The variables that have an improper prior, in some case at least."""
    return [
        v for v in variables if isinstance(v.law, Improper) or (isinstance(v.law, Switch) and has_improper_law([v]))
    ]


def has_improper_law(variables: Iterable[Variable]) -> bool:
    return any(isinstance(law, Improper) for law in branch_laws(variables))


def nonrandom_symbols(law: Distribution) -> set[sp.Symbol]:
    """The symbols in a law's parameters that are not random."""
    return {symbol for symbol in law.free_symbols if not isinstance(symbol, Variable)}


def validity_conditions(variables: Iterable[Variable]) -> list[sp.Basic]:
    """Conditions on symbols alone under which the variables' laws are valid."""
    return [condition for law in distinct_laws(variables) for condition in law_conditions(law)]


def law_conditions(law: Distribution) -> list[sp.Basic]:
    """Conditions on the law's symbols alone under which it is valid."""
    if isinstance(law, RowLaw):
        return [condition for column in law.laws for condition in law_conditions(column)]
    own, inherited = [], []
    for case, condition in _requirements(law) if nonrandom_symbols(law) else ():
        parents = variables_in(condition)
        fixed = all_of(part for part in conjuncts(case) if not variables_in(part))
        if not parents and (condition.free_symbols or case is sp.true):
            own += [] if _holds_at_any_argument(condition) else _implied_by_case(fixed, [condition])
        elif isinstance(condition, Relational) and condition.free_symbols - set(parents):
            inherited += _implied_by_case(fixed, _for_all_values(condition, parents, case))
    # Nobody who writes Poisson(a*X) for a normal X means that a is 0: it is the prior that has to give way.
    if inherited and Assumptions().assuming(*(strictly(c) for c in inherited if c.free_symbols)).empty:
        return own
    return own + inherited


def _holds_at_any_argument(condition: sp.Basic) -> bool:
    """Whether a condition holds whatever its one function is applied to, as 1/(1 + exp(t)) ≤ 1 does in a regression."""
    functions = condition.atoms(sp.exp, sp.erf)
    if len(functions) != 1:
        return False
    return bool(Assumptions().holds(substituted(condition, {node: node.func(_ARGUMENT) for node in functions})))


def _implied_by_case(case: sp.Basic, conditions: list[sp.Basic]) -> list[sp.Basic]:
    """That the conditions hold wherever the symbols are in a case."""
    if case is sp.true:
        return conditions
    return [any_of([negation(case), c]) for c in conditions if not Assumptions().assuming(case).holds(c)]


def _requirements(law: Distribution) -> Iterator[tuple[sp.Basic, sp.Basic]]:
    """Each condition on the parameters, with the case of the law's choices in which it applies."""
    for branch, leaf in law.branches():
        for condition in conjuncts(leaf.requirement()):
            yield from _split_on_random_choices(condition, branch)


def _split_on_random_choices(expression: sp.Basic, case: sp.Basic) -> Iterator[tuple[sp.Basic, sp.Basic]]:
    """The expression in each case of its random choices."""
    nodes = sp.preorder_traversal(expression)
    choice = next((node for node in nodes if isinstance(node, Choice) and variables_in(node.condition)), None)
    if choice is None or _is_wide_sum(expression):
        yield case, expression
        return
    for holds, test in ((sp.true, choice.condition), (sp.false, negation(choice.condition))):
        if negation(test) not in conjuncts(case):
            yield from _split_on_random_choices(
                substituted(expression, {choice.condition: holds}), all_of([case, test])
            )


def _is_wide_sum(expression: sp.Basic) -> bool:
    """Whether it counts so many events that their cases cannot be gone through."""
    return any(
        sum(term.has(Choice) for term in total.args) > MOST_CHOICES_IN_PARAMETER for total in expression.atoms(sp.Add)
    )


def may_be_invalid(law: Distribution) -> bool:
    """Whether the law's validity depends on the values of its parents."""
    return bool(variables_in(law.requirement(), *(size for size in law.whole_parameters() if not size.is_integer)))


def integer_symbols(law: Distribution) -> set[sp.Symbol]:
    """The symbols that the law makes integers."""
    found = set()
    for parameter in (*law.whole_parameters(), *_counting_ends(law)):
        loose = [s for s in parameter.free_symbols if not s.is_integer and not isinstance(s, Variable)]
        as_integers = {symbol: sp.Dummy(integer=True) for symbol in loose}
        if loose and substituted(parameter, as_integers).is_integer:
            found |= set(loose)
    return found


def _counting_ends(law: Distribution) -> list[sp.Expr]:
    """The ends of a mass function's support that its formula uses too; it totals 1 only where they are whole."""
    if not isinstance(law, Mass) or law.formula.has(Unknown, sp.floor, sp.ceiling):
        return []
    bounds = [part for part in conjuncts(law.region) if part.is_Relational and part.has(*law.variables)]
    ends = [side for bound in bounds for side in bound.args if not side.has(*law.variables)]
    return [end for end in ends if end.free_symbols <= law.formula.free_symbols]


def _for_all_values(condition: Relational, parents: list[Variable], case: sp.Basic) -> list[sp.Basic]:
    """What makes an inequality that is linear in its parents hold throughout a case; nothing if it cannot."""
    allowed = SIGNS[condition.rel_op]
    gaps = [(condition.lhs - condition.rhs) * (1 if 1 in allowed else -1)]
    sign = ">=" if 0 in allowed else ">"
    for parent in parents[:MOST_PARENTS_AT_CORNERS]:
        if (ends := _parent_ends(parent, case)) is None or any(gap.diff(parent).has(parent) for gap in gaps):
            return []
        gaps = [
            gap.diff(parent) * signum(end) if is_infinite(end) else substituted(gap, {parent: end})
            for gap in gaps
            for end in ends
        ]
    # At an end that has no probability, a strict inequality may be an equality.
    needed = [compare(gap, sign if gap.free_symbols else ">=", 0) for gap in gaps]
    return [] if sp.false in needed or variables_in(*needed) else needed


def _parent_ends(parent: Variable, case: sp.Basic) -> tuple[sp.Expr, ...] | None:
    """The least and greatest values of a random parameter within a case; None if they are not known numbers."""
    law = parent.law
    if isinstance(law, ListedDistribution) and all(value.is_number for value in law.values):
        values = [value for value in law.values if substituted(case, {parent: value}) is not sp.false]
        return (min(values), max(values)) if values else None
    if not isinstance(law, Family) or not all(end.is_number for end in law.bounds()):
        return None
    inside = Assumptions().assuming(case, law.support(parent)).interval(parent)
    if not isinstance(inside, sp.Interval):
        return tuple(inside) or None
    if not law.discrete:
        return inside.start, inside.end
    low = first_integer_from(inside.start, not inside.left_open, 1)
    return low, first_integer_from(inside.end, not inside.right_open, -1)
