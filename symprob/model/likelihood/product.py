"""The likelihood: the probability or density of what was observed, as a function of the parameters."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, phrase
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import is_positive
from symprob.exact.logarithms import Power, factor_signs, gather_powers, log_terms, nonnegative_powers
from symprob.exact.logic import Choice, all_of, any_of, compare, conjuncts, negation
from symprob.families.by_formula import CDF, ByFormula
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import Distribution, Family, as_point, components_of
from symprob.families.listed_laws import Switch, Table
from symprob.model.data.integer_data import IntegerData
from symprob.model.data.row_law import RowLaw, listed_values
from symprob.model.data.samples import Sample
from symprob.model.data.summaries import NotInSummary, Summary
from symprob.model.likelihood.class_statistics import ClassSums, RowClass
from symprob.model.likelihood.factors import class_probability, density_on_support, mass_or_density
from symprob.model.likelihood.opening_lines import plainest_law
from symprob.model.likelihood.sample_statistics import GeneralSampleSums, Statistic, expand_statistics, statistic_names
from symprob.model.likelihood.sample_sums import KnownSampleSums, SampleSums, SummarySums


class ClassOfRows(NamedTuple):
    """How many rows of a general sample are in a class, and the symbols that a column's law has there."""

    size: sp.Expr
    symbols: frozenset[sp.Symbol]


@dataclass(frozen=True)
class Likelihood:
    """A product of powers where `supports` hold, and zero elsewhere.

    `varying` are the powers that hold symbols. The others are `constants`, which are found only if they are wanted.
    Where one of the `edges` is zero, a point lies between two pieces of its density, which takes the higher of them.
    """

    varying: tuple[Power, ...] = ()
    supports: tuple[sp.Basic, ...] = ()
    constants: tuple[Callable[[], Iterable[Power]], ...] = ()
    statistics: tuple[Statistic, ...] = ()
    edges: tuple[sp.Expr, ...] = ()
    classes: tuple[ClassOfRows, ...] = ()

    def __mul__(self, other: "Likelihood") -> "Likelihood":
        return joint_likelihood([self, other])

    @cached_property
    def factors(self) -> tuple[Power, ...]:
        """The bases and exponents of the kernel."""
        return gather_powers(self.varying)

    @cached_property
    def constant_factors(self) -> tuple[Power, ...]:
        return gather_powers(power for constant in self.constants for power in constant())

    @cached_property
    def support(self) -> sp.Basic:
        """The condition that the data put on the parameters."""
        return all_of(self.supports)

    @property
    def kernel(self) -> sp.Expr:
        """The factors that hold symbols, multiplied."""
        return sp.Mul(*(base**exponent for base, exponent in self.factors))

    @property
    def constant(self) -> sp.Expr:
        return sp.Mul(*(base**exponent for base, exponent in self.constant_factors))

    @property
    def value(self) -> sp.Expr:
        return self.constant * self.kernel

    @property
    def log_terms(self) -> tuple[sp.Expr, ...]:
        """The terms of the kernel's logarithm."""
        return log_terms(self.factors)

    @property
    def facts(self) -> tuple[sp.Basic, ...]:
        """What is known of the statistics of general samples."""
        return tuple(fact for statistic in self.statistics for fact in statistic.facts)

    @property
    def names(self) -> Mapping[sp.Basic, Formula]:
        return statistic_names(self.statistics)

    def stated(self, expression: sp.Basic) -> sp.Basic:
        """An expression with its statistics written out in the observations."""
        return expand_statistics(expression, self.statistics)


def joint_likelihood(likelihoods: Iterable[Likelihood]) -> Likelihood:
    """The likelihood of independent observations together."""
    parts = list(likelihoods)
    columns = ([getattr(part, field.name) for part in parts] for field in fields(Likelihood))
    return Likelihood(*(tuple(chain.from_iterable(column)) for column in columns))


def formula_likelihood(
    chance: sp.Expr, support: sp.Basic, ranges: Assumptions, count: sp.Expr = sp.S.One
) -> Likelihood:
    """The likelihood of `count` observations, each with this probability or density where `support` holds."""
    if support is sp.false or 0 in sp.Mul.make_args(chance):
        return Likelihood(supports=(compare(count, "==", 0),))
    if chance.has(sp.zoo, sp.nan) or (chance.has(sp.oo) and not chance.has(sp.Integral, sp.Sum)):
        raise Undefined("likelihood.infinite_density")
    factors, inside = [], ranges.assuming(support)
    for base, exponent in nonnegative_powers(chance, inside):
        zero = _where_zero(base, inside) if exponent.free_symbols else sp.false
        if zero is not sp.false:
            if -1 in inside.assuming(zero).signs(exponent):
                raise Undefined("likelihood.infinite_density")
            # A certain success leaves 0^k, which has no logarithm and is 1 only where k is 0.
            support = all_of([support, any_of([negation(zero), compare(exponent, "==", 0)])])
            base = Choice(zero, 1, base)
        factors.append((base, count * exponent))
    fixed = [power for power in factors if not sp.Tuple(*power).free_symbols]
    needed = support if support is sp.true or ranges.sign(count) == 1 else any_of([support, compare(count, "==", 0)])
    return Likelihood(tuple(power for power in factors if power not in fixed), (needed,), (lambda: fixed,))


def _where_zero(base: sp.Expr, ranges: Assumptions) -> sp.Basic:
    """The cases of its choices in which a base is the number 0."""
    split = resolve_branches(base, ranges) if base.has(Choice) else [((), base)]
    return any_of(all_of(relations) for relations, value in split if value == 0)


def point_likelihood(law: Distribution, point: sp.Basic, ranges: Assumptions, count: sp.Expr = sp.S.One) -> Likelihood:
    """The likelihood of draws from a law that all fell at one point."""
    parts = enumerate(components_of(point))
    if any(law.is_integer(place) and part.is_integer is False for place, part in parts):
        return formula_likelihood(sp.S.Zero, sp.false, ranges, count)
    likelihood = formula_likelihood(*density_on_support(law, point, ranges, merged=False), ranges, count)
    if law.discrete or not isinstance(law, ByFormula):
        return likelihood
    gaps = (test.lhs - test.rhs for test in law.formula.atoms(Relational) if test.has(*law.variables))
    return replace(likelihood, edges=tuple(law.at(gap, point) for gap in gaps))


def sample_likelihood(sample: Sample, ranges: Assumptions, parameters: Iterable[sp.Symbol] | None = None) -> Likelihood:
    """The likelihood of a sample, through sufficient statistics where there are any.

    The statistics of a general sample may hold any symbols but the `parameters`, which are all of them unless told.
    """
    law = sample.variable.law
    if sample.size is not None:
        general = _likelihood_of_general_rows if isinstance(law, RowLaw) else _likelihood_of_general_sample
        return general(sample, ranges, frozenset(law.free_symbols if parameters is None else parameters))
    if isinstance(law, RowLaw):
        return joint_likelihood(sample_likelihood(part, ranges) for part in sample.by_column())
    censored = [
        formula_likelihood(*class_probability(law, condition, ranges), ranges, count)
        for condition, count in sample.censored
        if count != 0
    ]
    uncensored = [_likelihood_of_values(sample, ranges)] if sample.counts else []
    return joint_likelihood([*uncensored, *censored])


def _likelihood_of_values(sample: Sample, ranges: Assumptions) -> Likelihood:
    """The likelihood of the uncensored values: by statistics if one formula serves all, else value by value."""
    law, counts = sample.variable.law, sample.counts
    if isinstance(counts, Summary):
        return _likelihood_of_summary(sample, counts, ranges)
    if isinstance(law, CDF) and sample.atoms and all(value.is_number for value, _ in counts):
        chances = ((mass_or_density(law, value, sample.atoms, ranges), count) for value, count in counts)
        return joint_likelihood(formula_likelihood(*chance, ranges, count) for chance, count in chances)
    whole = counts.is_whole if isinstance(counts, IntegerData) else all(value.is_integer for value, _ in counts)
    one_formula = law.dimension == 1 and not isinstance(law, Table | Switch) and (whole or not law.discrete)
    if one_formula and not sample.symbolic_counts and sample.total != 1:
        xs = sample.components()
        density, support = density_on_support(law, xs[0], ranges, merged=False)
        if not density.has(Choice, sp.Piecewise):
            size = sample.total - sp.Add(*(count for _, count in sample.censored))
            return likelihood_by_statistics(
                density, support, KnownSampleSums(xs, size, ranges.assuming(support), counts)
            )
    ordered = sorted(counts, key=lambda entry: _place_in_table(law, entry[0]))
    return joint_likelihood(point_likelihood(law, value, ranges, count) for value, count in ordered)


def _likelihood_of_summary(sample: Sample, summary: Summary, ranges: Assumptions) -> Likelihood:
    law, xs = plainest_law(sample), sample.components()
    if not isinstance(law, Table | Switch) and not sample.atoms:
        density, support = density_on_support(law, xs[0], ranges, merged=False)
        if not density.has(Choice, sp.Piecewise):
            return likelihood_by_statistics(
                density, support, SummarySums(xs, summary.size, ranges.assuming(support), summary)
            )
    raise NotInSummary(phrase("summaries.values"))


def _place_in_table(law: Distribution, value: sp.Basic) -> int:
    return law.values.index(value) if isinstance(law, Table) and value in law.values else 0


def likelihood_by_statistics(density: sp.Expr, support: sp.Basic, data: SampleSums) -> Likelihood:
    """The product of one density over the observations, with each power reduced to sums of the data."""
    needed = data.holds_for_all(support)
    if needed is sp.false:
        return Likelihood(supports=(needed,))
    varying, constants = [], []
    for base, exponent in nonnegative_powers(density, data.ranges):
        factors = partial(_product_over_sample, base, exponent, data)
        is_constant = not isinstance(data, GeneralSampleSums) and data.is_statistic(sp.Tuple(base, exponent))
        if is_constant and factor_signs(base, data.ranges) == {1}:
            constants.append(factors)
            continue
        found = factors()
        zeros = [power for value, power in found if value == 0 and power != 0]
        if zeros and isinstance(data, GeneralSampleSums):
            raise Unsolved("likelihood.general_sample", law=data.sample.variable.law.written)
        if base == 0 and zeros and exponent.free_symbols - set(data.xs) and -1 not in data.ranges.signs(exponent):
            needed = all_of([needed, *(compare(power, "==", 0) for power in zeros)])
            continue
        if any(not is_positive(power) for power in zeros) or sp.Tuple(*found).has(sp.nan, sp.zoo):
            raise Undefined("likelihood.infinite_density")
        if zeros:
            return Likelihood(supports=(sp.false,))
        if is_constant:
            constants.append(partial(list, found))
        else:
            varying += found
    return Likelihood(tuple(varying), (needed,), tuple(constants))


def _product_over_sample(base: sp.Expr, exponent: sp.Expr, data: SampleSums) -> list[Power]:
    return data.product(base, exponent) if base.has(*data.xs) else [(base, data.summed(exponent))]


def _likelihood_of_general_sample(sample: Sample, ranges: Assumptions, parameters: frozenset[sp.Symbol]) -> Likelihood:
    """The likelihood of x_1 ... x_n. Each piece of the density is multiplied over the terms that fall in it."""
    law, xs = plainest_law(sample), sample.components()
    x = as_point(xs)
    if any(law.labels(place) for place in range(law.dimension)):
        raise Unsolved("likelihood.general_sample", law=law.written)
    if isinstance(law, Table):
        support, branches = sp.true, [(Table([value]).support(x), chance) for value, chance in law.outcomes()]
    else:
        density, support = density_on_support(law, x, ranges)
        split = (
            resolve_branches(density, ranges.assuming(support), xs)
            if density.has(Choice, sp.Piecewise)
            else [((), density)]
        )
        branches = [(all_of(relations), body) for relations, body in split if body != 0]
    whole = GeneralSampleSums(xs, sample.size, ranges.assuming(support), sample, parameters)
    if not all(whole.is_statistic(condition) for condition, _ in branches):
        raise Unsolved("likelihood.general_sample", law=law.written)
    parts, uncounted = [Likelihood(supports=(whole.holds_for_all(support),))], whole.size
    for place, (condition, body) in enumerate(branches, 1):
        data = replace(whole, selection=condition, size=uncounted, ranges=whole.ranges.assuming(condition))
        if place < len(branches):
            data.size = data.total(sp.S.One)
            uncounted -= data.size
        elif place > 1:
            whole.know(uncounted >= 0)
        parts.append(likelihood_by_statistics(body, sp.true, data))
    likelihood = joint_likelihood(parts)
    return replace(likelihood, supports=conjuncts(likelihood.support), statistics=whole.statistics_used())


def _likelihood_of_general_rows(sample: Sample, ranges: Assumptions, parameters: frozenset[sp.Symbol]) -> Likelihood:
    """The likelihood of n rows: each column's law is multiplied over the rows of each class that its parents make."""
    row, xs = sample.variable.law, sample.components()
    assert isinstance(row, RowLaw)
    if any(column.labels for column in row.columns):
        raise Unsolved("likelihood.general_sample", law=row.written)
    cells = dict(zip(row.columns, xs, strict=True))
    whole = ClassSums(xs, sample.size, ranges, sample, parameters)
    named = (column for column in row.draws if isinstance(column.law, Family))
    supports = conjuncts(all_of(column.support.xreplace(cells) for column in named))
    whole.ranges = ranges.assuming(*filter(whole.is_statistic, supports))
    parts = []
    for column in row.draws:
        x = as_point([cells[sibling] for sibling in column.siblings])
        for parents, law in row.cases[column]:
            fixed: dict[sp.Symbol, sp.Basic] = {}
            rows = whole
            for parent, value in parents.items():
                values = row.values_of(parent)
                rows = rows.split(fixed, cells[parent], values)[values.index(value)]
                fixed[cells[parent]] = value
            parts.append(_column_in_class(law.substituted(cells), x, rows, fixed))
            if parents:
                parts.append(Likelihood(classes=(ClassOfRows(rows.size, law.free_symbols),)))
    return replace(joint_likelihood(parts), statistics=whole.statistics_used())


def _column_in_class(law: Distribution, x: sp.Basic, rows: ClassSums, fixed: RowClass) -> Likelihood:
    """One column's factor for one class of rows: by counts if its values are listed, and else by sums."""
    is_counted = isinstance(law, Table | Bernoulli) and law.free_symbols.isdisjoint(rows.xs)
    if is_counted and (values := listed_values([law])):
        chances, counted = dict(law.outcomes() or ()), rows.split(fixed, x, values)
        return joint_likelihood(
            formula_likelihood(chances[value], sp.true, rows.ranges, part.size)
            for value, part in zip(values, counted, strict=True)
        )
    density, support = density_on_support(law, x, rows.ranges)
    if density.has(Choice, sp.Piecewise) or not rows.is_statistic(support):
        raise Unsolved("likelihood.general_sample", law=law.written)
    for bound in conjuncts(support):
        # A bound by another column, such as k ≤ n, holds of the totals too.
        if isinstance(bound, sp.Le | sp.Ge) and {bound.lhs, bound.rhs} <= set(rows.xs):
            rows.know(compare(rows.total(bound.lts) / rows.size, "<=", rows.total(bound.gts) / rows.size))
    return likelihood_by_statistics(density, sp.true, replace(rows, ranges=rows.ranges.assuming(support)))
