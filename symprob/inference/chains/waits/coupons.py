"""The probabilities of a coupon collector's wait for a full set, by inclusion and exclusion."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, applied, function, quotient, relation, show, total, written_sum
from symprob.derivation.steps import Derived, Step, chain, step, therefore
from symprob.inference.chains.markov.first_step import collection_of
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.thresholds.chains import MOST_STATES, MOST_STATES_SHOWN


def full_set_by_inclusion_exclusion(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """The wait exceeds k exactly when some value is missing from the first k terms."""
    event = question.event
    if not isinstance(event, Relational) or event.rel_op == "!=":
        return None
    time, last = event.lhs, event.rhs - int(event.rel_op in ("<", ">="))
    if not last.is_Integer or last > MOST_STATES:
        return None
    wait = collection_of(problem, time)
    if wait is None or not wait.size.is_Integer or (wait.most, wait.fewest, time.low) != (wait.size, 1, 1):
        return None
    size, lengths = wait.size, [last - 1, last] if event.rel_op == "==" else [last]
    if size < 2 or time.high is not sp.oo or last < size:
        return None
    tails = [sp.Add(*(_term(size, j, k) for j in range(1, size))) for k in lengths]
    value = tails[0] - tails[1] if tails[1:] else tails[0] if ">" in event.rel_op else 1 - tails[0]

    def beyond(k: sp.Expr | Formula) -> Formula:
        return applied("P", relation(problem.show(time), ">", k))

    def working() -> Iterator[Step]:
        j, k = (Name(unused_letter(problem, question.parts, letters)) for letters in ("rjl", "kmn"))
        general = show(-1) ** (j + 1) * function("binomial", size, j) * (show(1) - quotient(j, size)) ** k
        missed = (show(1) - quotient(j, size)) ** k
        formula = relation(beyond(k), "=", written_sum(general, j, 1, size - 1))
        yield step("chains.some_value_missing", formula, k=k, j=j, missed=missed)
        head = question.head(problem)
        lines = (chain(beyond(n), *_written_terms(size, n), tail) for n, tail in zip(lengths, tails, strict=True))
        yield step("chains.at_lengths", *lines)
        if tails[1:]:
            yield therefore(chain(head, beyond(lengths[0]) - beyond(last), show(tails[0]) - tails[1], value))
        elif "<" in event.rel_op:
            yield therefore(chain(head, show(1) - beyond(last), show(1) - tails[0], value))
        elif event.rel_op == ">=":
            yield therefore(chain(head, beyond(last), value))

    return Derived(value, working)


def _term(size: sp.Expr, missing: int, length: sp.Expr) -> sp.Expr:
    return (-1) ** (missing + 1) * sp.binomial(size, missing) * (1 - missing / size) ** length


def _written_terms(size: sp.Expr, length: sp.Expr) -> list[Formula]:
    """The sum with every term written out, if it is short."""
    terms = (show(sp.binomial(size, j)) * quotient(size - j, size) ** length for j in range(1, size))
    signed = (-term if place % 2 else term for place, term in enumerate(terms))
    return [total(signed)] if size <= MOST_STATES_SHOWN else []
