"""The working for a small chain at fixed times, by powers of its transition matrix: π(n) = π(0)Pⁿ."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Matrix, Name, applied, listed, product, relation, show, show_each, total
from symprob.derivation.steps import Chain, Role, Step, chain, step
from symprob.exact.logic import conjuncts, indicator, is_condition, substituted
from symprob.families.processes import NOW, MarkovChain, Recursion
from symprob.inference.chains.equations.powers import after_steps
from symprob.inference.chains.working.state_names import linear_sum
from symprob.model.problem import Problem
from symprob.model.process_terms import law_with
from symprob.model.sequence_terms import SequenceTerm, outermost
from symprob.thresholds.chains import MOST_POWERS_SHOWN, MOST_STATES_SHOWN, MOST_STEPS_BY_MATRIX, MOST_STEPS_SHOWN

Vector = dict[Any, sp.Expr]
_P = Name("P")


def written_move(start: Any, end: Any, steps: int = 1) -> Formula:
    """pᵢⱼ, or pᵢⱼ(n) for several steps."""
    entry = Name("p", listed([start, end]))
    return entry if steps == 1 else applied(entry, steps)


def values_at_states(law: MarkovChain, target: sp.Basic) -> Vector | None:
    """The value at each state of a function of one term; 1 or 0 for an event."""
    term, *others = set(outermost(target))
    values = {state: substituted(target, {term: state}) for state in law.states}
    values = {state: indicator(x) if is_condition(x) else x for state, x in values.items()}
    return None if others or not all(value.is_number for value in values.values()) else values


@dataclass(frozen=True)
class SmallChain:
    """A chain with few states. The statement of the model displays its matrix, unless it is written as a recursion."""

    stem: str
    law: MarkovChain
    is_displayed: bool = True

    @classmethod
    def of_recursion(cls, problem: Problem, target: sp.Basic) -> "SmallChain | None":
        """The chain of a recursion that moves between two states by a rule in its last term alone."""
        sequence, *others = problem.variables(target)
        law = sequence.law
        if others or not isinstance(law, Recursion) or len(law.initial) != 1:
            return None
        states, rows = [*law.initial], []
        for state in states:
            rule = law_with(law.rule, partial(substituted, values={SequenceTerm(law.itself, NOW - 1): state}))
            if states[2:] or state.free_symbols or rule.free_symbols & {law.itself, NOW} or not rule.outcomes():
                return None
            rows.append(dict(rule.outcomes() or ()))
            states += [after for after in rows[-1] if after not in states]
        if not all(isinstance(node, SequenceTerm) for node in outermost(target)):
            return None
        matrix = [[row.get(state, 0) for state in states] for row in rows]
        return cls(sequence.stem, MarkovChain(matrix, states).starting({states[0]: 1}, law.first), is_displayed=False)

    @classmethod
    def of(cls, problem: Problem, target: sp.Basic) -> "SmallChain | None":
        """The chain, if the target is a function of some of its terms and of nothing else that is random."""
        sequence, *others = problem.variables(target)
        law, nodes = sequence.law, outermost(target)
        if others or problem.has_evidence or not isinstance(law, MarkovChain) or not law.start:
            return None
        is_small = len(law.states) <= MOST_STATES_SHOWN
        return cls(sequence.stem, law) if is_small and all(isinstance(node, SequenceTerm) for node in nodes) else None

    def reaches(self, time: sp.Expr) -> bool:
        """Whether the power of the matrix for this time is short enough to show."""
        is_rational = all(chance.is_Rational for row in self.law.rows.values() for chance in row.values())
        most = MOST_STEPS_BY_MATRIX if is_rational else MOST_STEPS_SHOWN // 2
        return bool(time.is_Integer and time - self.law.first <= most)

    def after(self, start: Vector, steps: int) -> Vector:
        """The row vector times a power of the matrix, with its zeros."""
        rows: Any = self.law.rows
        reached: Vector = after_steps(start, rows.__getitem__, steps)
        return {state: reached.get(state, sp.S.Zero) for state in self.law.states}

    def at(self, time: int) -> Vector:
        return self.after(self.law.start, time - self.law.first)

    def chance(self, start: sp.Basic, end: sp.Basic, steps: int) -> sp.Expr:
        return self.after({start: sp.S.One}, steps)[end]

    def written_chance(self, time: int, state: sp.Basic) -> Formula:
        return applied("P", relation(Name(self.stem, show(time)), "=", state))

    def power_steps(self, lengths: set[int]) -> Iterator[Step]:
        """The matrices for these numbers of steps, and the smaller powers of which they are products."""
        factors: dict[int, tuple[int, ...]] = {}
        pending = [n for n in lengths if n > 1]
        for n in pending:
            factors[n] = (n - 1, 1) if n % 2 else (n // 2, n // 2)
            pending += [factors[n][0]] if n > 2 else []
        if len(factors) > MOST_POWERS_SHOWN:
            factors = {n: () for n in lengths if n > 1}
        for n, parts in sorted(factors.items()):
            rows = {state: self.after({state: sp.S.One}, n) for state in self.law.states}
            links = [product(map(_power, parts))] if parts and n > 2 else []
            line = chain(_power(n), *links, Matrix(tuple(show_each(row.values()) for row in rows.values())))
            entries = tuple(chain(written_move(i, j, n), p) for i, row in rows.items() for j, p in row.items())
            yield replace(step("chains.matrix_product" if parts else "chains.by_squaring", line), entries=entries)

    def law_line(self, time: int) -> Chain:
        """π(n) = π(0)Pⁿ, and its value."""
        first, power = self.law.first, _power(time - self.law.first)
        start, found = (listed(self.at(when).values(), "()") for when in (first, time))
        links = [applied("pi", first) * power, start * power] if time > first else []
        return chain(applied("pi", time), *links, found)

    def law_steps(self, time: int) -> Iterator[Step]:
        yield step("chains.law_at_time", law=applied("pi", Name("n")))
        yield from self.power_steps({time - self.law.first})
        yield step("rules.therefore", self.law_line(time))


def _power(exponent: int) -> Formula:
    return _P if exponent == 1 else _P**exponent


def fixed_time_steps(small: SmallChain, target: sp.Basic, head: Formula, value: sp.Expr) -> Iterator[Step]:
    """The probability of given states at given times, or the mean of a function of one term; otherwise no steps."""
    times = {term.index for term in outermost(target)}
    if not small.is_displayed or not all(map(small.reaches, times)):
        return
    visits = [event for event in conjuncts(target) if isinstance(event, sp.Eq) and isinstance(event.lhs, SequenceTerm)]
    path = sorted(((int(event.lhs.index), event.rhs) for event in visits), key=lambda visit: visit[0])
    if len(path) == len(times) == len(conjuncts(target)) and all(state in small.law.states for _, state in path):
        yield from _path_steps(small, path, head, value)
    elif (heights := values_at_states(small.law, target)) is not None:
        (time,) = map(int, times)
        law, terms = small.at(time), {state: height for state, height in heights.items() if height != 0}
        links = [linear_sum(terms, lambda state: applied(Name("pi", show(state)), time))]
        links.append(linear_sum(terms, lambda state: show(law[state])))
        yield from small.law_steps(time)
        yield step("chains.over_states", chain(head, *links, value))


def _entry_step(small: SmallChain, start: sp.Basic, end: sp.Basic, steps: int) -> Step:
    """One entry of a power of P, as a row of P times a column of the power before."""
    products = (show(small.chance(start, state, 1)) * small.chance(state, end, steps - 1) for state in small.law.states)
    line = chain(written_move(start, end, steps), total(products), small.chance(start, end, steps))
    return step("chains.two_steps" if steps == 2 else "chains.three_steps", line, role=Role.QUOTABLE)


def _path_steps(small: SmallChain, path: list[tuple[int, sp.Basic]], head: Formula, value: sp.Expr) -> Iterator[Step]:
    """The probability of the first state, times that of each move to the next."""
    law = small.law
    if len(law.start) == 1 and path[0][0] > law.first:
        path = [(law.first, next(iter(law.start))), *path]
    (time, state), lead = path[0], path[0][0] - law.first
    moves = [(start, end, later - earlier) for (earlier, start), (later, end) in pairwise(path)]
    lengths, entry = {lead, *(steps for *_, steps in moves)}, Name("p", listed([Name("i"), Name("j")]))
    yield from [step("chains.one_move", move=entry, role=Role.REFERENCE)] if lengths & {1, 3} else ()
    if max(lengths) > 1:
        yield step("chains.chapman_kolmogorov", move=applied(entry, Name("n")), role=Role.REFERENCE)
    if max(lengths) <= 3:
        needed = [*((start, state, lead) for start in law.start), *moves]
        columns = [(start, end, 2) for _, end, n in needed if n == 3 for start in law.states]
        entries = sorted(dict.fromkeys([*columns, *needed]), key=lambda move: move[2])
        yield from (_entry_step(small, *move) for move in entries if move[2] > 1)
    else:
        yield from small.power_steps(lengths)
    factors = [(written_move(*move), small.chance(*move)) for move in moves]
    first = small.written_chance(time, state) if moves else head
    if lead:
        names = total(small.written_chance(law.first, s) * written_move(s, state, lead) for s in law.start)
        numbers = total(show(chance) * small.chance(s, state, lead) for s, chance in law.start.items())
        yield step("chains.over_starts", chain(first, names, numbers, small.at(time)[state]))
    if law.start != {state: 1}:
        factors.insert(0, (first, small.at(time)[state]))
    if moves:
        names, numbers = map(product, zip(*factors, strict=True))
        links = [names, numbers] if factors[1:] else [names]
        yield step("chains.along_path" if factors[1:] else "chains.one_entry", chain(head, *links, value), state=state)
    elif not lead:
        yield step("chains.by_start", chain(head, value))
