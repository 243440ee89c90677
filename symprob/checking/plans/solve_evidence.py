"""Equations in the evidence, each solved for a variable, since no outcome drawn at random would satisfy them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import sympy as sp

from symprob.checking.plans.conditional_laws import BranchingLaw, CdfLaw, ConditionalLaw, ListedLaw, UrnLaw
from symprob.checking.plans.stage import PlanStage
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, Ranked, compare, negation, substituted
from symprob.exact.numbers import Label
from symprob.model.variables import Variable, ancestry, are_discrete, variables_in
from symprob.thresholds.checking import EVIDENCE_CASES


@dataclass(frozen=True)
class EvidenceCase:
    """One way for the evidence to hold: stages, some pinned, and the `events` that are left.

    It is `loose` if they include an equation that may hold only with probability zero.
    """

    stages: Mapping[Variable, PlanStage]
    events: tuple[sp.Basic, ...] = ()
    loose: bool = False

    def given(self, *events: sp.Basic) -> "EvidenceCase":
        return replace(self, events=(*self.events, *events))

    def with_stage(self, stage: PlanStage) -> "EvidenceCase":
        return replace(self, stages={**self.stages, stage.variable: stage})

    def continuous_in(self, expression: sp.Basic) -> list[Variable]:
        return [variable for variable in variables_in(expression) if not self.stages[variable].source.discrete]

    def in_free_variables(self, expression: sp.Expr) -> sp.Expr:
        """The expression without the variables that are pinned, or are formulas in others."""
        stages = [self.stages[variable] for variable in variables_in(expression)]
        values = {stage.variable: stage.formula if stage.pin is None else stage.pin for stage in stages}
        known = {variable: value for variable, value in values.items() if value is not None}
        return self.in_free_variables(substituted(expression, known)) if known else expression


def evidence_cases(stages: Mapping[Variable, PlanStage], events: Sequence[sp.Basic]) -> list[EvidenceCase]:
    """Disjoint cases that together make up the events."""
    others = tuple(event for event in events if not _equations(event))
    hidden = (equation for event in others for equation in event.atoms(sp.Eq))
    cases = [EvidenceCase(stages, others, not all(map(_is_discrete, hidden)))]
    for event in sorted(filter(_equations, events), key=lambda event: len(variables_in(event))):
        cases = [part for case in cases for equation in _equations(event) for part in _solve_equation(case, equation)]
        if len(cases) > EVIDENCE_CASES:
            raise Unsolved("checking.too_large")
    return cases or [EvidenceCase(stages, (sp.false,))]


def _equations(event: sp.Basic) -> Sequence[sp.Eq]:
    """The equation that an event is, or those that put one continuous quantity at different numbers."""
    if not isinstance(event, sp.Or):
        return [event] if isinstance(event, sp.Eq) else []
    listed = all(isinstance(part, sp.Eq) and part.rhs.is_Rational for part in event.args)
    return event.args if listed and len({part.lhs for part in event.args}) == 1 and not _is_discrete(event) else []


def _is_discrete(*expressions: sp.Basic) -> bool:
    return are_discrete(ancestry(variables_in(*expressions)))


def _solve_equation(case: EvidenceCase, equation: sp.Eq) -> list[EvidenceCase]:
    stage = case.stages.get(equation.lhs)
    if stage and stage.pin is None and not variables_in(equation.rhs) and _has_one_density(stage.source):
        return [case.with_stage(replace(stage, pin=equation.rhs))]
    if equation.has(Label) or _is_discrete(equation):
        return [case.given(equation)]
    try:
        return list(islice(_zero_cases(case, case.in_free_variables(equation.lhs - equation.rhs)), EVIDENCE_CASES + 1))
    except Unsolved:
        return [replace(case.given(equation), loose=True)]


def _has_one_density(source: ConditionalLaw) -> bool:
    """Whether one formula weighs any value of the source."""
    if isinstance(source, BranchingLaw):
        return source.then.discrete == source.otherwise.discrete and all(map(_has_one_density, source.sides))
    return not isinstance(source, UrnLaw) and not _has_moving_atoms(source)


def _has_moving_atoms(source: ConditionalLaw) -> bool:
    """Whether the source's atoms lie where continuous variables put them."""
    if isinstance(source, BranchingLaw):
        return any(map(_has_moving_atoms, source.sides))
    return isinstance(source, ListedLaw) and not _is_discrete(*source.values)


def _zero_cases(case: EvidenceCase, gap: sp.Expr) -> Iterator[EvidenceCase]:
    """The cases in which an expression is zero."""
    stages = [case.stages[variable] for variable in variables_in(gap)]
    mixed = next((s for s in stages if isinstance(s.source, BranchingLaw) and not s.source.discrete), None)
    forks = (node for node in sp.preorder_traversal(gap) if case.continuous_in(node) and _branches(node))
    if mixed and isinstance(source := mixed.source, BranchingLaw):
        for condition, side in zip((source.condition, negation(source.condition)), source.sides, strict=True):
            part = case.given(condition).with_stage(replace(mixed, source=side))
            yield from _zero_cases(part, part.in_free_variables(gap))
    elif any(_has_moving_atoms(stage.source) for stage in stages):
        raise Unsolved("checking.no_method")
    elif (fork := next(forks, None)) is not None:
        for conditions, form in _branches(fork):
            yield from _zero_cases(case.given(*conditions), substituted(gap, {fork: form}))
    elif case.continuous_in(gap):
        yield from _root_cases(case, gap)
    elif (event := compare(gap, "==", 0)) is not sp.false:
        yield case.given(event)


def _branches(node: sp.Basic) -> list[tuple[list[sp.Basic], sp.Expr]]:
    """The forms that a modulus, a choice or an extreme takes, each with its conditions."""
    if isinstance(node, sp.Abs):
        node = Choice(compare(node.args[0], ">=", 0), node.args[0], -node.args[0])
    if isinstance(node, Choice):
        return [([node.condition], node.then), ([negation(node.condition)], node.otherwise)]
    if isinstance(node, Ranked) and node.low == node.high:
        terms = node.terms
    else:
        terms = node.args if isinstance(node, sp.Min | sp.Max) else ()
    return [([compare(node, "==", t), *(compare(t, "!=", u) for u in terms[:k])], t) for k, t in enumerate(terms)]


def _root_cases(case: EvidenceCase, gap: sp.Expr) -> Iterator[EvidenceCase]:
    """A case for each root in a variable in which the expression is linear or quadratic."""
    top, bottom = sp.fraction(sp.together(gap))
    continuous = case.continuous_in(gap)
    # Another variable would smear the jumps of a distribution function into a density.
    smooth = [v for v in continuous if len(continuous) == 1 or not isinstance(case.stages[v].source, CdfLaw)]
    for variable in reversed(smooth):
        curve, stage = top.as_poly(variable), case.stages[variable]
        if curve is None or curve.degree() not in (1, 2):
            continue
        lead, *rest = curve.all_coeffs()
        discrete_lead = variables_in(lead) != case.continuous_in(lead)
        # The expression also vanishes wherever a factor of all the coefficients does.
        if case.continuous_in(lead) and (discrete_lead or case.continuous_in(sp.gcd_list([lead, *rest]))):
            continue
        if discrete_lead:
            yield from _zero_cases(case.given(compare(lead, "==", 0)), sp.Poly(rest, variable).as_expr() / bottom)
        if curve.degree() == 1:
            roots = [-rest[0] / lead]
        else:
            radical = sp.sqrt(rest[0] ** 2 - 4 * lead * rest[1])
            roots = [(side * radical - rest[0]) / (2 * lead) for side in (1, -1)]
        needs, proper = stage.needs | set(variables_in(gap)) - {variable}, compare(lead, "!=", 0)
        slope = Choice(proper, gap.diff(variable), 1)
        for root in (root for root in roots if not root.has(sp.I)):
            yield case.given(proper).with_stage(replace(stage, needs=needs, pin=root, slope=slope))
        return
    raise Unsolved("checking.no_method")
