"""The fact `expression ~ law`, which fixes the unknown constants in the expression."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symprob.derivation.formula import WholeSentence, listed, relation
from symprob.errors import Invalid, Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.families.distribution import Family
from symprob.families.whole_line import StudentT
from symprob.model.declarations import declare
from symprob.model.evidence import Evidence, assume
from symprob.model.facts import Unknown, query_quantity
from symprob.model.law_questions import DensityOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.quantities import Quantity, comparison_event, join_events, quantity
from symprob.model.variables import variables_in
from symprob.questions.expressions import evaluate
from symprob.worksheet.expressions import Reader
from symprob.worksheet.laws import with_book_laws
from symprob.worksheet.statements.premises import StatedPremise, add_evidence, state_fact
from symprob.worksheet.syntax.parser import Statement, offset_of
from symprob.worksheet.vocabulary import QUESTIONS


def is_required_law(statement: Statement, read: Reader) -> bool:
    """Whether what stands before `~` is a formula, or the name of one that holds an unknown constant."""
    first, *others = statement.items
    if statement.defines or others or statement.given or statement.loops or read.is_undeclared(first):
        return False
    if first.data == "word":
        value = read(first)
        return isinstance(value, Quantity) and value.is_random and bool(value.expression.has(Unknown))
    return first.data in ("addition", "multiplication", "juxtaposition")


def state_required_law(statement: Statement, read: Reader) -> StatedPremise:
    """Some numbers that the law fixes give the constants. It is then confirmed that with those it is the law."""
    (item,) = statement.items
    subject = quantity(read.operand(item))
    if not (subject.is_random and (unknowns := subject.expression.atoms(Unknown))):
        raise Invalid("worksheet.not_a_name").at(offset_of(item))
    law = replace(read, symbols=True)(with_book_laws(statement.right))
    if not isinstance(law, Family) or variables_in(*law.parameters):
        raise Invalid("worksheet.required_family").at(offset_of(statement.right))
    claim = relation(subject, "~", law)
    facts = [comparison_event([query, quantity(x)], ["=="]) for query, x in _fixed_by(law, subject, len(unknowns))]
    add_evidence(read.scope, assume(law.requirement()))
    state_fact(join_events("comma", facts), read.scope)
    found = named_law(subject, read.scope.evidence)
    required = law.of(*(evaluate(part, given=read.scope.evidence).value for part in law.parameters))
    if found is None or not _are_one_law(found, required):
        raise Unsolved("worksheet.required_law_unmet", claim=claim)
    return "declare", WholeSentence.of("worksheet.required_law", claim=claim, facts=listed(facts))


def named_law(subject: Quantity, evidence: Evidence) -> Family | None:
    """The subject's law in the worksheet's own symbols, if it has a name."""
    answer = QUESTIONS["distribution"](subject, given=evidence)
    if isinstance(answer.law, Family) and isinstance(answer.value, AppliedUndef):
        return answer.law.of(*answer.value.args)
    return None


def _are_one_law(first: Family, second: Family) -> bool:
    """Families overlap: χ²(2) is an exponential law, and t(1) is Cauchy's."""
    point = sp.Dummy("x", real=True)
    if first.discrete != second.discrete or first.bounds() != second.bounds():
        return False
    return first == second or are_identical(first.density(point), second.density(point))


def _fixed_by(law: Family, subject: Quantity, unknowns: int) -> Iterator[tuple[Quantity, sp.Expr]]:
    """Questions about the subject with their answers under the law, enough for so many unknown constants."""
    mean, variance = sp.S(law.mean()), sp.S(law.variance())
    if isinstance(law, StudentT):
        # Its mean says nothing of the scale, and with few degrees of freedom it has no variance.
        if variance.is_Rational:
            yield query_quantity(VarianceOf, [subject], None), variance
        else:
            yield query_quantity(DensityOf, [subject, quantity(0)], None), law.density(sp.S.Zero)
        return
    for kind, value in ((MeanOf, mean), (VarianceOf, variance)):
        if is_finite_throughout(value):
            yield query_quantity(kind, [subject], None), value
    (model,) = declare([("Y", None)], law)
    if not is_finite_throughout(mean):
        yield query_quantity(ProbabilityOf, [subject <= 1], None), QUESTIONS["P"](model <= 1).derived.value
    for order in range(3, unknowns + 1):
        yield query_quantity(MeanOf, [subject**order], None), QUESTIONS["E"](model**order).derived.value
