"""Estimators: the formula for an estimate in a sample's statistics, and its value at the data."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number, is_awkward_fraction
from symprob.derivation.formula import (
    Formula,
    Name,
    Value,
    abridged,
    is_rounded,
    name_of,
    quotient,
    relation,
    rounded_decimal,
    show,
    total,
)
from symprob.derivation.steps import Derived, Line, Role, Step, chain, step
from symprob.errors import NoMethod, Undefined, Unsolved
from symprob.estimation.case_analysis import Values
from symprob.estimation.invariance import are_equal
from symprob.estimation.maxima.objective import Notation, under_one_root
from symprob.estimation.parameters import EstimationProblem
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number
from symprob.exact.logic import Choice, all_of, compare, conjuncts, formula_and_proviso
from symprob.exact.names import unused_name
from symprob.exact.roots import ImplicitRoot
from symprob.families.distribution import components_of
from symprob.families.whole_line import Normal
from symprob.model.data.samples import Sample
from symprob.model.data.summaries import NotInSummary, Summary, require_recorded
from symprob.model.likelihood.sample_statistics import Statistic, expand_statistics
from symprob.model.likelihood.sample_sums import GREATEST, LEAST, sums_of_data
from symprob.model.problem import Problem
from symprob.thresholds.estimation import (
    CLOSE_DATA,
    LONGEST_EXACT_ENTRY,
    MOST_TERMS_SHOWN,
    MOST_VALUES_SUMMARISED,
)


@dataclass(frozen=True)
class NumericalData:
    """The numbers that a general sample x_1 ... x_n stands for, where n is `size`."""

    sample: Sample
    size: sp.Symbol

    def evaluated(self, stated: sp.Expr) -> sp.Expr:
        """A function of the general sample, at the data."""
        (terms,), x = self.sample.observations, sp.Dummy("x", real=True)
        data = sums_of_data((x,), self.sample.total, Assumptions(), self.sample.counts)
        ordered = sp.IndexedBase(f"{terms.name}_sorted", real=True)
        places = {ordered[1]: LEAST, ordered[self.size]: GREATEST}

        def added(body: sp.Expr, limits: sp.Tuple) -> sp.Expr:
            if self._is_summary:
                return data.summed(sp.expand(body.xreplace({terms[limits[0]]: x, self.size: data.size})))
            return sp.Add(*(count * body.xreplace({terms[limits[0]]: value}) for value, count in self.sample.counts))

        extremes = {place: data.extreme(x, end) for place, end in places.items() if stated.has(place)}
        value = stated.xreplace(extremes).replace(sp.Sum, added).xreplace({self.size: data.size})
        require_recorded(value)
        return value

    @property
    def _is_summary(self) -> bool:
        return isinstance(self.sample.counts, Summary)

    def written(self, value: sp.Expr, longest: int = LONGEST_EXACT_ENTRY // 2) -> Formula:
        """A number as it is worked with: rounded if it is long, or an awkward fraction from measurements."""
        if not value.is_Rational:
            return rounded_decimal(value) if sp.count_ops(value) > longest else show(value)
        is_measured = not self.sample.variable.law.discrete
        return book_number(value) if is_measured and is_awkward_fraction(value) else show(value)

    def summaries(self, statistics: Sequence[Statistic]) -> Values:
        """The size of the data, and the value of each statistic that they give."""
        values = {self.size: self.sample.total}
        for each in statistics:
            with suppress(NotInSummary):
                values[each.symbol] = self.evaluated(each.stated)
        return values

    def summary_line(self, statistic: Statistic) -> Line:
        """A statistic's value, after its sum or average term by term if it is one."""
        value, links = self.evaluated(statistic.stated), []
        scale, summed = statistic.stated.as_independent(sp.Sum, as_Add=False)
        if isinstance(summed, sp.Sum) and len(summed.function.atoms(sp.Sum)) <= 1 and not self._is_summary:
            links = [self._written_sum(scale * summed.function, summed.variables[0])]
        elif isinstance(self.sample.counts, Summary):
            links = self._from_summary(statistic, self.sample.counts)
        return chain(statistic.written, *links, self.written(value))

    def _from_summary(self, statistic: Statistic, summary: Summary) -> list[Formula]:
        """The arithmetic that gives the mean, or the variance over n, from the figures that were stated."""
        size = summary.size
        if statistic.identity and "sum_squares" not in summary.stated:
            return [quotient(size - 1, size) * (self.evaluated(statistic.stated) * size / (size - 1))]
        if statistic.identity and summary.total is not None:
            return [quotient(summary.squares, size) - show(summary.total / size) ** 2]
        is_mean = isinstance(statistic.written, Name) and statistic.written.accent == "bar"
        return [quotient(summary.total, size)] if is_mean and "mean" not in summary.stated else []

    def _written_centre(self, mean: sp.Expr) -> Formula:
        """The mean from which deviations are taken, exactly if rounding it would disturb them."""
        values = [value for value, _ in self.sample.counts]
        is_close = mean.is_Rational and abs(mean) > CLOSE_DATA * (max(values) - min(values))
        return show(mean) if is_close else self.written(mean)

    def _written_sum(self, term: sp.Expr, index: sp.Symbol) -> Formula:
        """A term at each observation, with the numbers left in their places."""
        x, mean = sp.Dummy("a", real=True), sp.Dummy("b", real=True)
        (terms,) = self.sample.observations
        is_average = 1 / self.size in sp.Mul.make_args(term)
        body = (term * self.size if is_average else term).xreplace({terms[index]: x})
        inner = dict.fromkeys(body.atoms(sp.Sum), self.size * mean)
        names = {mean: self._written_centre(self.evaluated(next(iter(inner)) / self.size))} if inner else {}
        counts = self.sample.terms
        if any(count > 1 for _, count in counts):
            counts.sort()
        written = ((Value(body.xreplace(inner), {x: show(value), **names}), count) for value, count in counts)
        multiples = (part if count == 1 else show(count) * part for part, count in written)
        added = total(abridged(multiples, MOST_TERMS_SHOWN))
        return quotient(added, self.sample.total) if is_average else added


def by_general_formula(
    found: Derived[sp.Basic],
    fit: EstimationProblem,
    method: Callable[[EstimationProblem, NumericalData], Derived[sp.Basic]],
) -> Derived[sp.Basic]:
    """An estimate from data, explained by the formula that `method` finds for any sample, if that gives the same."""

    def working() -> Iterator[Step | Derived[Any]]:
        yield from fit.preamble()
        general = None
        if _is_one_list_of_numbers(fit) and are_numbers(found.value) and not found.value.has(ImplicitRoot, sp.CRootOf):
            (sample,), taken = fit.problem.samples, {s.name for s in fit.problem.samples[0].variable.law.free_symbols}
            letter = unused_name("nmk", taken)
            data = NumericalData(sample, sp.Symbol(letter, integer=True, positive=True))
            problem = replace(fit.problem, samples=(replace(sample, counts=(), size=data.size),))
            problem, lettered = _with_letter_for_deviation(problem, taken)
            with suppress(Unsolved, Undefined):
                attempt = method(replace(fit, problem=problem), data)
                general = attempt if are_equal(attempt.value, found.value) else None
        if general is not None:
            terms = [Name(sample.letters[0], show(place)) for place in (1, data.size)]
            size = relation(data.size, "=", sample.total)
            yield step("estimation.any_sample", first=terms[0], last=terms[1], size=size, role=Role.REFERENCE)
            yield from lettered
        yield general or found

    return Derived(found.value, working)


def _with_letter_for_deviation(problem: Problem, taken: set[str]) -> tuple[Problem, list[Step]]:
    """The problem with σ for a normal sample's known deviation, unless that is whole, and the step that says so."""
    variable = problem.samples[0].variable
    if not isinstance(law := variable.law, Normal) or not is_number(law.sigma) or (law.sigma**2).is_Integer:
        return problem, []
    sigma = sp.Symbol(unused_name(["sigma", "tau"], taken), positive=True)
    general, _ = problem.substituted({}, variable, laws={variable: Normal.of(law.mu, sigma)})
    line = chain(sigma, law.sigma) if law.sigma.is_Rational else chain(sigma**2, law.sigma**2)
    return replace(general, known=general.known | {sigma}), [step("estimation.statistics", line, role=Role.REFERENCE)]


def are_numbers(value: sp.Basic) -> bool:
    return all(isinstance(part, sp.Expr) and is_number(part) for part in components_of(value))


def _is_one_list_of_numbers(fit: EstimationProblem) -> bool:
    """Whether all the evidence is one sample of a variable with no parent: several exact values, or their summary."""
    if len(fit.problem.samples) != 1 or fit.problem.condition is not sp.true:
        return False
    (sample,) = fit.problem.samples
    if sample.censored or sample.atoms or sample.free_symbols or sample.variable.parents or sample.total == 1:
        return False
    if isinstance(sample.counts, Summary):
        return True
    return 0 < len(sample.counts) <= MOST_VALUES_SUMMARISED and all(value.is_Rational for value, _ in sample.counts)


def stated_estimate(
    found: Derived[sp.Basic],
    targets: Sequence[sp.Expr],
    statistics: Sequence[Statistic],
    notation: Notation,
    data: NumericalData | None,
    samples: Sequence[Sample],
    *,
    by_moments: bool = False,
) -> Derived[sp.Basic]:
    """A formula in statistics, at the data if there are any, or else written out in the observations."""
    heads = [notation.hatted(target) for target in targets]
    if data is None:
        stated = _without_nested_divisors(expand_statistics(found.value, statistics))
        if _sums_over_ratios_of_sums(stated) and (plain := _plain_formulas(heads, found.value)):
            results = [relation(head, "=", notation.show(part)) for head, part in zip(heads, plain, strict=True)]
            return Derived(stated, lambda: [found, step("estimation.in_letters", *results, role=Role.ANSWER)])

        def with_estimator() -> Iterator[Step | Derived[Any]]:
            yield found
            has_ties = any(sample.variable.law.discrete or sample.atoms for sample in samples)
            # Only the working of a maximum has stated the proviso that keeps a divisor from zero.
            is_needed = by_moments and _divides_by_proviso(found.value)
            is_certain = not (has_ties or is_needed) and _exists_almost_surely(found.value, statistics)
            in_letters = is_certain and _step_with_deviation(heads, found.value, statistics, notation)
            rule = "estimation.moment_estimator" if by_moments else "estimation.estimator"
            yield from [in_letters] if in_letters else _estimator_steps(rule, heads, stated, is_certain=is_certain)

        return Derived(stated, with_estimator)
    summaries = data.summaries(statistics)
    value = found.value.xreplace(summaries)
    if not are_numbers(value):
        raise NoMethod()

    def working() -> Iterator[Step | Derived[Any]]:
        yield found
        if found.value == value:
            return
        size = [relation(data.size, "=", data.sample.total)]
        asked = [each for each in statistics if found.value.has(each.symbol)]
        needed = sp.Tuple(*(each.stated for each in asked))
        # A variance needs the mean first, which is a sum inside its own.
        nested = any(each.function.has(sp.Sum) for each in needed.atoms(sp.Sum))
        wanted = (each for each in statistics if (nested and each.symbol in summaries) or each in asked)
        lines = map(data.summary_line, wanted)
        yield step("estimation.summaries", *(size if found.value.has(data.size) else []), *lines)
        formulas = zip(heads, components_of(found.value), strict=True)
        rule = "estimation.moments_at_data" if by_moments else "estimation.at_data"
        yield step(rule, *(_substitution_line(head, part, summaries, data) for head, part in formulas))

    return Derived(value, working)


def _sums_over_ratios_of_sums(estimate: sp.Basic) -> bool:
    """Whether a sum's terms hold a class's mean, which is too long to be written out in the observations."""
    powers = (power for summed in estimate.atoms(sp.Sum) for power in summed.function.atoms(sp.Pow))
    return any(power.exp == -1 and power.base.has(sp.Sum) for power in powers)


def _plain_formulas(heads: Sequence[Formula], estimate: sp.Basic) -> list[sp.Basic]:
    """A formula for each head, without its proviso; none if any has cases or is a set."""
    formulas = [formula_and_proviso(part)[0] for part in components_of(estimate)]
    return formulas if len(formulas) == len(heads) and not sp.Tuple(*formulas).has(sp.Piecewise, sp.Set) else []


def _without_nested_divisors(estimate: sp.Basic) -> sp.Basic:
    """The formula with n/Σ(xᵢ − x̄)² in place of 1/Σ((xᵢ − x̄)²/n), and with no n · Σ((xᵢ − x̄)²/n)."""

    def with_factor_outside(summed: sp.Sum) -> sp.Expr:
        factor, term = summed.function.as_independent(*summed.variables, as_Add=False)
        return factor * sp.Sum(term, *summed.limits)

    def is_divisor(part: sp.Basic) -> bool:
        return bool(part.is_Pow and part.exp == -1 and isinstance(part.base, sp.Sum))

    simpler = {power: 1 / with_factor_outside(power.base) for power in estimate.atoms(sp.Pow) if is_divisor(power)}
    for ratio in estimate.atoms(sp.Mul):
        sums = (part for part in ratio.args if isinstance(part, sp.Sum))
        cancels = any(1 / factor in ratio.args for each in sums for factor in sp.Mul.make_args(each.function))
        if cancels or any(map(is_divisor, ratio.args)):
            parts = (with_factor_outside(part) if isinstance(part, sp.Sum) else part for part in ratio.args)
            simpler[ratio] = sp.Mul(*(simpler.get(part, part) for part in parts))
    return estimate.xreplace(simpler)


def _substitution_line(head: Formula, formula: sp.Expr, summaries: Values, data: NumericalData) -> Line:
    """The formula with the numbers in the places of the statistics, and then its value."""
    numbers = {symbol: data.written(value) for symbol, value in summaries.items() if formula.has(symbol)}
    if formula in numbers:
        return chain(head, numbers[formula])
    value, written = formula.xreplace(summaries), Value(under_one_root(formula), numbers)
    return chain(head, written, book_number(value) if is_rounded(written) else data.written(value, LONGEST_EXACT_ENTRY))


def _divides_by_proviso(estimate: sp.Basic) -> bool:
    formulas, provisos = zip(*map(formula_and_proviso, components_of(estimate)), strict=True)
    return any(part.is_Mul and sp.denom(part).has(*all_of(provisos).free_symbols) for part in formulas)


def _exists_almost_surely(estimate: sp.Basic, statistics: Sequence[Statistic]) -> bool:
    """Whether the provisos only exclude ties, such as a variance of 0, which a density gives no weight."""
    provisos = conjuncts(all_of(formula_and_proviso(part)[1] for part in components_of(estimate)))
    used = sp.Tuple(*(each.stated for each in statistics if sp.Tuple(*provisos).has(each.symbol)))
    is_capped = any(part.is_number for node in used.atoms(sp.Max, sp.Min) for part in node.args)
    if is_capped or used.has(sp.Piecewise, sp.Heaviside, sp.KroneckerDelta, sp.floor, Choice):
        return False
    facts = Assumptions().assuming(*(fact for each in statistics for fact in each.facts))
    symbols = [each.symbol for each in statistics]
    return all(
        isinstance(part, sp.Lt | sp.Gt) and part.has(*symbols) and facts.holds(compare(part.lts, "<=", part.gts))
        for part in provisos
    )


def _step_with_deviation(
    heads: Sequence[Formula], estimate: sp.Basic, statistics: Sequence[Statistic], notation: Notation
) -> Step | None:
    """Several estimates and their estimators, with a letter for the sample's standard deviation if they use that."""
    spread = next((each for each in statistics if each.identity and estimate.has(sp.sqrt(each.symbol))), None)
    if spread is None or len(formulas := _plain_formulas(heads, estimate)) < 2:
        return None
    others = [each for each in statistics if each is not spread and estimate.has(each.symbol)]
    names = {each.symbol: replace(name, name=name.name.upper()) for each in others if (name := name_of(each.written))}
    if len(names) < len(others):
        return None
    deviation = Name("S", show(spread.stated.limits[0][2]))
    capitals = {**names, sp.sqrt(spread.symbol): deviation, spread.symbol: deviation**2}
    forms = [*map(notation.show, formulas), *(Value(formula, capitals) for formula in formulas)]
    lines = (relation(head, "=", form) for head, form in zip(cycle(heads), forms))
    observed = notation.show(sp.sqrt(spread.symbol))
    return step("estimation.with_deviation", *lines, role=Role.ESTIMATOR, capital=deviation, small=observed)


def _estimator_steps(rule: str, heads: Sequence[Formula], estimate: sp.Basic, *, is_certain: bool) -> Iterator[Step]:
    """The estimate with capitals for the observations; itself too, without provisos, if it `is_certain` to exist."""
    formulas = _plain_formulas(heads, estimate)
    are_in_data = bool(formulas) and all(isinstance(part, sp.Expr) and part.has(sp.Indexed) for part in formulas)
    if are_in_data and not sp.Tuple(*formulas).has(ImplicitRoot, sp.Heaviside, sp.KroneckerDelta):
        plain = formulas if is_certain and estimate.has(sp.Piecewise) else []
        capitals = {base: sp.IndexedBase(base.name.capitalize(), real=True) for base in estimate.atoms(sp.IndexedBase)}
        forms = [*plain, *(part.xreplace(capitals) for part in formulas)]
        lines = (relation(head, "=", form) for head, form in zip(cycle(heads), forms))
        yield step("estimation.estimate_and_estimator" if plain else rule, *lines, role=Role.ESTIMATOR)
