"""A problem with ordinary variables in place of what it reads off processes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import show
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import compare, substituted
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Determined, Switch, Table
from symprob.families.processes import NOW, DependentTerms, MarkovChain, Process, Recursion
from symprob.model.problem import Problem
from symprob.model.process_terms import PoissonTerm, law_with
from symprob.model.sequence_terms import Aggregate, SequenceTerm, places_in
from symprob.model.variables import Variable, ancestry, draw, has_finite_support, new_copies, variables_in
from symprob.thresholds.chains import MOST_TERMS_UNROLLED


class Replacer:
    """Called on an expression, puts `value_of` each part that is read off a process, in the laws behind it too."""

    def __init__(self, value_of: Callable[[sp.Expr], sp.Expr]) -> None:
        self._value_of = value_of
        self._values: dict[sp.Basic, sp.Basic] = {}

    def __call__(self, node: sp.Basic) -> sp.Basic:
        if node not in self._values:
            self._values[node] = self._replaced(node)
        return self._values[node]

    def _replaced(self, node: sp.Basic) -> sp.Basic:
        if not any(isinstance(variable.law, Process) for variable in ancestry(variables_in(node))):
            return node
        if isinstance(node, PoissonTerm) or isinstance(getattr(node, "copies", None), DependentTerms):
            return self._value_of(node)
        if isinstance(node, Aggregate) and all(end.is_Integer and end <= MOST_TERMS_UNROLLED for end in node.args[2:]):
            return node.of_values([self(node.at(index)) for index in range(node.low, node.high + 1)])
        if isinstance(node, Variable):
            if isinstance(node.law, Process):
                raise Unsolved("chains.no_method")
            self._values |= new_copies(node.siblings, law_with(node.law, self))
            return self._values[node]
        return substituted(node, {part: self(part) for part in node.args})

    def in_problem(self, problem: Problem, parts: Sequence[sp.Basic]) -> tuple[Problem, tuple[sp.Basic, ...]]:
        condition, *asked = map(self, (problem.condition, *parts))
        if any(self(sample.variable) != sample.variable for sample in problem.samples):
            raise Unsolved("chains.no_method")
        names = {new: problem.names[old] for old, new in self._values.items() if old in problem.names and new.args}
        return replace(problem, condition=condition, names=names), tuple(asked)


def unrolled(problem: Problem, parts: Sequence[sp.Basic]) -> tuple[Problem, tuple[sp.Basic, ...]] | None:
    """The problem with a variable for each term of its chains and recursions, if it needs only their first few."""
    laws = [variable.law for variable in problem.variables(*parts) if isinstance(variable.law, Process)]
    ends = places_in(sp.Tuple(problem.condition, *parts))
    if not all(end.is_Integer and end <= MOST_TERMS_UNROLLED for end in ends):
        return None
    if not laws or any(isinstance(getattr(part, "law", None), Process) for part in parts):
        return None
    if not all(isinstance(law, DependentTerms) for law in laws):
        return None

    def term_as_variable(term: SequenceTerm) -> sp.Expr:
        if not term.index.is_Integer or not term.copies.first <= term.index <= MOST_TERMS_UNROLLED:
            raise Unsolved("chains.no_method")
        law = law_with(_law_of_term(term.sequence, int(term.index)), replacer)
        if isinstance(law, Determined):
            value, used = law.values[0], variables_in(law.values[0])
            if value.is_Atom or not used or not all(has_finite_support(variable.law) for variable in used):
                return value
        return draw(law, [(term.sequence.stem, int(term.index))])[0]

    replacer = Replacer(term_as_variable)
    return replacer.in_problem(problem, parts)


def _law_of_term(sequence: Variable, index: int) -> Distribution:
    """The law of one term, given the earlier ones."""
    law = sequence.law
    if isinstance(law, Recursion):
        if index - law.first < len(law.initial):
            return Determined(law.initial[index - law.first], show(law.initial[index - law.first]))
        return law_with(law.rule, lambda part: substituted(part, {NOW: sp.Integer(index), law.itself: sequence}))
    assert isinstance(law, MarkovChain)
    if not law.start:
        raise Invalid("chains.no_start", name=sequence.stem)
    if index == law.first:
        return Table.of_values(law.start)
    *others, (_, last) = law.rows.items()
    found: Distribution = Table.of_values(last)
    for state, row in reversed(others):
        found = Switch(compare(SequenceTerm(sequence, index - 1), "==", state), Table.of_values(row), found)
    return found
