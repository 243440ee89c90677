"""Why a tail of the sufficient statistic is the most powerful test of one simple hypothesis against another."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import Formula, Value, applied, function, relation, total
from symprob.derivation.steps import Step, step
from symprob.exact.logarithms import log_terms, nonnegative_powers
from symprob.model.likelihood.factors import density_on_support
from symprob.statistics.monotone import solved_for
from symprob.statistics.study import Group, Study
from symprob.statistics.worked import book_number


def likelihood_ratio_steps(study: Study, against: sp.Expr) -> Iterator[Step]:
    """The lemma, with the logarithm of the likelihood ratio where the two hypotheses have one support."""
    (x,), (gap,) = study.unknowns, study.targets
    rival, null = (solved_for(x, gap, value, study.ranges) for value in (against, sp.S.Zero))
    if rival is None or null is None or any(group.law.support(group.x).has(x) for group in study.groups):
        yield step("statistics.neyman_pearson")
    else:
        ratio = function("log", applied("L", book_number(rival)) / applied("L", book_number(null)))
        terms = total(_log_ratio(group, x, rival, null) for group in study.groups)
        yield step("statistics.neyman_pearson", relation(ratio, "=", terms))
    yield step("statistics.monotone_ratio")


def _log_ratio(group: Group, x: sp.Symbol, rival: sp.Expr, null: sp.Expr) -> Formula:
    density, support = density_on_support(group.law, group.x, group.ranges)
    logarithm = sp.Add(*log_terms(nonnegative_powers(density, group.ranges.assuming(support))))
    difference = sp.collect(sp.expand(logarithm.xreplace({x: rival}) - logarithm.xreplace({x: null})), group.x)
    if group.size.value == 1:
        return Value(difference)
    return group.written_sum(Value(difference, {group.x: group.term}))
