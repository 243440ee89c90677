"""An estimate inside another question: the estimator if the sample is a general one, and refused if it is numbers."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.domain import domain_of
from symprob.derivation.formula import Applied, Formula, Name
from symprob.errors import Invalid, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import substituted
from symprob.model.estimators.provisos import estimator_formula
from symprob.model.estimators.random_samples import as_statistic, sample_before_observing
from symprob.model.evidence import Evidence
from symprob.model.formula_domains import formula_with_domain
from symprob.model.opening_steps import user_spellings
from symprob.model.parameter_ranges import validity_conditions
from symprob.model.quantities import Quantity, quantity
from symprob.model.variables import ancestry, variables_in


def with_estimators(targets: Sequence[Quantity], stated: Evidence) -> tuple[Sequence[Quantity], Evidence]:
    """The question with random samples in place of general ones, wherever it holds a formula in those."""
    general = [data for data in stated.samples if data.size is not None]
    # With nothing random in it yet, a condition on an estimate was taken for one on symbols.
    conditions, assumptions = sp.sift(
        stated.assumptions, lambda part: bool(general and part.has(sp.Indexed)), binary=True
    )
    given = (*stated.events, *map(quantity, conditions))
    asked = bool(general) and any(part.expression.has(sp.Indexed) for part in (*targets, *given))
    if not asked and not (general and any(fact.relation.has(sp.Indexed) for fact in stated.facts)):
        return targets, stated
    # Beside a random parameter, an estimate could as well be meant given the data.
    priors = set(ancestry(parent for data in general for parent in data.variable.parents))
    if asked and priors.intersection(ancestry(variables_in(*(part.expression for part in (*targets, *given))))):
        raise Unsolved("model.estimator")
    samples = [(data, sample_before_observing(data)) for data in general]
    ranges = Assumptions().assuming(
        *assumptions,
        *validity_conditions([data.variable for data in general]),
        *(data.size >= 1 for data in general if data.size is not None),
    )

    def statistic(expression: sp.Basic, written: Formula) -> sp.Basic:
        by_moments = {node.name for node in _estimates_in(written)} == {Name("MOM", notation="estimate")}
        pieces = [node for node in expression.atoms(sp.Piecewise) if node.has(sp.nan) and node.has(sp.Indexed)]
        plain = {node: estimator_formula(node, general, ranges, may_leave_range=by_moments) for node in pieces}
        return as_statistic(substituted(expression, plain), samples)

    def estimator(part: Quantity) -> Quantity:
        if not part.expression.has(sp.Indexed):
            return part
        value, domain = formula_with_domain(statistic(part.expression, part.written), part.written, ranges)
        # What was typed around the estimates has its singularities in the new formula too.
        return Quantity(value, part.written, domain_of([domain, part.domain.without([sp.Indexed])]))

    facts = tuple(replace(fact, relation=statistic(fact.relation, fact.written)) for fact in stated.facts)
    left = tuple(data for data in stated.samples if data.size is None or not asked)
    events = tuple(map(estimator, given))
    return [*map(estimator, targets)], replace(
        stated, events=events, samples=left, facts=facts, assumptions=tuple(assumptions)
    )


def check_no_estimator(targets: Sequence[Quantity]) -> None:
    """Refuse a question that reads as one about an estimator's distribution, and would take it for a constant."""
    for target in targets:
        if target.is_random or target.expression.has(sp.Indexed):
            continue
        if estimates := _estimates_in(target.written):
            raise Invalid("model.estimate_is_constant", estimate=estimates[0])


def _estimates_in(written: Formula) -> list[Applied]:
    formulas = (written, *(node.definition for node in user_spellings([written]) if node.definition))
    calls = (node for formula in formulas for node in formula.walk() if isinstance(node, Applied))
    return [call for call in calls if isinstance(call.name, Name) and call.name.notation in ("estimate", "mode")]
