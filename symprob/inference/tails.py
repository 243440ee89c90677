"""Questions about one variable with large parameters, answered by its family's named cdf and unexpanded masses."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import (
    Formula,
    Name,
    Value,
    applied,
    function,
    show,
    total,
    written_sum,
)
from symprob.derivation.steps import Derived, Step, chain, step, therefore
from symprob.exact.balls import ball
from symprob.exact.constants import floor, is_below, is_number
from symprob.exact.logic import all_of, compare, substituted
from symprob.exact.special_functions import standard_normal_quantile
from symprob.exact.unexpanded import is_too_long, substitute_unexpanded, with_powers_joined
from symprob.families.discrete import BetaBinomial, EquallyLikely
from symprob.families.distribution import Distribution, Family
from symprob.inference.conditioning_ratio import conditioning_ratio
from symprob.inference.mass_formula import mass_formula_step
from symprob.inference.quantiles import least_integer, quantile_step
from symprob.model.law_questions import CdfOf, DensityOf, QuantileOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.rules import (
    FEW_MASSES,
    LONG_BINARY_DENOMINATOR,
    LONG_FRACTION,
    MOST_ABSOLUTE_VALUES,
    MOST_SERIES_MASSES,
    MOST_TABULATED_VALUES,
)

Run = tuple[sp.Expr, sp.Expr]
POINT = sp.Dummy("x", positive=True)


def _numeric_law(problem: Problem, *parts: sp.Basic) -> Family | None:
    """The law, if the parts and the evidence are about one variable of a family whose parameters are numbers."""
    symbols = sp.Tuple(*parts, problem.condition).free_symbols
    variable = symbols.pop() if len(symbols) == 1 else None
    if problem.samples or not isinstance(variable, Variable) or len(variable.siblings) > 1:
        return None
    law = variable.law
    return law if isinstance(law, Family) and not law.free_symbols else None


def unconditional_law(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Family | None:
    """The law, if the quantities are just one variable with numeric parameters and there is no evidence."""
    alone = len(quantities) == 1 and isinstance(quantities[0], Variable)
    return _numeric_law(problem, *quantities) if alone and not problem.has_evidence else None


def _family_of(law: Distribution) -> Any:
    return type(law)


@cache
def in_letters(family: Any) -> Any:
    """The family with letters for its parameters, in whose formulas nothing is multiplied out."""
    return family.of(*(sp.Dummy(parameter.name, positive=True) for parameter in family.declared))


@cache
def _general_density(family: Any) -> sp.Expr:
    return in_letters(family).density(POINT)


def general_density(law: Distribution) -> sp.Expr:
    """The density of the law's family at `POINT`, in letters."""
    return _general_density(_family_of(law))


def letter_values(law: Distribution, x: sp.Expr) -> dict[sp.Basic, sp.Expr]:
    return {**dict(zip(in_letters(_family_of(law)).parameters, law.parameters, strict=True)), POINT: x}


def stated_cdf(law: Family, x: sp.Expr) -> sp.Expr | None:
    """The family's distribution function at a point of the support, in named functions if it has them."""
    named = law.named_cdf(x)
    return law.cdf(x) if named is None else named


def has_float_digits(*values: sp.Basic) -> bool:
    """Whether they hold a fraction as long as a float's binary value. sympy never finishes a power with one."""
    return any(_is_long(number) for value in values for number in value.atoms(sp.Rational))


def _is_long(fraction: sp.Rational) -> bool:
    if fraction.q.bit_count() == 1:
        return bool(fraction.q >= LONG_BINARY_DENOMINATOR)
    return bool(min(abs(fraction.p), fraction.q) > LONG_FRACTION)


def density_at(law: Family, x: sp.Expr) -> sp.Expr:
    """The density or mass, with no long number multiplied out."""
    return substitute_unexpanded(general_density(law), letter_values(law, x))


def written_density(law: Distribution, x: sp.Expr) -> Formula:
    """The family's formula, with the parameters and x standing in the places of its letters."""
    if isinstance(law, BetaBinomial):
        n, a, b = law.parameters
        return function("binomial", n, x) * (function("beta", a + x, b + n - x) / function("beta", a, b))
    if isinstance(law, EquallyLikely):
        return show(law.density(x))
    general, values = general_density(law), letter_values(law, x)
    # Books write 0.8 for 1 − 0.2, and 7 for 8 − 1.
    sums = {part: part.xreplace(values) for part in general.atoms(sp.Add)} if law.discrete else {}
    # A base of 0 is left as it is, lest 0⁰ appear.
    bases = {power.base for power in general.atoms(sp.Pow)}
    numbers = {part: n for part, n in sums.items() if n.is_Rational and (n > 0 if part in bases else n >= 0)}
    return Value(general, {old: show(new) for old, new in {**values, **numbers}.items()})


def is_long_at(law: Family, x: sp.Expr) -> bool:
    """Whether the density or mass has too many digits to be multiplied out."""
    return is_too_long(general_density(law), letter_values(law, x))


def _is_counting(law: Family) -> bool:
    """Whether it is a law on the integers with a named tail, and with more than one value."""
    return law.discrete and type(law).named_cdf is not Distribution.named_cdf and law.variance() != 0


def _has_long_sum(law: Family, k: sp.Expr) -> bool:
    """Whether the exact probability of the values up to k has too many digits, or too many terms."""
    long_series = _has_endless_series(law) and (int(k) > MOST_SERIES_MASSES or has_float_digits(*law.parameters))
    return law.is_large() or long_series or is_long_at(law, k)


def _has_endless_series(law: Family) -> bool:
    return law.bounds()[1] is sp.oo and law.cdf(POINT) is None


def _breakpoints(event: sp.Basic, variable: Variable) -> set[sp.Expr] | None:
    """The points at which the event may start or stop holding, if it compares only lines and their moduli."""
    found = set()
    for comparison in event.atoms(Relational):
        gap = comparison.lhs - comparison.rhs
        moduli = [modulus for modulus in gap.atoms(sp.Abs) if modulus.has(variable)]
        if len(moduli) > MOST_ABSOLUTE_VALUES:
            return None
        for signs in product((1, -1), repeat=len(moduli)):
            line = gap.xreplace({modulus: sign * modulus.args[0] for modulus, sign in zip(moduli, signs, strict=True)})
            constant, rest = sp.expand_mul(line).as_independent(variable, as_Add=True)
            if not (is_number(slope := rest / variable) and slope != 0 and is_number(constant)):
                return None
            found.add(-constant / slope)
    return found


def _runs(event: sp.Basic, variable: Variable) -> list[Run] | None:
    """The first and last of each run of successive values at which the event holds."""
    if (thresholds := _breakpoints(event, variable)) is None:
        return None
    low, high = variable.law.bounds()
    starts = sorted({int(floor(point)) + shift for point in thresholds for shift in (0, 1)})
    inside = [sp.Integer(start) for start in starts if is_below(low, start) and not is_below(high, start)]
    runs: list[Run] = []
    for start, stop in pairwise([low, *inside, high + 1]):
        holds = substituted(event, {variable: start})
        if holds not in (sp.true, sp.false):
            return None
        if holds:
            continues_run = runs and runs[-1][1] == start - 1
            runs.append((runs.pop()[0] if continues_run else start, stop - 1))
    return runs


def _few_values(first: sp.Expr, last: sp.Expr) -> list[sp.Expr] | None:
    if last is sp.oo or int(last - first) >= FEW_MASSES:
        return None
    return list(map(sp.Integer, range(int(first), int(last) + 1)))


def _cdf_at(law: Family, k: sp.Expr) -> sp.Expr:
    low, high = law.bounds()
    if is_below(k, low) or not is_below(k, high):
        return sp.Integer(int(not is_below(k, low)))
    if law.cdf(POINT) is None and (below := _few_values(low, k)):
        return sp.Add(*(density_at(law, value) for value in below))
    if above := _few_values(k + 1, high):
        return 1 - sp.Add(*(density_at(law, value) for value in above))
    return law.named_cdf(k)


def _run_probability(problem: Problem, variable: Variable, law: Family, run: Run) -> tuple[Formula, sp.Expr]:
    """The probability of a run of values, as it is written and its value."""
    (first, last), (low, high) = run, law.bounds()

    def masses(values: list[sp.Expr]) -> list[Formula]:
        return [problem.head("P", compare(variable, "==", value)) for value in values]

    if values := _few_values(first, last):
        return total(masses(values)), sp.Add(*(density_at(law, value) for value in values))
    value = _cdf_at(law, last) - _cdf_at(law, first - 1)
    written = show(1) if last == high else applied("F", last)
    if first != low and law.cdf(POINT) is None and (values := _few_values(low, first - 1)):
        return total([written, *(-mass for mass in masses(values))]), value
    return (written if first == low else written - applied("F", first - 1)), value


def _formula_steps(problem: Problem, variable: Variable, law: Family, lines: Sequence[Formula]) -> Iterator[Step]:
    """The mass function and the distribution function, if the lines use them."""
    k = sp.Symbol("m" if variable.name == "k" else "k", integer=True, nonnegative=True)
    used = {getattr(node, "name", None) for line in lines for node in line.walk()}
    cdf = applied("F", k)
    general = law.cdf(k) is not None or law.named_cdf(k) is not None
    if Name("F") not in used or Name("P") in used or not general:
        mass = chain(problem.head("P", compare(variable, "==", k)), written_density(law, k))
        yield mass_formula_step(variable, law, k, mass)
    if Name("F") in used:
        summed = problem.head("P", compare(variable, "<=", k))
        j = sp.Symbol("i" if variable.name == "j" else "j", integer=True)
        terms = written_sum(problem.head("P", compare(variable, "==", j)), j, law.bounds()[0], k)
        yield step("tails.cdf", chain(cdf, summed, law.named_cdf(k) if general else terms), law=law)


def probability_of_large_law(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """Masses and differences of the cdf, if the event is runs of values of one counting law whose sums are long."""
    law = _numeric_law(problem, event)
    if law is None or not _is_counting(law):
        return None
    (variable,) = problem.variables(event)
    both = all_of([event, problem.condition])
    runs, possible = _runs(both, variable), _runs(problem.condition, variable)
    if runs is None or possible is None:
        return None
    low, high = law.bounds()
    ends = [end for run in (*runs, *possible) for end in run if end not in (low, high) or run[0] == run[1]]
    single = all(first == last for first, last in runs) and problem.condition is sp.true and not law.is_large()
    # An event that never or always happens would still have the engines list the whole law.
    ends = ends or [floor(law.mean())]
    if not any((is_long_at if single else _has_long_sum)(law, end) for end in ends):
        return None
    if problem.condition is not sp.true:
        return conditioning_ratio(problem, event, problem.head("P", event), lambda a, b: with_powers_joined(a / b))
    if not runs:
        return Derived(sp.S.Zero, lambda: [step("countable.nothing", chain(problem.head("P", event), 0))])
    written, values = zip(*(_run_probability(problem, variable, law, run) for run in runs), strict=True)
    value, head = sp.Add(*values), problem.head("P", event)
    line = chain(head, value) if total(written) == head else chain(head, total(written), value)
    return Derived(value, lambda: [*_formula_steps(problem, variable, law, written), therefore(line)])


def cdf_of_large_law(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    """The step function of a single counting variable with finitely many values, too many for a table. No evidence."""
    law = unconditional_law(problem, (quantity,))
    if law is None or not _is_counting(law):
        return None
    low, high = law.bounds()
    if not point.is_Symbol or high is sp.oo or not _has_long_sum(law, floor(law.mean())):
        return None
    if (height := law.named_cdf(floor(point))) is None:
        return None
    value = sp.Piecewise((0, compare(point, "<", low)), (height, compare(point, "<", high)), (1, True))
    return Derived(value, lambda: [step("tails.cdf", chain(CdfOf(quantity, at=[point]).head(problem), value), law=law)])


def quantile_of_large_law(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr] | None:
    """Bisection on the cdf, for a numeric level and a single counting variable with many values. No evidence."""
    law = unconditional_law(problem, (quantity,))
    if law is None or level.free_symbols or not _is_counting(law):
        return None
    (low, high), centre = law.bounds(), floor(law.mean())
    many_values = high is not sp.oo and int(high - low) > MOST_TABULATED_VALUES
    if not (many_values or _has_endless_series(law) or _has_long_sum(law, centre)):
        return None
    if level == 1:
        line = chain(QuantileOf(quantity, at=[level]).head(problem), high)
        return Derived(high, lambda: [step("countable.greatest_value", line)])
    start = _normal_approximation(law, level)
    place = least_integer(lambda k: not is_below(_cdf_at(law, sp.Integer(k)), level), start)

    def working() -> Iterator[Step]:
        heights = {k: _cdf_at(law, k) for k in map(sp.Integer, (place - 1, place))}
        yield from _formula_steps(problem, quantity, law, [applied("F", place)])
        yield quantile_step(problem, quantity, level, heights, rounded=True)

    return Derived(sp.Integer(place), working)


def _normal_approximation(law: Family, level: sp.Expr) -> int:
    guess = ball(law.mean() + sp.sqrt(law.variance(), evaluate=False) * standard_normal_quantile(level))
    start = int(guess.mid().floor().unique_fmpz()) if guess.is_finite() else 0
    return max(start, int(floor(law.mean())) // 2)


def density_of_large_law(
    problem: Problem, quantities: tuple[sp.Expr, ...], points: tuple[sp.Expr, ...]
) -> Derived[sp.Expr] | None:
    """The family's formula, for a single continuous variable with large or long numbers and no evidence."""
    law, variable, x = unconditional_law(problem, quantities), quantities[0], points[0]
    if law is None or law.discrete or not (law.is_large() or has_float_digits(x, *law.parameters)):
        return None
    low, high = law.bounds()
    inside = all_of([compare(low, "<", x), compare(x, "<", high)])
    if inside is sp.false or not (x.is_number or is_long_at(law, x)):
        return None
    value = sp.Piecewise((density_at(law, x), inside), (0, True))
    line = chain(
        DensityOf(variable, at=[x]).head(problem), *([written_density(law, x)] if inside is sp.true else []), value
    )
    return Derived(value, lambda: [step("continuous.density", line, variables=variable)])


def entropy_of_large_law(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[sp.Expr] | None:
    """The family's formula, for a single variable with large parameters and no evidence."""
    law, variable = unconditional_law(problem, quantities), quantities[0]
    if law is None or not law.is_large() or (formula := in_letters(_family_of(law)).entropy()) is None:
        return None
    numbers = letter_values(law, POINT)
    value = substitute_unexpanded(formula, numbers)
    line = chain(problem.head("H", variable), Value(formula, {old: show(new) for old, new in numbers.items()}), value)
    return Derived(value, lambda: [step("tails.entropy", line, law=law)])
