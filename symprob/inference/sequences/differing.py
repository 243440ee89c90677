"""Moments and laws of sums of independent terms that differ, with known constants as weights: Σ wᵢYᵢ.

The mean of such a sum is Σ wᵢE(Yᵢ), and the covariance of two is Σ vᵢwᵢVar(Yᵢ).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import Formula, Name, relation, show, total, written_sum
from symprob.derivation.steps import Derived, Step, chain, derived_by, step
from symprob.errors import Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import compare, substituted
from symprob.families.differing_terms import KnownTerms, law_of_term
from symprob.families.discrete import Poisson
from symprob.families.whole_line import Normal
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.linear_combinations import weighted_terms, written_combination
from symprob.inference.rules.moment_identities import mean_of_product, mean_weights, sum_of_moments
from symprob.inference.rules.reductions import Reduction
from symprob.inference.sequences.known_sums import simplest_in_known_sums, sum_over_index
from symprob.inference.sequences.moments import SUM_INDEX, as_sum
from symprob.inference.sequences.power_sums import in_power_sums, products_in, with_range
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import Aggregate, SequenceTerm, SumOfTerms, copies_of, outermost, sequences_in
from symprob.model.sequences.known_sequences import KnownLetters, has_random_part
from symprob.model.variables import draw, variables_in


class _Places(NamedTuple):
    """The indices that a summand runs over: all of them, or just one."""

    low: sp.Expr
    high: sp.Expr


def is_plain(problem: Problem, question: Question[Any]) -> bool:
    """Whether nothing is given, and all that is random is sequences of one length whose terms are independent."""
    variables = problem.variables(*question.targets)
    if problem.has_evidence or problem.facts or variables != sequences_in(*variables):
        return False
    copies = [copies_of(variable) for variable in variables]
    independent = all(each.replacement and each.dimension == 1 for each in copies)
    has_priors = any(has_random_part(parent) for variable in variables for parent in variable.parents)
    return independent and not has_priors and len({each.length for each in copies}) == 1


def has_unequal_weights(problem: Problem, question: Question[Any]) -> bool:
    """Whether like terms are weighted, or counted both in a sum and alone, so that their total does not serve."""
    nodes = set(outermost(sp.Tuple(*question.targets)))
    is_shared = len(nodes) > len(sequences_in(*nodes)) and any(getattr(x, "is_sample_total", False) for x in nodes)
    return is_plain(problem, question) and (is_shared or any(getattr(x, "is_weighted", False) for x in nodes))


def _polynomial(quantity: sp.Expr, letters: KnownLetters, problem: Problem) -> dict[sp.Expr, sp.Expr]:
    """The coefficient of each product of random sums and terms."""
    return products_in(letters.masked(in_power_sums(letters.masked(quantity), problem.ranges, fully=False)))


def _summands(polynomial: dict[sp.Expr, sp.Expr]) -> dict[_Places, sp.Expr] | None:
    """The random part as functions of the terms at one index, by where each is summed; None if it is not that."""
    found: dict[_Places, sp.Expr] = {}
    for part, weight in polynomial.items():
        if part == 1:
            continue
        if (read := as_sum(part)) is None or read.span:
            return None
        summand, places = read.summand, _Places(read.low, read.high)
        if places.low != places.high and places != (1, next(iter(summand.atoms(SequenceTerm))).copies.length):
            return None
        found[places] = found.get(places, 0) + weight * summand
    return found


def _shared_places(first: _Places, second: _Places) -> _Places | None:
    if first == second or first.low != first.high or second.low != second.high:
        return first if first.low == first.high else second
    if not (first.low - second.low).is_Integer:
        raise Unsolved("sequences.order", first=first.low, second=second.low)
    return None


def moment_of_weighted_sums(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """A mean, a variance or a covariance, as the sum over the index of that of the general summand."""
    letters = KnownLetters()
    polynomials = [_polynomial(target, letters, problem) for target in question.targets]
    forms = [form for form in map(_summands, polynomials) if form is not None]
    if len(forms) < len(polynomials):
        return None
    if isinstance(question, MeanOf):
        constant, rows = polynomials[0].get(sp.S.One, sp.S.Zero), [(at, [part]) for at, part in forms[0].items()]
    else:
        pairs = product(forms[0].items(), forms[-1].items())
        constant, rows = sp.S.Zero, [(at, [f, g]) for (p, f), (q, g) in pairs if (at := _shared_places(p, q))]
    general = [_general_moment(problem, summands, letters) for _, summands in rows]
    sums = [
        sum_over_index(letters.restored(g.value), SUM_INDEX, *at, problem.ranges)
        for (at, _), g in zip(rows, general, strict=True)
    ]
    value = simplest_in_known_sums(letters.restored(constant) + sp.Add(*sums), problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from general
        parts = [_written_sum(found.value, at, letters) for (at, _), found in zip(rows, general, strict=True)]
        parts = [show(constant), *parts] if constant != 0 or not parts else parts
        rule = "differing.means" if isinstance(question, MeanOf) else "differing.covariances"
        yield step(rule, chain(question.head(problem), total(parts), value))

    return Derived(value, working)


def _written_sum(summand: sp.Expr, places: _Places, letters: KnownLetters) -> Formula:
    if places.low == places.high:
        return show(substituted(letters.restored(summand), {SUM_INDEX: places.low}))
    return written_sum(summand, SUM_INDEX, places.low, places.high)


def _general_moment(problem: Problem, summands: Sequence[sp.Expr], letters: KnownLetters) -> Derived[sp.Expr]:
    """The mean of one summand, or the covariance of two, at any index."""
    sequences = [x for x in sequences_in(*summands) if not isinstance(x.law, KnownTerms)]
    laws = {x: letters.masked_law(law_of_term(x.law, SUM_INDEX)) for x in sequences}
    terms = {SequenceTerm(x, SUM_INDEX): draw(law, [(x.stem, SUM_INDEX)])[0] for x, law in laws.items()}
    parts = list(dict.fromkeys(letters.masked(substituted(summand, terms)) for summand in summands))
    kind = MeanOf if len(summands) == 1 else CovarianceOf if parts[1:] else VarianceOf
    ranges = with_range(problem.ranges, SUM_INDEX, sp.S.One, copies_of(sequences[0]).length)
    one_term = replace(problem, ranges=ranges.assuming(*(law.requirement() for law in laws.values())), names={})
    found = one_term.solve(kind(*parts))
    if not is_finite_throughout(found.value) or found.value.has(sp.Piecewise):
        raise Unsolved("sequences.infinite_moment")
    return found


def mean_of_quadratic(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a polynomial of degree two in such sums, by E(ST) = Cov(S, T) + E(S)E(T)."""
    letters = KnownLetters()
    polynomial = _polynomial(quantity, letters, problem)
    weights = mean_weights({letters.restored(part): letters.restored(weight) for part, weight in polynomial.items()})
    means = {}
    for asked in filter(None, weights):
        (part,) = asked.targets
        first, *others = [part.base] * 2 if part.is_Pow and part.exp == 2 else sp.Mul.make_args(part)
        found = moment_of_weighted_sums(problem, asked)
        if found is None and len(others) == 1:
            found = mean_of_product(problem, first, others[0], lambda value: value, moment_of_weighted_sums)
        if found is None:
            return None
        means[asked] = found
    simplify = partial(simplest_in_known_sums, ranges=problem.ranges)
    return sum_of_moments(problem, "rules.linearity", MeanOf(quantity), weights, means, simplify)


def replace_by_named_law(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The question's one random part becomes a variable, if it is linear in normal terms or a sum of Poisson ones."""
    letters = KnownLetters()
    if not has_random_part(whole := sp.Tuple(*(_with_one_side(part) for part in parts))):
        return None
    form = _random_core(whole)
    terms = _polynomial(form, letters, problem) if isinstance(form, sp.Expr) else {}
    summands = [(read := as_sum(term)) and weight * read.summand for term, weight in terms.items() if term != 1]
    if not summands or None in summands or (family := _closed_family(form, summands)) is None:
        return None
    moments = [problem.solve(kind(form)) for kind in ((MeanOf, VarianceOf) if family is Normal else (MeanOf,))]
    *location, size = (moment.value for moment in moments)
    is_unproved = not variables_in(size) and problem.ranges.sign(size) != 1 and (family is Normal or size == 0)
    if is_unproved and not (family is Normal and _each_term_varies(problem, terms)):
        return None
    # The weights are not all zero wherever the answer's formula has a value.
    size = letters.letter(size, positive=True) if variables_in(size) or is_unproved else size
    law = Normal.of(letters.masked(location[0]), sp.sqrt(size)) if family is Normal else Poisson.of(size)
    (variable,) = draw(law, [(unused_letter(problem, parts), None)])
    asked = letters.masked(substituted(whole, {form: variable}))
    reason = "differing.normal" if family is Normal else "differing.poisson"
    said = step(reason, relation(variable, "=", problem.show(form), "~", law))

    def working() -> list[Step | Derived[Any]]:
        return [*(_by_coefficients(problem, form, moments) or moments), said]

    return Reduction(replace(problem, names={}), tuple(asked), working, letters.meanings)


def _each_term_varies(problem: Problem, terms: dict[sp.Expr, sp.Expr]) -> bool:
    """Whether it is one sum, not empty, of multiples of normal terms, and each has a positive variance."""
    (node, weight), *others = ((node, weight) for node, weight in terms.items() if node != 1)
    if others or (read := as_sum(node)) is None or len(random := read.summand.atoms(SequenceTerm)) != 1:
        return False
    (term,), x = random, sp.Dummy(real=True)
    variance = (weight * read.summand.xreplace({term: x}).diff(x)) ** 2 * law_of_term(term.copies, SUM_INDEX).variance()
    within = problem.ranges.assuming(compare(read.low, "<=", SUM_INDEX), compare(SUM_INDEX, "<=", read.high))
    return within.sign(variance) == 1 and bool(problem.ranges.holds(compare(read.low, "<=", read.high)))


def _by_coefficients(problem: Problem, form: sp.Expr, moments: Sequence[Derived[sp.Expr]]) -> list[Derived[Any]]:
    """The mean and variance of a combination of a sample's total and its first or last terms, term by term."""
    weights, sequences = weighted_terms(form), sequences_in(form)
    totals = [x for x in weights if isinstance(x, SumOfTerms) and x.is_sample_total]
    if len(sequences) != 1 or len(totals) != 1 or not isinstance(law := copies_of(sequences[0]).law, Normal):
        return []
    size, shared = totals[0].size, weights.pop(totals[0])
    first, last = (SequenceTerm(sequences[0], place) for place in (1, size))
    if not weights.keys() <= {first, last} or problem.ranges.sign(size - len(weights)) != 1:
        return []
    own = {term: weights[term] + shared for term in (first, last) if term in weights}
    rest = written_sum(Name(sequences[0].stem, Name("i")), Name("i"), 1 + (first in own), size - int(last in own))
    collected = chain(problem.show(form), written_combination([*own.values(), shared], [*own, rest]))
    opening = derived_by(None, [step("differing.collected", collected)])

    def moment(head: str, power: int, of_term: sp.Expr, value: sp.Expr, rule: str) -> Derived[sp.Expr]:
        *alone, each = (show(x) ** 2 if power == 2 else show(x) for x in (*own.values(), shared))
        line = chain(problem.head(head, form), total([*alone, show(size - len(own)) * each]) * of_term, value)
        return derived_by(value, [opening, step(rule, line)])

    return [
        moment("E", 1, law.mean(), moments[0].value, "sequences.mean_of_sum"),
        moment("Var", 2, law.variance(), moments[1].value, "rules.variance_of_sum"),
    ]


def _with_one_side(part: sp.Basic) -> sp.Basic:
    both = part.is_Relational and all(map(has_random_part, part.args))
    return part.func(part.lhs - part.rhs, 0, evaluate=False) if both else part


def _random_core(expression: sp.Basic) -> sp.Basic:
    """The largest sum or multiple, else the sum or term, through which all of the expression's randomness passes."""
    if isinstance(expression, SequenceTerm | Aggregate):
        return expression
    cores = {_random_core(part) for part in expression.args if has_random_part(part)}
    is_affine = (expression.is_Add or expression.is_Mul) and cores <= set(expression.args)
    return cores.pop() if len(cores) == 1 and not is_affine else expression


def _closed_family(form: sp.Expr, summands: Sequence[sp.Expr]) -> type[Normal | Poisson] | None:
    terms = {term: sp.Dummy() for part in summands for term in outermost(part) if has_random_part(term)}
    families = {type(law_of_term(term.copies, SUM_INDEX)) for term in terms}
    slopes = [substituted(summand, terms).diff(letter) for summand in summands for letter in terms.values()]
    if families == {Normal} and not sp.Tuple(*slopes).has(*terms.values()):
        return Normal
    is_total = isinstance(form, SumOfTerms | SequenceTerm) and sp.Add(*terms) == summands[0]
    return Poisson if families == {Poisson} and is_total else None
