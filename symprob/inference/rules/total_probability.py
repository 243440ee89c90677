"""Conditioning on the cases of the finite part of a model: total probability and Bayes' rule."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    Formula,
    Name,
    Operator,
    abridged,
    applied,
    listed,
    product,
    quotient,
    relation,
    show,
    total,
    with_node_replaced,
)
from symprob.derivation.steps import Chain, Derived, Line, Step, chain, derived_by, step
from symprob.errors import ImpossibleEvidence
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import pieces_in, pieces_with_ranges
from symprob.exact.constants import is_positive
from symprob.exact.infinities import by_pieces, extended_product, extended_sum, is_finite_throughout
from symprob.exact.logic import all_of, compare, conjuncts, substituted
from symprob.exact.regions.piecewise_sums import add_piecewise_functions
from symprob.exact.tidy import tidy
from symprob.families.copies import Copies
from symprob.families.distribution import Family
from symprob.families.half_line import Exponential
from symprob.families.listed_laws import Table
from symprob.families.processes import Process
from symprob.inference.rules.expectation_rules import nan_if_undefined
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.finite_part import MixtureCase, finite_part_cases
from symprob.inference.rules.model_structure import distributed_as
from symprob.inference.rules.simplify_evidence import is_continuous_equation
from symprob.model.law_questions import DensityOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, are_discrete, has_finite_support, variables_in
from symprob.thresholds.rules import WORKED_CASES


class _MixtureTerm(NamedTuple):
    """A case, the probability of the evidence in it, and the answer in it."""

    case: MixtureCase
    likelihood: Derived[sp.Expr]
    answer: Derived[sp.Expr]


def _likelihood(case: Problem) -> Derived[sp.Expr]:
    """The probability of the evidence in one case."""
    return Derived(sp.S.One) if case.condition is sp.true else case.unconditioned.solve(ProbabilityOf(case.condition))


def _with_symbol_ranges(case: Problem) -> Problem:
    """The case with what its evidence says of the symbols alone moved to their ranges."""
    settled, random = sp.sift(conjuncts(case.condition), lambda part: not variables_in(part), binary=True)
    return replace(case, condition=all_of(random)).assuming(*settled)


def _weighted_answer(weight: sp.Expr, value: sp.Expr, problem: Problem) -> sp.Expr:
    """A case's weight times its answer, piece by piece of the weight."""
    # Where a case cannot happen, its answer is not defined and may be any formula.
    pieces = pieces_in(sp.piecewise_fold(weight))
    return sp.Piecewise(*((extended_product(piece, value, problem.ranges), condition) for piece, condition in pieces))


def _average(weights: list[sp.Expr], evidence: sp.Expr, parts: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
    whole = extended_sum(parts)
    if (evidence == 1 and _are_exponentials(parts)) or not is_finite_throughout(whole):
        return whole
    ratio = tidy(tidy(whole, ranges) / evidence, ranges)
    above, below = sp.fraction(ratio)
    is_factorised = sum(factor.is_Add for factor in sp.Mul.make_args(below)) > 1
    return above / sp.expand(below) if is_factorised and _are_exponentials(weights) else ratio


def _at_single_points(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The formula, with the number put in where a piece is for one value, and that value left out of later pieces."""
    pieces, strict = [], dict[sp.Basic, sp.Basic]()
    for piece, where, within in pieces_with_ranges(value, ranges):
        ends = (part.args for part in conjuncts(where) if part.is_Relational and part.lhs.is_Symbol)
        fixed = {symbol: end for symbol, end in ends if end.is_Integer and within.sign(symbol - end) == 0}
        pieces.append((substituted(piece, fixed), where.xreplace(strict)))
        if len(fixed) == 1 and substituted(where, fixed) is sp.true:
            ((symbol, end),) = fixed.items()
            strict |= {compare(symbol, sign + "=", end): compare(symbol, sign, end) for sign in "<>"}
    return sp.Piecewise(*pieces)


def average_over_cases(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """A probability, mean, mass or density, as the average of its values in the cases of the finite part.

    The model must be partly finite, with no sample and no given equation in a continuous variable: such evidence may
    have probability zero, and is weighed by densities.
    """
    targets, density, is_mean = question.parts, isinstance(question, DensityOf), isinstance(question, MeanOf)
    # Where two cases' supports meet, both would count; so a density is mixed only as a function.
    if density and not all(point.is_Symbol for point in question.points):
        return None
    solve = nan_if_undefined if is_mean else Problem.solve
    if problem.samples or any(map(is_continuous_equation, problem.condition.atoms(sp.Eq))):
        return None
    if (cases := finite_part_cases(problem, targets)) is None:
        return None
    likelihoods = [_likelihood(case.problem) for case in cases]
    solved = [
        _MixtureTerm(case, likelihood, solve(_with_symbol_ranges(case.problem), question.with_parts(case.targets)))
        for case, likelihood in zip(cases, likelihoods, strict=True)
        if likelihood.value != 0
    ]
    if not solved:
        raise ImpossibleEvidence(problem.show(problem.condition))
    weights = [each.case.prior * each.likelihood.value for each in solved]
    evidence = sp.S.One if problem.condition is sp.true else tidy(sp.Add(*weights), problem.ranges)
    terms = [_weighted_answer(weight, each.answer.value, problem) for weight, each in zip(weights, solved, strict=True)]

    points = [target for target in targets if target.is_Symbol and not variables_in(target)]
    smooth = not are_discrete(problem.variables(*targets)) or any(not p.is_integer for p in points)
    are_in_pieces = sp.Tuple(*terms).has(sp.Piecewise) and all(map(is_finite_throughout, terms))
    if smooth and are_in_pieces and not evidence.has(sp.Piecewise):
        value = add_piecewise_functions([term / evidence for term in terms], problem.ranges, points, density=density)
    else:
        value = by_pieces(partial(_average, weights, evidence), terms, problem.ranges)
        value = _at_single_points(value, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        worked = [*_worked_cases(problem, question, solved), *_plain_cases(problem, question, solved)]
        *averaging, last = _averaging_steps(problem, question, solved, evidence, value)
        is_long = len(worked) > len(solved) > 1 and all(each.answer.value != 0 for each in solved)
        if problem.condition is sp.true and isinstance(question, ProbabilityOf) and is_long:
            # The law comes first, to say what the cases are worked for.
            assert isinstance(last, Step) and isinstance(last.lines[0], Chain)
            line = last.lines[0]
            worked.insert(0, replace(last, lines=(relation(line.head, "=", line.links[0]),)))
            last = step("rules.cases_put_in", chain(line.head, *line.links[1:]))
        yield from (*worked, *averaging, last)

    return Derived(value, working)


def _averaging_steps(
    problem: Problem, question: Question[sp.Expr], solved: list[_MixtureTerm], evidence: sp.Expr, value: sp.Expr
) -> Iterator[Step | Derived[Any]]:
    """The law of total probability or expectation, or Bayes' rule, in symbols and then in numbers."""
    before, plain = problem.unconditioned.evidence, problem.condition is sp.true
    weights = [each.case.prior * each.likelihood.value for each in solved]
    formulas, numbers, chances, causes = [], [], [], []
    for case, likelihood, answer in solved:
        seen = [likelihood.value] if _has_likelihoods(problem) else []
        chances.append(product([case.prior, *seen]))
        cause = applied("P", case.event, given=before)
        causes.append(cause * case.problem.unconditioned.head("P", problem.condition) if seen else cause)
        if answer.value != 0:
            certain = answer.value == 1 and not plain
            formulas.append(causes[-1] if certain else causes[-1] * question.head(case.problem))
            in_case = question.head(case.problem) if answer.value.has(sp.Piecewise) else answer.value
            numbers.append(product([case.prior, *seen, *([] if certain else [in_case])]))
    if plain:
        links = [total(abridged(numbers, 12))] if is_finite_throughout(value) else []
        rule = "rules.mean_by_cases" if isinstance(question, MeanOf) else "rules.total_probability"
        yield step(rule, chain(question.head(problem), total(abridged(formulas, 4)), *links, value))
    elif _has_likelihoods(problem) and evidence.is_number and value.is_number and is_finite_throughout(value):
        head = problem.unconditioned.head("P", problem.condition)
        whole = sp.Add(*weights) if _are_exponentials(weights) else evidence
        line = chain(head, total(abridged(causes, 4)), total(abridged(chances, 12)), whole)
        yield derived_by(whole, [step("rules.total_probability", line)])
        links = [quotient(total(abridged(formulas, 4)), head), quotient(total(abridged(numbers, 12)), whole)]
        yield step("finite.bayes", chain(question.head(problem), *links, value))
    else:
        ratio = quotient(total(abridged(numbers, 12)), total(abridged(chances, 12)))
        links = [ratio] if is_finite_throughout(value) else []
        general = [quotient(total(formulas), total(causes))] if len(causes) <= WORKED_CASES else []
        yield step("rules.bayes", chain(question.head(problem), *general, *links, value))


def _are_exponentials(terms: list[sp.Expr]) -> bool:
    """Whether they are like Poisson probabilities, whose mixture is left as its sum even if that has factors."""
    return all(isinstance(term.as_coeff_Mul()[1], sp.exp) and term.is_number for term in terms)


def _has_likelihoods(problem: Problem) -> bool:
    """Whether there is evidence that does more than select some of the cases."""
    return not all(has_finite_support(variable.law) for variable in problem.variables())


def _plain_cases(problem: Problem, question: Question[sp.Expr], solved: list[_MixtureTerm]) -> Iterator[Step]:
    """What the cases that need no working contribute, and that the condition rules out any others."""
    for case, _, answer in solved if len(solved) <= WORKED_CASES else []:
        if case.problem.condition is sp.true and _has_likelihoods(problem):
            line = chain(case.problem.unconditioned.head("P", problem.condition), 1)
            yield step("rules.certain_case", line, case=case.event, condition=problem.show(problem.condition))
        elif problem.condition is sp.true and answer.value.is_number and not variables_in(*case.targets):
            yield step("rules.settled_case", chain(question.head(case.problem), answer.value), case=case.event)
    if (covered := sp.Add(*(each.case.prior for each in solved))).is_Rational and covered != 1:
        yield step("rules.excluded_cases", condition=problem.show(problem.condition))


def _worked_cases(
    problem: Problem, question: Question[sp.Expr], solved: list[_MixtureTerm]
) -> Iterator[Step | Derived[Any]]:
    """The steps of the first few cases whose answers are not plain to see."""
    worked = [
        each
        for each in solved
        if each.answer.value.has(sp.Piecewise) or variables_in(each.case.problem.condition, *each.case.targets)
    ]
    for term in worked[:WORKED_CASES]:
        yield from _case_steps(problem, question, term)
    if len(worked) > WORKED_CASES:
        yield step("rules.other_cases")


def _case_steps(problem: Problem, question: Question[sp.Expr], term: _MixtureTerm) -> Iterator[Step | Derived[Any]]:
    """The laws that hold in one case, and the steps to its likelihood and its answer."""
    case, likelihood, answer = term
    variables = case.problem.variables(*case.targets)
    changed = [v for v in variables if v not in problem.variables(*question.targets)]
    stated = [v for v in changed[:3] if not isinstance(v.law, Copies | Process)]
    # Once a law has a bar, the case must stand after it too.
    within = case.problem if problem.supposed else problem
    laws = [
        relation(v.point, "~", v.law) if isinstance(v.law, Table) else distributed_as(within, v.law, v.point)
        for v in stated
    ]
    is_random = bool(variables_in(*case.targets))
    is_function = answer.value.has(sp.Piecewise) or not are_discrete(variables)
    if is_random and is_function and not (changed or problem.has_evidence):
        apart, asked = replace(case.problem, supposed=problem.supposed), question.with_parts(case.targets)
        line = relation(question.head(case.problem), "=", asked.head(apart))
        yield step("rules.independent_case", line, case=case.event, variables=listed(abridged(variables)))
        yield nan_if_undefined(apart, asked)
        return
    if not is_random and answer.value.has(sp.Piecewise):
        laws.append(relation(question.head(case.problem), "=", answer.value))
    if isinstance(question, MeanOf) and not problem.has_evidence and _is_family_moment(case.targets[0], changed):
        yield step("rules.given_case", *laws, *(line for said in answer.steps for line in said.lines), case=case.event)
        return
    if isinstance(question, ProbabilityOf) and len(changed) == 1 and (tail := _exponential_tail(term, *changed)):
        yield tail
        return
    yield step("rules.given_case" if laws else "rules.case", *laws, case=case.event)
    functions = {Name(letter, index) for letter in "Ff" for v in changed for index in (show(v), listed([v]))}
    for found in (likelihood, answer) if is_random else (likelihood,):
        yield _given_case(found, functions, case.event) if functions else found


def _exponential_tail(term: _MixtureTerm, life: Variable) -> Derived[sp.Expr] | None:
    """P(T > t) as the integral of an exponential density, if that is all that the case needs."""
    case, likelihood, answer = term
    event, *others = [event for event in (case.problem.condition, *case.targets) if variables_in(event)]
    is_tail = isinstance(event, sp.Gt | sp.Ge) and event.lhs == life and is_positive(event.rhs)
    if others or not is_tail or not isinstance(law := life.law, Exponential) or law.free_symbols:
        return None
    t = sp.Symbol(unused_letter(case.problem, (event,), "txu"), positive=True)
    limits, density = (show(t), show(event.rhs), show(sp.oo)), law.density(t)
    forms = Operator("integral", show(density), *limits), Operator("evaluated", show(-density / law.rate), *limits)
    value = (answer if event in case.targets else likelihood).value
    line = chain(case.problem.unconditioned.head("P", event), *forms, value)
    return derived_by(value, [step("rules.given_case", relation(life, "~", law), line, case=case.event)])


def _is_family_moment(quantity: sp.Expr, variables: list[Variable]) -> bool:
    """Whether it is one of the variables or its square, whose mean needs only its family's formulas."""
    base, power = quantity.as_base_exp()
    return base in variables and power in (1, 2) and isinstance(base.law, Family) and not base.parents


def _given_case(found: Derived[Any], functions: set[Name], case: Formula) -> Derived[Any]:
    """The working with the case after a bar in each of these functions, which differ from case to case."""

    def with_bars(formula: Formula) -> Formula:
        for node in formula.walk():
            if isinstance(node, Applied) and node.name in functions and node.given is None:
                formula = with_node_replaced(formula, node, replace(node, given=case))
        return formula

    def in_case(line: Line) -> Line:
        if isinstance(line, Chain):
            return chain(*map(with_bars, (line.head, *line.links)))
        return with_bars(line) if isinstance(line, Formula) else line

    def working() -> Iterator[Step | Derived[Any]]:
        for part in found.parts:
            if isinstance(part, Step):
                yield replace(part, lines=tuple(map(in_case, part.lines)))
            else:
                yield _given_case(part, functions, case)

    return Derived(found.value, working)
