"""The rules for events and variables that are known only through facts."""

from dataclasses import replace
from functools import cache

from symprob.inference.rule import Rule, method
from symprob.inference.rule_table.kinds import BASIC_QUESTIONS, MOMENTS
from symprob.inference.rules.reductions import rewrite
from symprob.model.law_questions import (
    IndependenceOf,
    ProbabilityOf,
)
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf


@cache
def facts_about_events() -> list[Rule]:
    from symprob.inference.facts import bare_events

    return [
        method(IndependenceOf, bare_events.independence_from_facts),
        Rule([VarianceOf, CovarianceOf], bare_events.moment_of_indicators, optional=True),
        rewrite([VarianceOf, CovarianceOf], bare_events.fix_joint_table, optional=True),
        Rule([ProbabilityOf, *MOMENTS], bare_events.value_or_bounds),
        rewrite(BASIC_QUESTIONS, bare_events.fix_joint_table),
    ]


@cache
def facts_about_moments() -> list[Rule]:
    from symprob.inference.moment_facts import comparisons, rules

    def of_plain_variables(rule: Rule) -> Rule:
        return replace(rule, when=rules.has_plain_variables)

    return [
        Rule([ProbabilityOf, *MOMENTS], rules.stated_moment),
        rewrite(BASIC_QUESTIONS, rules.use_own_laws),
        of_plain_variables(Rule(MOMENTS, rules.basic_moment)),
        Rule(MOMENTS, rules.by_general_rules, when=rules.has_usual_independence, optional=True),
        of_plain_variables(Rule([VarianceOf, CovarianceOf], rules.covariance_of_sums)),
        of_plain_variables(method(MeanOf, rules.mean_of_independent_factors)),
        of_plain_variables(method(MeanOf, rules.mean_term_by_term)),
        of_plain_variables(method(MeanOf, rules.mean_of_two_factors)),
        of_plain_variables(method(IndependenceOf, rules.independence)),
        Rule([ProbabilityOf], comparisons.probability_from_comparisons, optional=True),
        Rule(BASIC_QUESTIONS, rules.refuse),
    ]
