"""The question `plot`: which curves or bars show a distribution, a posterior, a density or a likelihood."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.figures import Bars, Curve, Graph
from symprob.derivation.formula import Formula, Name, applied, listed, phrase, relation
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.constants import is_number
from symprob.exact.logic import Choice
from symprob.families.by_formula import CDF
from symprob.families.distribution import Distribution
from symprob.model.evidence import as_evidence
from symprob.model.given_keyword import given_by_keyword
from symprob.model.law_questions import CdfOf, DensityOf, DistributionOf, TableOf
from symprob.model.problem import Claim
from symprob.model.variables import Variable
from symprob.questions.estimates import LikelihoodOf, LogLikelihoodOf
from symprob.questions.intervals_and_tests import DecisionOn, HypothesisQuestion, PowerOf
from symprob.questions.laws import PosteriorOf, distribution
from symprob.render.figures.hypothesis_figures import null_law_figure, power_figure
from symprob.render.layout.term_order import sorted_for_print
from symprob.thresholds.render import MOST_BARS

Drawn = tuple[Graph | Bars, Step]


@given_by_keyword
def plot(thing: Any, *, given: Any = None) -> Answer:
    """A figure of a quantity's distribution, or of an answer that is a function: a likelihood, a posterior, a density.

    >>> from symprob import Binomial, rv
    >>> print(plot(rv("X", Binomial(2, 0.5))).render(steps="none"))
    P(X = x)
    0 │████████████████████ 0.25
    1 │████████████████████████████████████████ 0.5
    2 │████████████████████ 0.25
    <BLANKLINE>
    """
    answer = thing if isinstance(thing, Answer) else distribution(thing, given=given)
    claim = answer.claim
    stated = all(event.written in answer.head.walk() for event in as_evidence(given).events)
    is_test = isinstance(claim, Claim) and issubclass(claim.kind, HypothesisQuestion)
    if not (isinstance(claim, Claim) and claim.kind in _FIGURES and (stated or is_test)) or answer.figure:
        raise Invalid("render.cannot_plot", thing=answer.head)
    if len(claim.targets) > 1 and not (is_test or isinstance(answer.derived.value, sp.Dict)):
        raise Invalid("render.plot_dimensions", thing=answer.head)
    figure, reason = _FIGURES[claim.kind](answer, claim)
    if symbols := _symbols(figure):
        raise Invalid("render.plot_symbols", thing=answer.head, symbols=listed(sorted(symbols, key=str)))
    derived = Derived(None, lambda: [answer.derived, reason])
    return Answer(applied("plot", answer.head), derived, claim, answer.setting, figure)


def _symbols(figure: Graph | Bars) -> set[sp.Symbol]:
    if isinstance(figure, Bars):
        return set(sp.Tuple(*figure.heights).free_symbols)
    return set(figure.curves[-1].height.free_symbols) - {figure.variable}


def _axis_symbol(claim: Claim) -> sp.Symbol:
    name = claim.problem.show(claim.targets[0])
    name = getattr(name, "value", name)
    stem = name.name if isinstance(name, Name) else "x"
    stem = name.stem if isinstance(name, Variable) else stem
    return sp.Dummy(stem.lower() if len(stem) == 1 else stem, real=True)


def _bars(claim: Claim, outcomes: Iterable[tuple[sp.Basic, sp.Expr]]) -> Drawn:
    table = dict(outcomes)
    return Bars(_mass_label(claim), tuple((key, table[key]) for key in sorted_for_print(table))), step(
        "render.plot_masses"
    )


def _mass_label(claim: Claim) -> Formula:
    problem = claim.problem
    event = relation(problem.show(claim.targets[0]), "=", _axis_symbol(claim))
    return problem.head("P", *(claim.targets if claim.targets[1:] else [event]))


def _on_line(law: Distribution, x: sp.Symbol) -> sp.Expr:
    """The law's density, mass or distribution function everywhere."""
    return law.cdf(x) if isinstance(law, CDF) else Choice(law.support(x), law.density(x), 0)


def _law_figure(answer: Answer, claim: Claim) -> Drawn:
    law = answer.law
    if law is None or isinstance(answer.derived.value, sp.Dict):
        return _bars(claim, answer.derived.value.items())
    problem, (target,), x = claim.problem, claim.targets, _axis_symbol(claim)
    low, high = (end if end.is_number else default for end, default in zip(law.bounds(), (-sp.oo, sp.oo), strict=True))
    if law.discrete and high - low < MOST_BARS and (outcomes := law.outcomes()):
        return _bars(claim, outcomes)
    cumulative = isinstance(law, CDF)
    label = _mass_label(claim) if law.discrete else problem.head(Name("F" if cumulative else "f"), x)
    curve = Curve(label, _on_line(law, x), law.discrete, cumulative=cumulative)
    prior = target.law if isinstance(target, Variable) and target.law.dimension == 1 else None
    if claim.kind is not PosteriorOf or prior is None or prior.free_symbols or law.discrete or isinstance(prior, CDF):
        return Graph(x, sp.Interval(low, high), (curve,)), step("render.plot_law")
    curves = (
        Curve(phrase("render.prior"), _on_line(prior, x)),
        Curve(phrase("render.likelihood"), Choice(law.support(x), law.density(x) / prior.density(x), 0), relative=True),
        replace(curve, label=phrase("render.posterior")),
    )
    return Graph(x, sp.Interval(low, high), curves), step("render.plot_posterior")


def _function_figure(answer: Answer, claim: Claim) -> Drawn:
    point = claim.points[0]
    if not point.is_Symbol:
        raise Invalid("render.cannot_plot", thing=answer.head)
    curve = Curve(answer.head, answer.derived.value, cumulative=claim.kind is CdfOf)
    return Graph(claim.symbols.get(point, point), sp.S.Reals, (curve,)), step("render.plot_function")


def _likelihood_figure(answer: Answer, claim: Claim) -> Drawn:
    from symprob.estimation.maximum_likelihood import maximum_likelihood
    from symprob.estimation.parameters import estimation_problem

    fit, value = estimation_problem(claim.problem, claim.targets), answer.derived.value
    parameter, logarithmic = fit.unknowns[0], claim.kind is LogLikelihoodOf
    x = next((symbol for symbol in value.free_symbols if symbol.name == parameter.name), parameter)
    label = applied("ell" if logarithmic else "L", x)
    curve = Curve(label, value, bool(parameter.is_integer), relative=not logarithmic, logarithmic=logarithmic)
    graph = Graph(x, fit.ranges.interval(parameter), (curve,))
    if not _symbols(graph) and fit.targets == (parameter,):
        with suppress(Undefined, Unsolved):
            best = maximum_likelihood(claim.problem, claim.targets).value
            if all(map(is_number, marks := best.args if isinstance(best, sp.FiniteSet) else (best,))):
                estimate = relation(Name(x.name, accent="hat"), "in" if marks[1:] else "=", best)
                return replace(graph, marks=marks), step("render.plot_likelihood", estimate)
    return graph, step("render.plot_function")


_FIGURES = {
    DecisionOn: null_law_figure,
    PowerOf: power_figure,
    DistributionOf: _law_figure,
    PosteriorOf: _law_figure,
    TableOf: _law_figure,
    DensityOf: _function_figure,
    CdfOf: _function_figure,
    LikelihoodOf: _likelihood_figure,
    LogLikelihoodOf: _likelihood_figure,
}
