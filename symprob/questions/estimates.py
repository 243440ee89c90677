"""The questions that users ask about parameters. Each loads its method when it is first asked."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Name, QuestionNotation, applied
from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.families.copies import Copies
from symprob.families.differing_terms import DifferingTerms, UnlikeTerms
from symprob.model.bare_variables import Bare, bare_expression, bears_on, declared_sequences, split_given
from symprob.model.evidence import Evidence, as_evidence
from symprob.model.problem import Claim, Problem
from symprob.model.quantities import Quantity, quantity
from symprob.model.question import Arguments, Question, read_targets
from symprob.model.sequences.known_sequences import has_random_part
from symprob.model.sequences.series import Series
from symprob.model.sequences.symbolic_series import SymbolicSeries
from symprob.model.variables import ancestry, variables_in
from symprob.questions.answering import answer
from symprob.questions.asking import ask
from symprob.questions.registry import asks

__all__ = ["MAP", "MLE", "MOM", "fisher", "jeffreys", "likelihood", "loglikelihood", "marginal_likelihood", "mode"]


class ParameterQuestion(Question[sp.Basic]):
    """A question about parameters, which is answered from the likelihood and not by the rule table."""

    joint, numeric = True, False


class LikelihoodOf(ParameterQuestion):
    name, noun, symbol, possible = "likelihood", "render.the_likelihood", "L", (sp.S.Zero, sp.oo)


class LogLikelihoodOf(ParameterQuestion):
    name, noun, symbol = "loglikelihood", "render.the_loglikelihood", "ell"


class FisherInformation(ParameterQuestion):
    name, noun, symbol = "fisher", "render.the_fisher", "I"


class JeffreysPrior(ParameterQuestion):
    name, noun, symbol, possible = "jeffreys", "data.the_jeffreys_prior", "pi", (sp.S.Zero, sp.oo)


class MarginalLikelihood(ParameterQuestion):
    name, noun, possible = "marginal_likelihood", "data.the_marginal_likelihood", (sp.S.Zero, sp.oo)


class PointEstimate(ParameterQuestion):
    """An estimate, which books write with a hat. As a function of the random sample it has the `estimator_noun`."""

    notation: ClassVar[QuestionNotation] = "estimate"
    estimator_noun: ClassVar[str]
    plural_noun: ClassVar[str]
    uses_prior: ClassVar[bool] = False
    may_leave_range: ClassVar[bool] = False
    """Whether its value can lie outside the parameter's range."""


class MaximumLikelihoodEstimate(PointEstimate):
    name, noun = "MLE", "render.the_MLE"
    estimator_noun, plural_noun = "estimators.the_MLE", "render.the_MLEs"


class PosteriorMode(PointEstimate):
    name, noun, located, notation = "MAP", "render.the_MAP", True, "mode"
    estimator_noun, plural_noun = "estimators.the_MAP", "render.the_MAPs"
    uses_prior = True


class MomentEstimate(PointEstimate):
    name, noun = "MOM", "render.the_MOM"
    estimator_noun, plural_noun = "estimators.the_MOM", "render.the_MOMs"
    may_leave_range = True


def _estimate(
    kind: type[PointEstimate], values: Sequence[Any], given: Any, solve: Callable[[Claim], Derived[Any]]
) -> Answer:
    """The estimate from the data or, given bare variables or only declared sequences, the estimator."""
    targets, (stated, bare) = read_targets(values), split_given(given)
    if kind is PosteriorMode:
        bare = bare if bears_on(bare, targets, stated) else []
    elif stated.samples or stated.events:
        observed = set(variables_in(*(event.expression for event in stated.events)))
        bare = [part for part in bare if isinstance(part, Series)]
        if not observed.isdisjoint(variables_in(*map(bare_expression, bare))):
            raise Unsolved("conditional.no_formula")
    elif not bare:
        bare = [*declared_sequences(stated.declared)]
    if any(isinstance(v.law, UnlikeTerms) for v in variables_in(*map(bare_expression, bare))):
        return _estimator_from_differing_terms(kind, targets, stated, bare)
    if not bare:
        return ask(kind, targets, stated, solve)
    from symprob.questions.given_variables import answer_given_variables

    return answer_given_variables(lambda more: ask(kind, targets, more, solve), targets, stated, bare, estimate=kind)


def _estimator_from_differing_terms(
    kind: type[PointEstimate], targets: Sequence[Quantity], stated: Evidence, bare: Sequence[Bare]
) -> Answer:
    from symprob.estimation.differing_terms import estimator_from_terms
    from symprob.estimation.variances import in_variances

    observed = [part for part in bare if has_random_part(bare_expression(part))]
    whole = len(observed) == 1 and isinstance(observed[0], SymbolicSeries) and observed[0].whole_stem
    sequence = variables_in(bare_expression(observed[0]))[0] if whole else None
    has_data = stated.samples or stated.events
    if (
        kind is not MaximumLikelihoodEstimate
        or has_data
        or sequence is None
        or not isinstance(sequence.law, DifferingTerms)
    ):
        raise Unsolved("differing.no_method")
    head = kind.written([target.written for target in targets], [], None)
    return ask(
        kind,
        targets,
        stated,
        partial(in_variances, method=lambda q: estimator_from_terms(q.problem, q.targets, *q.points)),
        [quantity(sequence)],
        lambda _: head,
    )


@asks(LikelihoodOf)
def likelihood(*parameters: Any, given: Any = None) -> Answer:
    """The probability or density of what was observed, as a function of the parameters.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, observe, rv
    >>> p = Symbol("p")
    >>> tosses = observe(rv("X", Bernoulli(p)), [1, 1, 0])
    >>> likelihood(p, given=tosses) == p**2 * (1 - p)
    True
    """
    from symprob.estimation.maximum_likelihood import likelihood_function

    return ask(LikelihoodOf, read_targets(parameters), given, likelihood_function)


@asks(LogLikelihoodOf)
def loglikelihood(*parameters: Any, given: Any = None) -> Answer:
    """The natural logarithm of the likelihood.

    >>> from sympy import Symbol
    >>> from symprob import Exponential, observe, rv
    >>> rate = Symbol("rate")
    >>> loglikelihood(rate, given=observe(rv("T", Exponential(rate)), [1, 2])).value
    -3*rate + 2*log(rate)
    """
    from symprob.estimation.maximum_likelihood import likelihood_function

    return ask(LogLikelihoodOf, read_targets(parameters), given, partial(likelihood_function, logarithm=True))


@asks(MarginalLikelihood)
def marginal_likelihood(*, given: Any = None) -> Answer:
    """The probability or density of all that was observed, with the priors integrated out.

    >>> from symprob import Bernoulli, Beta, observe, rv
    >>> X = rv("X", Bernoulli(rv("theta", Beta(2, 3))))
    >>> marginal_likelihood(given=observe(X, [1, 0, 1, 1, 0])).value
    2/105
    """
    from symprob.estimation.marginal_likelihood import marginal_likelihood_of
    from symprob.model.likelihood.opening_lines import MARGINAL_LIKELIHOOD

    return ask(
        MarginalLikelihood, [], given, lambda q: marginal_likelihood_of(q.problem), head=lambda _: MARGINAL_LIKELIHOOD
    )


@asks(MaximumLikelihoodEstimate)
def MLE(*targets: Any, given: Any = None) -> Answer:
    """The value of parameters, or of functions of them, where the likelihood is greatest; the set if there are several.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, observe, rv
    >>> theta = Symbol("theta")
    >>> MLE(theta, given=observe(rv("X", Bernoulli(theta)), {1: 7, 0: 3})).value
    7/10
    """
    from symprob.estimation.maximum_likelihood import maximum_likelihood
    from symprob.estimation.variances import in_variances

    def solve(claim: Claim) -> Derived[sp.Basic]:
        # A regression is observed term by term.
        if claim.problem.condition.has(sp.Eq):
            from symprob.statistics.least_squares import least_squares_estimate

            if found := least_squares_estimate(claim.problem, claim.targets):
                return found
        return in_variances(claim, lambda q: maximum_likelihood(q.problem, q.targets))

    return _estimate(MaximumLikelihoodEstimate, targets, given, solve)


@asks(PosteriorMode)
def MAP(*targets: Any, given: Any = None) -> Answer:
    """The mode of the targets' joint distribution given the evidence; the set if there are several.

    >>> from symprob import Bernoulli, Beta, observe, rv
    >>> theta = rv("theta", Beta(2, 2))
    >>> MAP(theta, given=observe(rv("X", Bernoulli(theta)), {1: 7, 0: 3})).value
    2/3
    """
    from symprob.estimation.posterior_mode import posterior_mode

    return _estimate(PosteriorMode, targets, given, posterior_mode)


@asks(MomentEstimate)
def MOM(*targets: Any, given: Any = None) -> Answer:
    """The estimate that makes the lowest moments of the distribution equal those of the sample.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, observe, rv
    >>> p = Symbol("p")
    >>> tosses = observe(rv("X", Bernoulli(p)), [1, 1, 0])
    >>> MOM(p, given=tosses).value
    2/3
    """
    from symprob.estimation.method_of_moments import method_of_moments
    from symprob.estimation.variances import in_variances

    solve = partial(in_variances, method=lambda q: method_of_moments(q.problem, q.targets), only_asked=True)
    return _estimate(MomentEstimate, targets, given, solve)


@asks(FisherInformation)
def fisher(*parameters: Any, given: Any = None) -> Answer:
    """The Fisher information in one observation of what is `given`; a matrix for several parameters.

    >>> from sympy import Symbol
    >>> from symprob import Poisson, rv
    >>> rate = Symbol("rate")
    >>> fisher(rate, given=rv("X", Poisson(rate))).value
    1/rate
    """
    from symprob.estimation.fisher_information import fisher_information

    return _ask_of_one_observation(FisherInformation, parameters, given, fisher_information)


@asks(JeffreysPrior)
def jeffreys(*parameters: Any, given: Any = None) -> Answer:
    """Jeffreys' prior, not normalised: the square root of the determinant of the Fisher information.

    >>> from sympy import Symbol
    >>> from symprob import Poisson, rv
    >>> rate = Symbol("rate")
    >>> jeffreys(rate, given=rv("X", Poisson(rate))).value
    1/sqrt(rate)
    """
    from symprob.estimation.fisher_information import jeffreys_prior

    return _ask_of_one_observation(JeffreysPrior, parameters, given, jeffreys_prior)


def _ask_of_one_observation(
    kind: type[ParameterQuestion], parameters: tuple[Any, ...], given: Any, solve: Callable[..., Derived[sp.Basic]]
) -> Answer:
    """A question about what was observed or, if nothing was, about the declared variables that bear on it."""
    from symprob.estimation.variances import in_variances

    stated, targets = as_evidence(given), read_targets(parameters)
    symbols = set().union(*(target.expression.free_symbols for target in targets))
    stems = {v.stem for v in stated.declared if any(symbols & a.law.free_symbols for a in ancestry([v]))}
    unobserved = [quantity(variable) for variable in stated.declared if variable.stem in stems]
    laws = [each.expression.law for each in unobserved]
    is_whole = kind is FisherInformation and any(isinstance(law, Copies | DifferingTerms) for law in laws)
    head = applied(Name(kind.name, Name("n")) if is_whole and not stated.samples else kind.name, *targets)
    if is_whole and not (laws[1:] or stated.samples or stated.events) and isinstance(laws[0], DifferingTerms):
        from symprob.estimation.differing_terms import information_in_terms

        solve = information_in_terms
    method = partial(in_variances, method=lambda q: solve(q.problem, q.targets, q.points), only_asked=True)
    return ask(kind, targets, stated, method, unobserved, lambda _: head)


class ModeOf(Question[sp.Basic]):
    """The place where the density or the mass is greatest; the set of them if there are several."""

    name, noun, located = "mode", "moments.the_mode", True

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        return read_targets(values), []

    def definition(self, problem: Problem) -> Derived[sp.Basic]:
        from symprob.estimation.posterior_mode import posterior_mode
        from symprob.inference.countable.modes import mode_by_ratio

        return mode_by_ratio(problem, *self.targets) or posterior_mode(Claim(PosteriorMode, self.targets, (), problem))


@asks(ModeOf)
def mode(value: Any, *, given: Any = None) -> Answer:
    """The most likely value; the set if there are several.

    >>> from symprob import Die, rv
    >>> X, Y = rv("X Y", Die(6))
    >>> mode(X + Y).value
    7
    """
    return answer(ModeOf, value, given=given)
