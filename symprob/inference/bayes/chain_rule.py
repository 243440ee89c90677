"""A joint posterior density by the chain rule: the last parameter given the others, then theirs without it."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    Value,
    applied,
    as_decimal,
    listed,
    phrase,
    product,
    quotient,
    relation,
    rounded_decimal,
    show,
    total,
    with_condition,
)
from symprob.derivation.steps import Derived, Line, Role, Step, chain, step
from symprob.errors import NoMethod
from symprob.exact.identities import split_fractional_powers
from symprob.exact.logic import all_of, conjuncts
from symprob.exact.tidy import tidy
from symprob.exact.unexpanded import KeptFormula
from symprob.families.by_formula import ByFormula
from symprob.families.distribution import Family, as_point
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.inference.bayes.belief import Posterior, PriorAndLikelihood
from symprob.inference.bayes.conditionals import (
    FullConditional,
    dirichlet_block,
    normalise_conditional,
    recognise_conditional,
)
from symprob.inference.bayes.named_atoms import NormalisingConstant
from symprob.inference.bayes.posterior_kernel import PosteriorKernel, constant_and_kernel, interior_of
from symprob.inference.density_constants import density_with_constant_kept
from symprob.inference.tails import POINT, general_density, letter_values
from symprob.model.likelihood.factors import density_on_support
from symprob.model.likelihood.opening_lines import MARGINAL_LIKELIHOOD
from symprob.model.variables import variables_in
from symprob.thresholds.rules import LONGEST_NORMALISING_CONSTANT, MOST_CONSTANT_DIGITS


def posterior_by_chain_rule(belief: PriorAndLikelihood, weighed: bool) -> Posterior | None:
    """The posterior of parameters that have densities or infinitely many values; None if the data are impossible."""
    # One branch of a choice between laws may count while the variable, and so its kernel, is continuous.
    if any(law.discrete and not block[0].is_integer for block, law in belief.priors.items()):
        raise NoMethod()
    densities = [density_on_support(law, as_point(block), belief.ranges) for block, law in belief.priors.items()]
    prior = sp.Mul(*(density for density, _ in densities))
    region = conjuncts(all_of([belief.support, *(support for _, support in densities)]))
    prior = split_fractional_powers(prior, belief.ranges.assuming(*map(interior_of, region)))
    start = kernel = PosteriorKernel(
        prior * belief.likelihood, region, tuple(belief.variables), belief.ranges, belief.letter, belief.arguments
    )
    found: list[FullConditional] = []
    determined = {}
    while kernel.variables:
        conditional = recognise_conditional(kernel, belief.priors)
        if conditional is None and (shares := dirichlet_block(kernel, belief.priors)):
            determined[shares[-1]] = 1 - sp.Add(*shares[:-1])
            kernel = kernel.at(shares[-1], determined[shares[-1]])
            continue
        if conditional is None and belief.named_only:
            raise NoMethod()
        if (conditional := conditional or normalise_conditional(kernel)) is None:
            return None
        found.append(conditional)
        rest = constant_and_kernel(kernel.body, conditional.block)[0]
        if weighed or conditional.others:
            rest = tidy(rest * conditional.total.value, kernel.outside(conditional.block))
        kernel = kernel.without(conditional.block, rest)
    provisos = [*kernel.region, *(proviso for conditional in found for proviso in conditional.provisos)]
    if belief.ranges.assuming(*provisos).empty:
        return None

    laws = {conditional.block: conditional.law for conditional in reversed(found)}
    unproved = tuple(proviso for proviso in provisos if not belief.ranges.holds(proviso))
    steps = Derived(None, lambda: _posterior_steps(belief, prior, start, found, kernel.body if weighed else None))
    return Posterior(laws, kernel.body, steps, unproved, determined)


def _posterior_steps(
    belief: PriorAndLikelihood,
    prior: sp.Expr,
    start: PosteriorKernel,
    found: list[FullConditional],
    weight: sp.Expr | None,
) -> Iterator[Step | Derived[Any]]:
    """Bayes' rule, each conditional law, and the `weight` of the data if that is wanted."""
    if not found:
        return
    if weight is not None and len(found) == 1 and not belief.is_case and not isinstance(found[0].law, ByFormula):
        yield from _marginal_likelihood_steps(belief, prior, found[0], weight)
        return
    yield _bayes_rule_step(belief, prior, start)
    for place, conditional in enumerate(found):
        if len(found) > 1:
            yield _conditional_kernel_step(belief, conditional, any(earlier.others for earlier in found[:place]))
        yield from _conditional_law_steps(belief, conditional)
    if weight is not None:
        links = []
        if len(found) == 1 and not isinstance(found[0].law, ByFormula):
            yield found[0].total
            constant = tidy(constant_and_kernel(start.body, start.variables)[0], belief.ranges)
            links = [product([constant, found[0].total.value])]
        if belief.is_case:
            yield step("bayes.weight", chain(Name("w"), *links, weight))
        else:
            yield step("data.denominator", chain(MARGINAL_LIKELIHOOD, *links, weight))


def _marginal_likelihood_steps(
    belief: PriorAndLikelihood, prior: sp.Expr, whole: FullConditional, value: sp.Expr
) -> Iterator[Step | Derived[Any]]:
    """Prior times likelihood as a constant times a kernel, and the total of that."""
    variables = whole.block
    prior_head = applied(Name("pi"), *map(belief.show, variables))
    joint = prior_head * belief.likelihood_head(*variables)
    constant, kernel = constant_and_kernel(whole.kernel.body, variables)
    constant = tidy(constant, belief.ranges)
    factors = product(map(belief.show, (prior, belief.likelihood)))
    yield step("bayes.whole_prior", chain(prior_head, belief.show(prior)))
    yield step(
        "bayes.prior_times_likelihood", relation(joint, "=", factors, "=", product([constant, belief.show(kernel)]))
    )
    yield whole.total
    averaged = joint
    for variable in variables:
        averaged = Operator("sum" if variable.is_integer else "integral", averaged, belief.show(variable))
    yield step(
        "data.denominator",
        relation(MARGINAL_LIKELIHOOD, "=", averaged, "=", product([constant, whole.total.value]), "=", value),
    )


def _bayes_rule_step(belief: PriorAndLikelihood, prior: sp.Expr, kernel: PosteriorKernel) -> Step:
    variables = kernel.variables
    before, likelihood, after = (
        constant_and_kernel(part, variables)[1] for part in (prior, belief.likelihood, kernel.body)
    )
    prior_head = applied(Name("pi"), *map(belief.show, variables))
    sides = [belief.head(*variables), "propto", prior_head * belief.likelihood_head(*variables)]
    if after != 1 and set(sp.Mul.make_args(after)) != {*sp.Mul.make_args(before), *sp.Mul.make_args(likelihood)} - {1}:
        sides += ["propto", product(belief.show(part) for part in (before, likelihood) if part != 1)]
    # Two normal kernels are joined by completing the square, in the next step.
    are_normal = all(_is_normal_kernel(part, variables) for part in (before, likelihood)) and sides[3:]
    sides += [] if are_normal else ["propto", belief.show(after)]
    return step("bayes.rule", with_condition(relation(*sides), kernel.written_region))


def _conditional_kernel_step(belief: PriorAndLikelihood, conditional: FullConditional, integrated: bool) -> Step:
    block = conditional.block
    rule = "bayes.given" if conditional.others else "bayes.separate"
    line = relation(
        belief.head(*block, others=conditional.others), "propto", belief.show(conditional.kernel.part(block))
    )
    return step("bayes.marginal" if integrated else rule, line, parameter=listed(block))


def _is_normal_kernel(kernel: sp.Expr, variables: Sequence[sp.Symbol]) -> bool:
    is_polynomial = isinstance(kernel, sp.exp) and kernel.exp.is_polynomial(*variables)
    return bool(is_polynomial and sp.total_degree(kernel.exp, *variables) == 2)


def _is_one_square(kernel: sp.Expr) -> bool:
    """Whether a normal kernel has a single term in its exponent, so that there is no square to complete."""
    return isinstance(kernel, sp.exp) and not any(
        factor.is_Add and variables_in(factor) for factor in sp.Mul.make_args(kernel.exp)
    )


def _conditional_law_steps(belief: PriorAndLikelihood, conditional: FullConditional) -> Iterator[Step | Derived[Any]]:
    block, law, point = conditional.block, conditional.law, as_point(conditional.block)
    head = belief.head(*block, others=conditional.others)
    named = relation(point, "|", belief.given_also(conditional.others), "~", law)
    if isinstance(law, ByFormula):
        yield from (step("bayes.by_sum" if law.discrete else "bayes.by_integral"), conditional.total)
        constant = next(iter(law.formula.atoms(NormalisingConstant)), conditional.total.value)
        body = conditional.kernel.part(block)
        over_constant = sp.fraction(body)[1] == 1 and not constant.is_Rational
        density = quotient(belief.show(body), constant) if over_constant else belief.show(body / constant)
        # Another solver's steps call the total by a letter of their own.
        heads = [getattr(line, "head", None) for said in conditional.total.steps for line in said.lines]
        unnamed = isinstance(constant, NormalisingConstant) and belief.letter not in heads
        naming = [relation(constant, "=", constant.value)] if unnamed else []
        if belief.letter in heads and constant.is_number and sp.count_ops(constant) > LONGEST_NORMALISING_CONSTANT:
            density = quotient(belief.show(body), belief.letter)
            naming = [relation(belief.letter, "approx", rounded_decimal(constant))]
        support = law.support(point).xreplace(belief.arguments)
        yield step("bayes.normalised", with_condition(relation(head, "=", density), support), *naming)
    elif isinstance(law, MultivariateNormal):
        yield step("bayes.jointly_normal", named)
    elif isinstance(law, Normal) and (lines := _precision_lines(conditional)):
        yield step("bayes.precisions", *lines, named)
    elif isinstance(law, Normal) and not _is_one_square(conditional.kernel.part(block)):
        square = constant_and_kernel(law.density(point), block)[1]
        exponent = sp.Poly(square.exp, point)
        expanded = sp.exp(sp.Add(*(sp.factor(exponent.nth(k)) * point**k for k in (1, 2))), evaluate=False)
        forms = [part for form in dict.fromkeys([expanded, square]) for part in ("propto", belief.show(form))]
        yield step("bayes.normal", relation(head, *forms), named)
    else:
        yield step("bayes.named", *_density_lines(belief, conditional, head), named, law=law)
        if law.convention and all(type(prior) is not type(law) for prior in belief.priors.values()):
            yield step(law.convention, role=Role.REMARK)


def _precision_lines(conditional: FullConditional) -> list[Line]:
    """The variance and centre of a normal posterior, if its exponent is the sum of two squares in numbers."""
    (point,), law, kernel = conditional.block, conditional.law, conditional.kernel.part(conditional.block)
    squares = sp.Add.make_args(kernel.exp) if isinstance(kernel, sp.exp) and kernel.free_symbols == {point} else ()
    if len(squares) != 2 or any(sp.degree(square, point) != 2 for square in squares):
        return []
    precisions = [-square.diff(point, 2) for square in squares]
    centres = [square.diff(point).xreplace({point: 0}) / size for square, size in zip(squares, precisions, strict=True)]
    if not all(number.is_Rational for number in (*precisions, *centres)) or min(precisions) <= 0:
        return []
    weighted = total(product([size, as_decimal(centre)]) for size, centre in zip(precisions, centres, strict=True))
    return [
        chain(phrase("bayes.precision"), total(precisions), sum(precisions)),
        chain(phrase("bayes.variance"), quotient(1, phrase("bayes.precision")), law.variance()),
        chain(phrase("bayes.centre"), quotient(weighted, total(precisions)), law.mean()),
    ]


def _density_lines(belief: PriorAndLikelihood, conditional: FullConditional, head: Formula) -> list[Formula]:
    """The posterior density with its constant, if the model has not brought in its family and that is short."""
    law, point = conditional.law, as_point(conditional.block)
    prior, *others = belief.priors.values()
    if others or not isinstance(law, Family) or law.discrete or type(prior) is type(law):
        return []
    density = tidy(density_with_constant_kept(law, point), conditional.kernel.outside(conditional.block))
    is_short = all(abs(number.p * number.q) < 10**MOST_CONSTANT_DIGITS for number in density.atoms(sp.Rational))
    sides = [] if density.has(KeptFormula) else _with_gamma_constant(belief, law, point)
    sides += ["=", belief.show(density)] if is_short or density.has(KeptFormula) else []
    return [with_condition(relation(head, *sides), conditional.kernel.written_region)] if sides else []


def _with_gamma_constant(belief: PriorAndLikelihood, law: Family, point: sp.Expr) -> list[Any]:
    """`= Γ(14)/(Γ(9)Γ(5)) · θ⁸(1 − θ)⁴` and the like; nothing if the family's constant has no gamma function."""
    constant, kernel = general_density(law).as_independent(POINT, as_Add=False)
    values = letter_values(law, point)
    numbers = {part: show(part.xreplace(values)) for part in (*constant.atoms(sp.Add), *constant.free_symbols)}
    return ["=", Value(constant, numbers) * belief.show(kernel.xreplace(values))] if constant.has(sp.gamma) else []
