"""Explanations by Bayes' rule, with the table of prior times likelihood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from symprob.derivation.formula import Formula, listed, phrase, product, quotient, show
from symprob.derivation.steps import Role, chain, step
from symprob.exact.logic import all_of, conjuncts
from symprob.families.listed_laws import Draw
from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.explanations import total_probability
from symprob.inference.finite.explanations.abridging import abridged_grid, abridged_sum, table_cell
from symprob.inference.finite.explanations.agreement import confirm_result, evaluate_formula
from symprob.inference.finite.explanations.known_results import (
    KnownProbability,
    KnownResult,
    KnownTable,
    Steps,
    given_first,
    small_table,
)
from symprob.inference.finite.explanations.stated_laws import law_given_evidence
from symprob.inference.finite.expression_forms import event_of_values, sole_aggregate
from symprob.inference.finite.joint_tables import sorted_weights
from symprob.inference.rules.model_structure import parents_in
from symprob.model.law_questions import JointTable, Outcome
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.thresholds import finite as thresholds


@dataclass(frozen=True)
class _BayesTable:
    """The evidence split into the `effect` of the causes, and a `background` that the priors are given.

    Samples are part of the effect too. `products` are prior times likelihood, in the rows that have been written.
    """

    known: KnownResult
    causes: Sequence[sp.Basic]
    effect: sp.Basic
    background: Problem
    products: JointTable = field(default_factory=dict)

    @property
    def seen(self) -> Formula | None:
        """The effect as it is written."""
        return replace(self.known.problem, condition=self.effect, supposed=()).evidence

    @property
    def evidence(self) -> sp.Expr:
        """The probability of the effect."""
        return lowest_terms(joint_weights(self.known.problem).evidence / joint_weights(self.background).evidence)

    def total(self, hypotheses: Iterable[Outcome]) -> sp.Expr:
        """The total of the products in these rows. The engine adds those that were not written."""
        written, left_out = sp.sift(hypotheses, self.products.__contains__, binary=True)
        rest = sorted_weights(self.known.problem, self.causes).joint_probability(left_out) if left_out else 0
        return sp.Add(*map(self.products.get, written), rest / joint_weights(self.background).evidence)

    def steps(self) -> Steps:
        """The steps that fill in the table and add up its products."""
        known, causes, background = self.known, self.causes, self.background
        priors = small_table(background, causes, thresholds.MOST_HYPOTHESES)
        rows, branches, premises = [], [], []
        for key in total_probability.cases_to_work_out(list(priors)):
            case = event_of_values(causes, key)
            if known.problem.samples:
                written = self._likelihood_of_samples(case, priors[key])
                likelihood = lowest_terms(evaluate_formula(written))
            else:
                premises.append(known.subquestion(self.effect, given_first(background, case)))
                written, likelihood = show(premises[-1].value), premises[-1].value
            self.products[key] = lowest_terms(priors[key] * likelihood)
            rows.append([*map(table_cell, causes, key), priors[key], written, self.products[key]])
            branches.append(total_probability.PartitionCase(case, priors[key], likelihood))
        head, names = background.head("P", self.seen), list(map(known.problem.show, causes))
        confirm_result(background, head, self.total(priors), self.evidence)
        header = [*names, phrase("finite.prior"), phrase("finite.likelihood"), phrase("finite.product")]
        table = abridged_grid(header, rows, thresholds.MOST_CASES_WRITTEN)
        formula = total_probability.total_probability_formula(background, causes, self.seen)
        numbers = abridged_sum(branches, thresholds.MOST_CASES_WRITTEN, total_probability.PartitionCase.term)
        return [
            *known.subquestion(branches[0].event, background).steps(),
            *(said for premise in total_probability.worth_explaining(premises) for said in premise.steps()),
            *([] if known.problem.samples else total_probability.probability_tree(known, self.effect, branches)),
            step("finite.bayes_table", table, causes=listed(names), evidence=self.seen),
            step("finite.evidence", chain(head, formula, numbers, self.evidence), role=Role.TABLE_TOTAL),
        ]

    def _likelihood_of_samples(self, case: sp.Basic, prior: sp.Expr) -> Formula:
        """A product over the observed values, if they are few and the case fixes their laws; else just its value."""
        problem = self.known.problem
        laws = [law_given_evidence(self.background.given(case), sample.variable) for sample in problem.samples]
        if self.effect is sp.true and all(laws):
            circuit = Circuit(problem.ranges)
            samples = zip(problem.samples, laws, strict=True)
            factors = [factor for sample, law in samples if law for factor in circuit.likelihood_factors(sample, law)]
            if len(factors) <= thresholds.MOST_FACTORS_WRITTEN:
                return product(show(base) ** count if count != 1 else base for base, count in factors)
        joint = joint_weights(problem.given(case), effort=thresholds.PREMISE_EFFORT).evidence
        return show(lowest_terms(joint / joint_weights(self.background).evidence / prior))


def _is_effect(event: sp.Basic, causes: Sequence[Variable]) -> bool:
    """Whether the event's variables depend on the causes, or are a later draw from their small urn."""
    effects = variables_in(event)
    if set(causes) & set(effects):
        return False
    if len(effects) == 1 and isinstance(effects[0].law, Draw):
        earlier = set(effects[0].siblings[: effects[0].position]) & set(causes)
        if any(len(draw.law.outcomes() or ()) <= thresholds.MOST_TREE_BRANCHES for draw in earlier):
            return True
    return bool(set(causes) & set(ancestry(effects)))


def _bayes_table(known: KnownResult, causes: Sequence[sp.Basic]) -> _BayesTable | None:
    """The table, if the samples or some of the condition depend on the causes."""
    problem, variables = known.problem, variables_in(*causes)
    effects, others = sp.sift(conjuncts(problem.condition), lambda part: _is_effect(part, variables), binary=True)
    parameters = ancestry(parents_in([sample.variable for sample in problem.samples]))
    informative = set(variables) <= set(parameters) if problem.samples else bool(effects)
    if not informative or total_probability.has_long_chain(problem.variables(*variables)):
        return None
    return _BayesTable(known, causes, all_of(effects), replace(problem, condition=all_of(others), samples=()))


def by_bayes_rule(asked: KnownProbability) -> Steps | None:
    """The probability of an event about causes, given their effects."""
    causes = variables_in(asked.event) if (total := sole_aggregate(asked.event)) is None else [total]
    if (table := _bayes_table(asked, causes)) is None:
        return None
    background, prior = table.background, asked.subquestion(asked.event, table.background)
    if prior.value == 0:
        return None
    formula = prior.head * given_first(background, asked.event).head("P", table.seen) / background.head("P", table.seen)
    hypotheses = small_table(background.given(asked.event), causes, thresholds.MOST_HYPOTHESES)
    steps = table.steps()
    joint = lowest_terms(table.total(hypotheses))
    if len(hypotheses) > 1:
        return [*steps, asked.final_step("finite.bayes_rows", formula, quotient(joint, table.evidence))]
    likelihood = lowest_terms(joint / prior.value)
    return [*steps, asked.final_step("finite.bayes", formula, show(prior.value) * likelihood / table.evidence)]


def posterior_table(known: KnownTable) -> Steps | None:
    """The conditional table of variables that the evidence depends on."""
    are_variables = all(isinstance(quantity, Variable) for quantity in known.quantities)
    if not are_variables or (table := _bayes_table(known, known.quantities)) is None:
        return None
    steps, evidence = table.steps(), table.evidence
    return [*steps, known.final_step("finite.normalise", lambda values: table.total([values]) / evidence)]


def by_posterior_prediction(asked: KnownProbability) -> Steps | None:
    """An event given samples: the posterior of their parameters, and then a case for each of its values."""
    problem = asked.problem
    causes = sorted(parents_in([sample.variable for sample in problem.samples]), key=lambda cause: cause.serial)
    if not causes or _bayes_table(asked, causes) is None:
        return None
    before = posterior_table(KnownTable(problem, asked.depth, asked.explain, causes, sorted_weights(problem, causes)))
    return total_probability.by_total_probability(asked, causes, before)
