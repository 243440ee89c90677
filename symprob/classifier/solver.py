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
from symprob.classifier.fitted import Fitted, Score, best_classes, class_posterior
from symprob.classifier.learnt_variables import LearntLaw, as_cell_value
from symprob.classifier.scored_case import ScoredCase
from symprob.derivation.formula import Name, abridged, relation
from symprob.derivation.steps import Derived, step
from symprob.errors import Unsolved
from symprob.exact.digits import decimal
from symprob.exact.logic import all_of, compare, conjuncts
from symprob.exact.numbers import Label, exact
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Table
from symprob.inference.rule import method
from symprob.inference.rule_table.kinds import BASIC_QUESTIONS
from symprob.inference.rules.reductions import Reduction, rewrite
from symprob.model.law_questions import DistributionOf, LikeliestOutcomes, Outcome, ProbabilityOf, TableOf
from symprob.model.observed_values import is_observation, observed_values
from symprob.model.problem import Problem
from symprob.model.quantities import Quantity
from symprob.model.variables import Variable, draw
from symprob.tables.cell_values import Value, cell_value
from symprob.thresholds.classifier import MOST_COLUMNS_AS_EVIDENCE

Points = dict[Variable, sp.Basic]


def _is_learnt(expression: sp.Basic) -> bool:
    return isinstance(expression, Variable) and isinstance(expression.law, LearntLaw)


def _class_of(variable: Variable) -> Any:
    return variable.law.parameters[2] if len(variable.law.parameters) > 2 else variable


def _column_values(event: sp.Basic, target: Variable) -> tuple[Points, list[sp.Basic]]:
    """The columns of the target's table that the event sets to constants, and the rest of the event."""
    points = {
        column: value
        for column, value in observed_values(event)[0].items()
        if _is_learnt(column) and _class_of(column) == target and _is_single_value(column.law, value)
    }
    rest = [part for part in conjuncts(event) if not is_observation(part, points)]
    return dict(sorted(points.items(), key=lambda point: point[0].serial)), rest


def _is_single_value(law: Distribution, value: sp.Basic) -> bool:
    return isinstance(value, Label) or bool(value.is_Rational) or not law.discrete


def _working(target: Any, points: Points) -> ScoredCase:
    case, skipped = {}, []
    for variable, constant in points.items():
        law: Any = variable.law
        if law.feature is not None:
            value = as_cell_value(constant)
            observed = law.feature.read(cell_value(value) if isinstance(value, str) and law.listed else value)
            if observed is None:
                skipped.append(variable)
            else:
                case[law.feature.name] = observed
    return ScoredCase(target, case, points, skipped)


def _given_features(problem: Problem, quantities: tuple[sp.Basic, ...]) -> ScoredCase | None:
    """The working for a question about the class alone, given only the values of features."""
    target = quantities[0]
    if len(quantities) > 1 or problem.samples or not _is_learnt(target) or _class_of(target) != target:
        return None
    points, rest = _column_values(problem.condition, target)
    return None if rest or target in points else _working(target, points)


def learnt_probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    target = _class_of(next(filter(_is_learnt, problem.variables(event))))
    (asked, more), (given, rest) = _column_values(event, target), _column_values(problem.condition, target)
    only_values = asked and not (more or rest or problem.samples)
    if only_values and _is_learnt(target) and asked.keys().isdisjoint(given):
        points = asked | given
        label = known_label(as_cell_value(points[target]), target.law.fitted.classes) if target in points else None
        if list(asked) == [target] and label is not None:
            working = _working(target, given)
            value = class_posterior(working.scores, label)
            return Derived(value, partial(working.posterior_steps, label, value))
        working = _working(target, points)
        categorical = all(isinstance(working.fitted.features[name], Categorical) for name in working.case)
        unknown_class = target in points and label is None
        if categorical and set(given) <= {target} and not (working.skipped or unknown_class):
            return _probability_of_case(working, label, conditional=bool(given))
    return None


def _probability_of_case(working: ScoredCase, label: Value | None, *, conditional: bool) -> Derived[sp.Expr]:
    """The probability of categorical values: in all, together with a class, or given it."""
    if label is None:
        value = sp.factor(sp.Add(*map(working.joint_chance, working.fitted.classes)))
        return Derived(value, partial(working.evidence_steps, value))
    if not conditional:
        return Derived(working.joint_chance(label), partial(working.score_steps, [label]))
    value = sp.factor(working.joint_chance(label) / working.fitted.prior(label).smoothed(working.smoothing.classes))
    return Derived(value, partial(working.likelihood_steps, label, value))


def learnt_table(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[dict[Outcome, sp.Expr]] | None:
    working = _given_features(problem, quantities)
    if working is None:
        return None
    found = {(exact(label),): share for label, share in working.posteriors.items() if share != 0}
    return Derived(found, lambda: working.table_steps(_best_classes(problem, working.scores)))


def learnt_distribution(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[Distribution] | None:
    found = learnt_table(problem, quantities)
    if found is None:
        return None
    return Derived(Table.of_rows(found.value), lambda: [found])


def _class_law(shares: dict[Any, sp.Expr]) -> Table:
    """The law that gives each class its share."""
    return Table.of_rows({(exact(label),): share for label, share in shares.items()})


def learnt_modes(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[list[Outcome]] | None:
    working = _given_features(problem, quantities)
    if working is None:
        return None
    best = _best_classes(problem, working.scores)
    if best is None:
        raise Unsolved("classifier.no_one_winner")
    return Derived([(exact(label),) for label in best], partial(working.decision_steps, best))


def _best_classes(problem: Problem, scores: dict[Value, Score]) -> list[Value] | None:
    """The classes with the greatest score, if they are the same for all values of the symbols."""
    if not any(isinstance(score.weight, sp.Expr) for score in scores.values()):
        return best_classes(scores)
    for own in (score for score in scores.values() if score.weight):
        signs = {label: _compare_scores(problem, score, own) for label, score in scores.items()}
        if set(signs.values()) <= {-1, 0}:
            return [label for label, sign in signs.items() if sign == 0]
    return None


def _compare_scores(problem: Problem, score: Score, own: Score) -> int | None:
    """-1 if the score is below `own` for all values of the symbols, and 0 if it is the same."""
    if not score.weight:
        return -1
    weights, densities = score.weight / own.weight, replace(score, weight=own.weight).ratio_to(own)
    if densities.is_Rational:
        return problem.ranges.sign(sp.factor(weights * densities - 1))
    # Factoring would take e^(p/q) for a power of degree p, so exponentials are kept out of it.
    if weights.is_number or not densities.is_number:
        roots = sp.log(own.variance / score.variance) / 2
        return problem.ranges.sign(sp.log(weights) + roots + sp.expand(score.exponent - own.exponent))
    bound = max(float(decimal(densities, 17)), 1e-100) * (1 + 1e-9)
    return -1 if bound < 1e100 and problem.ranges.sign(sp.factor(exact(Fraction(bound)) * weights - 1)) == -1 else None


def _with_ordinary_laws(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction:
    """Each learnt law is replaced by the ordinary law that it equals, or the class by its posterior."""
    before: list[Callable[[], Any]] = []
    posteriors: dict[Variable, Any] = {}
    for target in dict.fromkeys(map(_class_of, filter(_is_learnt, problem.variables(*targets)))):
        points, rest = _column_values(problem.condition, target)
        skipped = {v: points[v] for v in _working(target, points).skipped}
        problem = _without_values(problem, skipped)
        # A likelihood gives the class a law of its own.
        if not _is_learnt(target):
            continue
        others = replace(problem, condition=all_of(rest)).variables(*targets)
        alone = {v: x for v, x in points.items() if v != target and v not in others}
        working = _working(target, alone | skipped)
        scores, kinds = working.scores, {working.fitted.features[name].kind for name in working.case}
        if len(working.case) > MOST_COLUMNS_AS_EVIDENCE or kinds - {"categorical"}:
            # Over one denominator, sums of these stay short.
            first = next(score for score in scores.values() if score.weight)
            odds = {label: score.ratio_to(first) for label, score in scores.items()}
            posteriors[target] = _class_law({label: part / sp.Add(*odds.values()) for label, part in odds.items()})
            seen = [problem.show(compare(variable, "==", value)) for variable, value in alone.items()]
            problem = replace(_without_values(problem, alone), supposed=(*problem.supposed, *seen))
            before.append(working.updated_prior_steps)
        else:
            before.append(working.convention_steps)
    left = [variable for variable in problem.variables(*targets) if variable not in posteriors]
    ordinary = {variable: variable.law.ordinary for variable in left if isinstance(variable.law, LearntLaw)}
    general, moved = problem.substituted({}, *targets, laws=ordinary | posteriors)

    def working_shown() -> Any:
        for part in before:
            yield from part()
        if lines := [relation(variable.written, "~", law.written) for variable, law in ordinary.items()]:
            yield step("classifier.laws", *abridged(lines, 8))

    return Reduction(general, moved, working_shown)


def _without_values(problem: Problem, points: Mapping[Variable, sp.Basic]) -> Problem:
    """The problem less the evidence that these variables have these values."""
    kept = [part for part in conjuncts(problem.condition) if not is_observation(part, points)]
    return replace(problem, condition=all_of(kept))


_RULES = (
    method(ProbabilityOf, learnt_probability),
    method(TableOf, learnt_table),
    method(DistributionOf, learnt_distribution),
    method(LikeliestOutcomes, learnt_modes),
    rewrite(BASIC_QUESTIONS, _with_ordinary_laws),
)


def column_variables(fitted: Fitted) -> dict[str, Quantity]:
    """A new variable for each column, the class first."""
    (label,) = draw(LearntLaw(fitted, None, _RULES), [(fitted.target, None)])
    features = [draw(LearntLaw(fitted, f, _RULES, label), [(name, None)])[0] for name, f in fitted.features.items()]
    return {variable.stem: Quantity(variable, Name(variable.stem)) for variable in (label, *features)}
