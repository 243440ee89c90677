"""Where an answer that is a random variable has a value, as is read off its formula."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.domain import Domain, Exclusion, domain_of
from symprob.derivation.formula import Formula
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import Choice, all_of, compare, negation, substituted
from symprob.families.differing_terms import UnlikeTerms
from symprob.model.sequence_terms import Aggregate, OrderStatistic, SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import variables_in


def formula_with_domain(value: sp.Basic, written: Formula, ranges: Assumptions) -> tuple[sp.Basic, Domain]:
    """The formula less its pieces that are `nan`, and the domain that excludes those and its singularities."""
    failures = _failures(value, (), ranges)
    domains = [Domain((Exclusion(written, where),)).only_if(all_of(guards)) for where, guards in failures]
    total = value.replace(lambda node: isinstance(node, Choice) and node.otherwise is sp.nan, lambda node: node.then)
    return total, domain_of(domains)


def _failures(
    node: sp.Basic, guards: tuple[sp.Basic, ...], ranges: Assumptions
) -> Iterator[tuple[sp.Basic, tuple[sp.Basic, ...]]]:
    """Each condition under which a part has no value, with the conditions under which that part is reached."""
    if isinstance(node, Choice):
        yield from _failures(node.then, (*guards, node.condition), ranges)
        if node.otherwise is sp.nan:
            yield negation(node.condition), guards
        yield from _failures(node.otherwise, (*guards, negation(node.condition)), ranges)
    elif variables_in(node) and not isinstance(node, Aggregate):
        for part in node.args:
            yield from _failures(part, guards, ranges)
        yield from ((where, guards) for where in _singularities(node, ranges))


def _singularities(node: sp.Basic, ranges: Assumptions) -> Iterator[sp.Basic]:
    is_logarithm = isinstance(node, sp.log)
    if not (is_logarithm or (node.is_Pow and node.exp.is_Rational)):
        return
    inside = node.args[0]
    signs = formula_signs(inside, ranges)
    # A function of variables with densities is zero with probability zero.
    has_atoms = inside.has(Choice, sp.floor, sp.ceiling) or any(v.law.discrete for v in variables_in(inside))
    if 0 in signs and has_atoms and (is_logarithm or node.exp.p < 0):
        yield compare(inside, "==", 0)
    if -1 in signs and (is_logarithm or not node.exp.is_Integer):
        yield compare(inside, "<", 0)


def formula_signs(expression: sp.Expr, ranges: Assumptions) -> frozenset[int]:
    """The signs that an expression may have. A sum or an extreme has the sign that all its terms have."""
    stand_ins = {node: sp.Dummy(real=True) for node in outermost(expression)}
    known = [v.support for v in variables_in(expression) if not v.labels]
    for node, value in stand_ins.items():
        if isinstance(node, SequenceTerm) and node.copies.dimension == 1 and not node.labels:
            known.append(sp.true if isinstance(node.copies, UnlikeTerms) else node.copies.law.support(value))
        elif isinstance(node, SumOfTerms | OrderStatistic):
            own = formula_signs(node.body, ranges)
            strict = 0 not in own and ranges.holds(compare(node.size, ">=", 1))
            known += [compare(side * value, ">" if strict else ">=", 0) for side in (1, -1) if -side not in own]
    return frozenset(ranges.assuming(*known).signs(substituted(expression, stand_ins)))
