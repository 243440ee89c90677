"""Sums of known constants, such as Σxᵢ² and Σ(xᵢ − x̄)², and the shortest way to write a formula in them."""

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import substituted
from symprob.inference.sequences.power_sums import in_power_sums, sum_of_constants
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, loop_index, outermost


def sum_over_index(body: sp.Expr, index: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The sum of a formula in the index and in terms of sequences."""
    if low == high:
        return substituted(body, {index: low})
    if body.has(SequenceTerm):
        return in_power_sums(SumOfTerms(body, index, low, high), ranges)
    return sum_of_constants(body, index, low, high, ranges)


def simplest_in_known_sums(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The formula in power sums or, if that is shorter, in means and sums of products of deviations from them."""
    plain = in_power_sums(value, ranges)
    letters = {node: sp.Dummy(real=True) for node in sp.ordered(set(outermost(plain)))}
    totals = {node.body.sequence: node for node in letters if isinstance(node, SumOfTerms) and node.lone_term}
    centred, centred_meanings = {}, {}
    for node, letter in letters.items():
        factors = (
            [factor.as_base_exp() for factor in sp.Mul.make_args(node.body)] if isinstance(node, SumOfTerms) else []
        )
        pair = [base for base, power in factors if power in (1, 2) for _ in range(power)]
        if len(pair) == 2 and sp.Mul(*pair) == node.body and all(_is_covered(term, node, totals) for term in pair):
            index, sums = loop_index("i"), [totals[term.sequence] for term in pair]
            deviations = (each.at(index) - each / node.size for each in sums)
            centred[letter] = letter + letters[sums[0]] * letters[sums[1]] / node.size
            centred_meanings[letter] = SumOfTerms(sp.Mul(*deviations), index, node.low, node.high)
    masked, meanings = substituted(plain, letters), {letter: node for node, letter in letters.items()}
    raw, about_means = sp.factor(masked), sp.factor(masked.xreplace(centred))
    # A difference of power sums in a denominator is a spread, which books write as one.
    if sp.count_ops(sp.denom(about_means)) < sp.count_ops(sp.denom(raw)) or about_means.count_ops() < raw.count_ops():
        return substituted(about_means, meanings | centred_meanings)
    return substituted(raw, meanings)


def _is_covered(term: sp.Expr, node: SumOfTerms, totals: dict[sp.Symbol, SumOfTerms]) -> bool:
    """Whether a factor of the summand is a term whose own total, over the same indices, is among the `totals`."""
    own = totals.get(term.sequence) if isinstance(term, SequenceTerm) and term.index == node.index else None
    return own is not None and (own.low, own.high) == (node.low, node.high)
