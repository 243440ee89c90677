"""Conditioning on a sequence's random length and parameters, and on the other variables: the tower property."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import abridged, applied, listed, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.constants import absolute
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import Choice, all_of, any_of, compare, negation, pieces_as_choices, substituted
from symprob.exact.tidy import tidy
from symprob.families.copies import Copies
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Family
from symprob.families.listed_laws import Table
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import ranges_with_supports
from symprob.inference.sequences.polynomials import is_polynomial
from symprob.model.law_questions import EventQuestion, ProbabilityOf, TableOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem, support_interior
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, copies_of, places_in, sequences_in
from symprob.model.variables import Variable, ancestry, has_finite_support, variables_in
from symprob.model.written_out import as_variables, can_be_written_out, written_out
from symprob.thresholds.rules import LONGEST_RANDOM_LENGTH_BY_CASES


def _other_variables(problem: Problem, question: Question[Any]) -> list[Variable] | None:
    """The variables that are not sequences. None if there are none, or they or the evidence depend on a sequence."""
    variables = problem.variables(*question.targets)
    others = [variable for variable in variables if not isinstance(variable.law, Copies)]
    behind = ancestry([*others, *variables_in(problem.condition), *(sample.variable for sample in problem.samples)])
    usable = others and not sequences_in(*behind) and not any(variable.labels for variable in others)
    return others if usable and sequences_in(*question.targets) else None


def _lengths(question: Question[Any]) -> set[sp.Expr]:
    return {copies_of(sequence).length for sequence in sequences_in(*question.targets)}


def given_others(problem: Problem, question: Question[sp.Expr], others: list[Variable]) -> Derived[sp.Expr]:
    """The answer as a function of the other variables."""
    letters: dict[sp.Basic, sp.Basic] = {}
    lengths = _lengths(question)
    for variable in others:
        name = unused_letter(problem, (*question.parts, *letters.values()), variable.stem.lower() + "kmcr")
        is_whole = variable.is_integer or variable in lengths
        letters[variable] = sp.Dummy(name, integer=True) if is_whole else sp.Dummy(name, real=True)
    supports = [substituted(support_interior(variable), letters) for variable in others]
    equations = tuple(relation(variable, "=", letter) for variable, letter in letters.items())
    before = replace(problem.unconditioned, supposed=(*problem.supposed, *equations))
    fixed, parts = before.substituted(letters, *question.parts)
    valid = (variable.law.requirement() for variable in fixed.variables(*parts))
    fixed = fixed.assuming(*supports, *valid)
    try:
        found = fixed.solve(question.with_parts(parts))
    except Undefined:
        if not problem.has_evidence:
            raise
        # The evidence may leave only values, such as a length of 0, at which there is an answer.
        raise Unsolved("sequences.infinite_moment") from None
    value = found.value.replace(sp.Piecewise, pieces_as_choices)
    for length in lengths.intersection(others):
        # A formula such as Γ(n, x)/(n - 1)! is right at 0 only as a limit, which a table of values does not take.
        empty = {letters[length]: sp.S.Zero}
        has_pole = any(substituted(node, empty) is sp.zoo for node in value.atoms(sp.factorial, sp.gamma))
        if has_pole and has_finite_support(length.law):
            value = Choice(compare(letters[length], "==", 0), substituted(value, empty), value)
    back = {letter: variable for variable, letter in letters.items()}
    return Derived(substituted(value, back), lambda: [step("sequences.condition", variables=listed(equations)), found])


def _few_lengths(problem: Problem, question: Question[Any], length: Variable) -> tuple[list[sp.Expr], sp.Expr] | None:
    """The values of a random number of terms that have to be taken one by one, and the answer at any greater one."""
    laws = [copies_of(sequence).law for sequence in sequences_in(*question.targets)]
    # Linearity and binomial counts give a formula in the length.
    is_count = all(has_finite_support(law) and {x for x, _ in law.outcomes() or ()} <= {0, 1} for law in laws)
    if not length.is_integer or is_count or (isinstance(question, MeanOf) and is_polynomial(question)):
        return None
    if settled := _settling_length(question, length):
        return [sp.Integer(k) for k in range(settled[0])], settled[1]
    if not has_finite_support(length.law) or length.law.free_symbols:
        return None
    if length not in _lengths(question) and not all(map(has_finite_support, laws)):
        return None
    values = [value for (value,) in problem.solve(TableOf(length)).value]
    return (values, sp.S.Zero) if all(0 <= value <= LONGEST_RANDOM_LENGTH_BY_CASES for value in values) else None


def _by_each_length(problem: Problem, question: Question[sp.Expr], length: Variable) -> Derived[sp.Expr] | None:
    """The average of the answers at each value of a random number of terms, if only a few short lengths matter."""
    if (few := _few_lengths(problem, question, length)) is None:
        return None
    (values, beyond), cases = few, []
    settled = _settling_length(question, length)
    for value in values:
        event = compare(length, "==", value)
        if (chance := problem.solve(ProbabilityOf(event))).value != 0:
            cases.append((event, chance, _at_length(problem, question, length, value)))
    event = compare(length, ">=", len(values))
    if settled and ranges_with_supports(problem, length).holds(event) is not False:
        line = chain(question.head(problem.given(event)), beyond)
        count, _, least = settled
        key = "sequences.sum_has_passed" if least else "sequences.sum_is_positive"
        passed = Derived(beyond, lambda: [step(key, line, least=least, count=count, total=count * least)])
        cases.append((event, problem.solve(ProbabilityOf(event)) if beyond else Derived(sp.S.Zero), passed))
    if not all(is_finite_throughout(found.value) for _, _, found in cases):
        return None
    counted = [(event, chance, found) for event, chance, found in cases if found.value != 0]
    value = tidy(sp.Add(*(chance.value * found.value for _, chance, found in counted)), problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (found for _, _, found in cases)
        is_listed = isinstance(length.law, Table | EquallyLikely) and not settled
        yield from (chance for _, chance, _ in counted if problem.has_evidence or not is_listed)
        heads = (problem.head("P", event) * question.head(problem.given(event)) for event, _, _ in counted)
        numbers = (show(chance.value) * found.value for _, chance, found in counted)
        line = chain(question.head(problem), total(abridged(heads, 4)), total(abridged(numbers, 12)), value)
        yield step("rules.mean_by_cases" if isinstance(question, MeanOf) else "rules.total_probability", line)

    return Derived(value, working)


def _at_length(problem: Problem, question: Question[sp.Expr], length: Variable, value: sp.Expr) -> Derived[sp.Expr]:
    """The answer given one value of the number of terms, with those terms written out."""
    case = replace(problem.unconditioned, supposed=(*problem.supposed, relation(length, "=", value)))
    laws = (copies_of(sequence).law for sequence in sequences_in(*question.targets))
    inner = case if any(length in law.free_symbols for law in laws) else problem.unconditioned
    there, parts = inner.substituted({length: value}, *question.parts)
    there, parts = written_out(there, parts) if can_be_written_out(there, parts) else (there, parts)
    simpler = question.with_parts(parts)
    found = there.solve(simpler)
    if not variables_in(*parts):
        line = chain(question.head(case), found.value)
        return Derived(found.value, lambda: [step("rules.settled_case", line, case=case.supposed[-1])])
    line = chain(question.head(case), simpler.head(there), found.value)
    return found.then(found.value, lambda: step("sequences.each_length", line, case=case.supposed[-1]))


def _settling_length(question: Question[Any], length: Variable) -> tuple[int, sp.Expr, sp.Expr] | None:
    """The length at which a sum of positive terms must pass a number, the answer then, and the terms' lower bound."""
    if not (isinstance(question, ProbabilityOf) and question.event.is_Relational):
        return None
    event = question.event if question.event.rhs.is_Rational else question.event.reversed
    summed, level = event.args
    if not (isinstance(summed, SumOfTerms) and level.is_Rational and (summed.low, summed.high) == (1, length)):
        return None
    if summed.lone_term is None or level < 0:
        return None
    law = summed.body.copies.law
    is_listed = has_finite_support(law) and not law.free_symbols
    sizes = [x for x, _ in law.outcomes() or ()] if is_listed else law.bounds()[:1] if isinstance(law, Family) else []
    if not sizes or not all(size.is_Rational and size >= 0 for size in sizes):
        return None
    # A term with a density is almost never 0.
    passing = level // min(sizes) + 1 if min(sizes) > 0 else 1 if level == 0 and not law.discrete else sp.oo
    if passing > LONGEST_RANDOM_LENGTH_BY_CASES:
        return None
    return int(passing), sp.Integer(event.rel_op in (">", ">=", "!=")), min(sizes)


def average_over_parameters(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """A probability or a mean as the mean of its value given the other variables."""
    if (others := _other_variables(problem, question)) is None:
        return None
    inner = ProbabilityOf(question.event) if isinstance(question, EventQuestion) else question
    with suppress(Undefined, Unsolved):
        if not others[1:] and (found := _by_each_length(problem, inner, others[0])):
            return found
    given = given_others(problem, inner, others)
    may_cancel = isinstance(question, MeanOf) and not adds_nonnegative_terms(problem, *question.targets)
    if may_cancel and (given.value.has(sp.oo) or not _has_absolute_mean(problem, question, others)):
        raise Unsolved("sequences.infinite_moment")
    mean = _mean_of_conditional(problem, given.value)

    def working() -> Iterator[Step | Derived[Any]]:
        conditional = inner.written([problem.show(inner.targets[0])], [], listed(others))
        links = problem.head("E", conditional), problem.head("E", given.value), mean.value
        yield from (given, mean, step("rules.total_expectation", chain(question.head(problem), *links)))

    return Derived(mean.value, working)


def adds_nonnegative_terms(problem: Problem, quantity: sp.Expr) -> bool:
    """Whether the quantity is a sum of terms that are never negative, whose means may be taken in any order."""
    if not isinstance(quantity, SumOfTerms):
        return False
    terms = quantity.body.atoms(SequenceTerm)
    summand = substituted(quantity.body, as_variables(terms)[0]) if len(terms) == 1 else quantity.body
    return not sequences_in(summand) and bool(ranges_with_supports(problem, summand).holds(compare(summand, ">=", 0)))


def _mean_of_conditional(problem: Problem, moment: sp.Expr) -> Derived[sp.Expr]:
    """The mean of a conditional moment, which may be infinite only if it is never negative."""
    if (infinite := _where_infinite(moment)) is sp.false:
        return problem.solve(MeanOf(moment))
    if problem.ranges.sign(problem.solve(ProbabilityOf(infinite)).value) != 1:
        raise Unsolved("sequences.infinite_moment")
    return Derived(sp.oo)


def _where_infinite(moment: sp.Expr) -> sp.Basic:
    if isinstance(moment, Choice):
        test, then, otherwise = moment.args
        return any_of([all_of([test, _where_infinite(then)]), all_of([negation(test), _where_infinite(otherwise)])])
    if moment is not sp.oo and moment.has(sp.nan, sp.oo, -sp.oo, sp.zoo):
        raise Unsolved("sequences.infinite_moment")
    return sp.S(moment is sp.oo)


def _has_absolute_mean(problem: Problem, question: Question[sp.Expr], others: list[Variable]) -> bool:
    """Whether the tower property is safe: the other variables are finite, or a bound on the quantity has a mean.

    A conditional mean of 0 can hide positive and negative parts that both have infinite means.
    """
    (quantity,) = question.targets
    if all(has_finite_support(variable.law) for variable in others):
        return True
    for bound in (quantity**2, _triangle_bound(quantity)):
        with suppress(Unsolved):
            given = given_others(problem, MeanOf(bound), others).value
            if not given.has(sp.nan, sp.oo) and not problem.solve(MeanOf(given)).value.has(sp.oo, sp.nan):
                return True
    return False


def _triangle_bound(quantity: sp.Expr) -> sp.Expr:
    """A bound on the quantity's size, by the triangle inequality."""
    if isinstance(quantity, SumOfTerms):
        return SumOfTerms(absolute(quantity.body), *quantity.args[1:])
    return quantity.func(*map(_triangle_bound, quantity.args)) if quantity.is_Add or quantity.is_Mul else abs(quantity)


def variance_over_parameters(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """Var(T) = E(Var(T | N)) + Var(E(T | N)), where N stands for the other variables."""
    if (others := _other_variables(problem, VarianceOf(quantity))) is None:
        return None
    mean, variance = (given_others(problem, kind(quantity), others) for kind in (MeanOf, VarianceOf))
    if _where_infinite(mean.value) is not sp.false:
        raise Unsolved("sequences.infinite_moment")
    within, between = _mean_of_conditional(problem, variance.value), problem.solve(VarianceOf(mean.value))
    value = sp.factor(within.value + between.value)
    # An infinite part makes the variance infinite, provided that there is a mean to measure it from.
    if _where_infinite(value) is not sp.false and not is_finite_throughout(problem.solve(MeanOf(quantity)).value):
        raise Unsolved("sequences.infinite_moment")

    def working() -> Iterator[Step | Derived[Any]]:
        head = problem.head("Var", quantity)
        inner = [
            applied(name, problem.show(quantity), given=listed([*others, *problem.supposed])) for name in ("Var", "E")
        ]
        formula = problem.head("E", inner[0]) + problem.head("Var", inner[1])
        known = problem.head("E", variance.value) + problem.head("Var", mean.value)
        yield from (mean, variance, step("rules.total_variance", chain(head, formula, known)), within, between)
        yield step("rules.two_parts", chain(head, show(within.value) + between.value, value))

    return Derived(value, working)


def is_called_for(problem: Problem, question: Question[Any]) -> bool:
    """Whether a sequence has a random length or parameter, or a random index."""
    has_parents = any(sequence.parents for sequence in sequences_in(*question.targets))
    return has_parents or bool(variables_in(*places_in(sp.Tuple(*question.targets))))
