"""Whether a simple walk meets a level by a fixed time, by counting its paths with the reflection principle."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, applied, function, listed, product, relation, show, total, written_sum
from symprob.derivation.steps import Derived, Step, chain, step, therefore
from symprob.exact.logic import all_of, compare, conjuncts, is_indicator, negation, substituted
from symprob.families.processes import NOW
from symprob.inference.chains.markov.conditioning import by_ratio
from symprob.inference.chains.markov.short_paths import two_moves
from symprob.inference.rules.reductions import fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import OrderStatistic, SequenceTerm, SumOfTerms
from symprob.thresholds.chains import MOST_ENDS_SHOWN, REFLECTED_LENGTHS

_UPS = sp.Dummy("k")


def throughout(event: sp.Basic) -> tuple[sp.Basic, sp.Expr, sp.Expr] | None:
    """The event as a test that the term at `NOW` passes at every time from a first to a last."""
    parts = conjuncts(event)
    if parts and all(part.is_Relational and isinstance(part.lhs, SequenceTerm) for part in parts):
        times = [part.lhs.index for part in parts]
        tests = {compare(SequenceTerm(part.lhs.sequence, NOW), part.rel_op, part.rhs) for part in parts}
        is_run = all(time.is_Integer for time in times) and max(times) - min(times) + 1 == len(times)
        return (tests.pop(), min(times), max(times)) if is_run and len(tests) == 1 else None
    if not isinstance(event, Relational) or not event.rhs.is_Integer:
        return None
    node, sign, bound = event.lhs, event.rel_op, event.rhs
    if isinstance(node, OrderStatistic) and (("<" in sign and node.is_greatest) or (">" in sign and node.is_least)):
        return compare(node.at(NOW), sign, bound), node.low, node.high
    if isinstance(node, FirstIndex) and node.high is sp.oo and ">" in sign:
        return negation(substituted(node.event, {node.index: NOW})), node.low, bound - int(sign == ">=")
    if isinstance(node, SumOfTerms) and is_indicator(node.body):
        test = substituted(node.body.condition, {node.index: NOW})
        meanings = dict.fromkeys([("<", 1), ("<=", 0), ("==", 0)], negation(test))
        meanings |= dict.fromkeys([("==", node.size), (">=", node.size)], test)
        return (meanings[sign, bound], node.low, node.high) if (sign, bound) in meanings else None
    return None


@dataclass(frozen=True)
class _Barrier:
    """A walk that keeps off a `level` after its `start` and up to its `last` term, on one of some `sides` of it."""

    last: SequenceTerm
    start: int
    level: int
    sides: tuple[int, ...]
    moves: dict[sp.Expr, sp.Expr]

    @classmethod
    def of(cls, problem: Problem, event: sp.Basic) -> "_Barrier | None":
        test, low, high = throughout(event) or (None, sp.nan, sp.nan)
        if not isinstance(test, Relational) or not isinstance(test.lhs, SequenceTerm) or test.lhs.index != NOW:
            return None
        sign, last = test.rel_op, SequenceTerm(test.lhs.sequence, high)
        if sign == "==" or not (test.rhs.is_Integer and high.is_Integer) or high - low not in REFLECTED_LENGTHS:
            return None
        moves = two_moves(problem, last, (event,)) or {}
        if set(moves) != {1, -1} or not (start := last.copies.initial[0]).is_Integer:
            return None
        level = int(test.rhs) + {"<=": 1, ">=": -1}.get(sign, 0)
        sides = tuple(side for side in (1, -1) if compare(level + side, sign, test.rhs) is sp.true)
        sides = tuple(side for side in sides if side * (start - level) >= 0)
        lows = [last.copies.first + 1, *([last.copies.first] if start != level else [])]
        return cls(last, int(start), level, sides, moves) if sides and low in lows else None

    is_fair = property(lambda self: self.moves[1] == self.moves[-1])

    @property
    def length(self) -> int:
        return int(self.last.index - self.last.copies.first)

    def ups(self, end: int) -> sp.Expr:
        return sp.Rational(self.length + end - self.start, 2)

    def paths(self, end: int) -> Formula:
        return function("binomial", self.length, self.ups(end))

    def count(self, end: int) -> sp.Expr:
        return sp.binomial(self.length, self.ups(end))

    def ends(self) -> range:
        return range(self.start - self.length, self.start + self.length + 1, 2)

    def chance(self, end: int) -> sp.Expr:
        """The probability of any one path to this end."""
        return self.moves[1] ** self.ups(end) * self.moves[-1] ** (self.length - self.ups(end))

    def written_chance(self, end: int) -> Formula:
        if self.is_fair:
            return show(self.moves[1]) ** self.length
        powers = {1: int(self.ups(end)), -1: self.length - int(self.ups(end))}
        return product(show(self.moves[move]) ** power for move, power in powers.items() if power)

    def weighted(self, counts: dict[int, tuple[Formula, sp.Expr]]) -> tuple[Formula, sp.Expr]:
        """The probability of so many paths to each end, as written and as a value."""
        written = total(product([paths, self.written_chance(end)]) for end, (paths, _) in counts.items())
        if self.is_fair and len(counts) > 1:
            written = total(paths for paths, _ in counts.values()) / show(2) ** self.length
        return written, sp.Add(*(count * self.chance(end) for end, (_, count) in counts.items()))

    def kept_off(self, end: int) -> tuple[Formula, sp.Expr]:
        """The number of paths to an end on an allowed side that keep off the level."""
        if self.start == self.level:
            gap = abs(end - self.level)
            return product([show(gap) / self.length, self.paths(end)]), self.count(end) * gap / self.length
        if (image := 2 * self.level - end) not in self.ends():
            return self.paths(end), self.count(end)
        return self.paths(end) - self.paths(image), self.count(end) - self.count(image)

    def summed(self, ends: list[int], *, is_kept: bool) -> Formula:
        """The probability of the paths to these ends that keep off the level, or meet it, as sums over the rises."""
        every, image = (function("binomial", self.length, k) for k in (_UPS, _UPS + self.start - self.level))
        chance = show(self.moves[1]) ** _UPS * show(self.moves[-1]) ** (show(self.length) - _UPS)
        share = product([function("abs", 2 * _UPS - self.length) / self.length, every])

        def paths(end: int) -> Formula:
            if self.start == self.level:
                return share
            if not self.allows(end) or 2 * self.level - end not in self.ends():
                return every
            return every - image if is_kept else image

        runs = ((count, [self.ups(end) for end in run]) for count, run in groupby(ends, paths))
        return total(written_sum(product([count, chance]), _UPS, ups[0], ups[-1]) for count, ups in runs)

    def allows(self, end: int) -> bool:
        return any(side * (end - self.level) > 0 for side in self.sides)

    def principle(self) -> Iterator[Step]:
        """How the paths are counted."""
        b = sp.Dummy("b")
        paths = function("binomial", self.length, show(b + self.length - self.start) / 2)
        yield step("chains.paths_to_end", count=relation(applied("N", b), "=", paths), steps=self.length, end=b)
        if self.start == self.level:
            share = product([function("abs", b - self.level) / self.length, applied("N", b)])
            yield step("chains.ballot", level=self.level, end=b, count=share)
        else:
            yield step("chains.reflection", level=self.level, end=b, count=applied("N", 2 * self.level - b))


def by_reflection(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """The probability that a walk meets a level or keeps off it, perhaps with a given end, or first meets it then."""
    (event,), head = question.targets, question.head(problem)
    if problem.has_evidence:
        is_ballot = isinstance(problem.condition, sp.Eq) and _Barrier.of(problem, event)
        return by_ratio(problem, question) if is_ballot else None
    if isinstance(event, sp.Eq) and isinstance(event.lhs, FirstIndex) and event.rhs.is_Integer:
        barrier = _Barrier.of(problem, compare(event.lhs, ">", event.rhs))
        return _first_passage(barrier, head) if barrier else None
    if isinstance(event, sp.Eq) and isinstance(event.lhs, OrderStatistic):
        return _extreme_value(problem, event, head)
    return _with_any_end(problem, event, head)


def _with_any_end(problem: Problem, event: sp.Basic, head: Formula) -> Derived[sp.Expr] | None:
    """An event about a level, with or without a condition on where the walk ends."""
    visits = [part for part in conjuncts(event) if isinstance(part, sp.Eq) and isinstance(part.lhs, SequenceTerm)]
    rest = all_of(part for part in conjuncts(event) if part not in visits)
    kept = _Barrier.of(problem, rest)
    if (barrier := kept or _Barrier.of(problem, negation(rest))) is None:
        return None
    after = SequenceTerm(barrier.last.sequence, barrier.last.index + 1)
    if kept and visits == [compare(after, "==", barrier.level)]:
        return _first_passage(replace(barrier, last=after), head)
    if any(visit.lhs != barrier.last or not visit.rhs.is_Integer for visit in visits):
        return None
    ends = [end for end in barrier.ends() if all(visit.rhs == end for visit in visits)]
    if barrier.is_fair and not visits:
        return _in_fair_walk(barrier, head, is_kept=bool(kept))
    return _over_ends(barrier, ends, head, is_kept=bool(kept))


def _over_ends(barrier: _Barrier, ends: list[int], head: Formula, *, is_kept: bool) -> Derived[sp.Expr] | None:
    """The sum over the ends of the number of paths times the probability of each."""
    counts = {end: barrier.kept_off(end) for end in ends if barrier.allows(end)}
    if not is_kept and barrier.start == barrier.level:
        return None
    if not is_kept:
        images = {end: 2 * barrier.level - end if end in counts else end for end in ends}
        counts = {end: (barrier.paths(x), barrier.count(x)) for end, x in images.items() if x in barrier.ends()}
    if not counts:
        return None
    written, value = barrier.weighted(counts)
    if len(counts) > MOST_ENDS_SHOWN:
        line = chain(head, barrier.summed(list(counts), is_kept=is_kept), value)
        end = relation(barrier.last, "=", 2 * _UPS + barrier.start - barrier.length)
        rises = step("chains.end_by_rises", end=end, steps=barrier.length)
        return Derived(value, fixed_steps(*barrier.principle(), rises, step("chains.over_rises", line)))
    said = step("chains.over_ends", chain(head, written, value), term=barrier.last, ends=listed(counts))
    return Derived(value, fixed_steps(*barrier.principle(), said))


def _in_fair_walk(barrier: _Barrier, head: Formula, *, is_kept: bool) -> Derived[sp.Expr] | None:
    """All paths are equally likely, so that the counts add up to probabilities about a single term."""
    last, level = barrier.last, barrier.level
    if barrier.start == level:
        even = replace(barrier, last=SequenceTerm(last.sequence, last.index - barrier.length % 2))
        written, value = even.weighted({level: (even.paths(level), even.count(level))})
        links = [applied("P", relation(even.last, "=", level)), written]
        if not barrier.sides[1:]:
            links, value = [product([sp.S.Half, link]) for link in links], value / 2
        said = [step("chains.no_return", level=level), *([] if barrier.sides[1:] else [step("chains.either_side")])]
    else:
        (side,) = barrier.sides
        beyond = [barrier.ups(end) for end in barrier.ends() if side * (end - level) < 0]
        if not beyond:
            return None
        k, is_end = _UPS, level in barrier.ends()
        twice = show(2) * written_sum(function("binomial", barrier.length, k), k, beyond[0], beyond[-1])
        written = (barrier.paths(level) + twice if is_end else twice) / show(2) ** barrier.length
        count = 2 * sum(sp.binomial(barrier.length, ups) for ups in beyond) + (barrier.count(level) if is_end else 0)
        value = count / 2**barrier.length
        at, past = (applied("P", relation(last, sign, level)) for sign in ("=", ">" if side < 0 else "<"))
        links = [at + show(2) * past if is_end else show(2) * past, written]
        if len(beyond) <= MOST_ENDS_SHOWN:
            tail = show(2) * total(sp.binomial(barrier.length, ups) for ups in beyond)
            links.append((show(barrier.count(level)) + tail if is_end else tail) / 2**barrier.length)
        end = relation(last, "=", 2 * k + barrier.start - barrier.length)
        said = [step("chains.fair_reflection", level=level), step("chains.end_by_rises", end=end, steps=barrier.length)]
    if is_kept != (barrier.start == level):
        links, value = [show(1) - link for link in links], 1 - value
    return Derived(value, fixed_steps(*said, therefore(chain(head, *links, value))))


def _first_passage(barrier: _Barrier, head: Formula) -> Derived[sp.Expr] | None:
    """The hitting time theorem, and the law of the first return."""
    level, gap = barrier.level, abs(barrier.level - barrier.start)
    if level not in barrier.ends() or not (gap or barrier.sides[1:]):
        return None
    top, bottom = (gap, barrier.length) if gap else (1, barrier.length - 1)
    share, there = show(top) / bottom, applied("P", relation(barrier.last, "=", level))
    written, chance = barrier.weighted({level: (barrier.paths(level), barrier.count(level))})
    value = chance * top / bottom
    words = {"level": level, "steps": barrier.length, "ups": barrier.ups(level)}
    counted = step("chains.steps_to_end", chain(there, written, chance), **words)
    line = chain(head, product([share, there]), product([share, chance]), value)
    return Derived(value, fixed_steps(counted, step("chains.hitting_time" if gap else "chains.first_return", line)))


def _extreme_value(problem: Problem, event: sp.Eq, head: Formula) -> Derived[sp.Expr] | None:
    """A walk's greatest or least value is a level that it reaches when it does not reach the next."""
    sign, further = (">=", 1) if event.lhs.is_greatest else ("<=", -1)
    reached = [ProbabilityOf(compare(event.lhs, sign, event.rhs + lag)) for lag in (0, further)]
    if not all(_Barrier.of(problem, negation(*each.targets)) for each in reached):
        return None
    near, far = map(problem.solve, reached)
    value = near.value - far.value
    line = chain(head, reached[0].head(problem) - reached[1].head(problem), show(near.value) - far.value, value)
    return Derived(value, fixed_steps(near, far, therefore(line)))
