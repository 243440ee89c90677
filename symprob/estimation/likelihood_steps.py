"""The steps that state a likelihood and its logarithm."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    CaseList,
    ClosedForm,
    Formula,
    Name,
    Operator,
    abridged,
    applied,
    function,
    listed,
    phrase,
    product,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Derived, Line, Role, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.joint_factors import FactoredJoint
from symprob.estimation.maxima.objective import Notation
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import is_infinite
from symprob.exact.logarithms import Power, log_terms
from symprob.exact.logic import INEQUALITIES, Choice, all_of, compare, conjuncts
from symprob.families.by_formula import CDF, Density, Mass
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import Family, as_point
from symprob.families.half_line import Exponential
from symprob.families.listed_laws import Table
from symprob.families.vectors import Vector
from symprob.inference.solver import without_evidence
from symprob.inference.tails import written_density
from symprob.model.data.integer_data import IntegerData
from symprob.model.data.samples import Sample
from symprob.model.data.summaries import Summary, Unrecorded
from symprob.model.law_questions import DensityOf
from symprob.model.likelihood.factors import class_probability
from symprob.model.likelihood.opening_lines import (
    likelihood_name,
    observation_law_steps,
    plainest_law,
    written_likelihood,
    written_mass,
)
from symprob.model.likelihood.product import Likelihood, formula_likelihood
from symprob.model.likelihood.sample_statistics import statistics_steps
from symprob.model.observed_values import observed_values
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.estimation import (
    LONGEST_CONSTANT,
    MOST_CONSTANT_FACTORS,
    MOST_DERIVATIVES_SHOWN,
    MOST_DIGITS_OF_POWER,
    MOST_MASSES_MULTIPLIED,
    MOST_TERMS_SHOWN,
)

_ROOT_TWO_PI = function("sqrt", 2 * sp.pi)


def _constant_name(letter: str, likelihood: Likelihood) -> Name:
    """A name for a constant, with an index if the letter is one of the symbols."""
    taken = {symbol.name for symbol in sp.Tuple(*likelihood.factors).free_symbols}
    return Name(letter, show(0) if letter in taken else None)


def _short_constant(likelihood: Likelihood) -> sp.Expr | None:
    """The factor that is free of the parameters, unless it is too long to be worth writing."""
    factors = likelihood.constant_factors
    sizes = (abs(e) * (abs(b.p * b.q).bit_length() if b.is_Rational else 1) for b, e in factors if e.is_Rational)
    if sp.Tuple(*factors).has(Unrecorded):
        return None
    if len(factors) > MOST_CONSTANT_FACTORS or sum(sizes) > 10 * LONGEST_CONSTANT:
        return None
    return likelihood.constant if len(str(likelihood.constant)) <= LONGEST_CONSTANT else None


def _written_constant(constant: sp.Expr) -> Formula:
    scaled = constant * sp.sqrt(2 * sp.pi)
    return quotient(scaled, _ROOT_TWO_PI) if scaled.is_Integer else show(constant)


def _sample_size_in(exponent: sp.Expr) -> sp.Expr:
    """An exponent without its numerical factor: m + n for −(m + n)/2."""
    size = exponent.as_coeff_Mul()[1].primitive()[1]
    return -size if size.could_extract_minus_sign() else size


def _product_of_powers(factors: Sequence[Power], notation: Notation, constant: Formula | None) -> Formula:
    """Powers multiplied in their order, with the exponential last."""
    fixed = [(b, e) for b, e in factors if b.is_number and b is not sp.E and not e.has(*notation.arguments)]
    rest = [power for power in factors if power not in fixed]
    above = [] if constant is None else [constant]
    for size, powers in sp.sift(fixed, lambda power: _sample_size_in(power[1])).items():
        unit = sp.Mul(*(b ** sp.cancel(e / size) for b, e in powers))
        if unit != 1:
            above.append(_written_constant(unit) if size == 1 else _written_constant(unit) ** notation.show(size))
    below: list[Formula] = []
    for base, exponent in sorted(rest, key=lambda power: power[0] is sp.E):
        if base is sp.E:
            above.append(function("exp", notation.sum(sp.Add.make_args(exponent))))
            continue
        side, exponent = (below, -exponent) if exponent.is_Integer and exponent < 0 else (above, exponent)
        side.append(notation.show(base) if exponent == 1 else notation.show(base) ** notation.show(exponent))
    if not below:
        return product(abridged(above, MOST_TERMS_SHOWN))
    if len(below) == 1 and any(base is sp.E for base, _ in rest):
        return product(abridged([*above[:-1], quotient(1, below[0]), above[-1]], MOST_TERMS_SHOWN))
    leading = above[:1] if constant is not None else []
    numerator = product(abridged(above[len(leading) :], MOST_TERMS_SHOWN))
    return product([*leading, quotient(numerator, product(abridged(below, MOST_TERMS_SHOWN // 2)))])


def write_likelihood(likelihood: Likelihood, notation: Notation, *, short: bool = True) -> Formula:
    """The likelihood where it is not zero. C stands for a long constant, and for any unless the data are `short`."""
    if pieces := _pieces(likelihood):
        return CaseList(tuple((write_likelihood(piece, notation), show(where)) for piece, where in pieces))
    constant = _short_constant(likelihood) if short else None
    if constant is None:
        return _product_of_powers(likelihood.factors, notation, _constant_name("C", likelihood))
    (base, exponent), *others = likelihood.constant_factors or [(constant, 1)]
    if not others and base.is_Rational and exponent > 2 and len(str(constant)) > MOST_DIGITS_OF_POWER:
        return ClosedForm(_product_of_powers(likelihood.factors, notation, show(base) ** exponent), likelihood.value)
    return _product_of_powers(likelihood.factors, notation, None if constant == 1 else _written_constant(constant))


def _pieces(likelihood: Likelihood) -> list[tuple[Likelihood, sp.Basic]]:
    """The function on each part of its range, if a few conditions choose between formulas for it."""
    conditions = {choice.condition for choice in sp.Tuple(*likelihood.factors).atoms(Choice)}
    if not 0 < len(conditions) < MOST_DERIVATIVES_SHOWN or likelihood.statistics:
        return []
    inside = Assumptions().assuming(likelihood.support)
    branches = [(all_of(relations), value) for relations, value in resolve_branches(likelihood.kernel, inside)]
    if len(branches) < 2 or any(value == 0 or value.has(sp.nan, sp.zoo, sp.oo) for _, value in branches):
        return []
    constant = Likelihood(constants=likelihood.constants)
    return [(constant * formula_likelihood(value, sp.true, inside.assuming(where)), where) for where, value in branches]


def _is_plain_bound(condition: sp.Basic) -> bool:
    """Whether a condition is a linear inequality in one symbol."""
    in_one = isinstance(condition, INEQUALITIES) and len(condition.free_symbols) == 1
    return in_one and bool((condition.lhs - condition.rhs).diff(*condition.free_symbols).is_number)


def write_bounds(conditions: Sequence[sp.Basic], unknowns: Sequence[sp.Symbol], notation: Notation) -> list[Formula]:
    """Conditions as a book lists them, with those that only bound one unknown joined as 0 ≤ θ ≤ 1."""
    ranges, lines = Assumptions().assuming(*conditions), []
    simple = [c for c in ranges.conditions if _is_plain_bound(c) and c.has(*unknowns)]
    for x in (x for x in unknowns if any(c.has(x) for c in simple)):
        interval = ranges.interval(x)
        if not isinstance(interval, sp.Interval):
            lines.append(relation(notation.show(x), "in", interval))
            continue
        low, high = ("<" if is_open else "<=" for is_open in (interval.left_open, interval.right_open))
        if is_infinite(interval.start) and is_infinite(interval.end):
            continue
        if interval.end is sp.oo:
            lines.append(relation(notation.show(x), low.replace("<", ">"), interval.start))
        else:
            start = () if is_infinite(interval.start) else (interval.start, low)
            lines.append(relation(*start, notation.show(x), high, interval.end))
    plain = Assumptions(tuple(simple))
    others = (notation.show(c) for c in ranges.conditions if c not in simple and not plain.holds(c))
    return [*lines, *abridged(others, 4)]


def write_domain(conditions: Sequence[Formula], unknowns: Sequence[sp.Symbol]) -> Formula:
    """The range of the unknowns, for a sentence."""
    return listed(conditions) if conditions else phrase("estimation.everywhere", unknowns=listed(unknowns))


def has_short_data(problem: Problem) -> bool:
    """Whether no sample is so long that it was read in bulk."""
    return not any(isinstance(sample.counts, IntegerData) for sample in problem.samples)


def likelihood_steps(
    problem: Problem, joint: FactoredJoint, notation: Notation, ranges: Assumptions
) -> Iterator[Step | Derived[Any]]:
    """The likelihood as a product, with the range of the parameters and what the support adds to it."""
    likelihood, unknowns = joint.likelihood, notation.arguments
    yield from joint.working
    if len(problem.samples) == 1 and problem.condition is sp.true and not joint.hidden:
        (sample,) = problem.samples
        yield from observation_law_steps(sample) if sample.counts or sample.size is not None else ()
        yield from _density_steps(sample, ranges)
        yield from (*_class_steps(sample, ranges), *_time_on_test_steps(sample), *_level_steps(sample))
    yield from statistics_steps(likelihood.statistics, splitting=True)
    needed = [c for c in conjuncts(likelihood.support) if not ranges.holds(c)]
    needed = [condition for condition in needed if condition.has(*unknowns) or condition is sp.false]
    if needed:
        yield step("estimation.support", listed(write_bounds(needed, unknowns, notation)))
    formula = write_likelihood(likelihood, notation, short=has_short_data(problem))
    rule, links = ("estimation.averaged", [formula]) if joint.hidden else _reason_and_links(problem, notation, formula)
    lines: list[Line] = [chain(applied(likelihood_name(unknowns), *unknowns), *links)]
    if (constant := _constant_name("C", likelihood)) in links[-1].walk():
        lines.append(phrase("estimation.constant", constant=constant, unknowns=listed(unknowns)))
    domain = write_bounds([*ranges.about(*unknowns), *needed], unknowns, notation)
    # A likelihood can be quoted without its sentence only if that does not restrict it.
    role = Role.WORKING if needed else Role.LIKELIHOOD
    yield step(rule, *lines, role=role, domain=write_domain(domain, unknowns), hidden=listed(abridged(joint.hidden, 4)))
    if shared := [v for v in joint.hidden if any(v in sample.variable.parents for sample in problem.samples)]:
        yield step("estimation.shared", hidden=listed(shared))


def _reason_and_links(problem: Problem, notation: Notation, formula: Formula) -> tuple[str, list[Formula]]:
    """The sentence that brings in the likelihood, and the forms that lead from its definition to its formula."""
    samples, seen = problem.samples, problem.condition
    if not samples:
        factors = _factors_at_values(seen)
        if conjuncts(seen)[1:]:
            return "estimation.product", [*factors, formula]
        if any(not v.law.discrete for v in variables_in(*seen.atoms(sp.Eq))):
            return "estimation.single_density", [formula]
        parents = [v for v in problem.variables() if v not in variables_in(seen)]
        chance = applied("P", problem.show(seen), given=listed(parents) if parents else None)
        mass = written_mass(seen.lhs.law, seen.rhs) if factors and isinstance(seen.args[0], Variable) else None
        return "estimation.single", [chance, mass] if mass else [chance, *factors, formula]
    products = [each for sample in samples if (each := _general_product(sample, notation))]
    products = products or [written_likelihood(sample) for sample in samples[:1]]
    links = [product(products), formula] if seen is sp.true and len(products) == len(samples) else [formula]
    if links[1:] and not samples[1:]:
        links[1:1] = _listed_probabilities(samples[0])
    if any(sample.is_grouped for sample in samples):
        return "data.grouped", links
    return "estimation.censored" if any(sample.censored for sample in samples) else "estimation.product", links


def _listed_probabilities(sample: Sample) -> list[Formula]:
    """The product of a table's probabilities, each to the power of its frequency; nothing for any other sample."""
    law = sample.variable.law
    if not isinstance(law, Table) or sample.censored or not sample.counts or isinstance(sample.counts, Summary):
        return []
    chances = dict(law.outcomes() or ())
    if len(chances) != len(law.values) or any(value not in chances for value, _ in sample.counts):
        return []
    return [product(abridged(show(chances[value]) ** n if n != 1 else chances[value] for value, n in sample.counts))]


def _factors_at_values(seen: sp.Basic) -> list[Formula]:
    """The product of a few variables' mass functions at their values; nothing if other things were observed."""
    values, events = observed_values(seen)
    are_counts = all(isinstance(v.law, Family) and v.law.discrete and not isinstance(v.law, Bernoulli) for v in values)
    is_plain = are_counts and all(value.is_Integer and not v.parents for v, value in values.items())
    if events or not is_plain or not 0 < len(values) <= MOST_MASSES_MULTIPLIED:
        return []
    return [product(written_density(v.law, value) for v, value in values.items())]


def _density_steps(sample: Sample, ranges: Assumptions) -> Iterator[Derived[sp.Expr]]:
    """The density of a law that is given by a distribution function with no jumps."""
    law, x = sample.variable.law, sp.Symbol(sample.letters[0], real=True)
    if (
        isinstance(law, CDF)
        and not (sample.atoms or sample.variable.parents)
        and all(symbol.name != x.name for symbol in law.free_symbols)
    ):
        with suppress(Unsolved, Undefined):
            yield without_evidence(ranges).solve(DensityOf(sample.variable, at=[x]))


def _class_steps(sample: Sample, ranges: Assumptions) -> Iterator[Step]:
    """The probability of each class or censored value, from the distribution function or the masses."""
    law, x = sample.variable.law, sp.Symbol(sample.letters[0], real=True)
    events = [event for event, count in sample.censored if count != 0]
    if not (events and isinstance(law, Family)):
        return
    lines = [
        chain(applied("P", event), class_probability(law, event, ranges)[0]) for event in events[:MOST_TERMS_SHOWN]
    ]
    if law.discrete:
        yield from observation_law_steps(sample)
        yield step("data.class_masses", *lines)
    elif (below := law.cdf(x)) is not None:
        formula = relation(applied("F", x), "=", ranges.assuming(law.support(x)).refined(below))
        yield step("data.class_probabilities", *lines, formula=formula)


def _time_on_test_steps(sample: Sample) -> Iterator[Step]:
    """The total of a few exponential lifetimes, of which some are known only to exceed a number."""
    ends = [(event.lts, n) for event, n in sample.censored if isinstance(event, INEQUALITIES) and event.gts.is_Symbol]
    is_listed = isinstance(sample.variable.law, Exponential) and isinstance(sample.counts, tuple) and sample.counts
    if not (is_listed and 0 < len(ends) == len(sample.censored)):
        return
    times = [*sample.counts, *ends]
    if all(time.is_Rational and n.is_Integer for time, n in times):
        terms = abridged((time if n == 1 else show(n) * time for time, n in times), MOST_TERMS_SHOWN)
        yield step("estimation.time_on_test", chain(total(terms), sp.Add(*(n * time for time, n in times))))


def _level_steps(sample: Sample) -> Iterator[Step]:
    """How many observations fall on each level of a density that is a step function."""
    law = sample.variable.law
    if not (isinstance(law, Density) and law.formula.has(Choice) and isinstance(sample.counts, tuple)):
        return
    levels: Counter[sp.Expr] = Counter()
    for value, count in sample.counts:
        levels[law.density(value)] += count
    if 1 < len(levels) < len(sample.counts) and len(levels) <= MOST_TERMS_SHOWN and not sp.Tuple(*levels).has(Choice):
        head = applied("f", Name(sample.letters[0], Name("i")))
        yield step(
            "estimation.levels",
            *(phrase("estimation.level", level=relation(head, "=", f), count=n) for f, n in levels.items()),
        )


def _general_product(sample: Sample, notation: Notation) -> Formula | None:
    """The product of f(x_i) over i from 1 to n, for a general sample from a law that has a formula."""
    law = plainest_law(sample)
    if sample.size is None or not isinstance(law, Family | Density | Mass | Vector):
        return None
    point = [terms[sp.Symbol("i", integer=True)] for terms in sample.observations]
    term = law.density(as_point(point))
    if term.has(Choice, sp.Piecewise):
        return None
    return Operator("product", notation.show(term), Name("i"), show(1), show(sample.size))


def maximising_steps(
    likelihood: Likelihood, found: Derived[Any], notation: Notation, ranges: Assumptions, *, short: bool
) -> Iterator[Step | Derived[Any]]:
    """The log-likelihood, unless that is flat or the maximum was found by a ratio, and then the steps that found it."""
    if likelihood.kernel.has(*notation.arguments) and all(
        said.role is not Role.SUCCESSIVE_RATIO for said in found.steps
    ):
        yield _logarithm_step(likelihood, notation, ranges, short=short)
    yield found


def _logarithm_step(likelihood: Likelihood, notation: Notation, ranges: Assumptions, *, short: bool) -> Step:
    """The logarithm, with the terms that hold no unknown as a constant."""
    unknowns = notation.arguments
    terms = [term for term in likelihood.log_terms if term.has(*unknowns)]
    whole = short and len(terms) == len(likelihood.log_terms) and _short_constant(likelihood) == 1
    constant = _constant_name("c", likelihood)
    logarithm = function("log", applied(notation.function, *unknowns))
    written = notation.sum(terms if whole else [*terms, constant])
    if pieces := _pieces(likelihood):
        sums = (notation.sum([*piece.log_terms, *log_terms(piece.constant_factors)]) for piece, _ in pieces)
        written, whole = CaseList(tuple(zip(sums, (show(where) for _, where in pieces), strict=True))), True
    line = chain(notation.head, logarithm, written)
    name = phrase(
        "estimation.loglikelihood" if notation.function == likelihood_name(unknowns) else "estimation.objective"
    )
    bases = (base for base, _ in likelihood.factors if base.has(*unknowns) and base.is_polynomial(*unknowns))
    if len(unknowns) == 1 and (positive := [compare(base, ">", 0) for base in bases if ranges.sign(base) != 1]):
        condition = listed(write_bounds([*ranges.about(*unknowns), *positive], unknowns, notation))
        rule = "estimation.logarithm_where" if whole else "estimation.logarithm_where_constant"
        return step(rule, line, condition=condition, constant=constant, name=name)
    if whole:
        return step("estimation.logarithm", line, name=name)
    return step("estimation.logarithm_constant", line, constant=constant, name=name)
