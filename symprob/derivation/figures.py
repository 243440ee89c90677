"""The contents of a figure (curves, bars, a probability tree or a transition diagram), apart from how it is drawn."""

from dataclasses import dataclass

import sympy as sp

from symprob.derivation.formula import Formula


@dataclass(frozen=True)
class Curve:
    """A function of one variable; `discrete` on the integers, and `relative` if only its shape matters.

    It is worth seeing where it is high, unless it is `logarithmic`, or `cumulative` and so worth seeing where it rises.
    """

    label: Formula
    height: sp.Expr
    discrete: bool = False
    relative: bool = False
    logarithmic: bool = False
    cumulative: bool = False
    is_part: bool = False
    """Whether it only picks out a part of an earlier curve, and is zero elsewhere."""


@dataclass(frozen=True)
class Graph:
    """Curves over the part of an interval where they are worth seeing, with some abscissas marked."""

    variable: sp.Symbol
    domain: sp.Interval
    curves: tuple[Curve, ...]
    marks: tuple[sp.Expr, ...] = ()


@dataclass(frozen=True)
class Bars:
    """A bar chart of the probabilities of finitely many values, or of other heights, which may be negative."""

    label: Formula
    heights: tuple[tuple[sp.Basic, sp.Expr], ...]


@dataclass(frozen=True)
class TreeBranch:
    """An edge of a probability tree: an outcome, its probability given the path to it, and what may follow."""

    outcome: Formula
    probability: sp.Expr
    branches: tuple["TreeBranch", ...] = ()


@dataclass(frozen=True)
class Tree:
    """A probability tree."""

    branches: tuple[TreeBranch, ...]


@dataclass(frozen=True)
class Arrow:
    """A move between two states, given by their places, and its probability."""

    tail: int
    head: int
    probability: sp.Expr


@dataclass(frozen=True)
class Diagram:
    """The transition diagram of a chain."""

    states: tuple[Formula, ...]
    arrows: tuple[Arrow, ...]


Figure = Graph | Bars | Tree | Diagram
