"""The t and F distributions by their definitions, as ratios of independent normal and chi-squared variables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, Quotient, Value, filled_in, function, quotient, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.constants import absolute, is_negative
from symprob.exact.logic import FLIPPED, compare, substituted
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.families.distribution import Distribution
from symprob.families.half_line import ChiSquared, FRatio
from symprob.families.whole_line import Cauchy, Normal, StudentT
from symprob.inference.continuous.interval_steps import standard_score
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import Reduction
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in

_ROOT = sp.Dummy(positive=True)  # The square root of the mean square below the line.


class _MeanSquare(NamedTuple):
    """A chi-squared quantity as written, and its degrees of freedom."""

    written: Formula
    degrees: sp.Expr

    @property
    def statement(self) -> Formula:
        return relation(self.written, "~", ChiSquared.of(self.degrees))

    @property
    def fraction(self) -> Formula:
        return quotient(self.written, self.degrees)


class _NormalSample(NamedTuple):
    """X̄ − μ and S as written, with σ and n."""

    centred: Formula
    deviation: Formula
    sigma: sp.Expr
    size: sp.Expr

    @property
    def t_ratio(self) -> Formula:
        return self.centred / (self.deviation / function("sqrt", self.size))

    def restated(self, event: sp.Basic, squares: Variable, bound: Relational) -> list[Any]:
        """An event such as X̄ − μ > cS, and then with both sides over S/√n; nothing if it already divides by S."""
        s = sp.Dummy(positive=True)
        in_s = event.xreplace({squares: squares.law.parameters[0] * s**2 / self.sigma**2})
        if not (in_s.lhs - in_s.rhs).is_polynomial(s) or bound.lhs.is_Pow or bound.rel_op in ("==", "!="):
            return []
        left = filled_in(bound.lhs, dict.fromkeys(variables_in(bound), self.t_ratio))
        multiple = bound.rhs / sp.sqrt(self.size)
        right = show(multiple) * function("sqrt", self.size) if multiple.is_Rational else bound.rhs
        return [filled_in(in_s, {s: self.deviation}), relation(left, bound.rel_op, right)]


def _mean_square(variable: Variable) -> _MeanSquare | None:
    """That of a chi-squared variable, or of a normal one with mean 0."""
    law = variable.law
    if isinstance(law, ChiSquared):
        return _MeanSquare(show(variable), law.parameters[0])
    if isinstance(law, Normal) and law.mu == 0:
        return _MeanSquare(standard_score(law, variable) ** 2, sp.S.One)
    return None


def _scaled(variable: Variable) -> sp.Expr:
    """The value of the variable's mean square."""
    law = variable.law
    return variable**2 / law.sigma**2 if isinstance(law, Normal) else variable / law.parameters[0]


def t_or_f_ratio(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[Distribution] | None:
    """The law of Z/√(V/k) or of (U/m)/(V/n). It needs two independent variables, and no evidence."""
    variables = problem.variables(*quantities)
    if len(quantities) > 1 or len(variables) != 2 or problem.has_evidence or any(v.parents for v in variables):
        return None
    for top, bottom in (variables, variables[::-1]):
        if (below := _mean_square(bottom)) is None:
            continue
        if (above := _mean_square(top)) and _is_ratio(problem, quantities[0], _scaled(top) / _scaled(bottom)):
            return _f_ratio(problem.show(quantities[0]), above, below)
        if isinstance(law := top.law, Normal):
            ratio = (top - law.mu) / law.sigma / sp.sqrt(_scaled(bottom))
            if _is_ratio(problem, quantities[0], ratio):
                return _t_ratio(problem.show(quantities[0]), standard_score(law, top), below)
    return None


def replace_by_t_or_f(problem: Problem, events: tuple[sp.Basic, ...]) -> Reduction | None:
    """An event that depends on two independent variables only through their t or F ratio is one about that ratio."""
    variables = problem.variables(*events)
    if len(variables) != 2 or problem.has_evidence or any(v.parents for v in variables):
        return None
    if not all(isinstance(v.law, ChiSquared | Normal) for v in variables):
        return None
    # Of two χ² variables, one that divides in the question, or is on the right of it, goes below the line.
    right = variables_in(*(test.rhs for test in events[0].atoms(Relational)))
    divisors = variables_in(*(power for power in events[0].atoms(sp.Pow) if is_negative(power.exp)))
    top, bottom = sorted(variables, key=lambda v: (isinstance(v.law, ChiSquared), v in divisors, v in right))
    if not isinstance(bottom.law, ChiSquared):
        return None
    below = _MeanSquare(show(bottom), bottom.law.k)
    if isinstance(law := top.law, Normal):
        (ratio,) = draw(StudentT.of(below.degrees), [(unused_letter(problem, events, "TWU"), None)])
        sample = _sample_of(problem, top, bottom)
        value = law.mu + law.sigma * ratio * _ROOT
        found = _t_ratio(show(ratio), standard_score(law, top), below, sample)
    else:
        above = _MeanSquare(show(top), law.parameters[0])
        (ratio,) = draw(FRatio.of(above.degrees, below.degrees), [(unused_letter(problem, events, "FRU"), None)])
        value, found = above.degrees * ratio * _ROOT**2, _f_ratio(show(ratio), above, below)
    values = {top: value, bottom: below.degrees * _ROOT**2}
    bounds = {test: _bound_on_ratio(problem, test, values, ratio) for test in events[0].atoms(Relational)}
    if None in bounds.values() or variables_in(event := substituted(events[0], bounds)) != [ratio]:
        return None
    if events[0] not in bounds:
        return Reduction(problem, (event,), lambda: [found])
    if isinstance(law, Normal):
        forms = sample.restated(events[0], bottom, event) if sample else []
    else:
        upper, lower = sp.symbols("upper lower", cls=sp.Dummy)
        by_squares = events[0].xreplace({top: above.degrees * upper, bottom: below.degrees * lower})
        forms = [events[0], filled_in(by_squares, {upper: above.fraction, lower: below.fraction})]
    line = chain(*(problem.head("P", form) for form in (*forms, event)))
    steps = [step("tails.in_terms_of", line, variable=ratio)] if forms else []
    return Reduction(problem, (event,), lambda: [found, *steps])


def _sample_of(problem: Problem, mean: Variable, squares: Variable) -> _NormalSample | None:
    """The sample that has this mean and these squared deviations, if the question names its standard deviation."""
    mu, error = mean.law.parameters
    match problem.names.get(sp.sqrt(squares / squares.law.parameters[0])):
        case Quotient(deviation, Value(sigma)) if (size := (sigma / error) ** 2).is_Integer and size > 1:
            return _NormalSample(standard_score(Normal.of(mu, sp.S.One), mean), deviation, sigma, size)
    return None


def _bound_on_ratio(
    problem: Problem, test: Relational, values: Mapping[sp.Basic, sp.Basic], ratio: Variable
) -> sp.Basic | None:
    """The relation with the values put in and its positive factor cancelled, if that leaves the ratio and a bound."""
    gap = substituted(test.lhs - test.rhs, values)
    gap = gap.replace(sp.Abs, lambda inside: sp.Mul(*map(sp.Abs, sp.Mul.make_args(sp.expand_mul(inside)))))
    gap = problem.ranges.refined(gap)
    constant, rest = sp.expand_mul(gap).as_independent(ratio, as_Add=True)
    scale, part = rest.as_independent(ratio, as_Add=False)
    if part not in (ratio, absolute(ratio), ratio**2) or not (sign := problem.ranges.sign(scale.xreplace({_ROOT: 1}))):
        return None
    if (bound := -constant / scale).has(_ROOT) or (scale / scale.xreplace({_ROOT: 1})).as_base_exp()[0] not in (
        1,
        _ROOT,
    ):
        return None
    return compare(part, test.rel_op if sign == 1 else FLIPPED[test.rel_op], bound)


def square_of_t(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[Distribution] | None:
    """The F law of T² or 1/T², for a t variable T with no random parameter. It needs no evidence."""
    base, power = quantities[0].as_base_exp()
    if len(quantities) > 1 or problem.has_evidence or not isinstance(base, Variable) or base.parents:
        return None
    if not isinstance(base.law, StudentT) or power not in (2, -2):
        return None
    z, v = (Name(letter) for letter in [letter for letter in "ZVW" if letter != base.name][:2])
    squares = [_MeanSquare(z**2, sp.S.One), _MeanSquare(v, base.law.k)]
    ratio = _f_ratio(problem.show(quantities[0]), *(squares if power == 2 else squares[::-1]))
    definition = relation(base, "=", z / function("sqrt", squares[1].fraction))
    first = step(
        "continuous.t_definition", definition, first=relation(z, "~", Normal(0, 1)), second=squares[1].statement
    )
    return Derived(ratio.value, lambda: [first, ratio])


def _is_ratio(problem: Problem, quantity: sp.Expr, ratio: sp.Expr) -> bool:
    """Whether the two are identical, given that chi-squared variables are positive."""
    positive = {v: sp.Dummy(positive=True) for v in problem.variables(quantity) if isinstance(v.law, ChiSquared)}
    return are_identical(*(problem.ranges.refined(side.xreplace(positive)) for side in (quantity, ratio)))


def _f_ratio(shown: Formula, above: _MeanSquare, below: _MeanSquare) -> Derived[Distribution]:
    law = FRatio.of(above.degrees, below.degrees)
    line = relation(shown, "=", above.fraction / below.fraction, "~", law)
    return Derived(law, lambda: [step("continuous.f_ratio", line, first=above.statement, second=below.statement)])


def _t_ratio(
    shown: Formula, score: Formula, below: _MeanSquare, sample: _NormalSample | None = None
) -> Derived[Distribution]:
    law = StudentT.of(below.degrees)
    usual = Cauchy.of(sp.S.Zero, sp.S.One) if below.degrees == 1 else law

    def working() -> Iterator[Step]:
        simpler = ("=", sample.t_ratio) if sample else ()
        line = relation(shown, "=", score / function("sqrt", below.fraction), *simpler, "~", law)
        yield step("continuous.t_ratio", line, first=relation(score, "~", Normal(0, 1)), second=below.statement)
        if usual != law:
            yield step("continuous.t_is_cauchy", relation(shown, "~", usual))

    return Derived(usual, working)
