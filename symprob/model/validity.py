"""The range that a symbol has because the distributions that use it must be valid."""

from collections.abc import Iterable

import sympy as sp
from sympy.core.relational import Relational

from symprob.exact.logic import SIGNS, compare, conjuncts, strictly, substituted
from symprob.exact.ranges import Ranges
from symprob.families.custom import Mass
from symprob.families.distribution import Distribution, Family
from symprob.families.tables import Listing, Switch
from symprob.model.facts import Unknown
from symprob.model.variables import Variable, variables_in


def laws_of(variables: Iterable[Variable]) -> list[Distribution]:
    """The different laws of the variables, with each choice between laws opened up."""
    found: dict[int, Distribution] = {}
    pending = list({id(variable.law): variable.law for variable in variables}.values())[::-1]
    while pending:
        law = pending.pop()
        if isinstance(law, Switch):
            pending += [law.otherwise, law.then]
        else:
            found[id(law)] = law
    return list(found.values())


def symbols_of(law: Distribution) -> set[sp.Symbol]:
    return {symbol for symbol in law.free_symbols if not isinstance(symbol, Variable)}


def conditions_for(law: Distribution) -> list[sp.Basic]:
    """Conditions on the law's symbols alone under which it is valid."""
    own, inherited = [], []
    for condition in conjuncts(law.requirement()) if symbols_of(law) else ():
        parents = variables_in(condition)
        if not parents:
            own.append(condition)
        elif isinstance(condition, Relational) and condition.free_symbols - set(parents):
            inherited += _for_all_values(condition, parents)
    # Nobody who writes Poisson(a*X) for a normal X means that a is 0: it is the prior that has to give way.
    if inherited and Ranges().assuming(*(strictly(c) for c in inherited if c.free_symbols)).empty:
        return own
    return own + inherited


def may_be_invalid(law: Distribution) -> bool:
    """Whether the law's validity depends on the values of its parents."""
    return bool(variables_in(law.requirement(), *(size for size in law.whole_parameters() if not size.is_integer)))


def whole_symbols(law: Distribution) -> set[sp.Symbol]:
    """The symbols that the law makes integers."""
    found = set()
    for parameter in (*law.whole_parameters(), *_counting_ends(law)):
        loose = [
            symbol for symbol in parameter.free_symbols if not symbol.is_integer and not isinstance(symbol, Variable)
        ]
        as_integers = {symbol: sp.Dummy(integer=True) for symbol in loose}
        if loose and substituted(parameter, as_integers).is_integer:
            found |= set(loose)
    return found


def _counting_ends(law: Distribution) -> list[sp.Expr]:
    """The ends of a mass function's support that its formula uses too; it totals 1 only where they are whole."""
    if not isinstance(law, Mass) or law.formula.has(Unknown, sp.floor, sp.ceiling):
        return []
    sides = [side for part in conjuncts(law.region) if part.is_Relational for side in part.args]
    ends = [side for side in sides if not side.has(*law.variables)]
    return [end for end in ends if end.free_symbols <= law.formula.free_symbols]


def _for_all_values(condition: Relational, parents: list[Variable]) -> list[sp.Basic]:
    """What makes an inequality that is linear in its parents hold at all their values; nothing if it cannot."""
    allowed = SIGNS[condition.rel_op]
    gaps = [(condition.lhs - condition.rhs) * (1 if 1 in allowed else -1)]
    sign = ">=" if 0 in allowed else ">"
    for parent in parents[:4]:
        if (ends := _ends(parent.law)) is None or any(gap.diff(parent).has(parent) for gap in gaps):
            return []
        gaps = [
            gap.diff(parent) * sp.sign(end) if end.is_infinite else substituted(gap, {parent: end})
            for gap in gaps
            for end in ends
        ]
    # At an end that has no probability, a strict inequality may be an equality.
    needed = [compare(gap, sign if gap.free_symbols else ">=", 0) for gap in gaps]
    return [] if sp.false in needed or variables_in(*needed) else needed


def _ends(law: Distribution) -> tuple[sp.Expr, ...] | None:
    if isinstance(law, Listing) and all(value.is_number for value in law.values):
        return min(law.values), max(law.values)
    return law.bounds() if isinstance(law, Family) and all(end.is_number for end in law.bounds()) else None
