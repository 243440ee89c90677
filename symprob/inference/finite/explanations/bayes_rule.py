"""Explanations by Bayes' rule, with the table of prior times likelihood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from symprob.derivation.formula import Formula, listed, phrase, product, quotient, show, total
from symprob.derivation.steps import Role, Step, chain, derived_by, step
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

    @property
    def priors(self) -> JointTable:
        return small_table(self.background, self.causes, thresholds.MOST_HYPOTHESES)

    def _rows(self) -> tuple[Steps, Step, list[total_probability.PartitionCase]]:
        """The steps for the priors and the likelihoods, the step that tabulates them, and the cases."""
        known, causes, background, priors = self.known, self.causes, self.background, self.priors
        rows, cases, premises = [], [], []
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
            cases.append(total_probability.PartitionCase(case, priors[key], likelihood))
        confirm_result(background, background.head("P", self.seen), self.total(priors), self.evidence)
        names = list(map(known.problem.show, causes))
        header = [*names, phrase("finite.prior"), phrase("finite.likelihood"), phrase("finite.product")]
        table = abridged_grid(header, rows, thresholds.MOST_CASES_WRITTEN)
        many = len(premises) > thresholds.MOST_PREMISES_EXPLAINED
        general = total_probability.formula_for_every_case(background, causes, self.effect) if many else []
        one_by_one = (said for premise in total_probability.worth_explaining(premises) for said in premise.steps())
        parts = [known.subquestion(case.event, background) for case in cases]
        before = [*total_probability.steps_of_partition(parts), *(general or one_by_one)]
        return before, step("finite.bayes_table", table, causes=listed(names), evidence=self.seen), cases

    def product_steps(self) -> Steps:
        """The steps that fill in the table."""
        before, table, _ = self._rows()
        return [*before, table]

    def steps(self) -> Steps:
        """The steps that fill in the table and add up its products."""
        steps = self.product_steps()
        formula = total_probability.total_probability_formula(self.background, self.causes, self.seen)
        numbers = abridged_sum(list(self.priors), thresholds.MOST_CASES_WRITTEN, self.products.__getitem__)
        line = chain(self.background.head("P", self.seen), formula, numbers, self.evidence)
        return [*steps, step("finite.evidence", line, role=Role.TABLE_TOTAL)]

    def steps_without_table(self) -> Steps:
        """The law of total probability written out, which for a few cases says all that the table would."""
        (before, _, cases), background = self._rows(), self.background
        formula = total(
            background.head("P", case.event) * given_first(background, case.event).head("P", self.seen)
            for case in cases
        )
        line = chain(background.head("P", self.seen), formula, total(case.term() for case in cases), self.evidence)
        return [*before, step("finite.total_probability", line, causes=listed(map(background.show, self.causes)))]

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
    causes = variables_in(asked.event) if (aggregate := sole_aggregate(asked.event)) is None else [aggregate]
    if (table := _bayes_table(asked, causes)) is None:
        return None
    background, prior = table.background, asked.subquestion(asked.event, table.background)
    if prior.value == 0:
        return None
    formula = prior.head * given_first(background, asked.event).head("P", table.seen) / background.head("P", table.seen)
    hypotheses = small_table(background.given(asked.event), causes, thresholds.MOST_HYPOTHESES)
    few = len(hypotheses) == 1 and len(table.priors) <= thresholds.MOST_PREMISES_EXPLAINED
    steps = table.steps_without_table() if few and not asked.problem.samples else table.steps()
    joint = lowest_terms(table.total(hypotheses))
    if len(hypotheses) > 1:
        return [*steps, asked.final_step("finite.bayes_rows", formula, quotient(joint, table.evidence))]
    likelihood = lowest_terms(joint / prior.value)
    last = asked.final_step("finite.bayes", formula, show(prior.value) * likelihood / table.evidence)
    return [derived_by(table.evidence, steps), last]


def _table_of_variables(known: KnownTable) -> _BayesTable | None:
    are_variables = all(isinstance(quantity, Variable) for quantity in known.quantities)
    return _bayes_table(known, known.quantities) if are_variables else None


def posterior_modes(known: KnownTable, best: Sequence[Outcome]) -> Steps | None:
    """The likeliest of a few causes have the greatest products, which need not be divided by their total."""
    if (table := _table_of_variables(known)) is None or len(table.priors) > thresholds.MOST_CASES_WRITTEN:
        return None
    steps, background, peaks = table.product_steps(), table.background, []
    for key in best:
        case = event_of_values(known.quantities, key)
        head = background.head("P", case) * given_first(background, case).head("P", table.seen)
        confirm_result(background, head, max(table.products.values()), table.products[key])
        peaks.append(chain(head, table.products[key]))
    return [*steps, step("finite.greatest_product", *peaks)]


def posterior_table(known: KnownTable) -> Steps | None:
    """The conditional table of variables that the evidence depends on."""
    if (table := _table_of_variables(known)) is None:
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
