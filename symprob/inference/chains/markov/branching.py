"""Branching processes, in which each individual of a generation has an independent number of offspring."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    applied,
    phrase,
    product,
    relation,
    rounded_decimal,
    show,
    written_sum,
)
from symprob.derivation.steps import Derived, Role, Step, chain, step, therefore
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import pieces_in
from symprob.exact.logic import all_of, compare, negation
from symprob.exact.roots.implicit_root import ImplicitRoot
from symprob.exact.roots.zeros import real_roots
from symprob.families.discrete import Binomial, NegativeBinomial, Poisson
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Switch
from symprob.families.processes import NOW, Recursion
from symprob.inference.chains.markov.first_step import from_cases
from symprob.inference.chains.markov.reflection import throughout
from symprob.inference.chains.working.state_names import linear_sum
from symprob.inference.rules.reductions import fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms
from symprob.model.variables import Variable
from symprob.thresholds.chains import MOST_GENERATIONS_ITERATED, MOST_STATES_SHOWN, MOST_STEPS_BY_MATRIX

_S, _Q = sp.Dummy("s", real=True), sp.Dummy("q", real=True)


@dataclass(frozen=True)
class _Branching:
    """A `sequence` that begins at time `first` with so many `founders`, and the law of one individual's `offspring`."""

    sequence: Variable
    first: int
    founders: sp.Expr
    offspring: Binomial | NegativeBinomial | Poisson

    @classmethod
    def of(cls, problem: Problem, target: sp.Basic) -> "_Branching | None":
        """The process, if the law of each term is that of a sum with as many independent terms as the last."""
        sequence, *others = problem.variables(target)
        law = sequence.law
        if others or problem.samples or not isinstance(law, Recursion) or len(law.initial) != 1:
            return None
        last = SequenceTerm(law.itself, NOW - 1)
        if (rule := _law_of_sum(law.rule, last)) is None or not (law.initial[0].is_Integer and law.initial[0] > 0):
            return None
        size, *rest = rule.parameters
        parameters = (size / last, *rest)
        if sp.Tuple(*parameters).has(law.itself, NOW) or (rest and not parameters[0].is_integer):
            return None
        offspring = type(rule).of(*parameters)
        is_valid = problem.ranges.holds(offspring.requirement())
        return cls(sequence, law.first, law.initial[0], offspring).given(problem) if is_valid else None

    def given(self, problem: Problem) -> "_Branching | None":
        """The process afresh from a generation whose size is given, if that size is possible and not 0."""
        if (known := problem.condition) is sp.true:
            return self
        if not (isinstance(known, sp.Eq) and isinstance(known.lhs, SequenceTerm)):
            return None
        time, size = known.lhs.index, known.rhs
        if not (time.is_Integer and size.is_Integer and 0 < time - self.first <= MOST_STEPS_BY_MATRIX):
            return None
        most = self.founders * self.offspring.bounds()[1] ** (time - self.first)
        possible = all_of(
            [compare(size, ">", 0), compare(size, "<=", most), compare(self.offspring.variance(), ">", 0)]
        )
        return replace(self, first=int(time), founders=size) if problem.ranges.holds(possible) else None

    def generating(self, s: sp.Expr) -> sp.Expr:
        """The probability generating function of the offspring."""
        # It is finite up to 1, which is as far as it is needed.
        (function, _), *_ = pieces_in(self.offspring.mgf(sp.log(_S)))
        return function.xreplace({_S: s})

    def empty_at(self, time: sp.Expr) -> sp.Basic:
        return compare(SequenceTerm(self.sequence, time), "==", 0)

    def stated(self) -> Iterator[Step]:
        name, start = Name(self.sequence.stem), SequenceTerm(self.sequence, self.first)
        yield step("chains.branching", law=self.offspring.written, process=name, role=Role.REFERENCE)
        if self.first != start.copies.first:
            yield step("chains.start_there", state=relation(start, "=", self.founders))

    def stated_generating(self) -> Step:
        return step("chains.offspring_pgf", chain(applied("G", _S), self.written_generating(_S)))

    def written_generating(self, s: sp.Expr) -> Formula:
        """The generating function term by term, if there are only a few numbers of offspring."""
        outcomes = self.offspring.outcomes() if self.offspring.bounds()[1] in range(MOST_STATES_SHOWN) else None
        if outcomes is None:
            return show(self.generating(s))
        return linear_sum(dict(sorted(outcomes)), lambda count: show(s**count))

    def for_all_founders(self, head: Formula, name: Formula, chance: sp.Expr) -> Step:
        """The probability that every founder's line has ended, from that of one."""
        if self.founders == 1:
            return therefore(chain(head, name, _short(chance)))
        links = name**self.founders, _short(chance) ** self.founders, _short(chance**self.founders)
        return step("chains.founders", chain(head, *links), founders=self.founders)


def _law_of_sum(rule: Distribution, last: sp.Expr) -> Binomial | NegativeBinomial | Poisson | None:
    """The rule's family, if it is closed under sums. A negative binomial one needs a case for the empty sum."""
    if not isinstance(rule, Switch):
        return rule if isinstance(rule, Binomial | Poisson) else None
    empty, living = (rule.then, rule.otherwise) if isinstance(rule.condition, sp.Eq) else (rule.otherwise, rule.then)
    tests = [compare(last, sign, 0) for sign in ("==", ">", "!=")]
    stays_empty = rule.condition in tests and list(empty.outcomes() or ()) == [(0, 1)]
    return living if stays_empty and isinstance(living, Binomial | NegativeBinomial | Poisson) else None


def _short(value: sp.Expr) -> Formula:
    """A root that has no closed form, by its digits."""
    return rounded_decimal(value) if value.has(ImplicitRoot, sp.CRootOf) else show(value)


def generation_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The mean or the variance of a generation's size, by conditioning on the generation before."""
    (term,) = question.targets
    if not isinstance(term, SequenceTerm) or (process := _Branching.of(problem, term)) is None:
        return None
    n, founders = term.index - process.first, process.founders
    mean, variance = process.offspring.mean(), process.offspring.variance()
    if n.has(Variable) or 0 in (n, mean) or (n.is_Integer and n > MOST_STEPS_BY_MATRIX):
        return None
    if problem.has_evidence and not problem.ranges.holds(compare(n, ">", 0)):
        return None
    mu, square, size = Name("mu"), Name("sigma") ** 2, [] if founders == 1 else [founders]
    if isinstance(question, MeanOf):
        value, formula = founders * mean**n, product([*size, mu**n])
    elif mean == 1:
        value, formula = founders * n * variance, product([*size, n, square])
    else:
        value = founders * variance * mean ** (n - 1) * (mean**n - 1) / (mean - 1)
        formula = product([*size, square, mu ** (n - 1), (mu**n - 1) / (mu - 1)])

    def working() -> Iterator[Step]:
        now, before = (SequenceTerm(process.sequence, NOW - lag) for lag in (0, 1))
        means = chain(applied("E", now), applied("E", applied("E", now, given=before)), mu * applied("E", before))
        yield from (*process.stated(), step("chains.generation_mean", means, mean=relation(mu, "=", mean)))
        if not isinstance(question, MeanOf):
            line = chain(applied("Var", now), square * applied("E", before) + mu**2 * applied("Var", before))
            yield step("chains.generation_variance", line, variance=relation(square, "=", variance))
        yield step("chains.over_generations", chain(question.head(problem), formula, value), start=founders)

    return Derived(value, working)


def extinction(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """The probability that the process has died out by a generation or ever, that it has not, or that it does then."""
    (event,), head = question.targets, question.head(problem)
    if (process := _Branching.of(problem, event)) is None:
        return None
    if isinstance(event, sp.Eq) and isinstance(event.lhs, FirstIndex):
        ends = [_last_alive(process, compare(event.lhs, ">", event.rhs - lag)) for lag in (0, 1)]
        if None in ends:
            return None
        asked = [ProbabilityOf(process.empty_at(end)) for end in ends]
        by, before = map(problem.solve, asked)
        value, names = by.value - before.value, asked[0].head(problem) - asked[1].head(problem)
        line = chain(head, names, show(by.value) - before.value, value)
        return Derived(value, fixed_steps(before, by, step("chains.stays_extinct", line)))
    if (last := _last_alive(process, event)) is None:
        last = _last_alive(process, negation(event))
        return None if last is None else _dying_out(process, problem, last, head)
    opposite = applied("P", phrase("chains.extinct")) if last is sp.oo else problem.head("P", process.empty_at(last))
    if (found := _dying_out(process, problem, last, opposite)) is None or found.value.has(sp.Piecewise):
        return None
    line = chain(head, show(1) - opposite, _short(1 - found.value))
    return Derived(1 - found.value, fixed_steps(found, therefore(line)))


def _dying_out(process: _Branching, problem: Problem, last: sp.Expr, head: Formula) -> Derived[sp.Expr] | None:
    if last is not sp.oo:
        return _by_generation(process, last - process.first, head)
    grows = compare(process.offspring.mean(), ">", 1)
    cases = [grows, negation(grows)] if problem.ranges.holds(grows) is None else [sp.true]
    answers = {case: _ultimately(process, problem.ranges.assuming(case), head) for case in cases}
    return from_cases(answers, problem.ranges) if cases[1:] else answers[sp.true]


def _last_alive(process: _Branching, event: sp.Basic) -> sp.Expr | None:
    """The generation, perhaps ∞, if the event is that the process lives until then."""
    test, low, high = throughout(event) or (None, sp.nan, sp.nan)
    size = SequenceTerm(process.sequence, NOW)
    is_alive = test in (compare(size, "!=", 0), compare(size, ">", 0), compare(size, ">=", 1))
    return high if is_alive and low.is_Integer and (high is sp.oo or (high.is_Integer and high >= low)) else None


def total_progeny(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """The mean number in all generations is a geometric series."""
    (whole,) = question.targets
    if not isinstance(whole, SumOfTerms) or not whole.lone_term or whole.high is not sp.oo or problem.has_evidence:
        return None
    if (process := _Branching.of(problem, whole)) is None or not whole.low.is_Integer:
        return None
    mean, mu = process.offspring.mean(), Name("mu")
    if not problem.ranges.holds(compare(mean, "<", 1)):
        return None
    lag, size = whole.low - process.first, [] if process.founders == 1 else [process.founders]
    value, series = process.founders * mean**lag / (1 - mean), written_sum(mu ** Name("n"), Name("n"), lag, sp.oo)
    line = chain(question.head(problem), product([*size, series]), show(value * (1 - mean)) / (show(1) - mean), value)
    said = step("chains.progeny", line, mean=relation(mu, "=", mean, "<", 1))
    return Derived(value, fixed_steps(*process.stated(), said))


def _by_generation(process: _Branching, n: sp.Expr, head: Formula) -> Derived[sp.Expr] | None:
    if not n.is_Integer or not 1 <= n <= MOST_GENERATIONS_ITERATED or not process.generating(sp.S.Zero).is_number:
        return None
    if isinstance(process.offspring, Binomial) and process.offspring.n**n > 2**MOST_GENERATIONS_ITERATED:
        return None
    chances = [sp.S.Zero]
    for _ in range(n):
        chances.append(process.generating(chances[-1]))

    def working() -> Iterator[Step]:
        names = [show(0), *(Name("q", show(k)) for k in range(1, n + 1))]
        lines = (chain(names[k + 1], applied("G", names[k]), chances[k + 1]) for k in range(n))
        yield from (*process.stated(), process.stated_generating())
        yield step("chains.iterated_pgf", *lines, chance=Name("q", Name("k")))
        yield process.for_all_founders(head, names[-1], chances[-1])

    return Derived(chances[-1] ** process.founders, working)


def _ultimately(process: _Branching, ranges: Assumptions, head: Formula) -> Derived[sp.Expr]:
    """The least root in [0, 1] of q = G(q), which is 1 unless the mean number of offspring exceeds 1."""
    mean, gap = process.offspring.mean(), process.generating(_Q) - _Q
    grows = ranges.holds(compare(mean, ">", 1))
    if grows is None or (not grows and not ranges.holds(compare(gap.xreplace({_Q: 0}), ">", 0))):
        raise Unsolved("chains.undecided", condition=compare(mean, ">", 1))
    root = _root_below_one(gap, ranges) if grows else sp.S.One

    def working() -> Iterator[Step]:
        equation, size = relation(_Q, "=", process.written_generating(_Q)), relation(mean, ">" if grows else "<=", 1)
        yield from (*process.stated(), process.stated_generating())
        yield step("chains.extinction", equation, chance=_Q)
        factored = [relation(sp.factor(gap), "=", 0)] if grows and gap.is_polynomial(_Q) else []
        key = "chains.may_survive" if grows else "chains.dies_out"
        yield step(key, *factored, chain(_Q, _short(root)), mean=size)
        yield process.for_all_founders(head, show(_Q), root)

    return Derived(root**process.founders, working)


def _root_below_one(gap: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """A process that grows has just one root in [0, 1), so a linear factor gives it with no sign to decide."""
    other = sp.numer(sp.cancel(gap / (_Q - 1))).as_poly(_Q) if gap.is_rational_function(_Q) else None
    if other is not None and other.degree() == 1:
        return sp.factor(-other.TC() / other.LC())
    return real_roots(gap, _Q, sp.Interval.Ropen(0, 1), ranges)[0]
