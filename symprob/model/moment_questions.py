"""The questions about moments that the solvers have methods for, each with its definition from means."""

from dataclasses import replace
from typing import Any, ClassVar

import sympy as sp

from symprob.derivation.formula import (
    ClosedForm,
    Formula,
    Value,
    Weighted,
    function,
    quotient,
    relation,
    show,
    total,
    with_condition,
)
from symprob.derivation.steps import Chain, Derived, Role, Step, chain, derived_by, step, therefore
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.factors import factored_fraction
from symprob.exact.infinities import NOT_FINITE, by_pieces, is_finite_throughout
from symprob.exact.logic import all_of, compare, negation
from symprob.exact.tidy import tidy
from symprob.exact.zeros import zero_condition
from symprob.model.problem import Problem
from symprob.model.question import Question

_NONNEGATIVE = (sp.S.Zero, sp.oo)


class MeanOf(Question[sp.Expr]):
    """The mean, which may be `oo` or `-oo`; `Undefined` if there is none."""

    name = "E"


class VarianceOf(Question[sp.Expr]):
    """Var(X) = E(X²) − E(X)², which is undefined unless the mean is finite."""

    name, possible = "Var", _NONNEGATIVE

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        (x,) = self.targets
        mean, square = finite_mean(problem, x), fixed_moment(problem, MeanOf(x**2))
        value = by_pieces(_covariance_from_means, [mean.value, mean.value, square.value], problem.ranges)

        def last() -> Step:
            formula = problem.head("E", problem.show(x) ** 2) - problem.head("E", x) ** 2
            numbers = [show(square.value) - show(mean.value) ** 2] if is_finite_throughout(mean.value) else []
            return step("inference.variance", chain(self.head(problem), formula, *numbers, value))

        return Derived(value, lambda: [*_through_cases_once(mean, square), last()])


def _through_cases_once(mean: Derived[sp.Expr], square: Derived[sp.Expr]) -> list[Derived[sp.Expr]]:
    """The mean and the mean square; where each step towards the second opens as one towards the first, only those."""
    pairs = list(zip(mean.steps[:-1], square.steps[:-1], strict=False))
    # Each question draws the variables of its cases afresh, so they are compared by name.
    are_extended = all(
        len(long.lines) > len(short.lines) and repr(short) == repr(replace(long, lines=long.lines[: len(short.lines)]))
        for short, long in pairs
    )
    if not pairs or len(mean.steps) != len(square.steps) or not are_extended:
        return [mean, square]
    average = derived_by(mean.value, mean.steps[-1:])
    return [derived_by(square.value, [*square.steps[:-1], average, square.steps[-1]]), average]


class CovarianceOf(Question[sp.Expr]):
    """Cov(X, Y) = E(XY) − E(X)E(Y)."""

    name = "Cov"

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        x, y = self.targets
        means = [finite_mean(problem, x), finite_mean(problem, y), fixed_moment(problem, MeanOf(x * y))]
        left, right, both = values = [mean.value for mean in means]
        value = by_pieces(_covariance_from_means, values, problem.ranges)

        def last() -> Step:
            apart = problem.head("E", x) * problem.head("E", y)
            typed = x * y if x.is_Symbol and y.is_Symbol and x != y else problem.show(x) * problem.show(y)
            formulas = [problem.head("E", typed) - apart]
            # Factors may combine, as X and X² do, and their product's mean has then been found by that name.
            combine = (x * y).is_Pow or x in sp.Mul.make_args(y) or y in sp.Mul.make_args(x)
            formulas += [problem.head("E", x * y) - apart] if combine else []
            numbers = (
                [show(both) - show(left) * right] if is_finite_throughout(left) and is_finite_throughout(right) else []
            )
            return step("inference.covariance", chain(self.head(problem), *formulas, *numbers, value))

        return Derived(value, lambda: [*means, last()])


class DeviationOf(Question[sp.Expr]):
    """The standard deviation, √Var(X)."""

    name, possible = "SD", _NONNEGATIVE

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        asked = VarianceOf(*self.targets)
        variance = fixed_moment(problem, asked)
        root = square_root(variance.value, problem.ranges)
        links = function("sqrt", asked.head(problem)), function("sqrt", variance.value), root
        return variance.then(root, lambda: step("inference.deviation", chain(self.head(problem), *links)))


def _end_in_same_arithmetic(*results: Derived[sp.Expr]) -> bool:
    """Whether the last steps put in the same numbers, and not merely reach the same value."""
    nodes = ([node for formula in result.steps[-1].formulas for node in formula.walk()] for result in results)
    first, second = ([node for node in own if isinstance(node, Value) and node.value.is_number] for own in nodes)
    return first == second


class CorrelationOf(Question[sp.Expr]):
    """Cov(X, Y)/√(Var(X)Var(Y)), which needs both variances to be positive and finite."""

    name, possible = "Corr", (-sp.S.One, sp.S.One)

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        ranges = problem.ranges
        variances = [fixed_moment(problem, VarianceOf(x)) for x in self.targets]
        for x, variance in zip(self.targets, variances, strict=True):
            if variance.value in (0, sp.oo):
                raise Undefined("inference.no_correlation", quantity=problem.show(x), variance=variance.value)
        covariance = problem.solve(CovarianceOf(*self.targets))
        if isinstance(covariance.value, sp.Set):
            return self._range(problem, covariance, variances)
        first, second = (variance.value for variance in variances)
        product = (first * second).xreplace({sp.oo: sp.nan})
        value = tidy(covariance.value / square_root(product, ranges), ranges)
        if value.free_symbols and (sign := ranges.sign(covariance.value)) and not value.has(sp.Piecewise):
            value = min(value, sign * square_root(sp.cancel(covariance.value**2 / product), ranges), key=sp.count_ops)
        value = where_varying(value, [first, second], ranges)

        def last() -> Step:
            heads: list[Formula] = [VarianceOf(x).head(problem) for x in self.targets]
            formula = problem.head("Cov", *self.targets) / function("sqrt", heads[0] * heads[1])
            numbers = quotient(covariance.value, function("sqrt", show(first) * second))
            return step("inference.correlation", chain(self.head(problem), formula, numbers, value))

        def working() -> list[Step | Derived[Any]]:
            reasons = [[said.rule for said in variance.steps] for variance in variances]
            is_alike = first == second and len(reasons[0]) > 1 and reasons[0] == reasons[1]
            if not is_alike or not _end_in_same_arithmetic(*variances):
                return [covariance, *variances, last()]
            line = chain(*(VarianceOf(x).head(problem) for x in reversed(self.targets)), second)
            return [covariance, variances[0], derived_by(second, [step("finite.same_way", line)]), last()]

        if value == 0 and product.is_number:
            return covariance.then(value, lambda: step("inference.uncorrelated", chain(self.head(problem), value)))
        return Derived(value, working)

    def _range(self, problem: Problem, covariance: Derived[Any], variances: list[Derived[sp.Expr]]) -> Derived[sp.Set]:
        """The correlations that facts allow, if they fix the variances and confine the covariance to an interval."""
        scale, span = square_root(variances[0].value * variances[1].value, problem.ranges), covariance.value
        if not (isinstance(span, sp.Interval) and scale.is_number):
            raise Unsolved("inference.only_bounded")
        value = sp.Interval(tidy(span.start / scale), tidy(span.end / scale), span.left_open, span.right_open)
        line = relation(self.head(problem), "=", problem.head("Cov", *self.targets) / scale, "in", value)
        return Derived(value, lambda: [covariance, *variances, step("inference.correlation", line)])


class GeneratingFunctionOf(Question[sp.Expr]):
    """The mean of a `power` that has the quantity as its exponent, as a function of one point."""

    point_count, stated_where_finite = 1, True
    sentence: ClassVar[str]

    def power(self, exponent: sp.Expr) -> sp.Expr:
        return self.points[0] ** exponent

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        mean = problem.solve(MeanOf(self.power(*self.targets)))
        return Derived(mean.value, lambda: self.steps_from(problem, mean, mean.value))

    def steps_from(self, problem: Problem, mean: Derived[sp.Expr], value: sp.Expr) -> list[Step]:
        """The definition, and the steps to that mean with their cases put together as books state them."""
        head, expected, (t,) = self.head(problem), problem.head("E", self.power(*self.targets)), self.points

        def restated(said: Step) -> Step:
            cases = {key: word for key in ("case", "condition") if isinstance(word := said.words.get(key), Value)}
            words = said.words | {key: show(as_range_of(t, case.value)) for key, case in cases.items()}
            lines = (Chain(head, x.links) if isinstance(x, Chain) and x.head == expected else x for x in said.lines)
            return replace(said, lines=tuple(lines), words=words)

        *steps, last = step(self.sentence, chain(head, expected)), *map(restated, mean.steps)
        ends_in_value = any(isinstance(line, Chain) and line.head == head for line in last.lines[-1:])
        if steps and ends_in_value and value == mean.value and not value.has(sp.Piecewise):
            return [*steps, last]
        return [*steps, *([] if last.role is Role.SUMMARY else [last]), therefore(chain(head, where_finite(value, t)))]


class MgfOf(GeneratingFunctionOf):
    """The moment generating function M(t) = E(exp(tX))."""

    name, letter, sentence, possible = "mgf", "M", "inference.mgf", _NONNEGATIVE

    def power(self, exponent: sp.Expr) -> sp.Expr:
        return sp.exp(self.points[0] * exponent)


def finite_formula(function: sp.Expr) -> sp.Expr:
    """The one formula of a generating function where it is finite and not constant; nan if it has not just one."""
    pieces = [piece.expr for piece in function.args] if isinstance(function, sp.Piecewise) else [function]
    formulas = [formula for formula in pieces if not formula.is_number]
    return formulas[0] if len(formulas) == 1 else sp.nan


def in_rising_powers(value: sp.Expr) -> Formula:
    """A sum of powers of s or of e^t, in the order of a power series; anything else as it is."""
    if value.is_Pow and value.base.is_Add and value.exp.is_Integer and value.exp > 0:
        return ClosedForm(in_rising_powers(value.base) ** value.exp, value)
    terms = value.as_coefficients_dict() if value.is_Add and len(value.free_symbols) == 1 else {}
    degrees = {rest: _degree(rest, *value.free_symbols) for rest in terms}
    if not terms or not all(terms[rest] > 0 and degrees[rest].is_Integer for rest in terms):
        return show(value)
    rising = [(terms[rest], rest) for rest in sorted(terms, key=degrees.__getitem__)]
    return ClosedForm(total(a * x if 1 in (a, x) else Weighted((show(a), show(x))) for a, x in rising), value)


def _degree(power: sp.Expr, point: sp.Symbol) -> sp.Expr:
    """The k of s^k or of e^(kt); nan for anything else."""
    base, exponent = power.as_base_exp()
    return {point: exponent, sp.E: exponent / point, 1: sp.S.Zero}.get(base, sp.nan)


def finite_piece(value: sp.Expr) -> tuple[sp.Expr, sp.Basic] | None:
    """The one finite formula of a generating function in pieces, and the range in which that holds."""
    pieces = value.args if isinstance(value, sp.Piecewise) else ()
    finite = [place for place, piece in enumerate(pieces) if piece.expr not in NOT_FINITE]
    # A piece for one point is idle if the formula before it holds there.
    points = [(place, at) for place in finite[1:] if isinstance(at := pieces[place].cond, sp.Eq)]
    idle = [place for place, at in points if pieces[finite[0]].cond.xreplace({at.lhs: at.rhs}) is sp.true]
    finite = [place for place in finite if place not in idle]
    if len(finite) != 1:
        return None
    *before, piece = pieces[: finite[0] + 1]
    return piece.expr, all_of([*(negation(earlier.cond) for earlier in before), piece.cond])


def where_finite(value: sp.Expr, point: sp.Basic | None = None) -> Formula:
    """A generating function as books state it: its one finite formula, followed by the range in which that holds."""
    piece = finite_piece(value)
    return with_condition(show(piece[0]), as_range_of(point, piece[1])) if piece else in_rising_powers(value)


def as_range_of(point: sp.Basic | None, condition: sp.Basic) -> sp.Basic:
    """The condition with each simple inequality solved for the point, as t < λ for λ > t and t < ln 2 for e^t < 2."""
    # An answer's symbols are the user's, and the working's are their namesakes.
    t = next((x for x in condition.free_symbols if x.name == getattr(point, "name", None)), None)
    bounds = condition.atoms(sp.Lt, sp.Le, sp.Gt, sp.Ge) if t is not None else ()
    return condition.xreplace({bound: _solved_for(t, bound) for bound in bounds})


def _solved_for(t: sp.Symbol, bound: sp.Basic) -> sp.Basic:
    gap, equal = bound.gts - bound.lts, bound.rel_op[1:]
    constant, rest = gap.as_coeff_Add()
    weight, power = rest.as_coeff_Mul()
    if isinstance(power, sp.exp) and constant * weight < 0:
        gap = weight * (power.exp - sp.log(-constant / weight))
    elif power.is_Pow and power.base == t and power.exp.is_Integer and power.exp > 0 and constant > 0:
        root = (constant / abs(weight)) ** (1 / power.exp)
        if power.exp.is_even:
            return all_of([compare(t, ">" + equal, -root), compare(t, "<" + equal, root)]) if weight < 0 else bound
        gap = root + weight / abs(weight) * t
    if not (slope := gap.diff(t)).is_Rational or slope == 0:
        return bound
    return sp.Rel(t, sp.expand(t - gap / slope, log=False), (">" if slope > 0 else "<") + equal, evaluate=False)


def fixed_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    """The moment; `Unsolved` if facts only bound it."""
    found = problem.solve(question)
    if isinstance(found.value, sp.Set):
        raise Unsolved("inference.only_bounded")
    return found


def finite_mean(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    """The mean that a central moment is taken about; `Undefined` if it is infinite."""
    mean = fixed_moment(problem, MeanOf(quantity))
    if mean.value in NOT_FINITE:
        raise Undefined("inference.infinite_mean", quantity=problem.show(quantity))
    return mean


def _covariance_from_means(means: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
    first, second, product = means
    if not (is_finite_throughout(first) and is_finite_throughout(second)):
        return sp.nan
    return tidy(product - first * second, ranges) if is_finite_throughout(product) else product


def square_root(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The root of each piece of a variance, with squares taken out."""
    if isinstance(value, sp.Piecewise):
        return sp.Piecewise(*((square_root(piece, ranges), condition) for piece, condition in value.args))
    if value.is_number:
        # sympy would factor a constant with e^1800 in it as a polynomial of that degree.
        return ranges.refined(sp.sqrt(factored_fraction(value)))
    return ranges.refined(sp.sqrt(sp.factor(value) if value.is_rational_function() else value))


def where_varying(value: sp.Expr, variances: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
    """A ratio to these variances, with no value for those symbols that make one of them 0."""
    needed: list[sp.Basic] = []
    for held, piece in (case for variance in variances for case in resolve_branches(variance, ranges)):
        if not is_finite_throughout(piece) or 0 not in ranges.assuming(*held).signs(piece):
            continue
        for factor in sp.Mul.make_args(sp.numer(sp.factor(piece))):
            base = factor.base if factor.is_Pow and factor.exp.is_Rational else factor
            inside = ranges.assuming(*held, *needed)
            if 0 in inside.signs(base):
                needed.append(negation(all_of([*held, zero_condition(base, inside)])))
            if not held and -1 not in inside.signs(base):
                ranges = ranges.assuming(compare(base, ">", 0))
    varying = all_of(needed)
    return value if varying is sp.true else sp.piecewise_fold(sp.Piecewise((value, varying), (sp.nan, True)))
