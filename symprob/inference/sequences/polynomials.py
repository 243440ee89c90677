"""Polynomials in the sums and terms of sequences, such as X̄² and S², reduced to the moments of single sums."""

from contextlib import suppress
from functools import partial
from sys import maxsize
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.families.whole_line import Normal
from symprob.inference.rules.linear_combinations import constant_and_random
from symprob.inference.rules.moment_identities import mean_of_product, mean_weights, sum_of_moments
from symprob.inference.rules.reductions import Reduction
from symprob.inference.sequences.moments import as_sum, has_only_independent_copies, tidied
from symprob.inference.sequences.power_sums import in_power_sums, products_in
from symprob.inference.sequences.summary_laws import is_chi_squared
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, copies_of, outermost, sequences_in
from symprob.model.variables import variables_in


def is_polynomial(question: Question[Any]) -> bool:
    """Whether the targets are polynomials in their sums and terms."""
    letters = {
        node: sp.Dummy()
        for node in outermost(sp.Tuple(*question.targets))
        if isinstance(node, SumOfTerms | SequenceTerm)
    }
    masked = [target.xreplace(letters) for target in question.targets]
    return all(part.is_polynomial(*letters.values()) and not sequences_in(part) for part in masked)


def is_worth_expanding(problem: Problem, question: Question[Any]) -> bool:
    """A mean is first taken term by term, and the variance of a normal sum of squares comes from its law."""
    if isinstance(question, MeanOf) and constant_and_random(question.targets[0])[1].is_Add:
        return False
    laws = [copies_of(sequence).law for sequence in sequences_in(*question.targets)]
    is_normal = isinstance(question, VarianceOf) and len(laws) == 1 and isinstance(laws[0], Normal)
    return is_polynomial(question) and not is_normal


def is_found_term_by_term(problem: Problem, question: Question[Any]) -> bool:
    """Whether the copies are independent, unless it is the variance of a sum of normal squares, which has a law."""
    if not has_only_independent_copies(problem, question):
        return False
    return not (isinstance(question, VarianceOf) and is_chi_squared(question.targets[0]))


def is_product_with_normal_deviations(problem: Problem, question: Question[Any]) -> bool:
    """Whether a normal sample's sum of squared deviations is multiplied by a sum or by itself, as in X̄S² or S⁴."""
    rest = constant_and_random(question.targets[0])[1]
    laws = [copies_of(sequence).law for sequence in sequences_in(rest)]
    if len(laws) != 1 or not isinstance(laws[0], Normal) or not has_only_independent_copies(problem, question):
        return False
    nodes = outermost(rest)
    are_sums = (rest.is_Mul or rest.is_Pow) and all(isinstance(node, SumOfTerms) for node in nodes)
    return are_sums and any(node.body.has(SumOfTerms) for node in nodes)


def has_factor_to_take_out(problem: Problem, question: Question[Any]) -> bool:
    """Whether the target is anything but a power of X̄, which is not to be read as a multiple of a power of ΣXᵢ."""
    factor, rest = constant_and_random(question.targets[0])
    total, power = rest.as_base_exp()
    is_total = isinstance(total, SumOfTerms) and total.is_sample_total and total.size.is_Symbol
    return not (is_total and power != 1 and factor == total.size**-power)


def separate_sums(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A sum that stands inside another is taken out of it."""
    simpler = tuple(in_power_sums(part, problem.ranges, fully=False) for part in parts)
    if simpler == parts:
        return None

    def working() -> list[Step]:
        nodes = dict.fromkeys(outermost(sp.Tuple(*parts)))
        forms = ((node, in_power_sums(node, problem.ranges, fully=False)) for node in nodes)
        lines = (chain(problem.show(old), problem.show(new)) for old, new in forms if old != new)
        return [step("sequences.power_sums", *lines)]

    return Reduction(problem, simpler, working)


def infinite_even_moment(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """An even power of aT + b has an infinite mean if the sum T has no finite variance."""
    base, power = quantity.as_base_exp()
    sums = outermost(base)
    if not (power.is_Integer and power.p > 0 and power.p % 2 == 0 and len(sums) == 1):
        return None
    (summed,), letter = sums, sp.Dummy()
    slope = base.xreplace({summed: letter}).diff(letter)
    if not isinstance(summed, SumOfTerms) or not as_sum(summed) or slope.has(letter):
        return None
    if 0 in problem.ranges.signs(slope):
        return None
    with suppress(Undefined):
        if problem.solve(VarianceOf(summed)).value is not sp.oo:
            return None
    line = chain(problem.head("E", quantity), sp.oo)
    return Derived(sp.oo, lambda: [step("sequences.no_finite_variance", line, total=problem.show(summed))])


def mean_of_square(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(T²) = Var(T) + E(T)² for a sum T of independent copies, or their mean, if E(T) is finite."""
    factor, square = constant_and_random(quantity)
    if not (square.is_Pow and square.exp == 2 and isinstance(square.base, SumOfTerms) and as_sum(square.base)):
        return None
    if factor not in (1, 1 / square.base.size**2):
        return None
    root = square.base if factor == 1 else square.base / square.base.size
    if not is_finite_throughout(problem.solve(MeanOf(root)).value):
        return None
    return mean_of_product(problem, root, root, partial(tidied, problem=problem))


def _in_sample_means(terms: dict[sp.Expr, sp.Expr]) -> dict[sp.Expr, sp.Expr]:
    """The same polynomial, with X̄ and X̄² for a sample's total and its square where the size divides them."""
    found = {}
    for term, coefficient in sorted(
        terms.items(), key=lambda item: [v.serial for v in variables_in(item[0])] or [maxsize]
    ):
        total, power = term.as_base_exp()
        is_total = isinstance(total, SumOfTerms) and total.is_sample_total and total.size.is_Symbol
        is_divided = is_total and sp.denom(coefficient).xreplace({total.size: 0}) == 0
        scale = total.size**power if is_divided and (power == 2 or (power == 1 and len(terms) > 1)) else 1
        found[term / scale] = coefficient * scale
    return found


def mean_of_polynomial(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean term by term, once the quantity is multiplied out. Each term must have a finite mean."""
    terms = products_in(quantity)
    if any(variables_in(coefficient) for coefficient in terms.values()):
        return None
    terms = _in_sample_means(terms) if has_only_independent_copies(problem, MeanOf(quantity)) else terms
    if terms == {quantity: 1}:
        return None
    weights = mean_weights(terms)
    try:
        means = {asked: problem.solve(asked) for asked in weights if asked}
    except Undefined:
        if len(terms.keys() - {1}) == 1:
            raise
        # The whole may have a mean though a part has none.
        raise Unsolved("sequences.infinite_moment") from None
    if len(means) > 1 and not all(is_finite_throughout(mean.value) for mean in means.values()):
        raise Unsolved("sequences.infinite_moment")
    return sum_of_moments(
        problem, "rules.linearity", MeanOf(quantity), weights, means, partial(tidied, problem=problem)
    )
