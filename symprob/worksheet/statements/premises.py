"""What every kind of premise does: it adds to the problem's evidence, and says how it is written."""

from typing import Any, Literal

from symprob.derivation.formula import Formula
from symprob.errors import Invalid
from symprob.model.evidence import as_evidence, assume
from symprob.model.quantities import Quantity
from symprob.worksheet.scope import Scope, canonical_name
from symprob.worksheet.syntax.parser import Node, offset_of

StatedPremise = tuple[Literal["declare", "define", "assume", "fact", "observe", "learn"], Formula | None]
"""The kind of a premise, and how it is written."""


def add_evidence(scope: Scope, more: Any) -> None:
    added = as_evidence(more)
    scope.evidence &= added
    scope.premises.check(scope.evidence, added)


def bare_name(node: Node) -> str:
    if node.data != "word":
        raise Invalid("worksheet.not_a_name").at(offset_of(node))
    return canonical_name(node.children[0])


def state_fact(fact: Quantity, scope: Scope) -> StatedPremise:
    stated = as_evidence(fact)
    if stated.events and fact.is_random:
        raise Invalid("worksheet.bare_event")
    add_evidence(scope, assume(fact))
    return "fact", fact.written
