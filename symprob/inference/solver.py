"""The one loop that answers a question: the sections of the rule table in turn, and then its definition."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from symprob.derivation.steps import Derived
from symprob.errors import NoMethod, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import Choice
from symprob.families.copies import Copies
from symprob.families.differing_terms import UnlikeTerms
from symprob.families.distribution import Distribution
from symprob.inference.rule import first_answer
from symprob.inference.rule_table import SECTIONS, Model
from symprob.inference.rule_table.kinds import BASIC_QUESTIONS
from symprob.inference.rule_table.variables import general_rules
from symprob.inference.rules.degenerate import require_value
from symprob.model.facts import BareEventLaw
from symprob.model.moment_questions import CorrelationOf
from symprob.model.open_moments import DependentLaw, have_unnamed_law
from symprob.model.parameter_ranges import distinct_laws, improper_variables
from symprob.model.problem import Problem
from symprob.model.process_terms import involves_process
from symprob.model.question import Question
from symprob.model.variables import Variable, has_finite_support
from symprob.thresholds.rules import DEEPEST_SUBQUESTION


class RuleSolver:
    """Answers one user's question and its subquestions, each once.

    `trace` lists them in the order in which they were answered, with their depth and the section that answered.
    `questions` says what each derivation answers.
    """

    def __init__(self) -> None:
        self.trace: list[tuple[int, Question[Any], str]] = []
        self.questions: dict[Derived[Any], tuple[Problem, Question[Any]]] = {}
        self._depth = 0
        # Problems that are equal may name things differently, so each is known by its identity, and kept alive.
        self._answers: dict[tuple[int, Question[Any]], tuple[Problem, Derived[Any]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # What it remembers is keyed by identities, which no pickle keeps.
        return RuleSolver, ()

    def solve(self, problem: Problem, question: Question[Any]) -> Derived[Any]:
        key = id(problem), question
        if key not in self._answers:
            if self._depth == DEEPEST_SUBQUESTION:
                raise Unsolved("worksheet.too_nested")
            self._depth += 1
            try:
                self._answers[key] = problem, self._by_first_section(problem, question)
            finally:
                self._depth -= 1
            self.questions.setdefault(self._answers[key][1], (problem, question))
        return self._answers[key][1]

    def by_general_rules(self, problem: Problem, question: Question[Any]) -> Derived[Any] | None:
        return require_value(first_answer(general_rules(), problem, question), problem, question)

    def _by_first_section(self, problem: Problem, question: Question[Any]) -> Derived[Any]:
        """The first answer; if there is none, the first failure says most about why."""
        failure = None
        for section, attempt in _attempts(problem, question):
            try:
                found = require_value(attempt(), problem, question)
            except Unsolved as error:
                failure = failure or error
            else:
                if found is not None:
                    self.trace.append((self._depth, question, section))
                    return found
        raise failure or NoMethod()


def _attempts(problem: Problem, question: Question[Any]) -> Iterator[tuple[str, Callable[[], Derived[Any] | None]]]:
    # A correlation of choices is read from one table, where its definition would make three.
    is_tabular = isinstance(question, CorrelationOf) and all(isinstance(part, Choice) for part in question.targets)
    if type(question) in BASIC_QUESTIONS or is_tabular:
        variables = problem.variables(*question.targets)
        laws = distinct_laws(variables)
        for rules in dict.fromkeys(law.own_rules for law in laws if law.own_rules):
            yield "own_rules", partial(first_answer, rules, problem, question)
        model = _kind_of_model(problem, question, variables, laws)
        if model is Model.SEQUENCES and not problem.splits_lengths:
            from symprob.inference.sequences.lengths import with_short_lengths

            yield "short_lengths", partial(with_short_lengths, problem, question)
            return
        for section, models in SECTIONS:
            if model in models:
                yield section.__name__, partial(first_answer, section(), problem, question)
    yield "definition", partial(question.definition, problem)


def _kind_of_model(
    problem: Problem, question: Question[Any], variables: list[Variable], laws: Collection[Distribution]
) -> Model:
    if any(isinstance(law, BareEventLaw) for law in laws):
        return Model.BARE_EVENTS
    if any(isinstance(law, DependentLaw) for law in laws):
        return Model.MOMENT_FACTS
    if any(isinstance(law, UnlikeTerms) for law in laws):
        return Model.DIFFERING_TERMS
    if improper_variables(variables):
        return Model.IMPROPER_PRIORS
    if involves_process(laws, [problem.condition, *question.targets]):
        return Model.PROCESSES
    if _are_unnamed_variables(variables):
        return Model.MOMENT_FACTS
    if any(isinstance(law, Copies) for law in laws):
        return Model.SEQUENCES
    if all(law.discrete and has_finite_support(law) for law in laws):
        return Model.FINITE_WITH_SAMPLES if problem.samples else Model.FINITE
    if problem.samples:
        return Model.INFINITE_WITH_SAMPLES
    return Model.COUNTABLE if all(law.discrete for law in laws) else Model.CONTINUOUS


def _are_unnamed_variables(variables: list[Variable]) -> bool:
    """Whether one has an unnamed law, and none is a sequence, whose terms would have to be taken apart first."""
    return have_unnamed_law(variables) and not any(isinstance(variable.law, Copies) for variable in variables)


def without_evidence(ranges: Assumptions) -> Problem:
    """A new problem in which nothing is given but the ranges of the symbols."""
    return Problem(RuleSolver(), ranges=ranges)
