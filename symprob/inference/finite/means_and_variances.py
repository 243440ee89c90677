"""Means, variances and covariances: term by term where a sum allows it, else from the table."""

from dataclasses import replace

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from symprob.derivation.formula import Formula, product, quotient, relation, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import Distinct, conjuncts, substituted
from symprob.families.discrete import Bernoulli, Binomial, EquallyLikely, Hypergeometric
from symprob.families.distribution import Distribution, Family
from symprob.families.vectors import Multinomial
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.explanations.counts_and_totals import law_given_other_count, law_of_count
from symprob.inference.finite.explanations.known_results import Working, with_name
from symprob.inference.finite.explanations.of_means import mean_working, variance_of_distinct_count
from symprob.inference.finite.explanations.of_probabilities import premise_working
from symprob.inference.finite.explanations.stated_laws import law_given_evidence
from symprob.inference.finite.expression_forms import common_urn, in_model_order, indicated_event
from symprob.inference.finite.joint_tables import conditional_weights
from symprob.inference.finite.linearity import covariance_by_pairs, mean_by_linearity
from symprob.inference.rules.expectation_rules import independent_product
from symprob.inference.rules.family_formulas import family_variance
from symprob.inference.rules.linear_combinations import linearity_step, random_weights
from symprob.inference.rules.model_structure import are_exchangeable, are_independent, parents_in
from symprob.inference.rules.moment_identities import mean_of_product
from symprob.inference.rules.reductions import fixed_steps
from symprob.model.facts import Unknown
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, draw, variables_in
from symprob.thresholds import finite as thresholds


def _has_moment_formulas(problem: Problem, *quantities: sp.Expr) -> bool:
    """Whether a book would use the moments of a named family, which the general rules know."""
    variables = variables_in(*quantities)
    if len(ancestry(variables)) > thresholds.MOST_VARIABLES_BY_FORMULA or not all(
        q.is_polynomial(*variables) for q in quantities
    ):
        return False
    if problem.has_evidence and not all(_is_fixed_child(problem, variable) for variable in variables):
        return False
    return any(_is_used_by_formula(variable.law) for variable in variables)


def _is_used_by_formula(law: Distribution) -> bool:
    if isinstance(law, EquallyLikely) and law.size().is_Integer:
        return bool(law.size() > thresholds.MOST_VALUES_LISTED)
    if isinstance(law, Hypergeometric) and not law.free_symbols:
        low, high = law.bounds()
        return bool(high - low >= thresholds.MOST_VALUES_BEFORE_FORMULA)
    return isinstance(law, Multinomial | Family) and not isinstance(law, Bernoulli)


def _is_fixed_child(problem: Problem, variable: Variable) -> bool:
    """Whether the evidence gives values to the variable's parents and says nothing else."""
    given = {part.lhs if isinstance(part, sp.Eq) else None for part in conjuncts(problem.condition)}
    return not problem.samples and given == set(variable.parents) and law_given_evidence(problem, variable) is not None


def _is_simple_sum(problem: Problem, quantity: sp.Expr) -> bool:
    """Whether the terms' means are quicker to find one by one than together."""
    variables = variables_in(quantity)
    few = len(variables) <= thresholds.MOST_DEPENDENT_VARIABLES_IN_TURN
    return quantity.is_Add and not problem.has_evidence and (few or not parents_in(variables))


def _mean_square_of_total(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The square of a total of three or more independent copies, whose mean and variance are quick to find."""
    total, exponent = quantity.as_base_exp()
    if exponent != 2 or not total.is_Add or problem.has_evidence or len(total.args) < 3:
        return None
    are_plain = all(isinstance(term, Variable) and not term.parents for term in total.args)
    are_copies = are_plain and are_independent(total.args) and are_exchangeable(total.args)
    return mean_of_product(problem, total, total, lowest_terms) if are_copies else None


def _by_factorial_moments(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The third or fourth power of a binomial variable with a long table, as a sum of falling factorials."""
    count, power = quantity.as_base_exp()
    if power not in (3, 4) or not isinstance(count, Variable) or count.parents or problem.has_evidence:
        return None
    if not isinstance(law := count.law, Binomial) or not law.n.is_Integer or law.n <= thresholds.MOST_VALUES_LISTED:
        return None

    def falling(top: Formula, order: int) -> Formula:
        return product([top, *(top - lost for lost in range(1, order))])

    orders = range(power, 0, -1)
    weights = [stirling(power, order) for order in orders]
    moments = [(problem.head("E", falling(show(count), k)), sp.ff(law.n, k) * law.p**k) for k in orders]
    value = lowest_terms(sp.Add(*(weight * moment for weight, (_, moment) in zip(weights, moments, strict=True))))

    def working() -> Working:
        numbers = (product([*range(law.n, law.n - k, -1), show(law.p) ** k if k > 1 else law.p]) for k in orders)
        lines = [chain(head, number, moment) for (head, moment), number in zip(moments, numbers, strict=True)]
        yield step("finite.factorial_moments", *lines[::-1])
        yield linearity_step("finite.power_by_factorials", problem.head("E", quantity), weights, moments, value)

    return Derived(value, working)


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    if found := _by_factorial_moments(problem, quantity):
        return found
    if _has_moment_formulas(problem, quantity) and (
        found := problem.solver.by_general_rules(problem, MeanOf(quantity))
    ):
        return found
    if found := _moment_of_count(problem, MeanOf(quantity)) or _mean_square_of_total(problem, quantity):
        return found
    if _is_simple_sum(problem, quantity) and (
        found := mean_by_linearity(problem, quantity, thresholds.MOST_KINDS_OF_TERM)
    ):
        return found
    if quantity.is_Mul and (found := independent_product(problem, quantity)):
        return found
    try:
        table = conditional_weights(problem, [quantity])
    except Unsolved:
        if found := mean_by_linearity(problem, quantity, thresholds.MOST_KINDS_OF_DEPENDENT_TERM):
            return found
        raise
    value = table.mean(value for (value,) in table.weights)
    if variables_in(quantity.as_base_exp()[1]) and not any(part.is_Pow and part.base.is_Add for part in value.args):
        # A generating function shows its probabilities as coefficients, unless it is a power of a simpler one.
        value = sp.expand_mul(value) if value.is_Mul else value
    elif value.has(Unknown) and value.is_polynomial() and sp.total_degree(value) == 1:
        # A linear equation for the unknowns comes next.
        value = sp.expand(value)
    return Derived(value, lambda: mean_working(problem, quantity, value))


def _covariance_of_draws(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """A function of one draw has no covariance with the total over the whole urn, whose other draws are all alike."""
    urn = None if problem.has_evidence else common_urn([first, second])
    if urn is None or len(urn.values) <= thresholds.MOST_VALUES_LISTED:
        return None
    same = substituted(second, {variables_in(second)[0]: variables_in(first)[0]})
    own = problem.solve(VarianceOf(first)) if same == first else problem.solve(CovarianceOf(first, same))
    value = lowest_terms(-own.value / (urn.size - 1))

    def working() -> Working:
        head = problem.head("Var", first) if same == first else problem.head("Cov", first, same)
        links = (-quotient(part, show(urn.size) - 1) for part in (head, own.value))
        yield own
        yield step("finite.two_draws", chain(problem.head("Cov", first, second), *links, value), size=urn.size)

    return Derived(value, working)


def _moment_of_count(problem: Problem, question: MeanOf | VarianceOf) -> Derived[sp.Expr] | None:
    """The mean or variance of a count among independent trials, or among draws, by its family."""
    (quantity,), name = question.targets, problem.show(*question.targets)
    found = (law_given_other_count if problem.has_evidence else law_of_count)(problem, quantity)
    if found is None or not all(parameter.is_Rational for parameter in found[0].parameters):
        return None
    law, reason = found
    (count,) = draw(law, [("T", None)], name)
    if problem.has_evidence:
        # The law has taken the condition in, so that is only shown.
        within = replace(problem.unconditioned, supposed=(*problem.supposed, problem.show(problem.condition)))
        moment = with_name(within, count, name).solve(question.with_parts([count]))
        return Derived(moment.value, lambda: [reason, moment])
    own = with_name(problem, count, name).solve(question.with_parts([count]))

    def working() -> Working:
        if isinstance(law, Binomial):
            yield from premise_working(problem, indicated_event(in_model_order(quantity.args)[0]))
        yield from (replace(reason, lines=(relation(name, "~", law.written),)), own)

    return Derived(own.value, working)


def _with_constant_total(problem: Problem, question: VarianceOf | CovarianceOf) -> Derived[sp.Expr] | None:
    """A total over all the items of an urn is constant, so it has no variance and no covariance with anything."""
    for quantity in question.targets:
        terms = quantity.args
        urn = common_urn(terms) if quantity.is_Add and not problem.has_evidence else None
        if urn is not None and urn.size == len(terms) and are_exchangeable(terms):
            constant = lowest_terms(urn.size * problem.solve(MeanOf(terms[0])).value)
            rule = "finite.constant_variance" if isinstance(question, VarianceOf) else "finite.constant_covariance"
            whole = step("finite.whole_urn", relation(problem.show(quantity), "=", constant), size=urn.size)
            return Derived(sp.S.Zero, fixed_steps(whole, step(rule, chain(question.head(problem), 0))))
    return None


def _second_moment(problem: Problem, question: VarianceOf | CovarianceOf) -> Derived[sp.Expr]:
    """A variance or covariance: by the families' formulas, pair by pair, or from means, whichever suits it first."""
    if found := _with_constant_total(problem, question):
        return found
    quantities = question.targets
    first, second = quantities[0], quantities[-1]
    terms = random_weights(first)
    rescaled = len(quantities) == len(terms) == 1 and first not in terms
    is_trial = isinstance(question, VarianceOf) and isinstance(first, Variable) and isinstance(first.law, Bernoulli)
    if is_trial and (found := family_variance(problem, first)):
        return found
    if (rescaled or _has_moment_formulas(problem, *quantities)) and (
        found := problem.solver.by_general_rules(problem, question)
    ):
        return found
    simple = all(_is_simple_sum(problem, q) for q in quantities if q.is_Add)
    if simple and (found := covariance_by_pairs(problem, first, second, thresholds.MOST_KINDS_OF_PAIR)):
        return found
    try:
        return question.definition(problem)
    except Unsolved:
        if found := covariance_by_pairs(problem, first, second, thresholds.MOST_KINDS_OF_TERM):
            return found
        raise


def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    question = VarianceOf(quantity)
    found = _moment_of_count(problem, question) or _second_moment(problem, question)
    if isinstance(quantity, Distinct):
        return Derived(found.value, lambda: variance_of_distinct_count(problem, quantity, found.value) or [found])
    return found


def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr]:
    drawn = _covariance_of_draws(problem, first, second)
    return drawn or _second_moment(problem, CovarianceOf(first, second))
