"""The transition diagram of a small chain."""

from symprob.derivation.formula import Formula
from symprob.inference.chains.transitions import Row, State, Transitions


def diagram_of(transitions: Transitions, rows: dict[State, Row], names: dict[State, Formula]) -> None:
    return None


def diagram_of_rows(rows, names) -> None:
    return None
