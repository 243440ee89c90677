"""A trained naive Bayes classifier as ordinary distributions, estimated afresh from its counts."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy as sp

from symprob.exact.logic import all_of, compare, conjuncts
from symprob.exact.numbers import Label, exact
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Switch, Table
from symprob.families.whole_line import Normal
from symprob.model.problem import Claim, Problem
from symprob.model.variables import variables_in
from symprob.tables.cell_values import int_or_fraction

# The key under which a tally keeps its number of rows.
_ROW_COUNT = ""


def _normalised_table(weights: dict[Any, sp.Expr]) -> Table:
    whole = sp.Add(*weights.values())
    shares = sp.Tuple(*(weight / whole for weight in weights.values()))
    return Table(list(weights)).with_parameters((sp.Tuple(*map(exact, weights)), shares))


def _added_variance(fitted: Any) -> sp.Expr:
    """`var_smoothing` times the greatest variance of a numeric column over all classes."""
    variances = [sp.S.Zero]
    for feature in fitted.features.values() if fitted.options.var_smoothing else ():
        if feature.kind == "numeric":
            tallies = feature.tallies.values()
            rows, total, squares = (exact(sum(t[key] for t in tallies)) for key in (_ROW_COUNT, "sum", "squares"))
            variances.append(squares / rows - (total / rows) ** 2)
    return exact(fitted.options.var_smoothing) * max(variances)


def _class_conditional_law(law: Any, label: Any) -> Distribution:
    """The law of a categorical or numeric column in one class."""
    feature, added = law.feature, law.smoothing[0]
    tally = feature.tallies[label]
    if feature.kind != "numeric":
        return _normalised_table({value: exact(tally[value]) + added for value in feature.values})
    rows, total, squares = (exact(tally[key]) for key in (_ROW_COUNT, "sum", "squares"))
    variance = (squares - total**2 / rows) / (rows - feature.options.ddof) + _added_variance(law.fitted)
    return Normal.of(total / rows, sp.sqrt(variance))


def _likelihood(law: Any, label: Any, value: sp.Expr) -> sp.Expr:
    """The probability or density of one feature's value in one class, with additive smoothing."""
    feature, added = law.feature, law.smoothing[0]
    cell = int_or_fraction(Fraction(value.p, value.q)) if value.is_Rational else value
    if (observed := feature.read(value.name if isinstance(value, Label) else cell)) is None:
        return sp.S.One
    if feature.kind in ("categorical", "numeric"):
        return _class_conditional_law(law, label).density(exact(observed))
    tally = feature.tallies[label]
    counts = {word: exact(tally[word]) + added for word in feature.values}
    if feature.kind == "words":
        whole = sp.Add(*counts.values())
        return sp.Mul(*(counts[word] / whole for word in observed if word in counts))
    chances = {word: count / (exact(tally[_ROW_COUNT]) + 2 * added) for word, count in counts.items()}
    return sp.Mul(*(chance if word in observed else 1 - chance for word, chance in chances.items()))


def with_ordinary_laws(claim: Claim) -> Claim:
    """The question with the given features folded into the law of the class, and a plain law for each other column."""
    problem = claim.problem
    learnt: list[Any] = [v for v in problem.variables(*claim.targets) if hasattr(v.law, "fitted")]
    if not learnt:
        return claim
    events = conjuncts(problem.condition)
    laws: dict[Any, Distribution] = {}

    def given_all_but(dropped: list[sp.Basic]) -> Problem:
        return replace(problem, condition=all_of(event for event in events if event not in dropped))

    features = [variable for variable in learnt if variable.parents]
    given = [e for e in events if isinstance(e, sp.Eq) and e.lhs in features and not variables_in(e.rhs)]
    needed = given_all_but(given).variables(*claim.targets)
    given = [event for event in given if event.lhs not in needed]
    for variable in learnt:
        law, classes = variable.law, variable.law.fitted.classes
        if law.feature is None:
            seen = [event for event in given if variable in event.lhs.parents]
            weights = law.fitted.fixed_priors or law.fitted.rows
            priors = {label: exact(weights[label]) + law.smoothing[1] for label in classes}
            scores = {c: sp.Mul(priors[c], *(_likelihood(e.lhs.law, c, e.rhs) for e in seen)) for c in classes}
            laws[variable] = _normalised_table(scores)
        elif variable in needed:
            laws[variable] = _class_conditional_law(law, classes[0])
            for label in classes[1:]:
                is_class = compare(variable.parents[0], "==", exact(label))
                laws[variable] = Switch(is_class, _class_conditional_law(law, label), laws[variable])
    plain, targets = given_all_but(given).substituted({}, *claim.targets, laws=laws)
    return replace(claim, problem=plain, targets=targets)
