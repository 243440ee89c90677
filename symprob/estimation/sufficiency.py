"""Sufficiency: by the factorisation theorem, or disproved by two samples that the statistic does not tell apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, Operator, Value, applied, function, listed, product, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Invalid, Unsolved
from symprob.estimation.insufficiency import by_listing, counterexample
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute
from symprob.exact.logarithms import log_terms, nonnegative_powers
from symprob.exact.logic import INEQUALITIES, all_of, any_of, compare, conjuncts, indicator, substituted
from symprob.families.listed_laws import Table
from symprob.inference.continuous.joint.fresh_names import own_name
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.sequences.power_sums import in_power_sums, products_in
from symprob.model.estimators.random_samples import (
    RandomSample,
    declared_samples,
    random_samples,
    require_independent_draws,
)
from symprob.model.formula_domains import formula_signs
from symprob.model.likelihood.factors import density_on_support
from symprob.model.problem import Claim, Problem
from symprob.model.sequence_terms import ProductOfTerms, SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import Variable, variables_in
from symprob.model.written_out import with_all_terms
from symprob.thresholds.estimation import MOST_TERMS_SQUARED


def sufficiency(claim: Claim) -> Derived[sp.Basic]:
    """True, false, or the condition on the length under which the statistics are sufficient."""
    problem, statistics = claim.problem, claim.targets
    if problem.has_evidence:
        raise Unsolved("estimators.observed")
    parameters = [point for point in claim.points if not isinstance(point, Variable)]
    used = variables_in(*statistics)
    members = [member for sample in declared_samples(variables_in(*claim.points)) for member in sample.members]
    every = random_samples(variables_in(*used, *members))
    require_independent_draws((sample.typical for sample in every), (sample.size for sample in every))
    if not any(sample.law.free_symbols.intersection(parameters) for sample in every):
        raise Invalid("estimation.not_a_parameter", target=listed(parameters))
    draws = {variable.siblings[0] for variable in used}
    samples = [s for s in every if s.law.free_symbols.intersection(parameters) or draws.intersection(s.members)]
    for method in (_by_factorisation, by_listing):
        if (found := method(problem, statistics, parameters, samples)) is not None:
            return found
    witness, lengths = counterexample(problem, statistics, parameters, samples)
    shorter = {}
    for symbol, length in lengths:
        if not problem.ranges.at({symbol: length}).empty:
            shorter[compare(symbol, "==", length)] = sufficiency(with_all_terms(claim.substituted({symbol: length})))
    exceptions = {condition: found for condition, found in shorter.items() if found.value is not sp.false}

    def working() -> Iterator[Step | Derived[Any]]:
        yield witness
        for condition, found in shorter.items():
            yield from (step("inference.at_special_value", condition=condition), found)

    return Derived(any_of(all_of([condition, found.value]) for condition, found in exceptions.items()), working)


@dataclass(frozen=True)
class _Factors:
    """A density, as h(x) exp(Σ c(θ) t(x) + d(θ)) where the `limits` hold. `natural` has the t of each c."""

    density: sp.Expr
    natural: dict[sp.Expr, sp.Expr]
    normaliser: sp.Expr
    free: sp.Expr
    limits: tuple[sp.Basic, ...]


def _factors(sample: RandomSample, parameters: Sequence[sp.Symbol], ranges: Assumptions) -> _Factors | None:
    law, xs = sample.law, sample.typical.siblings
    if isinstance(law, Table):
        if law.values.has(*parameters):
            return None
        powers = [(chance, indicator(compare(xs[0], "==", value))) for value, chance in law.outcomes()]
        density, support = sp.Mul(*(base**exponent for base, exponent in powers)), sp.true
        terms = [count * term for chance, count in powers for term in log_terms(nonnegative_powers(chance, ranges))]
    else:
        density, support = density_on_support(law, sample.typical.point, ranges)
        terms = [*log_terms(nonnegative_powers(density, ranges.assuming(support)))]
    natural: dict[sp.Expr, sp.Expr] = {}
    normaliser = free = sp.S.Zero
    for term in sp.Add.make_args(sp.expand(sp.Add(*terms), log=False)):
        of_data, of_parameters = term.as_independent(*parameters, as_Add=False)
        if of_parameters.has(*xs):
            return None
        if of_parameters == 1:
            free += term
        elif of_data.has(*xs):
            natural[of_parameters] = natural.get(of_parameters, 0) + of_data
        else:
            normaliser += term
    return _Factors(density, natural, normaliser, free, tuple(c for c in conjuncts(support) if c.has(*parameters)))


def _on_absolute_value(limits: Sequence[sp.Basic], x: sp.Expr) -> Sequence[sp.Basic]:
    """The limits, with −θ ≤ x ≤ θ as the one condition |x| ≤ θ."""
    for end in (limit.gts for limit in limits if isinstance(limit, INEQUALITIES)):
        if set(limits) == {compare(-end, "<=", x), compare(x, "<=", end)}:
            return [compare(absolute(x), "<=", end)]
    return limits


def _deciding_extreme(sample: RandomSample, limit: sp.Basic, ranges: Assumptions) -> dict[sp.Basic, sp.Expr]:
    """The bounded function of a term, with the extreme at which the inequality holds only if it holds at every term."""
    x = sample.typical
    if not isinstance(limit, INEQUALITIES) or x.siblings[1:]:
        return {}
    if limit.lts == absolute(x):
        return {limit.lts: sample.order_statistic(limit.lts, sample.size)}
    slope = ranges.sign((limit.gts - limit.lts).diff(x))
    return {x: sample.order_statistic(x, 1 if slope == 1 else sample.size)} if slope else {}


def _by_factorisation(
    problem: Problem, statistics: Sequence[sp.Expr], parameters: Sequence[sp.Symbol], samples: Sequence[RandomSample]
) -> Derived[sp.Basic] | None:
    """True, if the parameters meet the data only through sums and extremes that the statistics determine."""
    terms = [sample.order_statistic(sample.typical, k + 1) for sample in samples for k in range(len(sample.members))]
    members = [part for sample in samples for member in sample.members for part in member.siblings]
    if all(sample.is_listed for sample in samples) and any(set(a) <= set(statistics) for a in (members, terms)):
        return Derived(sp.true, lambda: [step("estimators.whole_sample")])
    ranges = problem.ranges
    factored = [_factors(sample, parameters, ranges) for sample in samples]
    natural: dict[sp.Expr, sp.Expr] = {}
    needed: list[sp.Expr] = []
    limits, normaliser = [], sp.S.Zero
    for sample, factors in zip(samples, factored, strict=True):
        if factors is None:
            return None
        for coefficient, summand in factors.natural.items():
            natural[coefficient] = natural.get(coefficient, 0) + _linear_total(sample, summand)
        normaliser += sample.size * factors.normaliser
        has_absolute_value = sp.Tuple(*statistics).has(sp.Abs)
        for limit in _on_absolute_value(factors.limits, sample.typical) if has_absolute_value else factors.limits:
            if not (extreme := _deciding_extreme(sample, limit, ranges)):
                return None
            needed.append(*extreme.values())
            limits.append(substituted(limit, extreme))
    natural = _with_independent_coefficients(natural)
    own = [own_name(problem, statistic) for statistic in statistics]
    stem = unused_letter(problem, tuple(statistics), "TUVW")
    spare = [stem] if len(statistics) == 1 else [f"{stem}{k + 1}" for k in range(len(statistics))]
    letters = [sp.Dummy(name, real=True) for name in ([name[0] for name in own if name] if all(own) else spare)]
    sums = [*dict.fromkeys(part.as_coeff_Mul()[1] for part in (*natural.values(), *needed) if variables_in(part))]
    formulas = [_as_function_of(part, dict(zip(letters, statistics, strict=True)), samples, ranges) for part in sums]
    if None in formulas:
        return None

    in_letters = dict(zip(sums, formulas, strict=True))
    definitions = listed(
        relation(t, "=", show(s) if name else problem.show(s))
        for t, s, name in zip(letters, statistics, own, strict=True)
    )

    def working() -> Iterator[Step]:
        pairs = [(sample, factors) for sample, factors in zip(samples, factored, strict=True) if factors]
        names = {sample.typical: Name(sample.typical.stem, Name("i")) for sample in samples}
        densities = (
            Operator("product", Value(f.density, names), Name("i"), show(1), show(s.size)) if s.size != 1 else f.density
            for s, f in pairs
        )
        exponents = [*sp.Add.make_args(sp.expand_mul(normaliser)), *(c * part for c, part in natural.items())]
        free = sp.S.One
        for sample, factors in pairs:
            # A factor such as ∏ 1/xᵢ that the statistic determines stays with its like, as in T^(θ − 1).
            if factors.free != 0 and (own := _linear_total(sample, factors.free)).as_coeff_Mul()[1] in in_letters:
                exponents.append(own)
            else:
                free *= sample.product(_exponential(sp.Add.make_args(factors.free)))
        within = [function("indicator", all_of(limits))] if limits else []
        kernel = _exponential([term.xreplace(in_letters) for term in exponents])
        bounds = [function("indicator", all_of(limits).xreplace(in_letters))] if limits else []
        # The logarithm of a product has gone back into a power.
        unused = [*letters, *(logarithm for logarithm in map(sp.log, letters) if not kernel.has(logarithm))]
        lines = [chain(part, formula) for part, formula in in_letters.items() if formula not in unused]
        yield step("estimators.statistic_with" if lines else "estimators.statistic", *lines, definitions=definitions)
        g = applied("g", *letters, *parameters)
        h = applied("h", *dict.fromkeys(Name(sample.typical.stem) for sample in samples))
        yield step(
            "estimators.factorised_masses" if all(s.law.discrete for s in samples) else "estimators.factorised",
            relation(applied("L", *parameters), "=", product([*densities, *within]), "=", g * h),
            relation(g, "=", product([kernel, *bounds])),
            relation(h, "=", free),
        )
        yield step("estimators.through_statistic", statistics=listed(letters), parameters=listed(parameters))

    return Derived(sp.true, working)


def _exponential(terms: Sequence[sp.Expr]) -> sp.Expr:
    """The exponential of a sum, with a power for each multiple of a logarithm."""
    powers: dict[sp.Expr, sp.Expr] = {}
    rest = []
    for term in terms:
        times, logarithm = term.as_independent(sp.log, as_Add=False)
        if isinstance(logarithm, sp.log):
            powers[logarithm.args[0]] = powers.get(logarithm.args[0], 0) + times
        else:
            rest.append(term)
    return sp.Mul(*(base**times for base, times in powers.items()), sp.exp(sp.Add(*rest)))


def _linear_total(sample: RandomSample, summand: sp.Expr) -> sp.Expr:
    factor, varying = sp.factor_terms(summand).as_independent(*sample.typical.siblings, as_Add=False)
    return sp.Mul(factor, sample.total(varying), evaluate=sample.size == 1 or not sample.is_listed)


def _with_independent_coefficients(natural: dict[sp.Expr, sp.Expr]) -> dict[sp.Expr, sp.Expr]:
    """The same sum of products, with the logarithms of products among the coefficients taken apart and collected."""
    found: dict[sp.Expr, sp.Expr] = {}
    for coefficient, part in natural.items():
        for term in sp.Add.make_args(sp.expand_log(coefficient, factor=True)):
            number, own = term.as_coeff_Mul()
            if own.free_symbols:
                found[own] = found.get(own, 0) + number * part
    return found


def _as_function_of(
    wanted: sp.Expr, statistics: dict[sp.Dummy, sp.Expr], samples: Sequence[RandomSample], ranges: Assumptions
) -> sp.Expr | None:
    """A sum or an extreme as a linear combination of the statistics' inverses and of products of two, if it is one."""
    supports = ranges.assuming(*(member.support for sample in samples for member in sample.members))
    basis = dict(_undone(letter, part, supports) for letter, part in statistics.items())
    linear = [(name, part) for name, part in basis.items() if len(sp.Add.make_args(part)) <= MOST_TERMS_SQUARED]
    for factors in (linear[:0], linear):
        pairs = combinations_with_replacement(factors, 2)
        basis |= {a * b: first * second for (a, first), (b, second) in pairs}
        weights = {name: sp.Dummy() for name in (sp.S.One, *basis)}
        gap = wanted - sp.Add(weights[sp.S.One], *(weights[name] * part for name, part in basis.items()))
        equations = [*products_in(_in_counts(in_power_sums(gap, ranges))).values()]
        for solution in sp.linsolve(equations, [*weights.values()]) if equations else [[0] * len(weights)]:
            found = sp.Add(*(name * weight for name, weight in zip(weights, solution, strict=True)))
            found = found.xreplace(dict.fromkeys(weights.values(), 0))
            if all(0 not in ranges.signs(sp.denom(sp.factor(weight))) for weight in solution):
                return found
    return None


def _in_counts(expression: sp.Expr) -> sp.Expr:
    """The expression with each sum over a table's draws in the counts of all its values but the last."""
    counted = {}
    for node in outermost(expression):
        term, *others = node.atoms(SequenceTerm)
        if isinstance(node, SumOfTerms) and not others and isinstance(law := term.copies.law, Table):
            heights = [substituted(node.body, {term: value}) for value in law.values]
            counts = (SumOfTerms(indicator(compare(term, "==", value)), *node.args[1:]) for value in law.values)
            excess = ((height - heights[-1]) * count for height, count in zip(heights, counts, strict=True))
            if term.index == node.index and not sp.Tuple(*heights).has(node.index):
                counted[node] = sp.Add(node.size * heights[-1], *excess)
    return substituted(expression, counted)


def _undone(name: sp.Expr, part: sp.Expr, ranges: Assumptions) -> tuple[sp.Expr, sp.Expr]:
    """An equation `name = part`, with the one-to-one functions around its right side moved to its left."""
    variables = variables_in(part)
    shift, rest = part.as_independent(*variables, as_Add=True) if variables else (0, part)
    scale, inner = rest.as_independent(*variables, as_Add=False) if variables else (1, rest)
    if inner.is_Add or 0 in ranges.signs(sp.numer(sp.together(scale))):
        return name, part
    name = (name - shift) / scale
    if isinstance(inner, sp.exp | sp.log):
        return _undone((sp.log if isinstance(inner, sp.exp) else sp.exp)(name), inner.args[0], ranges)
    if inner.is_Pow and inner.exp.is_Rational and (inner.exp.p % 2 or -1 not in formula_signs(inner.base, ranges)):
        return _undone(name ** (1 / inner.exp), inner.base, ranges)
    factors = [inner.body] if isinstance(inner, ProductOfTerms) else sp.Mul.make_args(inner)
    if any(v.law.discrete for v in variables) or any(-1 in formula_signs(factor, ranges) for factor in factors):
        return name, inner
    if isinstance(inner, ProductOfTerms):
        return sp.log(name), SumOfTerms(sp.log(inner.body), *inner.args[1:])
    powers = [factor.as_base_exp() for factor in factors]
    return (sp.log(name), sp.Add(*(power * sp.log(base) for base, power in powers))) if factors[1:] else (name, inner)
