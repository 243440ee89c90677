"""First-step analysis as books give it: the states in words, the equations, and their solution."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Name,
    Operator,
    abridged,
    applied,
    function,
    joined_by,
    listed,
    phrase,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Step, chain, grid, step, therefore
from symprob.exact.logic import Choice
from symprob.inference.chains.analysis import Analysis, RecurrenceInTime
from symprob.inference.chains.diagrams import diagram_of
from symprob.inference.chains.powers import after_steps, reached_rows
from symprob.inference.chains.state_names import described, is_event, unknowns, written_product
from symprob.inference.chains.transitions import SETTLED, Row, State, Transitions
from symprob.inference.chains.walks import Passage
from symprob.inference.finite.explanations.abridging import (
    abridged_grid,
    abridged_sum,
    is_long_fraction,
    rounded_if_long,
)
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.thresholds.chains import MOST_STATES_SHOWN, MOST_STEPS_SHOWN

_R, _S, _I = Name("r"), Name("s"), sp.Symbol("i", integer=True)


def _linear(row: Row, mean: Callable[[State], Formula]) -> Formula:
    """The row as a sum, with its constant first."""

    def term(state: State) -> Formula:
        factor = row[state]
        negative = factor.could_extract_minus_sign() and not factor.is_Add
        size = show(-factor if negative else factor)
        written = size if state == SETTLED else mean(state) if size == show(1) else size * mean(state)
        return -written if negative else written

    return abridged_sum(sorted(row, key=lambda state: state != SETTLED), MOST_STATES_SHOWN, term)


def _alpha(time: object, state: Formula) -> Formula:
    return applied(Name("alpha", show(time)), state)


class Working:
    """The steps of one question."""

    def __init__(self, problem: Problem, question: Question[sp.Expr], transitions: Transitions) -> None:
        self.problem, self.question, self.transitions = problem, question, transitions
        self.describe = partial(described, transitions)

    @cached_property
    def head(self) -> Formula:
        return self.question.head(self.problem)

    @cached_property
    def _remainders(self) -> dict[sp.Basic, Step]:
        """Names each unsettled quantity, and gives the sentence that says what a primed name means."""
        meanings, totals = {}, [part for part in self.transitions.question.unsettled if part.kind == "total"]
        for part in self.transitions.question.unsettled:
            part.written = origin = self.problem.show(part.origin)
            if part.kind == "value":
                continue
            is_count = isinstance(part.body.formula, Choice) and part.body.formula.args[1:] == (1, 0)
            name = Name("T" if part.kind == "time" else "C" if is_count else "S")
            if isinstance(origin, Name):
                name = origin
            elif len(self.transitions.question.unsettled if part.kind == "time" else totals) > 1:
                name = replace(name, index=show(len(meanings) + 1))
            part.written = replace(name, accent="prime")
            key = "chains.rest_of_time" if part.kind == "time" else "chains.rest_of_total"
            meanings[part] = step(key, rest=part.written, quantity=origin)
        return meanings

    def _is_asked_event(self, product: sp.Expr) -> bool:
        return isinstance(self.question, ProbabilityOf) and [s.product for s in self.transitions.start()] == [product]

    def _quantity(self, product: sp.Expr) -> Formula:
        """The probability or the mean that a product stands for."""
        if self._is_asked_event(product):
            return self.head
        return applied("P" if is_event(product) else "E", written_product(product))

    def _meanings(self, states: list[State]) -> Iterator[Step]:
        products = {state.product for state in states if not self._is_asked_event(state.product)}
        yield from (said for part, said in self._remainders.items() if any(p.has(part) for p in products))

    def of_analysis(self, analysis: Analysis) -> Iterator[Step]:
        value, weights = analysis.solution.value, analysis.weights[-1]
        assert self._remainders is not None
        if not analysis.rows and not analysis.passages:
            yield from self._sweep(analysis, finished=True)
            return
        yield from self._sweep(analysis, finished=False)
        states = [*analysis.rows, *analysis.passages]
        names, is_plain = unknowns(self.transitions, states)
        yield from self._meanings(states)
        yield from self._unknowns(names, is_plain)
        if analysis.rows:
            yield from self._equations(analysis, names)
        for state, passage in analysis.passages.items():
            yield from _passage_steps(passage, names[state])
        unsolved = [state for state in analysis.rows if state not in analysis.solution.trapped]
        if unsolved:
            shown = unsolved if len(unsolved) <= MOST_STATES_SHOWN else [*unsolved[:3], None, unsolved[-1]]
            results = (relation(names[s], "=", analysis.solution.mean(s)) if s else Dots() for s in shown)
            yield step("chains.solved", listed(results))
        links = [_linear(weights, names.__getitem__)]
        if len(weights) > 1 and value not in (sp.oo, -sp.oo):
            links.append(_linear(weights, lambda state: show(analysis.solution.mean(state))))
        yield step("chains.from_start", chain(self.head, *links, value))

    def _unknowns(self, names: dict[State, Formula], is_plain: bool) -> Iterator[Step]:
        products = {state.product: name for state, name in names.items()}
        if is_plain:
            for product, name in products.items():
                state = next(state for state in names if state.product == product)
                track = next(
                    t for t, terms in zip(self.transitions.needs(product).tracks, state.memory, strict=True) if terms
                )
                general = Name(getattr(name, "name", ""), _S)
                where = relation(track.name, "=", _S)
                yield step("chains.unknown_by_value", unknown=general, quantity=self._quantity(product), state=where)
        elif len(names) == 1:
            ((state, name),) = names.items()
            yield step("chains.one_unknown", unknown=name, quantity=self._quantity(state.product))
        elif len(products) == 1:
            rows = [[name, self.describe(state)] for state, name in names.items()]
            table = abridged_grid([phrase("chains.unknown"), phrase("chains.state")], rows, 2 * MOST_STATES_SHOWN)
            yield step("chains.unknowns", table, quantity=self._quantity(next(iter(products))))
        else:
            shown = (
                list(names)
                if len(names) <= 2 * MOST_STATES_SHOWN
                else [*list(names)[: 2 * MOST_STATES_SHOWN], list(names)[-1]]
            )
            rows = [[names[state], self._quantity(state.product), self.describe(state)] for state in shown]
            header = [phrase(key) for key in ("chains.unknown", "chains.quantity", "chains.state")]
            yield step("chains.several_unknowns", abridged_grid(header, rows, 2 * MOST_STATES_SHOWN))

    def _equations(self, analysis: Analysis, names: dict[State, Formula]) -> Iterator[Step]:
        trapped = analysis.solution.trapped
        if diagram := diagram_of(self.transitions, analysis.rows, names):
            yield step("chains.diagram", diagram, detail=True)
        if trapped:
            values = (relation(names[state], "=", value) for state, value in trapped.items())
            yield step("chains.trapped", listed(abridged(values, MOST_STATES_SHOWN)))
        states = [state for state in analysis.rows if state not in trapped]
        shown = states if len(states) <= MOST_STATES_SHOWN else [*states[:3], None, states[-1]]
        lines = [relation(names[s], "=", _linear(analysis.rows[s], names.__getitem__)) if s else Dots() for s in shown]
        if lines:
            yield step("chains.equations" if lines[1:] else "chains.equation", *lines)

    def _sweep(self, analysis: Analysis, *, finished: bool) -> Iterator[Step]:
        """The weights of the states after each step. If they `finished` the question, its last step is worked."""
        stretches = [
            s for s, before in zip(analysis.stretches, analysis.weights, strict=False) if set(before) - {SETTLED}
        ]
        value, count = analysis.solution.value, sum(stretch.steps for stretch in stretches)
        if count <= 1:
            yield from [therefore(chain(self.head, value))] if finished else ()
            return
        history = self._first_weights(analysis, count - finished)
        before_last = analysis.weights[len(stretches) - 1] if stretches[-1].steps == 1 and finished else None
        end = stretches[-1].time + stretches[-1].steps - 1
        if before_last is not None or not finished:
            history[end - finished] = before_last or analysis.weights[-1]
        longest = max(stretches[::-1], key=lambda stretch: (stretch.steps, stretch is not stretches[-1]))
        yield from self._matrix(analysis.weights[stretches.index(longest)], longest.time, longest.steps)
        rule = relation(_alpha(_I, _S), "=", Operator("sum", _alpha(_I - 1, _R) * applied("p", _R, _S), _R))
        yield step("chains.forward", rule, alpha=_alpha(_I, _S), p=applied("p", _R, _S))
        yield from self._weights_table(history)
        if not finished:
            return
        terms = []
        for state, weight in (before_last or {}).items():
            if chance := self.transitions.row(end, state).get(SETTLED):
                terms.append(rounded_if_long(weight) if state == SETTLED else rounded_if_long(weight) * chance)
        is_exact = terms and not any(map(is_long_fraction, (before_last or {}).values()))
        links = [abridged_sum(terms, MOST_STATES_SHOWN)] if is_exact else []
        yield step("chains.last_step", chain(self.head, *links, value), time=end)

    def _first_weights(self, analysis: Analysis, count: int) -> dict[int, Row]:
        """The weights after the first few of so many steps."""
        weights, history = analysis.weights[0], {}
        wanted = count if count <= MOST_STEPS_SHOWN else 3
        for time, steps in analysis.stretches:
            for k in range(min(steps, wanted - len(history))):
                weights = history[time + k] = after_steps(weights, partial(self.transitions.row, time), 1)
        return history

    def _labels(self, rows: list[Row]) -> dict[State, Formula]:
        """The states in words, with what remains to be found if the words alone do not tell them apart."""
        labels = {state: self.describe(state) for row in rows for state in row if state != SETTLED}
        if any(len({labels[s] for s in row if s != SETTLED}) < len(set(row) - {SETTLED}) for row in rows):
            labels = {s: joined_by("comma", [label, self._quantity(s.product)]) for s, label in labels.items()}
        return labels

    def _weights_table(self, history: dict[int, Row]) -> Iterator[Step]:
        if max(map(len, history.values()), default=0) > MOST_STATES_SHOWN + 1:
            history = {time: row for time, row in history.items() if len(row) <= MOST_STATES_SHOWN}
        labels = self._labels(list(history.values()))
        columns = list(dict.fromkeys(labels.values()))
        if not columns or len(columns) > MOST_STATES_SHOWN:
            return
        if any(label != self.describe(state) for state, label in labels.items()):
            yield from self._meanings(list(labels))
        if any(SETTLED in row for row in history.values()):
            columns.append(labels.setdefault(SETTLED, phrase("chains.settled")))
        rows: list[list[object]] = []
        for time, row in history.items():
            rows += [[Dots()] * (len(columns) + 1)] if rows and time - 1 not in history else []
            cells = {labels[state]: rounded_if_long(weight) for state, weight in row.items()}
            rows.append([time, *(cells.get(column, 0) for column in columns)])
        yield step("chains.weights_and_settled" if SETTLED in labels else "chains.weights", grid([_I, *columns], rows))

    def _matrix(self, start: Row, time: int, steps: float) -> Iterator[Step]:
        """The transition probabilities, unless the model has stated them or they are too many."""
        rows = reached_rows(start, partial(self.transitions.row, time), min(steps, MOST_STATES_SHOWN + 1))
        rows.pop(SETTLED, None)
        states = list(dict.fromkeys([*rows, *(after for row in rows.values() for after in row)]))
        labels = self._labels([dict.fromkeys(states, sp.S.One)]) | {SETTLED: phrase("chains.settled")}
        is_stated = len(self.transitions.question.tracks) == 1 and not any(map(any, (s.pending for s in states)))
        is_stated = is_stated and any(s.memory and s.memory[0] for s in states) and len({s.product for s in rows}) == 1
        if rows and len(states) <= MOST_STATES_SHOWN + 1 and not is_stated:
            if any(labels[state] != self.describe(state) for state in rows):
                yield from self._meanings(list(rows))
            body = [[labels[state], *(row.get(after, 0) for after in states)] for state, row in rows.items()]
            yield step("chains.matrix", grid([phrase("chains.corner"), *map(labels.__getitem__, states)], body))

    def of_formula(self, formula: RecurrenceInTime, value: sp.Expr) -> Iterator[Step]:
        assert self._remainders is not None
        n, recurrence, x = self.transitions.question.symbol, formula.recurrence, sp.Symbol("lambda")
        assert n is not None
        if not recurrence.factors:
            yield therefore(chain(self.head, value))
            return
        yield from self._matrix(formula.start, formula.time, MOST_STATES_SHOWN + 1)
        term = Name("a", show(n))
        earlier = [show(c) * Name("a", show(n - k)) for k, c in enumerate(recurrence.factors, 1) if c != 0]
        valid = relation(n, ">=", formula.first + len(recurrence.factors))
        firsts = [relation(Name("a", show(k)), "=", a) for k, a in enumerate(recurrence.terms, formula.first)]
        lines = listed([relation(term, "=", total(earlier)), valid]), listed(firsts)
        yield step("chains.recurrence", *lines, term=term, quantity=self.head)
        roots = [relation(x, "=", root) for root in recurrence.roots()]
        if roots:
            yield step("chains.roots", relation(recurrence.characteristic(x), "=", 0), listed(roots))
        yield step("chains.fitted", chain(self.head, value))


def _passage_steps(passage: Passage, unknown: Formula) -> Iterator[Step]:
    """The probability that a walk reaches its level, and the moments of the wait."""
    mu, d, h = Name("mu"), passage.distance, Name("rho")
    drift = total(show(size) * chance for size, chance in passage.steps.items() if size)
    yield step("chains.walk", chain(mu, drift, passage.drift), distance=d)
    powers = (chance * sp.Symbol("rho") ** (1 - size) for size, chance in passage.steps.items())
    equation = relation(h, "=", total(powers))
    if passage.trend >= 0:
        yield step("chains.walk_certain", equation, rho=h, drift=relation(mu, ">=", 0))
    elif passage.power and passage.if_missed:
        yield step("chains.walk_may_miss", chain(unknown, passage.value), drift=relation(mu, "<", 0))
        return
    else:
        root = quotient(passage.steps.get(1, 0), passage.steps[-1])
        yield step("chains.walk_uncertain", equation, chain(h**d, root**d, passage.chance), rho=h)
    if passage.power and passage.if_reached:
        if passage.trend == 0:
            yield step("chains.walk_fair", chain(unknown, passage.value), distance=d)
            return
        speed = show(passage.trend * passage.drift)
        moment = quotient(d, speed)
        if passage.power == 2:
            moment = moment**2 + quotient(show(d) * passage.variance, speed**3)
        link = moment if passage.trend > 0 else show(passage.chance) * moment
        yield from [step("chains.walk_mirrored", speed=function("abs", mu))] if passage.trend < 0 else ()
        yield step("chains.wald" if passage.power == 1 else "chains.wald_square", chain(unknown, link, passage.value))
    else:
        yield therefore(chain(unknown, passage.value))
