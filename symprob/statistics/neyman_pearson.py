"""Why a tail of the sufficient statistic is the most powerful test of one simple hypothesis against another."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import (
    CaseList,
    Formula,
    Name,
    Operator,
    Value,
    function,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Step, chain, step
from symprob.exact.logarithms import log_terms, nonnegative_powers
from symprob.families.bounded import Uniform
from symprob.model.likelihood.factors import density_on_support
from symprob.model.likelihood.opening_lines import observation_law_steps
from symprob.statistics.monotone import solved_for
from symprob.statistics.one_observation import RATIO
from symprob.statistics.study import Group, Study


def likelihood_ratio_steps(study: Study, against: sp.Expr) -> Iterator[Step]:
    """The lemma, the likelihood ratio, and the statistic with which that rises or falls."""
    (x,), (gap,), (group, *others) = study.unknowns, study.targets, study.groups
    rival, null = (solved_for(x, gap, value, study.ranges) for value in (against, sp.S.Zero))
    if not others and rival is not None and null is not None:
        yield from observation_law_steps(group.samples[0])[:1]
        shown = _ratio_of_maximum if group.law.support(group.x).has(x) else _ratio_of_total
        if steps := shown(group, x, rival, null):
            yield from steps
            return
    yield from (step("statistics.neyman_pearson"), step("statistics.monotone_ratio"))


def _ratio_of_total(group: Group, x: sp.Symbol, rival: sp.Expr, null: sp.Expr) -> list[Step]:
    """The logarithm of the ratio, if it is linear in one total, with a slope of known sign."""
    density, support = density_on_support(group.law, group.x, group.ranges)
    logarithm = sp.Add(*log_terms(nonnegative_powers(density, group.ranges.assuming(support))))
    # The terms without the parameter cancel.
    first, second = (logarithm.as_independent(x, as_Add=True)[1].xreplace({x: value}) for value in (rival, null))
    offset, varying = sp.expand(first - second).as_independent(group.x, as_Add=True)
    slope, statistic = sp.factor(varying).as_independent(group.x, as_Add=False)
    if not (sign := group.ranges.sign(slope)):
        return []
    term = group.x if group.size.value == 1 else group.term

    def added(body: Formula) -> Formula:
        return body if group.size.value == 1 else group.written_sum(body)

    names = {group.x: show(term)}
    sufficient = added(Value(statistic, names))
    linear = sufficient if slope == 1 else -sufficient if slope == -1 else show(sp.logcombine(slope)) * sufficient
    whole = group.size.value * sp.factor(sp.logcombine(offset))
    linear = linear if whole == 0 else linear - (-whole) if whole.could_extract_minus_sign() else linear + whole
    difference = total(
        Value(part, names) for part in (*first.as_ordered_terms(), *(-second).as_ordered_terms()) if part != 0
    )
    line = chain(function("log", RATIO), added(difference), linear)
    rule = "statistics.rising_ratio" if sign == 1 else "statistics.falling_ratio"
    return [step("statistics.neyman_pearson", line), step(rule, statistic=sufficient)]


def _ratio_of_maximum(group: Group, x: sp.Symbol, rival: sp.Expr, null: sp.Expr) -> list[Step]:
    """The ratio for data that are uniform up to the parameter, which is constant until the maximum passes an end."""
    if (
        not isinstance(group.law, Uniform)
        or group.law.bounds() != (0, x)
        or not (sign := group.ranges.sign(rival - null))
    ):
        return []
    greatest = Operator("max", group.term, Name("i"))
    low, high = map(book_number, (null, rival)[::sign])
    inside = (book_number(null) / book_number(rival)) ** group.size.numbers, relation(greatest, "<=", low)
    beyond = show(sp.oo if sign == 1 else 0), relation(low, "<", greatest, "<=", high)
    line = relation(RATIO, "=", CaseList((inside, beyond)))
    rule = "statistics.ratio_never_falls" if sign == 1 else "statistics.ratio_never_rises"
    return [step("statistics.neyman_pearson", line), step(rule, statistic=greatest)]
