"""Questions about learnt variables.

Those in which columns only take single values are answered by naive Bayes. For the others, each learnt law is
replaced by the ordinary law that it equals, and the general solvers are asked.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import sympy as sp

from symprob.classifier.features import Categorical, known_label
from symprob.classifier.fitted import Score, posterior, winners
from symprob.classifier.laws import Learnt, as_value, chance
from symprob.classifier.setting import estimated
from symprob.classifier.working import Working
from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.digits import decimal
from symprob.exact.logic import all_of, conjuncts
from symprob.exact.numbers import Label, exact
from symprob.families.distribution import Distribution
from symprob.families.tables import Table
from symprob.inference import dispatch
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.tables.cells import Value, value_of

Points = dict[Variable, sp.Basic]
# With more columns observed than this, the general solvers are given the class's posterior instead.
_FEW_COLUMNS = 3


def _is_learnt(expression: sp.Basic) -> bool:
    return isinstance(expression, Variable) and isinstance(expression.law, Learnt)


def _class_of(variable: Variable) -> Any:
    return variable.law.parameters[2] if len(variable.law.parameters) > 2 else variable


def _points(event: sp.Basic, target: Variable) -> tuple[Points, list[sp.Basic]]:
    """The columns of the target's table that the event sets to constants, and the rest of the event."""
    points: Points = {}
    rest = []
    for part in conjuncts(event):
        left, right = sorted(part.args, key=_is_learnt, reverse=True) if isinstance(part, sp.Eq) else (part, part)
        if _is_learnt(left) and _class_of(left) == target and left not in points and _is_point(left.law, right):
            points[left] = right
        else:
            rest.append(part)
    return dict(sorted(points.items(), key=lambda point: point[0].serial)), rest


def _is_point(law: Learnt, value: sp.Basic) -> bool:
    return isinstance(value, Label) or bool(value.is_Rational) or not (law.discrete or variables_in(value))


def _working(problem: Problem, target: Any, points: Points) -> Working:
    case, skipped = {}, []
    for variable, constant in points.items():
        law: Any = variable.law
        if law.feature is not None:
            value = as_value(constant)
            observed = law.feature.read(value_of(value) if isinstance(value, str) and law.listed else value)
            if observed is None:
                skipped.append(variable)
            else:
                case[law.feature.name] = observed
    return Working(problem, target, case, points, skipped)


def _given_features(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Working | None:
    """The working for a question about the class alone, given only the values of features."""
    target = quantities[0]
    if len(quantities) > 1 or problem.samples or not _is_learnt(target) or _class_of(target) != target:
        return None
    points, rest = _points(problem.condition, target)
    return None if rest or target in points else _working(problem, target, points)


def _label(target: Any, constant: sp.Basic) -> Value | None:
    return known_label(as_value(constant), target.law.fitted.classes)


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    target = _class_of(next(filter(_is_learnt, problem.variables(event))))
    (asked, more), (given, rest) = _points(event, target), _points(problem.condition, target)
    if asked and _is_learnt(target) and not (more or rest or problem.samples or asked.keys() & given.keys()):
        label = _label(target, (asked | given)[target]) if target in asked | given else None
        if list(asked) == [target] and label is not None:
            working = _working(problem, target, given)
            value = posterior(working.scores, label)
            return Derived(value, partial(working.posterior, label, value))
        working = _working(problem, target, asked | given)
        listed = all(isinstance(working.fitted.features[name], Categorical) for name in working.case)
        if listed and not working.skipped and set(given) <= {target} and (label is None) != (target in asked | given):
            return _chance_of_case(working, label, conditional=bool(given))
    return _by_general_solvers("probability", problem, event)


def _chance_of_case(working: Working, label: Value | None, *, conditional: bool) -> Derived[sp.Expr]:
    """The probability of categorical values: in all, together with a class, or given it."""
    if label is None:
        value = sp.factor(sp.Add(*map(working.value, working.fitted.classes)))
        return Derived(value, partial(working.evidence, value))
    if not conditional:
        return Derived(working.value(label), partial(working.joint, label))
    value = sp.factor(working.value(label) / chance(working.fitted.prior(label), working.smoothing[1]))
    return Derived(value, partial(working.likelihood, label, value))


def table(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[dict[tuple[sp.Basic, ...], sp.Expr]]:
    working = _given_features(problem, quantities)
    if working is None:
        return _by_general_solvers("table", problem, quantities)
    found = {(exact(label),): share for label, share in working.shares.items() if share != 0}
    return Derived(found, lambda: working.table(_best(problem, working.scores)))


def distribution(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[Distribution]:
    if _given_features(problem, quantities) is None:
        return _by_general_solvers("distribution", problem, quantities)
    found = table(problem, quantities)
    return Derived(_law({label: share for (label,), share in found.value.items()}), lambda: [found])


def _law(shares: dict[Any, sp.Expr]) -> Table:
    """The table of shares that total 1 by construction, which sympy would be slow to confirm."""
    return Table(list(shares)).with_parameters((sp.Tuple(*map(exact, shares)), sp.Tuple(*shares.values())))


def modes(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[list[tuple[sp.Basic, ...]]]:
    working = _given_features(problem, quantities)
    if working is None:
        return _by_general_solvers("modes", problem, quantities)
    best = _best(problem, working.scores)
    if best is None:
        raise Unsolved("classifier.no_one_winner")
    return Derived([(exact(label),) for label in best], partial(working.decision, best))


def _best(problem: Problem, scores: dict[Value, Score]) -> list[Value] | None:
    """The classes with the greatest score, if they are the same for all values of the symbols."""
    if not any(isinstance(score.weight, sp.Expr) for score in scores.values()):
        return winners(scores)
    for own in (score for score in scores.values() if score.weight):
        signs = {label: _order(problem, score, own) for label, score in scores.items()}
        if set(signs.values()) <= {-1, 0}:
            return [label for label, sign in signs.items() if sign == 0]
    return None


def _order(problem: Problem, score: Score, own: Score) -> int | None:
    """-1 if the score is below `own` for all values of the symbols, and 0 if it is the same."""
    if not score.weight:
        return -1
    weights, densities = score.weight / own.weight, replace(score, weight=own.weight).over(own)
    if densities.is_Rational:
        return problem.ranges.sign(sp.factor(weights * densities - 1))
    # Factoring would take e^(p/q) for a power of degree p, so exponentials are kept out of it.
    if weights.is_number or not densities.is_number:
        roots = sp.log(own.variance / score.variance) / 2
        return problem.ranges.sign(sp.log(weights) + roots + sp.expand(score.exponent - own.exponent))
    bound = max(float(decimal(densities, 17)), 1e-100) * (1 + 1e-9)
    return -1 if bound < 1e100 and problem.ranges.sign(sp.factor(exact(Fraction(bound)) * weights - 1)) == -1 else None


def _by_general_solvers(question: str, problem: Problem, *arguments: Any) -> Derived[Any]:
    targets = [part for argument in arguments for part in (argument if type(argument) is tuple else [argument])]
    before: list[Callable[[], Any]] = []
    posteriors: dict[Variable, Any] = {}
    for target in dict.fromkeys(map(_class_of, filter(_is_learnt, problem.variables(*targets)))):
        points, rest = _points(problem.condition, target)
        skipped = {v: points[v] for v in _working(problem, target, points).skipped}
        problem = _without(problem, skipped)
        # A likelihood gives the class a law of its own.
        if not _is_learnt(target):
            continue
        others = replace(problem, condition=all_of(rest)).variables(*targets)
        alone = {v: x for v, x in points.items() if v != target and v not in others}
        working = _working(problem, target, alone | skipped)
        scores, kinds = working.scores, {working.fitted.features[name].kind for name in working.case}
        if len(working.case) > _FEW_COLUMNS or kinds - {"categorical"}:
            # Over one denominator, sums of these stay short.
            first = next(score for score in scores.values() if score.weight)
            odds = {label: score.over(first) for label, score in scores.items()}
            posteriors[target] = _law({label: part / sp.Add(*odds.values()) for label, part in odds.items()})
            problem = _without(problem, alone)
            before.append(working.absorbed)
        else:
            before.append(working.stated)
    left = [variable for variable in problem.variables(*targets) if variable not in posteriors]
    ordinary = {variable: variable.law.ordinary for variable in left if isinstance(variable.law, Learnt)}
    general, moved = problem.substituted({}, *targets, laws=ordinary | posteriors)
    remaining = iter(moved)
    arguments = tuple(tuple(next(remaining) for _ in a) if type(a) is tuple else next(remaining) for a in arguments)
    derived: Derived[Any] = getattr(dispatch, question)(general, *arguments)

    def working_shown() -> Any:
        for part in before:
            yield from part()
        yield from estimated(ordinary)
        yield derived

    return Derived(derived.value, working_shown)


def _without(problem: Problem, points: Mapping[Variable, sp.Basic]) -> Problem:
    """The problem in which these values are not given."""
    pairs = list(map(set, points.items()))
    kept = [part for part in conjuncts(problem.condition) if not (isinstance(part, sp.Eq) and set(part.args) in pairs)]
    return replace(problem, condition=all_of(kept))


def __getattr__(question: str) -> Callable[..., Derived[Any]]:
    """Every other question of `dispatch` goes to the general solvers."""
    if question.startswith("_") or not hasattr(dispatch, question):
        raise AttributeError(question)
    return partial(_by_general_solvers, question)
