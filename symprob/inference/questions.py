"""The questions that users ask about random quantities."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Name, applied, listed, quotient, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Invalid, Undefined
from symprob.exact.constants import is_infinite
from symprob.exact.logic import as_pieces, compare
from symprob.families.custom import CDF, ByFormula
from symprob.families.distribution import Distribution
from symprob.families.tables import Table
from symprob.inference import definitions, dispatch, spread
from symprob.inference.asking import ask
from symprob.inference.evaluation import with_bounds
from symprob.inference.restriction import restricted
from symprob.inference.special_values import in_one_piece, in_pieces
from symprob.model.arguments import given_by_keyword
from symprob.model.estimators import check_no_estimator
from symprob.model.evidence import bare_variables, evidence
from symprob.model.facts import check_level, deferred
from symprob.model.problem import Problem, Question
from symprob.model.quantities import Quantity, joined, quantity
from symprob.model.series import Series
from symprob.model.variables import ancestry, variables_in


def _numbers(*values: Any) -> list[Quantity]:
    return [Quantity(part.number, part.written, part.domain) for part in map(quantity, values)]


def values_of(values: Sequence[Any]) -> list[Quantity]:
    """Targets that may take labels; a sequence stands for its terms, and an event for its indicator."""
    parts = [term for value in values for term in (value if isinstance(value, Series | tuple) else [value])]
    if not parts:
        raise Invalid("inference.no_target")
    return [part if isinstance(part.expression, sp.Expr) else _numbers(part)[0] for part in map(quantity, parts)]


def _point(value: Any) -> sp.Expr:
    point = quantity(value).number
    if variables_in(point):
        raise Invalid("inference.random_point", point=show(value))
    return point


def check_not_conditioned_on_variable(given: Any, targets: Sequence[Quantity]) -> None:
    """Refuse `E(Y, given=X)` where its reading as E(Y | X) would differ from the declaration that it is."""
    if not (bare := bare_variables(given)):
        return
    involved = variables_in(*(part.expression for part in (*targets, *evidence(given).events)))
    draws = {other.siblings for other in ancestry(involved)}
    for variable in bare:
        if any(other.siblings in draws for other in ancestry([variable])):
            raise Invalid("inference.given_variable", variable=variable)


def _answer(
    kind: str,
    targets: list[Quantity],
    given: Any,
    solve: Callable[..., Derived[Any]],
    points: Sequence[Any] = (),
    letter: str | None = None,
    *,
    numeric: bool = True,
) -> Answer:
    """Ask `solve(problem, *targets, *points)`. With a `letter`, the question is written as f_X(x) is.

    Only a `numeric` value can have a piece for each special value of a symbol.
    """

    def solved(question: Question) -> Derived[Any]:
        method = in_pieces(solve, question.points if kind == "pdf" else ()) if numeric else in_one_piece(solve)
        found = restricted(question, lambda problem: method(problem, *question.targets, *question.points))
        if found.value is sp.nan:
            raise Undefined("inference.no_value")
        return found

    def head(after_bar: Formula | None) -> Formula:
        written = [target.written for target in targets]
        if letter:
            return applied(Name(letter, listed(written)), *points, given=after_bar)
        return applied(kind, *written, *points, given=after_bar)

    check_not_conditioned_on_variable(given, targets)
    check_no_estimator(targets)
    return ask(kind, targets, given, solved, [_point(point) for point in points], head)


def _moment(kind: str, values: Sequence[Any], given: Any, solve: Callable[..., Derived[Any]]) -> Answer:
    """A question that facts may only bound."""
    targets = _numbers(*values)
    asked = deferred(kind, [target.expression for target in targets])
    return with_bounds(_answer(kind, targets, given, solve), asked, given)


def P(*events: Any, given: Any = None) -> Answer:
    """The probability that the events all happen or, from facts that do not fix it, the interval that they allow.

    >>> from symprob import Draw, rv
    >>> X, Y = rv("X Y", Draw({"red": 2, "white": 1}))
    >>> P(Y == "red", given=X == "red").value
    1/2
    """
    if not events:
        raise Invalid("inference.no_target")
    event = joined("comma", events)
    answer = _answer("P", [event], given, dispatch.probability)
    return with_bounds(answer, deferred("P", [event.expression]), given)


@given_by_keyword
def E(value: Any, *, given: Any = None) -> Answer:
    """The mean."""
    return _moment("E", [value], given, dispatch.expectation)


@given_by_keyword
def Var(value: Any, *, given: Any = None) -> Answer:
    """The variance, which is undefined unless the mean is finite."""
    return _moment("Var", [value], given, dispatch.variance)


@given_by_keyword
def SD(value: Any, *, given: Any = None) -> Answer:
    """The standard deviation."""
    return _answer("SD", _numbers(value), given, spread.deviation)


@given_by_keyword
def Cov(first: Any, second: Any, *, given: Any = None) -> Answer:
    """The covariance."""
    return _moment("Cov", [first, second], given, dispatch.covariance)


@given_by_keyword
def Corr(first: Any, second: Any, *, given: Any = None) -> Answer:
    """The correlation coefficient."""
    return _answer("Corr", _numbers(first, second), given, spread.correlation)


@given_by_keyword
def mgf(value: Any, point: Any, *, given: Any = None) -> Answer:
    """The moment generating function at a point."""
    return _answer("mgf", _numbers(value), given, dispatch.mgf, [point], "M")


def entropy(*values: Any, base: Any = None, given: Any = None) -> Answer:
    """The joint entropy, in nats unless a base is given; the differential entropy of a density."""
    targets = values_of(values)
    if base is not None and (compare(_point(base), ">", 1) is sp.false):
        raise Invalid("inference.base", base=show(base))

    def solve(problem: Problem, *arguments: sp.Expr) -> Derived[sp.Expr]:
        nats = dispatch.entropy(problem, arguments[: len(targets)])
        if base is None:
            return nats
        unit = sp.log(arguments[-1])
        result = sp.expand(sp.expand_log(nats.value, factor=True) / sp.expand_log(unit, factor=True))
        head = problem.head(Name("H", show(base)), *arguments[:-1])
        last = step("inference.entropy_base", chain(head, quotient(nats.value, unit), result), base=base)
        return Derived(result, lambda: [nats, last])

    return _answer("entropy", targets, given, solve, [] if base is None else [base])


def _as_dict(table: dict[tuple[sp.Basic, ...], sp.Expr]) -> sp.Dict:
    return sp.Dict({key[0] if len(key) == 1 else sp.Tuple(*key): chance for key, chance in table.items()})


def pmf(*values: Any, given: Any = None) -> Answer:
    """The table of quantities with finitely many values, without its zeros."""

    def solve(problem: Problem, *targets: sp.Expr) -> Derived[sp.Dict]:
        table = dispatch.table(problem, targets)
        return Derived(_as_dict(table.value), lambda: [table])

    return _answer("pmf", values_of(values), given, solve, numeric=False)


@given_by_keyword
def pdf(value: Any, point: Any, *, given: Any = None) -> Answer:
    """The density at a number, or as a function of a symbol. Tuples ask for a joint density."""
    values, points = (part if isinstance(part, tuple) else (part,) for part in (value, point))
    if len(values) != len(points):
        raise Invalid("model.lengths", first=len(values), second=len(points))

    def solve(problem: Problem, *arguments: sp.Expr) -> Derived[sp.Expr]:
        if all(variable.law.discrete for variable in variables_in(*arguments)):
            raise Undefined("inference.no_density", quantity=listed(values))
        return dispatch.density(problem, arguments[: len(values)], arguments[len(values) :])

    return _answer("pdf", _numbers(*values), given, solve, points, "f")


@given_by_keyword
def cdf(value: Any, point: Any, *, given: Any = None) -> Answer:
    """The distribution function at a number, or as a function of a symbol."""
    solve = definitions.cdf if is_infinite(_point(point)) else dispatch.cdf
    return _answer("cdf", _numbers(value), given, solve, [point], "F")


@given_by_keyword
def quantile(value: Any, level: Any, *, given: Any = None) -> Answer:
    """The least x at which the distribution function is at least `level`."""
    check_level(quantity(level))
    within = [] if _point(level).is_number else [compare(0, "<", _point(level)), compare(_point(level), "<", 1)]
    return _answer("quantile", _numbers(value), [given, *within], dispatch.quantile, [level])


@given_by_keyword
def median(value: Any, *, given: Any = None) -> Answer:
    """The least x at which the distribution function is at least 1/2."""
    return _answer("median", _numbers(value), given, spread.median)


def independent(*values: Any, given: Any = None) -> Answer:
    """Whether quantities or events are mutually independent: true, false, or the condition on the symbols."""
    parts = [quantity(term) for value in values for term in (value if isinstance(value, Series) else [value])]
    if len(parts) < 2:
        raise Invalid("inference.independent_of_what")
    return _answer(
        "independent", parts, given, lambda problem, *targets: dispatch.independence(problem, targets), numeric=False
    )


def law_as_value(law: Distribution) -> sp.Basic:
    """A named law as `Function("Beta")(9, 5)`, a table as a `Dict`, and any other as its formula on the whole line."""
    if isinstance(law, Table):
        return sp.Dict(dict(law.outcomes()))
    if not isinstance(law, ByFormula):
        return sp.Function(type(law).__name__)(*law.parameters)
    named = sp.Tuple(*(sp.Symbol(local.name) for local in law.variables))
    body = as_pieces(law.at(law.formula, named))
    return body if isinstance(law, CDF) else sp.piecewise_fold(sp.Piecewise((body, law.support(named)), (0, True)))


def distribution(*values: Any, given: Any = None) -> Answer:
    """The distribution, by name where it has one."""
    return _law("distribution", values, given)


def posterior(*values: Any, given: Any = None) -> Answer:
    """The distribution of parameters given the evidence, by name where it has one."""
    return _law("posterior", values, given)


def _law(kind: str, values: Sequence[Any], given: Any) -> Answer:
    targets = values_of(values)
    for target in targets:
        if not target.is_random and target.expression.free_symbols:
            raise Invalid("inference.no_prior", parameter=target.written)

    laws: list[Distribution] = []

    def solve(problem: Problem, *quantities: sp.Expr) -> Derived[sp.Basic]:
        law = dispatch.distribution(problem, quantities)
        laws.append(law.value)
        return Derived(law_as_value(law.value), lambda: [law])

    return replace(_answer(kind, targets, given, solve, numeric=False), law=laws[0])
