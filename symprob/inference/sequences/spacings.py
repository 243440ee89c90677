"""The extremes and the sum of exponential terms, which may be shifted, by lack of memory."""

import sympy as sp

from symprob.derivation.formula import abridged, show, total, written_sum
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import INEQUALITIES, Ranked
from symprob.exact.names import unused_name
from symprob.families import Exponential, Gamma
from symprob.families.by_formula import Density
from symprob.families.distribution import Distribution
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import distributed_as
from symprob.inference.rules.reductions import Reduction, fixed_steps, substitute_if_isolated
from symprob.inference.sequences.block_of_terms import BlockOfTerms, Values, has_weights, law_of_summand
from symprob.inference.sequences.lengths import require_at_least
from symprob.inference.series_steps import harmonic_numbers_named
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import OrderStatistic, SumOfTerms
from symprob.model.variables import Variable, draw, variables_in


def lower_end(body: sp.Expr) -> sp.Expr:
    """Where the support of a variable with a density of the user's own starts, if that is plain; otherwise 0."""
    if not (isinstance(body, Variable) and isinstance(body.law, Density)):
        return sp.S.Zero
    support = body.support
    is_half_line = isinstance(support, INEQUALITIES) and support.gts == body
    return support.lts if is_half_line and not variables_in(support.lts) else sp.S.Zero


def least_and_total(block: BlockOfTerms) -> Derived[Values] | None:
    """The least term is exponential, and the others exceed it by independent exponential amounts."""
    totals = [node for node in block.nodes if isinstance(node, SumOfTerms)]
    least = [node for node in block.nodes if isinstance(node, OrderStatistic) and node.is_least]
    if len(block.nodes) != 2 or not (totals and least) or len(set(block.bodies)) > 1 or has_weights(block):
        return None
    start, size = lower_end(block.bodies[0]), block.size
    single = law_of_summand(block, block.bodies[0] - start)
    if single is None or not isinstance(law := single.value, Exponential) or variables_in(size):
        return None
    require_at_least(block.problem, size, 2)
    first, excess, said = _spacings(
        block.problem, block.parts, law, size, least[0] - start, totals[0] - size * least[0]
    )
    return Derived({least[0]: start + first, totals[0]: size * (start + first) + excess}, fixed_steps(single, said))


def _spacings(
    problem: Problem, parts: tuple[sp.Basic, ...], law: Exponential, size: sp.Expr, *meanings: sp.Expr
) -> tuple[Variable, Variable, Step]:
    """Variables for the least term and for the others' total excess over it, and the step that gives their laws."""
    laws = {"MUW": Exponential.of(size * law.rate), "QVT": Gamma.of(size - 1, law.rate)}
    new = [draw(own, [(unused_letter(problem, parts, letters), None)])[0] for letters, own in laws.items()]
    lines = (distributed_as(problem, x.law, x, "=", problem.show(part)) for x, part in zip(new, meanings, strict=True))
    return new[0], new[1], step("sequences.spacings", *lines)


def _law_below_greatest(node: sp.Expr) -> tuple[Distribution, sp.Expr] | None:
    """The law and the number of the terms, if this is the greatest of more than two independent and like ones."""
    if isinstance(node, OrderStatistic) and node.is_greatest and node.size.is_Symbol and not node.size.is_Dummy:
        term = node.lone_term
        return (term.copies.law, node.size) if term and not term.sequence.parents else None
    if not isinstance(node, Ranked) or not node.low == len(set(node.terms)) == len(node.terms) > 2:
        return None
    are_alike = all(isinstance(x, Variable) and not x.parents and x.law == node.terms[0].law for x in node.terms)
    return (node.terms[0].law, sp.Integer(len(node.terms))) if are_alike else None


def moment_of_greatest_wait(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The mean or variance of the greatest of n independent exponential terms, as the sum of those of the gaps."""
    law, size = _law_below_greatest(question.targets[0]) or (None, sp.nan)
    if problem.has_evidence or not isinstance(law, Exponential) or variables_in(size):
        return None
    power = 1 if isinstance(question, MeanOf) else 2
    j = sp.Dummy(
        unused_name("jkr", {symbol.name for symbol in law.free_symbols | {size} if symbol.is_Symbol}), integer=True
    )
    value, links = sp.harmonic(size, power) / law.rate**power, [written_sum((j * law.rate) ** -power, j, 1, size)]
    if size.is_Integer:
        links.append(show(law.rate**-power) * total(abridged(sp.Rational(1, k**power) for k in range(1, size + 1))))
    line = chain(question.head(problem), *links, value)
    return Derived(
        value, fixed_steps(*harmonic_numbers_named(value, j), step("sequences.gaps", line, count=j, rate=j * law.rate))
    )


def separate_least(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The same for terms that are written out, if they occur only in their least and their sum."""
    for least in problem.replaceable(targets, Ranked):
        first, *others = terms = least.terms
        if least.high != 1 or not others[1:] or not all(isinstance(x, Variable) and not x.parents for x in terms):
            continue
        if not isinstance(law := first.law, Exponential) or any(x.law != law for x in others):
            continue
        size = sp.Integer(len(terms))
        low, excess, said = _spacings(problem, targets, law, size, least, sp.Add(*terms) - size * least)
        values = {least: low, first: size * low + excess - sp.Add(*others)}
        restated = substitute_if_isolated(problem, targets, values, *terms)
        if restated and sp.Tuple(restated[0].condition, *restated[1]).has(excess):
            return Reduction(*restated, fixed_steps(said))
    return None
