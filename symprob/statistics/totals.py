"""Exact methods for one parameter, which invert the tails of a sufficient statistic: a total or a maximum."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, Value, phrase, relation, total
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Invalid
from symprob.exact.constants import is_number
from symprob.exact.logarithms import log_terms, nonnegative_powers
from symprob.exact.roots.end_limits import is_singular
from symprob.families.bounded import Beta, Uniform
from symprob.families.by_formula import ByFormula
from symprob.families.discrete import Bernoulli, Binomial, Geometric, Poisson
from symprob.families.distribution import POSITIVE
from symprob.families.half_line import ChiSquared, Exponential, GammaLaw
from symprob.inference.solver import without_evidence
from symprob.model.inquiry import EXACT
from symprob.model.law_questions import DistributionOf
from symprob.model.likelihood.factors import density_on_support
from symprob.statistics.counts import CountTotal
from symprob.statistics.geometric import TrialsToSuccess
from symprob.statistics.null_laws import written_law
from symprob.statistics.pivots import Procedure, ScalePivot
from symprob.statistics.study import Group, Study
from symprob.statistics.tests import Method
from symprob.statistics.worked import Worked, constant, named


def sufficient_procedure(study: Study, *, transformed: bool) -> Procedure | None:
    """The exact method for a study's one parameter. If allowed, the total may be of `transformed` observations."""
    groups, laws = study.groups, [group.law for group in study.groups]
    if len(study.unknowns) != 1 or study.unknowns[0].is_integer or not all(group.is_complete for group in groups):
        return None
    found: Procedure | None
    if all(isinstance(law, Bernoulli | Binomial) for law in laws):
        found = _binomial_total(study)
    elif all(isinstance(law, Poisson) for law in laws):
        found = _poisson_total(study)
    elif isinstance(laws[0], Geometric) and not laws[1:] and groups[0].size.value == 1:
        found = _trials_to_success(study, laws[0])
    elif isinstance(law := laws[0], Uniform) and not laws[1:]:
        found = _uniform_maximum(groups[0], law) if law.a == 0 else None
    else:
        found = _gamma_total(study, transformed=transformed)
    if found:
        study.require_possible()
    return found


def _sum_of(groups: Sequence[Group], functions: Sequence[sp.Expr]) -> Worked:
    """The total of a function of each group's observations."""
    value = sp.Add(*(group.total(f) for group, f in zip(groups, functions, strict=True)))

    def written(capital: bool) -> Formula:
        sums = []
        for group, f in zip(groups, functions, strict=True):
            is_single = group.size.value == 1 and not group.shares_letter
            letter = group.x.name.capitalize() if capital or is_single else group.x.name
            name = Name(letter) if is_single else Name(letter, Name("i"))
            term = name if f == group.x else Value(f, {group.x: name})
            added = Operator("sum", term, Name("i")) if group.shares_letter else group.written_sum(term)
            sums.append(term if is_single else added)
        return total(dict.fromkeys(sums))

    return named(written(capital=False), value, written(capital=True))


def _count(groups: Sequence[Group]) -> Worked:
    found = _sum_of(groups, [group.x for group in groups])
    if found.value.is_number and not found.value.is_Integer:
        raise Invalid("statistics.fractional_total", total=found.value)
    return found


def _binomial_total(study: Study) -> Procedure | None:
    chance, *others = {group.law.parameters[-1] for group in study.groups}
    trials = sp.Add(*(group.size.value * group.law.bounds()[1] for group in study.groups))
    if others or study.unknowns_in(trials):
        return None
    return CountTotal(
        method=Method(EXACT, phrase("statistics.binomial")),
        parameter=chance,
        domain=sp.Interval(0, 1),
        total=_count(study.groups),
        size=constant(trials),
        is_binomial=True,
        ranges=study.ranges,
    )


def _common_factor(study: Study, rates: Sequence[sp.Expr]) -> tuple[sp.Expr, list[sp.Expr]] | None:
    """The one function of the parameter of which the rates are known multiples, and those multiples."""
    if len(set(rates)) == 1:
        return rates[0], [sp.S.One] * len(rates)
    multiples, common = zip(*(rate.as_independent(*study.unknowns, as_Add=False) for rate in rates), strict=True)
    is_positive = all(study.ranges.sign(multiple) == 1 for multiple in multiples)
    return (common[0], list(multiples)) if len(set(common)) == 1 and is_positive else None


def _poisson_total(study: Study) -> Procedure | None:
    if (split := _common_factor(study, [group.law.parameters[0] for group in study.groups])) is None:
        return None
    exposure = sp.Add(*(group.size.value * multiple for group, multiple in zip(study.groups, split[1], strict=True)))
    return CountTotal(
        method=Method(EXACT, phrase("statistics.poisson")),
        parameter=split[0],
        domain=POSITIVE,
        total=_count(study.groups),
        size=constant(exposure),
        is_binomial=False,
        ranges=study.ranges,
    )


def _trials_to_success(study: Study, law: Geometric) -> Procedure:
    return TrialsToSuccess(
        method=Method(EXACT, phrase("statistics.geometric")),
        parameter=law.p,
        domain=sp.Interval(0, 1),
        name=Name(study.groups[0].x.name.capitalize()),
        trials=_count(study.groups),
        ranges=study.ranges,
    )


def _data_steps(statistic: Worked, *equal: Worked) -> list[Step]:
    line = equal[0].line(statistic.letters) if equal else statistic.line()
    return [step("statistics.sample_statistics", line)] if statistic.value.is_number else []


def _uniform_maximum(group: Group, law: Uniform) -> Procedure:
    small, capital = (Name(letter, Name("i")) for letter in (group.x.name, group.x.name.capitalize()))
    greatest = named(Operator("max", small, Name("i")), group.greatest, Operator("max", capital, Name("i")))
    return ScalePivot(
        method=Method(EXACT, phrase("statistics.maximum")),
        parameter=law.b,
        statistic=greatest,
        reported=greatest,
        name=Name("U"),
        working=lambda: _data_steps(greatest),
        law=Beta.of(group.size.value, 1),
        reason=phrase("statistics.why_maximum", size=group.size.numbers, power=Name("u") ** group.size.numbers),
    )


def _gamma_total(study: Study, *, transformed: bool) -> Procedure | None:
    found = [part for group in study.groups if (part := _gamma_statistic(group, study, transformed=transformed))]
    if len(found) < len(study.groups):
        return None
    laws = [each.value[1] for each in found]
    shapes = [law.shape if isinstance(law, GammaLaw) else sp.S.One for law in laws]
    if study.unknowns_in(*shapes) or (split := _common_factor(study, [law.rate for law in laws])) is None:
        return None
    rate, multiples = split
    statistic = _sum_of(study.groups, [c * each.value[0] for c, each in zip(multiples, found, strict=True)])
    is_rate = not study.unknowns_in(sp.denom(rate))
    (group, *others), reason = study.groups, phrase("statistics.why_gamma")
    if not others and group.size.value != 1:
        term = Value(2 * rate * found[0].value[0], {group.x: Name(group.x.name.capitalize(), Name("i"))})
        reason = phrase(
            "statistics.why_gamma_terms", law=relation(term, "~", written_law(ChiSquared.of(2 * shapes[0])))
        )
    is_from_mean = (
        not others
        and group.is_summarised
        and not group.is_given_by_sums
        and multiples[0] * found[0].value[0] == group.x
    )
    from_mean = [group.size * group.mean] if is_from_mean else []
    return ScalePivot(
        method=Method(EXACT, phrase("statistics.gamma")),
        parameter=rate if is_rate else 1 / rate,
        rising=is_rate,
        statistic=statistic,
        multiple=2,
        reported=statistic,
        name=Name("χ²"),
        law=ChiSquared.of(2 * sp.Add(*(g.size.value * shape for g, shape in zip(study.groups, shapes, strict=True)))),
        reason=reason,
        working=lambda: [*found, *_data_steps(statistic, *from_mean)],
    )


def _gamma_statistic(group: Group, study: Study, *, transformed: bool) -> Derived[tuple[sp.Expr, Any]] | None:
    """The function of an observation through which its density holds the parameter, if that has a gamma law."""
    law, x, variable = group.law, group.x, group.samples[0].variable
    if isinstance(law, Exponential | GammaLaw):
        return Derived((x, law))
    if law.discrete or law.dimension > 1 or not (transformed or isinstance(law, ByFormula)):
        return None
    density, support = density_on_support(law, x, study.ranges)
    inside = study.ranges.assuming(support)
    logarithm = sp.expand_mul(sp.Add(*log_terms(nonnegative_powers(density, inside))))
    mixed = [term for term in sp.Add.make_args(logarithm) if term.has(x) and study.unknowns_in(term)]
    statistics = {term.as_independent(x, as_Add=False)[1] for term in mixed}
    if len(statistics) != 1 or study.unknowns_in(support, *statistics) or not (transformed or statistics == {x}):
        return None
    (statistic,), span = statistics, inside.interval(x)
    starts = [statistic.xreplace({x: end}) for end in (span.inf, span.sup) if is_number(end)]
    for candidate in (statistic - start for start in [sp.S.Zero, *starts] if not is_singular(start)):
        if len(signs := inside.signs(candidate) - {0}) == 1:
            positive = candidate * min(signs)
            own = without_evidence(study.ranges).solve(DistributionOf(positive.xreplace({x: variable})))
            if isinstance(own.value, Exponential | GammaLaw):
                return _with_sufficiency(positive, own, positive.xreplace({x: variable}))
    return None


def _with_sufficiency(statistic: sp.Expr, law: Derived[Any], shown: sp.Expr) -> Derived[tuple[sp.Expr, Any]]:
    return Derived((statistic, law.value), lambda: [step("statistics.transformed", statistic=shown), law])
