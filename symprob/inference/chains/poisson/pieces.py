"""A Poisson process as independent variables: its counts in disjoint intervals, or the gaps between its events."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cmp_to_key
from itertools import count, pairwise

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, applied, listed, relation, show, written_sum
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import ImpossibleEvidence, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import FLIPPED, Ranked, all_of, compare, conjuncts, negation, substituted
from symprob.families.bounded import Beta, Uniform
from symprob.families.discrete import Binomial, Poisson
from symprob.families.distribution import Distribution
from symprob.families.half_line import Exponential, Gamma
from symprob.families.processes import PoissonProcess
from symprob.inference.chains.poisson.merging import binomial_given_total, written_mass
from symprob.inference.chains.states.residuals import with_constant_on_right
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import ranges_with_supports
from symprob.inference.rules.reductions import Reduction, answer_by_reduction
from symprob.model.law_questions import CdfOf, DensityOf
from symprob.model.problem import Problem
from symprob.model.process_terms import ArrivalTime, CountBy, PoissonTerm
from symprob.model.unrolled import Replacer
from symprob.model.variables import Variable, ancestry, draw, variables_in
from symprob.thresholds.chains import MOST_TERMS_UNROLLED

Piece = tuple[Variable, list[Formula | str]]
"""An independent variable, and its law as it is worked out."""
_LETTERS = {"time": ("T", "G", "Z", "Wait"), "point": ("U", "V", "B", "Point"), "count": ("K", "M", "J", "Count")}


def replace_poisson_process(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    variables = problem.variables(*parts)
    processes = [variable for variable in variables if isinstance(variable.law, PoissonProcess)]
    if not processes:
        return None
    in_laws = sp.Tuple(*(parameter for variable in variables for parameter in variable.law.parameters))
    stated, steps = sp.Tuple(problem.condition, *parts), []
    for process in processes:
        restated = _as_counts_or_arrivals(process, stated, in_laws, problem.ranges)
        steps += [step("chains.count_and_arrival", *_equivalences(restated))] if restated else []
        stated = substituted(stated, restated)
    given, problem = problem.show(problem.condition), replace(problem, condition=stated[0])
    pieces = _IndependentPieces(problem, sp.Tuple(stated, in_laws).atoms(PoissonTerm), {v.stem for v in variables})
    simpler, asked = pieces.replacer.in_problem(problem, stated[1:])
    if simpler.condition is sp.false:
        raise ImpossibleEvidence(given)
    unmet = (x for x in conjuncts(simpler.condition) if not (isinstance(x, sp.Eq) and x.lhs == x.rhs))
    simpler = replace(simpler, condition=all_of(unmet))
    # K + 1 ≥ 2 is K ≥ 1, where the 1 is a given count.
    asked = tuple(with_constant_on_right(x) if x.is_Relational and x.rhs.is_Rational else x for x in asked)
    # The working goes on in the independent pieces, and not in the counts and times that they make up.
    return Reduction(replace(simpler, names={}), asked, lambda: [*steps, *pieces.steps(simpler.variables(*asked))])


def law_of_arrival(problem: Problem, question: CdfOf | DensityOf) -> Derived[sp.Expr] | None:
    """The distribution function of an arrival time, explained as P(N(t) ≥ k), or its derivative."""
    time, *others = question.targets
    if others or not isinstance(time, ArrivalTime) or problem.has_evidence or not question.points[0].is_Symbol:
        return None
    (t,), rate, k = question.points, time.process.law.rate, time.place
    if variables_in(rate, k) or (reduction := replace_poisson_process(problem, question.parts)) is None:
        return None
    value = answer_by_reduction(problem, question, reduction).value

    def working() -> Iterator[Step]:
        j, positive = sp.Dummy(unused_letter(problem, question.parts, "jim")), relation(t, ">", 0)
        fewer = show(sp.exp(-rate * t)) if k == 1 else written_sum(written_mass(rate * t, j), j, 0, k - 1)
        arrived, counted = relation(problem.show(time), "<=", t), relation(CountBy(time.process, t), ">=", k)
        by_then = chain(applied("P", arrived), applied("P", counted), show(1) - fewer)
        yield step("chains.arrival_by", by_then, times=positive, arrived=arrived, counted=counted, mean=rate * t)
        if isinstance(question, CdfOf):
            yield step("chains.no_arrival_yet", chain(question.head(problem), value))
            return
        density = rate**k * t ** (k - 1) * sp.exp(-rate * t) / sp.factorial(k - 1)
        if k == 1:
            yield step("chains.first_arrival_density", chain(question.head(problem), density), times=positive)
        else:
            rising, falling = (show(rate) * written_sum(written_mass(rate * t, j), j, 0, k - end) for end in (1, 2))
            line = chain(question.head(problem), rising - falling, show(rate) * written_mass(rate * t, k - 1), density)
            yield step("chains.arrival_density", line, times=positive)

    return Derived(value, working)


def _equivalences(restated: dict[sp.Basic, sp.Basic]) -> Iterator[Formula]:
    return (relation(listed([old], "{}"), "=", listed([new], "{}")) for old, new in restated.items())


def _as_counts_or_arrivals(
    process: Variable, stated: sp.Basic, in_laws: sp.Basic, ranges: Assumptions
) -> dict[sp.Basic, sp.Basic]:
    """Events restated so that only counts are left or, failing that, only arrival times; none if neither can be."""

    def terms_in(expression: sp.Basic) -> list[PoissonTerm]:
        return [term for term in sp.Tuple(expression, in_laws).atoms(PoissonTerm) if term.process == process]

    tests, own = list(sp.ordered(stated.atoms(Relational))), terms_in(stated)
    # Several tests of one arrival time are simpler by its own law than by counts that depend on each other.
    if len(own) == 1 and isinstance(own[0], ArrivalTime) and tests[1:]:
        return {}
    for kind in (ArrivalTime, CountBy):
        restated = {test: other for test in tests if (other := _restated(test, process, kind, ranges)) is not None}
        if kind not in map(type, terms_in(substituted(stated, restated))):
            return restated
        if CountBy not in map(type, own) or _given_count(stated[0], process, ranges) is not None:
            break
    return {}


def _restated(test: Relational, process: Variable, kind: type[PoissonTerm], ranges: Assumptions) -> sp.Basic | None:
    """A relation on an arrival time as one on a count, or the reverse: the kth event has come by t iff N(t) ≥ k."""
    (term, bound), sign = test.args, test.rel_op
    if not isinstance(term, kind):
        term, bound, sign = bound, term, FLIPPED[sign]
    if not isinstance(term, kind) or term.process != process or variables_in(bound, term.place):
        return None
    if kind is ArrivalTime:
        if sign in ("==", "!=") or not ranges.holds(compare(bound, ">=", 0)):
            return None
        return compare(CountBy(process, bound), ">=" if "<" in sign else "<", term.place)
    if not bound.is_Integer:
        return None

    def at_least(k: sp.Expr) -> sp.Basic:
        return compare(ArrivalTime(process, k), "<=", term.place) if k > 0 else sp.true

    events = {">=": at_least(bound), ">": at_least(bound + 1)}
    events["=="] = all_of([events[">="], negation(events[">"])])
    return events[sign] if sign in events else negation(events[{"<": ">=", "<=": ">", "!=": "=="}[sign]])


def _given_count(condition: sp.Basic, process: Variable, ranges: Assumptions) -> sp.Eq | None:
    """The condition N(t) = m, for constants t and m."""
    for event in conjuncts(condition):
        is_count = isinstance(event, sp.Eq) and isinstance(event.lhs, CountBy) and event.lhs.process == process
        is_constant = is_count and not variables_in(event.lhs.place, event.rhs)
        if is_constant and event.rhs.is_integer and ranges.holds(compare(event.rhs, ">=", 0)):
            return event
    return None


def _given_arrival(problem: Problem, arrivals: list[PoissonTerm]) -> sp.Eq | None:
    """The condition, if it only fixes the time of the earliest of these arrivals."""
    given = problem.condition
    if not isinstance(given, sp.Eq) or given.lhs not in arrivals or variables_in(given.rhs, given.lhs.process.law.rate):
        return None
    is_earliest = all(term.place.is_Integer for term in arrivals) and given.lhs.place == min(x.place for x in arrivals)
    return given if is_earliest and problem.ranges.holds(compare(given.rhs, ">", 0)) else None


class _IndependentPieces:
    """Writes each process's counts and arrival times in independent variables: increments, gaps or uniform points.

    A process is split when it is first met.
    """

    def __init__(self, problem: Problem, terms: set[PoissonTerm], taken: set[str]) -> None:
        self.problem, self.terms = problem, terms
        self.replacer = Replacer(self._value)
        self._stated: list[tuple[tuple[str, str], dict[Variable, Formula]] | Step] = []
        self._values: dict[sp.Basic, sp.Expr] = {}
        self._letters = {kind: next(s for s in letters if s not in taken) for kind, letters in _LETTERS.items()}
        self._has_one_process = len({term.process for term in terms}) == 1
        self._numbers = {kind: count(1) for kind in _LETTERS}

    def steps(self, used: list[Variable]) -> Iterator[Step]:
        """The laws of those new variables that the question still uses."""
        for stated in self._stated:
            if isinstance(stated, Step):
                yield stated
                continue
            (of_one, of_several), laws = stated
            if lines := [line for variable, line in laws.items() if variable in used]:
                yield step(of_several if lines[1:] else of_one, *lines)

    def _value(self, term: sp.Expr) -> sp.Expr:
        if not isinstance(term, PoissonTerm):
            raise Unsolved("chains.no_method")
        if term not in self._values:
            self._split(term.process)
        return self._values[term]

    def _new(self, kind: str, law: Distribution) -> Variable:
        return draw(law, [(self._letters[kind], next(self._numbers[kind]))])[0]

    def _split(self, process: Variable) -> None:
        own = [term for term in self.terms if term.process == process]
        if process in ancestry(variables_in(*(term.place for term in own))):
            raise Unsolved("chains.no_method")
        rate = self.replacer(process.law.parameters[0])
        counts, arrivals = ([term for term in own if isinstance(term, kind)] for kind in (CountBy, ArrivalTime))

        def increment(low: sp.Expr, high: sp.Expr) -> Piece:
            times, length = (sp.Tuple(high), show(high)) if low == 0 else (sp.Tuple(low, high), show(high) - low)
            (variable,) = draw(Poisson.of(rate * sp.expand(high - low)), [(process.stem, times)])
            is_worked = variable.law.parameters[0].is_number and high - low != 1
            worked: list[Formula | str] = [applied("Poisson", show(rate) * length), "="] if is_worked else []
            return variable, [*worked, variable.law.written]

        if (later := self._given_total(counts, rate)) is None:
            self._accumulate(counts, sp.S.Zero, increment, ("chains.increments_one", "chains.increments"))
        else:
            total, later_counts = later
            keys = ("chains.later_increment", "chains.later_increments")
            self._accumulate(later_counts, total.lhs.place, increment, keys, total.rhs)
        start, passed = sp.S.Zero, sp.S.Zero
        if counts and arrivals:
            given = _given_count(self.problem.condition, process, self.problem.ranges)
            is_numbered = all(term.place.is_Integer for term in arrivals)
            if given is None or counts[1:] or not (is_numbered and given.rhs.is_Integer):
                raise Unsolved("chains.counts_and_arrivals")
            start, passed = given.lhs.place, given.rhs
            self._place_uniformly([term for term in arrivals if term.place <= passed], given)
            arrivals = [term for term in arrivals if term.place > passed]
        elif (seen := _given_arrival(self.problem, arrivals)) is not None:
            start, passed = seen.rhs, seen.lhs.place

        def wait(low: sp.Expr, high: sp.Expr) -> Piece:
            events = sp.expand(high - low)
            law = Exponential.of(rate) if events == 1 else Gamma.of(events, rate)
            if low == 0 and not counts and high.is_Integer:
                return draw(law, [(f"S{high}", sp.Tuple(sp.Symbol(process.stem)))])[0], [law.written]
            return self._new("time", law), [law.written]

        if arrivals:
            after, from_start = ("chains.gaps_after_one", "chains.gaps_after"), ("chains.gaps_one", "chains.gaps")
            self._accumulate(arrivals, passed, wait, after if counts or passed else from_start, start)

    def _given_total(self, counts: list[PoissonTerm], rate: sp.Expr) -> tuple[sp.Eq, list[PoissonTerm]] | None:
        """A condition N(t) = n, and the counts from then on. One count at an earlier time becomes binomial."""
        if not counts or variables_in(rate, *(term.place for term in counts)):
            return None
        ranges = self.problem.ranges
        if (given := _given_count(self.problem.condition, counts[0].process, ranges)) is None:
            return None
        earlier = [term for term in counts if not ranges.holds(compare(term.place, ">=", given.lhs.place))]
        times = [0, *(term.place for term in earlier), given.lhs.place]
        if earlier[1:] or not all(ranges.holds(compare(low, "<", high)) for low, high in pairwise(times)):
            return None
        for term in earlier:
            law = Binomial.of(given.rhs, term.place / given.lhs.place)
            number = None if self._has_one_process else next(self._numbers["count"])
            (self._values[term],) = draw(law, [(self._letters["count"], number)])
            self._stated += binomial_given_total(term, given, rate, self._values[term])
        return given, [term for term in counts if term not in earlier]

    def _accumulate(
        self,
        terms: list[PoissonTerm],
        first: sp.Expr,
        piece: Callable[[sp.Expr, sp.Expr], Piece],
        keys: tuple[str, str],
        start: sp.Expr = sp.S.Zero,
    ) -> None:
        """Each term as the one before it plus an independent piece, whose law depends on the gap between places.

        `keys` are the sentences for one piece and for several.
        """
        places = {term: self.replacer(term.place) for term in terms}
        value, before, lines = start, show(start), {}
        by_place = cmp_to_key(self._order)
        ordered = sorted(sp.ordered(terms), key=lambda term: by_place(places[term]))
        if ordered and self._order(first, places[ordered[0]]) > 0:
            raise Unsolved("chains.no_method")
        for term, (low, high) in zip(ordered, pairwise([first, *map(places.__getitem__, ordered)]), strict=True):
            if low != high:
                variable, law = piece(low, high)
                is_whole = low == 0 and value == 0
                is_itself = is_whole and isinstance(variable.subscript, sp.Tuple) and not variables_in(term.place)
                meaning = [] if is_itself else ["=", show(term) if is_whole else show(term) - before]
                lines[variable] = relation(variable, *meaning, "~", *law)
                value += variable
            self._values[term], before = value, show(term)
        self._stated.append((keys, lines))

    def _order(self, first: sp.Expr, second: sp.Expr) -> int:
        ranges = ranges_with_supports(self.problem, first - second)
        for sign, order in (("<=", -1), (">=", 1)):
            if ranges.holds(compare(first - second, sign, 0)):
                return order
        raise Unsolved("sequences.order", first=first, second=second)

    def _place_uniformly(self, arrivals: list[PoissonTerm], given: sp.Eq) -> None:
        """Given their number, the events by a time are the order statistics of uniform points."""
        end, size = given.lhs.place, given.rhs
        if len(arrivals) == 1 and size > 1:
            rank = arrivals[0].place
            points = [self._new("point", Beta.of(rank, size - rank + 1))]
            self._values[arrivals[0]] = end * points[0]
        elif arrivals and size <= MOST_TERMS_UNROLLED:
            points = [self._new("point", Uniform.of(0, end)) for _ in range(size)]
            self._values |= {term: Ranked(points, term.place, term.place) for term in arrivals}
        elif arrivals:
            raise Unsolved("chains.no_method")
        else:
            return
        lines = [relation(term, "=", self._values[term]) for term in sp.ordered(arrivals)]
        law = relation(listed(points), "~", points[0].law.written)
        key = "chains.ranked_point" if isinstance(points[0].law, Beta) else "chains.uniform_arrivals"
        self._stated.append(step(key, *lines, law, given=self.problem.show(given), end=end))
