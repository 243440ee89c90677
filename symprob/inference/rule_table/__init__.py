"""The sections of rules, in the order in which they are tried. A section loads its modules when first needed."""

from enum import Flag, auto

from symprob.inference.rule_table.facts import facts_about_events, facts_about_moments
from symprob.inference.rule_table.processes import (
    chains_and_waiting_times,
    patterns_in_sequences,
    processes_as_variables,
    waits_in_finite_lists,
)
from symprob.inference.rule_table.sequences import (
    laws_of_sequences,
    moments_of_samples,
    moments_of_sequences,
    terms_that_differ,
)
from symprob.inference.rule_table.variables import (
    bayes_rule,
    degenerate_cases,
    finite_engine,
    general_rules,
    integrals,
    integrals_in_one_variable,
    named_tails,
    series,
    short_formulas,
)


class Model(Flag):
    """The kinds of model, which decide the sections that are tried."""

    BARE_EVENTS = auto()
    IMPROPER_PRIORS = auto()
    PROCESSES = auto()
    MOMENT_FACTS = auto()
    SEQUENCES = auto()
    DIFFERING_TERMS = auto()
    FINITE = auto()
    COUNTABLE = auto()
    CONTINUOUS = auto()
    FINITE_WITH_SAMPLES = auto()
    INFINITE_WITH_SAMPLES = auto()


_WITHOUT_SAMPLES = Model.FINITE | Model.COUNTABLE | Model.CONTINUOUS

SECTIONS = (
    (degenerate_cases, ~Model(0)),
    (facts_about_events, Model.BARE_EVENTS),
    (chains_and_waiting_times, Model.PROCESSES),
    (processes_as_variables, Model.PROCESSES),
    (facts_about_moments, Model.MOMENT_FACTS),
    (moments_of_samples, Model.SEQUENCES | Model.FINITE),
    (patterns_in_sequences, Model.SEQUENCES),
    (moments_of_sequences, Model.SEQUENCES),
    (laws_of_sequences, Model.SEQUENCES),
    (terms_that_differ, Model.DIFFERING_TERMS),
    (named_tails, _WITHOUT_SAMPLES),
    (waits_in_finite_lists, Model.FINITE),
    (finite_engine, Model.FINITE | Model.FINITE_WITH_SAMPLES),
    (short_formulas, Model.COUNTABLE),
    (bayes_rule, Model.IMPROPER_PRIORS | Model.COUNTABLE | Model.CONTINUOUS | Model.INFINITE_WITH_SAMPLES),
    (general_rules, _WITHOUT_SAMPLES),
    (series, Model.FINITE | Model.COUNTABLE),
    (integrals, Model.CONTINUOUS),
    (integrals_in_one_variable, Model.CONTINUOUS),
)
"""Each section with the models that it serves."""
