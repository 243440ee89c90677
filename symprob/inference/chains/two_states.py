"""The working for P(X[n] = s) in a chain of two states: a recurrence of the first order, and its fixed point."""

import sympy as sp

from symprob.derivation.formula import Formula, Name, Numeral, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.digits import decimal
from symprob.exact.logic import compare
from symprob.families.processes import MarkovChain
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm


def with_two_state_working(problem: Problem, question: Question[sp.Expr], found: Derived[sp.Expr]) -> Derived[sp.Expr]:
    """The same answer, explained by the law of total probability if the question is of this form."""
    (event,) = question.targets
    if not (isinstance(question, ProbabilityOf) and isinstance(event, sp.Eq) and isinstance(event.lhs, SequenceTerm)):
        return found
    law, n, state = event.lhs.sequence.law, event.lhs.index, event.rhs
    if not isinstance(law, MarkovChain) or len(law.states) != 2 or state not in law.states or not law.start:
        return found
    (other,) = set(law.states) - {state}
    stay, enter, first = (row.get(state, sp.S.Zero) for row in (law.rows[state], law.rows[other], law.start))
    ratio = stay - enter
    if not all(chance.is_Rational for chance in (stay, enter, first)) or ratio in (0, 1) or 0 in (stay, enter):
        return found
    if first == enter / (1 - ratio) or not n.is_Symbol or not problem.ranges.holds(compare(n, ">=", law.first)):
        return found

    def working() -> list[Step]:
        head, fixed = question.head(problem), enter / (1 - ratio)
        term, before, start = (Name("a", show(time)) for time in (n, n - 1, law.first))
        recurrence = chain(
            term,
            _coefficient(stay, law) * before + _coefficient(enter, law) * (show(1) - before),
            _coefficient(ratio, law) * before + enter,
        )
        shifted = relation(term - fixed, "=", _coefficient(ratio, law) * (before - fixed))
        power = show(ratio) ** (n - law.first)
        solved = show(fixed) + (show(first) - fixed) * power
        gap = show(abs(first - fixed)) * power
        tidied = show(fixed) + gap if (first - fixed).p > 0 else show(fixed) - gap
        return [
            step("chains.two_states", recurrence, term=term, quantity=head),
            step("chains.fixed_point", shifted, point=fixed),
            step("chains.geometric_gap", chain(head, solved, tidied), start=relation(start, "=", first)),
        ]

    return Derived(found.value, working)


def _coefficient(number: sp.Expr, law: MarkovChain) -> Formula:
    """A short decimal if the matrix was given in decimals, since a coefficient is otherwise set as a fraction."""
    in_decimals = any(isinstance(node, Numeral) and "." in node.text for node in law.written_matrix().walk())
    if not in_decimals or number.is_Integer or 1000 % number.q:
        return show(number)
    size = Numeral(decimal(abs(number), 3).rstrip("0"))
    return -size if number.p < 0 else size
