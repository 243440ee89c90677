"""Events that have probability zero for a plain reason: the supports rule them out, or they are level sets."""

from collections.abc import Iterable

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import BRANCHING
from symprob.exact.logic import Distinct, Ranked, compare, conjuncts, substituted
from symprob.families.by_formula import CDF
from symprob.families.vectors import Dirichlet
from symprob.model.observed_values import given_equations
from symprob.model.open_moments import have_unnamed_law
from symprob.model.parameter_ranges import branch_laws
from symprob.model.problem import Problem, support_interior
from symprob.model.sequence_terms import SequenceTerm, sequences_in
from symprob.model.sequences.known_sequences import has_random_part
from symprob.model.variables import Variable, ancestry, has_finite_support, variables_in
from symprob.thresholds.model import NULL_EVENT_ANCESTORS, NULL_EVENT_DERIVATIVES, NULL_EVENT_VARIABLES

_NOT_SMOOTH = (*BRANCHING, Distinct, sp.floor, sp.ceiling, sp.Mod)
_ANY_COPY = sp.Dummy("copy")


class NullEvents:
    """Proofs, with no sum or integral, that an event has probability zero given a problem's evidence."""

    def __init__(self, problem: Problem) -> None:
        self.symbol_ranges = problem.ranges
        self.ranges = problem.ranges.assuming(problem.condition)
        self.informed = {sibling for variable in variables_in(problem.condition) for sibling in variable.siblings}
        self.proved: dict[object, bool] = {}
        equations = [part for part in problem.condition.atoms(sp.Eq) if not all(map(_is_countable, variables_in(part)))]
        plain = continuous_observations(problem.condition)
        self.pinned = {equation.lhs: equation.rhs for equation in plain}
        # Any other equation, such as X + Y = 1, may leave the variables with no joint density.
        self.keeps_densities = len(plain) == len(equations) and _have_joint_density(variables_in(*plain))

    def includes(self, event: sp.Basic, guard: sp.Basic = sp.true) -> bool:
        """Whether it is proved that the event and the guard almost never happen together.

        A condition on symbols alone is theirs to avoid, unless they cannot.
        """
        if not (variables := variables_in(event)):
            return self.symbol_ranges.holds(event) is not True
        if not has_random_part(event):
            # Known constants avoid it, as symbols do.
            return True
        if sequences_in(*variables, guard) or sp.Tuple(event, guard).has(SequenceTerm):
            # The terms of a sequence are not one variable, so only the solver can weigh them.
            return False
        if len(variables) > 1 or guard is not sp.true or variables[0] in self.informed:
            return self._is_null(event, guard, variables)
        # Copies of one variable, as in the terms of sum(log(X)), need one proof.
        (variable,) = variables
        copy = (variable.law, variable.position, substituted(event, {variable: _ANY_COPY}))
        if copy not in self.proved:
            self.proved[copy] = self._is_null(event, guard, variables)
        return self.proved[copy]

    def _is_null(self, event: sp.Basic, guard: sp.Basic, variables: list[Variable]) -> bool:
        ranges = self._within_supports(self.ranges.assuming(guard), variables)
        if ranges.holds(event) is False or any(self._is_level_set(part, ranges) for part in conjuncts(event)):
            return True
        if not any(variable.parents and not has_finite_support(variable.law) for variable in variables):
            return False
        return self._within_supports(ranges, ancestry(variables)[-NULL_EVENT_ANCESTORS:]).holds(event) is False

    def _within_supports(self, ranges: Assumptions, variables: Iterable[Variable]) -> Assumptions:
        numeric = [variable for variable in variables if not variable.labels and not variable.law.implicit]
        if self.pinned or not self.keeps_densities:
            return ranges.assuming(*(variable.support for variable in numeric))
        return ranges.assuming(*map(support_interior, numeric))

    def _is_level_set(self, relation: sp.Basic, ranges: Assumptions) -> bool:
        """Whether the relation is g = 0, for a smooth and not constant g of variables with a joint density."""
        if not isinstance(relation, sp.Eq) or not self.keeps_densities:
            return False
        gap = relation.lhs - relation.rhs
        if isinstance(relation.rhs, sp.floor) and relation.rhs.args == (relation.lhs,):
            gap = sp.sin(sp.pi * relation.lhs)
        if not _have_joint_density(variables_in(gap, *self.pinned)):
            return False
        return _is_almost_never_zero(substituted(gap, self.pinned), ranges, NULL_EVENT_DERIVATIVES)


def continuous_observations(condition: sp.Basic) -> list[sp.Basic]:
    """The parts of a condition that give a value to a variable which is not countable."""
    return [
        compare(quantity, "==", value)
        for _, quantity, value in given_equations(condition)
        if isinstance(quantity, Variable) and not _is_countable(quantity)
    ]


def _is_countable(variable: Variable) -> bool:
    """Whether its values lie in one countable set, whatever its parents are."""
    if not variable.law.discrete:
        return False
    return bool(variable.is_integer or variable.labels) or all(map(_is_countable, variable.parents))


def _has_density(variable: Variable) -> bool:
    return not any(law.discrete or law.implicit or isinstance(law, CDF) for law in branch_laws([variable]))


def _have_joint_density(variables: list[Variable]) -> bool:
    """Whether those that are not countable have a joint density, given those that are."""
    if have_unnamed_law(variables):
        return False
    present = set(variables)
    shares = (v for v in variables if any(isinstance(law, Dirichlet) for law in branch_laws([v])))
    if any(present.issuperset(share.siblings) for share in shares):
        return False
    return all(_is_countable(variable) or _has_density(variable) for variable in variables)


def _is_almost_never_zero(value: sp.Expr, ranges: Assumptions, derivatives: int) -> bool:
    """Along a variable with a density, the zeros of a smooth function are isolated unless its slope is zero too."""
    variables = variables_in(value)
    if not variables:
        return value != 0 and ranges.signs(value) != {0} and (not value.is_number or ranges.sign(value) is not None)
    if value.is_Mul or value.is_Pow or isinstance(value, sp.Abs):
        factors = value.args if value.is_Mul else value.args[:1]
        return all(_is_almost_never_zero(factor, ranges, derivatives) for factor in factors)
    if isinstance(value, Ranked) and value.low == value.high:
        return all(_is_almost_never_zero(term, ranges, derivatives) for term in value.terms)
    moving = value.args[0] if isinstance(value, sp.sin | sp.cos) else value
    slopes = (moving.diff(variable) for variable in _smooth_in(value, variables))
    if derivatives and any(_is_almost_never_zero(slope, ranges, derivatives - 1) for slope in slopes):
        return True
    return 0 not in ranges.signs(value)


def _smooth_in(value: sp.Expr, variables: list[Variable]) -> list[Variable]:
    """The last few variables with a density in which the value has no jump or corner."""
    rough = set(variables_in(*value.atoms(*_NOT_SMOOTH)))
    return [variable for variable in variables if variable not in rough and _has_density(variable)][
        -NULL_EVENT_VARIABLES:
    ]
