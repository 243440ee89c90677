"""A mean or a variance by differentiating a generating function, where the problem has stated or found one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Value, applied, product, relation, show, total
from symprob.derivation.steps import Derived, Shortcut, Step, chain, step
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.tidy import tidy
from symprob.families.discrete import Binomial
from symprob.families.distribution import Distribution, Family, GeneratingFunction
from symprob.families.listed_laws import Table
from symprob.inference.family_moments import solve_without_quoting
from symprob.inference.rules.moment_identities import as_answered
from symprob.inference.rules.tower_property import conditional_moments_step
from symprob.model.moment_questions import MeanOf, MgfOf, finite_formula, in_rising_powers, where_finite
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, variables_in


def through_generating_function(
    problem: Problem, question: Question[sp.Expr], found: Derived[sp.Expr], kinds: Sequence[type[Question[sp.Expr]]]
) -> Derived[sp.Expr]:
    """The moment that was found, worked from the model's function or from an earlier answer of one of these kinds."""
    if problem.has_evidence or not isinstance(found.value, sp.Expr):
        return found

    def from_function(function: GeneratingFunction) -> Iterable[Step | Derived[Any]]:
        return _by_derivatives(problem, question, function, found.value)

    def working() -> Sequence[Step | Derived[Any]]:
        stated = _stated_function(problem, _subject(question)[0])
        return (stated and list(_by_derivatives(problem, question, stated, found.value))) or found.parts

    def shortcuts() -> Iterator[Shortcut]:
        yield from _from_earlier_functions(problem, kinds, _subject(question)[0], from_function)
        yield from found.shortcuts()

    return Derived(found.value, working, shortcuts)


def through_pgf(problem: Problem, question: Question[sp.Expr], pgf: type[Question[sp.Expr]]) -> Derived[sp.Expr]:
    """The moment generating function of aX + b, worked as e^(bt) G_X(e^(at)) if G_X is an earlier answer."""
    (quantity,), (t,), found = question.targets, question.points, solve_without_quoting(problem, question)
    shift, rest = quantity.as_coeff_Add()
    scale, x = rest.as_coeff_Mul()
    if problem.has_evidence or not t.is_Symbol:
        return found

    def from_function(function: GeneratingFunction) -> Iterator[Step]:
        lead, at = [sp.exp(shift * t)] if shift else [], sp.exp(scale * t)
        factors = pgf(x, at=[at]).head(problem), in_rising_powers(function.formula.xreplace({function.point: at}))
        links = problem.head("E", sp.exp(t * quantity)), *(product([*lead, factor]) for factor in factors)
        if function.formula is not sp.nan:
            yield step("inference.mgf", chain(question.head(problem), *links, where_finite(found.value, t)))

    return replace(found, shortcuts=partial(_from_earlier_functions, problem, [pgf], x, from_function))


def through_count_thinned(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    """The probability generating function of X ~ Binomial(N, p), as G_N(1 − p + ps) if G_N is an earlier answer."""
    (x,), (s,), found = question.targets, question.points, problem.solve(question)
    law = x.law if isinstance(x, Variable) and s.is_Symbol and not problem.has_evidence else None
    if not isinstance(law, Binomial) or not isinstance(law.n, Variable) or variables_in(law.p):
        return found
    kind, at = type(question), 1 - law.p + law.p * s

    def from_function(function: GeneratingFunction) -> Iterator[Step]:
        if sp.cancel(function.formula.xreplace({function.point: at}) - finite_formula(found.value)) != 0:
            return
        each, given = total([1 - law.p, law.p * s]), applied("E", s**x, given=law.n)
        yield conditional_moments_step(problem, x, chain(given, each**law.n))
        outer = applied(Name(function.letter, problem.show(law.n)), each)
        links = applied("E", given), applied("E", each**law.n), outer, Value(function.formula, {function.point: each})
        yield step("rules.total_expectation", chain(question.head(problem), *links, where_finite(found.value, s)))

    return replace(found, shortcuts=partial(_from_earlier_functions, problem, [kind], law.n, from_function))


def _stated_function(problem: Problem, x: sp.Expr) -> GeneratingFunction | None:
    """The function by which the quantity was declared, as one variable or as a sum of several."""
    if isinstance(x, Variable):
        # The model has multiplied out a function that it reads as a table.
        stated = x.law.generating_function
        return stated._replace(formula=sp.expand(stated.formula)) if stated and isinstance(x.law, Table) else stated
    wholes = filter(None, (term.law.function_of_sum for term in variables_in(x)))
    return next((function for name, function in wholes if getattr(problem.show(x), "name", None) == name), None)


def _subject(question: Question[sp.Expr]) -> tuple[sp.Expr, str]:
    """The quantity whose function is differentiated, and its letter if the question is just its second derivative."""
    (target,) = question.targets
    match variables_in(target):
        case [x] if isinstance(question, MeanOf) and target in (x**2, x * (x - 1), x**2 - x):
            return x, "M" if target == x**2 else "G"
    return target, ""


def by_uniqueness(problem: Problem, question: Question[Distribution], law: Distribution) -> list[Shortcut]:
    """The law that was found, read off a moment generating function that an earlier question gave."""
    x, *others = question.targets
    if others or problem.has_evidence or not x.args or not isinstance(law, Family) or law.mgf(sp.Dummy()) is None:
        return []
    said = step("moments.uniqueness", relation(problem.show(x), "~", law), law=law)
    return _from_earlier_functions(problem, [MgfOf], x, lambda _: [said])


def _from_earlier_functions(
    problem: Problem,
    kinds: Sequence[type[Question[sp.Expr]]],
    x: sp.Expr,
    working: Callable[[GeneratingFunction], Iterable[Step | Derived[Any]]],
) -> list[Shortcut]:
    """Working that starts from the quantity's generating function of one of these kinds, in any usual letter."""

    def shortcut(kind: type[Question[sp.Expr]], point: sp.Symbol) -> Shortcut:
        asked = kind(x, at=[point])

        def from_answer(_: sp.Expr) -> Iterable[Step | Derived[Any]]:
            return working(GeneratingFunction(kind.letter, point, finite_formula(problem.solve(asked).value)))

        return Shortcut(asked.head(problem), partial(as_answered, problem, asked), from_answer)

    taken = {symbol.name for symbol in problem.symbols_used([x])}
    letters = ((kind, letter) for kind in kinds for letter in ("tszu" if kind is MgfOf else "stzu"))
    return [shortcut(kind, sp.Symbol(letter, real=True)) for kind, letter in letters if letter not in taken]


def _derivative(formula: sp.Expr, point: sp.Symbol, order: int) -> sp.Expr:
    """Term by term for a sum or an exponential, and otherwise in factors whose signs are as in the formula."""
    # A constant such as 1 − p is kept whole.
    constants = {part: sp.Dummy() for part in formula.atoms(sp.Add) if not part.has(point)}
    masked = formula.xreplace(constants)
    inner = masked.base if masked.is_Pow and masked.exp.is_Symbol else masked
    is_fraction = inner.subs(sp.exp(point), point).is_rational_function(point) and sp.denom(inner).has(point)
    if isinstance(formula, sp.exp) and order == 2:
        return (formula.exp.diff(point, 2) + formula.exp.diff(point) ** 2) * formula
    if formula.is_Add or (formula.has(sp.exp) and not is_fraction):
        return sp.Add(*(term.diff(point, order) for term in sp.Add.make_args(formula)))
    bases = {power.base for power in masked.atoms(sp.Pow)}
    factored = sp.factor(masked.diff(point, order)).replace(
        lambda part: part.is_Pow and part.exp.is_integer and -part.base in bases,
        lambda part: (-1) ** part.exp * (-part.base) ** part.exp,
    )
    return sp.powsimp(factored, combine="exp").xreplace({letter: part for part, letter in constants.items()})


def _by_derivatives(
    problem: Problem, question: Question[sp.Expr], function: GeneratingFunction, value: sp.Expr
) -> Iterator[Step | Derived[Any]]:
    """The steps; none unless the derivatives, as formulas, lead to the value."""
    (x, second_of), (letter, point, formula) = _subject(question), function
    is_pgf = letter == "G"
    centre = sp.S.One if is_pgf else sp.S.Zero
    factors = sum(factor.has(sp.Add, sp.exp) and factor.has(point) for factor in sp.Mul.make_args(formula))
    if x.is_Add and factors > 1 and not _stated_function(problem, x):
        # The moments of the terms are added sooner than their product is differentiated.
        return
    slopes = [_derivative(formula, point, order) for order in (1, 2)]
    at_centre = [slope.xreplace({point: centre}) for slope in slopes]
    if formula.has(sp.Piecewise) or any(not is_finite_throughout(part) or part.has(sp.zoo) for part in at_centre):
        return
    first, second = (tidy(part, problem.ranges) for part in at_centre)

    def variance(one: Any, two: Any) -> Any:
        return (two + one if is_pgf else two) - one**2

    def derivative(order: int, at: sp.Expr) -> Formula:
        return applied(Name(letter, problem.show(x), "prime" if order == 1 else "double_prime"), at)

    def put_in(order: int) -> list[Formula]:
        slope = slopes[order - 1]
        return [Value(slope, {point: show(centre)})] if slope.has(point) and slope.free_symbols != {point} else []

    def second_derivative(*heads: Formula) -> Step:
        at_centre = chain(*heads, derivative(2, centre), *put_in(2), second)
        return step("moments.second_derivative", chain(derivative(2, point), in_rising_powers(slopes[1])), at_centre)

    if second_of:
        if second_of == letter and tidy(second - value, problem.ranges) == 0:
            yield second_derivative(question.head(problem))
        return
    is_mean = isinstance(question, MeanOf)
    if tidy((first if is_mean else variance(first, second)) - value, problem.ranges) != 0:
        return
    slope = chain(derivative(1, point), in_rising_powers(slopes[0]))
    at_one = chain(problem.head("E", x), derivative(1, centre), *put_in(1), first)
    mean = step("moments.mean_by_derivative", slope, at_one, point=point, centre=centre)
    if is_mean:
        yield mean
        return
    yield from (Derived(first, lambda: [mean]), second_derivative())
    links = variance(derivative(1, centre), derivative(2, centre)), variance(show(first), show(second))
    shown = problem.show(x)
    yield step(
        "moments.variance_by_derivatives",
        chain(question.head(problem), *links, value),
        first=relation(derivative(1, centre), "=", problem.head("E", x)),
        second=relation(derivative(2, centre), "=", problem.head("E", shown * (shown - 1) if is_pgf else shown**2)),
    )
