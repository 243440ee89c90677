"""The jointly normal variables of a question, and the linear forms in which they occur."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import sympy as sp

from symprob.exact.logic import Ranked, compare, map_operands
from symprob.families.distribution import components_of
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.inference.rules.linear_combinations import linear_form
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.sums_and_integrals import MOST_COMPARED_TERMS, MOST_NORMALS


@dataclass(frozen=True)
class NormalBlock:
    """Jointly normal variables that are independent of all the others, with their means and covariance `matrix`."""

    variables: tuple[Variable, ...]
    means: sp.Matrix
    matrix: sp.Matrix

    @cached_property
    def members(self) -> frozenset[Variable]:
        return frozenset(self.variables)

    def linear_and_rest(self, expression: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
        """The part of an expression that is linear in the block, and its other terms."""
        weights, others = linear_form(expression)
        others += [weight * v for v, weight in weights.items() if v not in self.members]
        return sp.Add(*(weight * v for v, weight in weights.items() if v in self.members)), others

    def is_linear(self, expression: sp.Basic) -> bool:
        return isinstance(expression, sp.Expr) and not variables_in(*self.linear_and_rest(expression)[1])

    def weights(self, form: sp.Expr) -> sp.Matrix:
        found = linear_form(form)[0]
        return sp.Matrix([found.get(variable, 0) for variable in self.variables])

    def mean(self, form: sp.Expr) -> sp.Expr:
        return tidy_moment(form.xreplace(dict(zip(self.variables, self.means, strict=True))))

    def covariance(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        return tidy_moment(self.weights(first).dot(self.matrix * self.weights(second)))

    def variance(self, form: sp.Expr) -> sp.Expr:
        return self.covariance(form, form)

    def given(self, gap: sp.Expr) -> "NormalBlock":
        """The conditional law given `gap = 0`, by the regression formulas. The gap must have a positive variance."""
        covariances, variance = self.matrix * self.weights(gap), self.variance(gap)
        means = self.means - covariances * self.mean(gap) / variance
        matrix = self.matrix - covariances * covariances.T / variance
        return NormalBlock(self.variables, means.applyfunc(tidy_moment), matrix.applyfunc(tidy_moment))

    def replace_forms(self, node: sp.Basic, change: Callable[[sp.Expr], sp.Expr]) -> sp.Basic:
        """The expression with each greatest linear form in the block changed."""
        if self.members.isdisjoint(variables_in(node)):
            return node
        if node.is_Relational:
            if self.members.isdisjoint(variables_in(node.rhs)):
                return compare(self.replace_forms(node.lhs, change), node.rel_op, node.rhs)
            return compare(self.replace_forms(node.lhs - node.rhs, change), node.rel_op, 0)
        if isinstance(node, sp.And | sp.Or):
            return map_operands(lambda part: self.replace_forms(part, change), node)
        if not isinstance(node, sp.Expr):
            return node.func(*(self.replace_forms(part, change) for part in node.args))
        form, others = self.linear_and_rest(node)
        rest = (t.func(*(self.replace_forms(part, change) for part in t.args)) if t.args else t for t in others)
        return sp.Add(change(form) if form != 0 else form, *rest)

    def forms(self, *expressions: sp.Basic) -> list[sp.Expr]:
        """The linear forms that occur, with first those that mark the edge of a region."""
        found: list[sp.Expr] = []

        def noted(form: sp.Expr) -> sp.Expr:
            found.append(form)
            return form

        for expression in expressions:
            self.replace_forms(expression, noted)
        return list(dict.fromkeys((*self.edges(*expressions), *found)))

    def edges(self, *expressions: sp.Basic) -> list[sp.Expr]:
        """The linear forms that mark the edge of a region."""
        forms = (self.linear_and_rest(edge)[0] for expression in expressions for edge in _boundary_gaps(expression))
        return [form for form in forms if form != 0]


def _boundary_gaps(node: sp.Basic) -> Iterator[sp.Expr]:
    """The expressions whose signs decide the relations, moduli and small extremes in this one."""
    if node.is_Relational:
        yield node.lhs - node.rhs
    elif isinstance(node, sp.Abs):
        yield node.args[0]
    elif isinstance(node, Ranked) and len(node.terms) <= MOST_COMPARED_TERMS:
        yield from (first - second for first, second in combinations(node.terms, 2))
    # Sympy's own traversal takes the parts of a conjunction in an order that changes from run to run.
    for part in node.args:
        yield from _boundary_gaps(part)


def tidy_moment(value: sp.Expr) -> sp.Expr:
    """A mean or covariance in standard form: a number multiplied out, and anything else factored."""
    if value.is_Atom:
        return value
    return sp.expand(value) if value.is_number else sp.factor(value)


def normal_block_of(problem: Problem, *targets: sp.Basic) -> NormalBlock | None:
    """The normal variables whose means are linear in one another, and on which nothing else depends.

    None if the question has none, or has samples, which the means and covariances would leave out.
    """
    variables = problem.variables(*targets)
    members = {v for v in variables if isinstance(v.law, Normal | MultivariateNormal) and _is_linear_law(v)}
    while True:
        outside = {parent for v in variables if v not in members for parent in v.parents}
        kept = {v for v in members if members.issuperset(v.parents) and outside.isdisjoint(v.siblings)}
        if kept == members:
            break
        members = kept
    ordered = tuple(v for v in variables if v in members)
    if problem.samples or not ordered or len(ordered) > MOST_NORMALS:
        return None
    block = NormalBlock(ordered, sp.zeros(len(ordered), 1), sp.zeros(len(ordered)))
    centres = [v.law.mu if isinstance(v.law, Normal) else v.law.parameters[0][v.position] for v in ordered]
    for i, v in enumerate(ordered):
        block.means[i] = block.mean(centres[i])
        for j, other in enumerate(ordered[: i + 1]):
            if not v.parents and other not in v.siblings:
                continue
            inherited = block.covariance(centres[i], other if j < i else centres[i]) if v.parents else 0
            block.matrix[i, j] = block.matrix[j, i] = inherited + _covariance_given_parents(v, other)
    return block


def _covariance_given_parents(first: Variable, second: Variable) -> sp.Expr:
    if second not in first.siblings:
        return sp.S.Zero
    law = first.law
    return law.sigma**2 if isinstance(law, Normal) else law.parameters[1][first.position][second.position]


def _is_linear_law(variable: Variable) -> bool:
    """Whether a normal variable's mean is linear in other variables, and its variance depends on none."""
    centre, spread = variable.law.parameters
    centres = components_of(centre)
    return not variables_in(spread, *(term for mean in centres for term in linear_form(mean)[1]))
