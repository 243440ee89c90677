"""The earlier answers that stand in a formula as numbers."""

from collections.abc import Iterable
from typing import Any

from symprob.derivation.formula import Formula, Spelling
from symprob.model.opening_steps import user_spellings


def answers_in(formulas: Iterable[Formula]) -> list[Any]:
    """The answers in the formulas, and in the definitions that those use."""
    formulas = list(formulas)
    definitions = [node.definition for node in user_spellings(formulas) if node.definition]
    named = (node for formula in (*formulas, *definitions) for node in formula.walk() if isinstance(node, Spelling))
    return list({id(node.answer): node.answer for node in named if node.answer is not None}.values())
