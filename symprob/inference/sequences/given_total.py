"""A few terms of a sample of counts, given the total of all, as the Rao-Blackwell theorem calls for."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import applied, listed, product, quotient, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import all_of, compare, conjuncts, is_indicator
from symprob.families.discrete import Bernoulli, Poisson
from symprob.families.distribution import Family
from symprob.inference.rules.model_structure import distributed_as
from symprob.inference.sequences.symmetry import lone_term
from symprob.inference.tails import written_density
from symprob.model.law_questions import EventQuestion, ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms
from symprob.model.variables import Variable


def _given_total(problem: Problem) -> SumOfTerms | None:
    """The sum of a whole Poisson or Bernoulli sample, if all that is given is a symbol for its value."""
    condition = problem.condition
    if problem.samples or not isinstance(condition, sp.Eq) or not isinstance(total := condition.lhs, SumOfTerms):
        return None
    term, value = lone_term(total), condition.rhs
    if term is None or not value.is_Symbol or isinstance(value, Variable):
        return None
    is_whole = (total.low, total.high) == (1, term.copies.length) and total.high.is_Symbol and total.high != value
    return total if is_whole and term.copies.replacement and isinstance(term.copies.law, Poisson | Bernoulli) else None


def _first_values(event: sp.Basic, total: SumOfTerms) -> list[sp.Expr] | None:
    """The values that the event gives to the first few terms, if it does nothing else and they are possible."""
    values = {part.lhs: part.rhs for part in conjuncts(event) if isinstance(part, sp.Eq) and part.rhs.is_Integer}
    first = [total.at(sp.Integer(place + 1)) for place in range(len(conjuncts(event)))]
    if set(values) != set(first) or any(total.body.copies.law.support(x) is not sp.true for x in values.values()):
        return None
    return [values[term] for term in first]


def _chance_of_values(law: Family, values: list[sp.Expr], n: sp.Expr, t: sp.Expr) -> sp.Expr:
    """Given the total t, a Poisson sample is multinomial, and a Bernoulli one is drawn from an urn with t ones."""
    count, used = len(values), sp.Add(*values)
    if isinstance(law, Poisson):
        ways = sp.ff(t, used) / sp.Mul(*map(sp.factorial, values))
        return ways * n**-used * (1 - count / n) ** (t - used)
    return sp.ff(t, used) * sp.ff(n - t, count - used) / sp.ff(n, count)


def values_given_total(problem: Problem, question: EventQuestion) -> Derived[sp.Expr] | None:
    """The chance of some values of the first terms. The other terms must then make up the rest of the total."""
    if (total := _given_total(problem)) is None or not (values := _first_values(question.event, total)):
        return None
    law, n, t, count = total.body.copies.law, total.size, problem.condition.rhs, len(values)
    value = formula = _chance_of_values(law, values, n, t)
    if isinstance(law, Poisson) and any(values):
        # For a smaller total the formula has a negative power, of 0 if no terms are left.
        value = sp.Piecewise((formula, compare(t, ">=", sp.Add(*values))), (0, True))

    def working() -> Iterator[Step]:
        free, rest = problem.unconditioned, SumOfTerms(total.body, total.index, count + 1, n)
        laws = [law.total_of_copies(size) for size in (n, n - count)]
        lines = (distributed_as(free, own, free.show(part)) for own, part in zip(laws, (total, rest), strict=True))
        yield step("sequences.poisson_totals" if isinstance(law, Poisson) else "sequences.binomial_totals", *lines)
        left = t - sp.Add(*values)
        single = [relation(total.at(sp.Integer(place + 1)), "=", x) for place, x in enumerate(values)]
        parts = [*single, relation(rest, "=", left)]
        whole = applied("P", free.show(problem.condition))
        masses = [*(law.density(x) for x in values), written_density(laws[1], left)]
        links = (
            quotient(product(applied("P", part) for part in parts), whole),
            quotient(product(masses), written_density(laws[0], t)),
        )
        yield step(
            "sequences.given_total", chain(question.head(problem), *links, formula), values=listed(single), rest=left
        )
        if value != formula:
            yield step("sequences.total_too_small", chain(question.head(problem), value), rest=left)

    return Derived(value, working)


def indicator_given_total(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a product of indicators or Bernoulli terms, which is the chance that all of them are 1."""
    if (total := _given_total(problem)) is None:
        return None
    factors, is_bernoulli = sp.Mul.make_args(quantity), isinstance(total.body.copies.law, Bernoulli)
    if not all(is_indicator(x) or (is_bernoulli and isinstance(x, SequenceTerm)) for x in factors):
        return None
    asked = ProbabilityOf(all_of(x.condition if is_indicator(x) else compare(x, "==", 1) for x in factors))
    if (found := values_given_total(problem, asked)) is None:
        return None
    head = problem.head("E", quantity)
    opening = step("finite.indicator_mean", chain(head, asked.head(problem)))
    return Derived(found.value, lambda: [opening, found, step("rules.therefore", chain(head, found.value))])
