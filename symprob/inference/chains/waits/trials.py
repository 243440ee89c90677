"""Waits among independent trials, as books treat them: geometric and negative binomial laws, and races."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, Weighted, quotient, relation, show, total
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.exact.constants import is_positive
from symprob.exact.logic import Ranked, all_of, any_of, compare, indicator, is_indicator, negation, substituted
from symprob.families.copies import Copies
from symprob.families.discrete import Geometric, NegativeBinomial
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Determined
from symprob.families.processes import NOW, MarkovChain, Recursion
from symprob.inference.chains.markov.first_step import by_first_step, with_impossible_moves
from symprob.inference.chains.waits.several_successes import by_counting_successes
from symprob.inference.family_moments import solve_without_quoting
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.family_sums import new_variable, unused_letter
from symprob.inference.rules.reductions import Reduction, answer_by_reduction, by_substitution, fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf, MgfOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.chains import MOST_STATES_SHOWN


def _is_named_function(law: Distribution) -> bool:
    """Whether the sequence only names a function of other sequences, as S[i] = X[i] + Y[i] does."""
    return isinstance(law, Recursion) and isinstance(law.rule, Determined) and not law.initial and law.length is sp.oo


def has_only_trials(problem: Problem, *parts: sp.Basic) -> bool:
    """Whether all that is random is endless sequences of independent terms."""
    trials = [variable for variable in problem.variables(*parts) if not _is_named_function(variable.law)]
    return all(
        isinstance(x.law, Copies) and x.law.replacement and x.law.length is sp.oo and not x.parents for x in trials
    )


def at_first_trial(body: sp.Basic, index: sp.Expr) -> sp.Basic | None:
    """The body at index 1, if it is the same function of one trial at every index."""
    named = [node for node in outermost(body) if isinstance(node, SequenceTerm) and _is_named_function(node.copies)]
    if named:
        meanings = {term: substituted(term.copies.rule.values[0], {NOW: term.index}) for term in named}
        return at_first_trial(substituted(body, meanings), index)
    nodes = set(outermost(body))
    if not all(isinstance(node, SequenceTerm) and node.index == index for node in nodes):
        return None
    first = substituted(body, {node: SequenceTerm(node.sequence, 1) for node in nodes})
    return None if first.has(index) else first


def awaited_successes(time: sp.Basic) -> tuple[sp.Basic, sp.Expr] | None:
    """The success of the first trial, and the number of successes that end the wait."""
    if isinstance(time, Ranked) and time.low == time.high == 1:
        successes = _first_successes(time.terms)
        return None if successes is None else (any_of(successes), sp.S.One)
    if not isinstance(time, FirstIndex) or (time.low, time.high) != (1, sp.oo):
        return None
    event = time.event
    if (success := at_first_trial(event, time.index)) is not None:
        return success, sp.S.One
    if not isinstance(event, sp.Eq | sp.Ge):
        return None
    counts_failures = isinstance(time.index - event.lhs, SumOfTerms)
    if not isinstance(count := time.index - event.lhs if counts_failures else event.lhs, SumOfTerms):
        return None
    if (count.low, count.high) != (1, time.index) or not event.rhs.is_integer or not is_positive(event.rhs):
        return None
    counted = at_first_trial(count.body, count.index)
    if isinstance(counted, SequenceTerm) and {x for x, _ in counted.copies.law.outcomes() or ()} == {0, 1}:
        counted = indicator(compare(counted, "==", 1))
    if not is_indicator(counted) or variables_in(event.rhs):
        return None
    success = negation(counted.condition) if counts_failures else counted.condition
    return None if sp.Tuple(counted, event.rhs).has(time.index) else (success, event.rhs)


def are_opposite(problem: Problem, first: sp.Basic, second: sp.Basic) -> bool:
    """Whether it is sure that exactly one of the two events happens."""
    alike = any_of([all_of([first, second]), all_of([negation(first), negation(second)])])
    return bool(problem.solve(ProbabilityOf(alike)).value == 0)


def _first_successes(times: Sequence[sp.Basic]) -> list[sp.Basic] | None:
    """The success that ends each of these waits, if one does."""
    successes = [found[0] for found in map(awaited_successes, times) if found and found[1] == 1]
    return successes if len(successes) == len(times) else None


def lone_wait(problem: Problem, parts: Sequence[sp.Basic]) -> FirstIndex | None:
    """The one wait, if the question uses its sequences in no other way."""
    time, *others = {*outermost(sp.Tuple(problem.condition, *parts))} or {None}
    return time if isinstance(time, FirstIndex) and not others else None


def variable_for_wait(problem: Problem, time: sp.Basic, law: Distribution) -> tuple[Variable, list[Formula | str]]:
    """A variable with the wait's law, and the start of a line that defines it, unless it prints as the wait does."""
    name, written = problem.own_letter(time), problem.show(time)
    spelling = written if isinstance(time, FirstIndex) and not name else None
    (variable,) = draw(law, [(name or unused_letter(problem, (time,), "TNW"), None)], spelling)
    return variable, [] if name or spelling else [written, "="]


def by_named_law(problem: Problem, question: Question[Any]) -> Derived[Any] | None:
    """A question about one wait for successes, as one about a geometric or a negative binomial variable."""
    stated = sp.Tuple(problem.condition, *question.parts)
    earliest = {time for time in stated.atoms(Ranked) if all(isinstance(term, FirstIndex) for term in time.terms)}
    time, *others = earliest or {*outermost(stated)} or {sp.nan}
    if others or not has_only_trials(problem, *question.parts) or (awaited := awaited_successes(time)) is None:
        return None
    if variables_in(stated.xreplace({time: sp.Dummy()})):
        return None
    success, number = awaited
    chance = problem.unconditioned.solve(ProbabilityOf(success))
    if chance.value.has(sp.Piecewise):
        return None
    if chance.value == 0:
        return _without_success(problem, question)
    wait, possible = problem.show(time), compare(chance.value, ">", 0)
    is_several = number != 1 and problem.ranges.holds(possible)
    if is_several and (direct := by_counting_successes(problem, question, time, number, chance)):
        return direct
    if chance.value == 1 and question.numeric and not problem.has_evidence:
        value, stated = number, step("chains.sure_success", relation(wait, "=", number))
    elif number == 1:
        value, meaning = variable_for_wait(problem, time, law := Geometric.of(chance.value))
        stated = step("chains.geometric_wait", relation(*meaning, value, "~", law.written))
    else:
        variable = new_variable(problem, question.parts, NegativeBinomial.of(number, chance.value), "FKY")
        value, lines = variable + number, [relation(variable, "~", variable.law.written)]
        stated = step("chains.failures", *lines, relation(wait, "=", value), failures=variable, successes=number)
    condition, *parts = (substituted(part, {time: value}) for part in (problem.condition, *question.parts))
    supposed = [] if problem.ranges.holds(possible) else [step("chains.case", condition=possible)]
    simpler = replace(problem.assuming(possible), condition=condition)
    reduction = Reduction(simpler, tuple(parts), lambda: [chance, *supposed, stated])
    solve: Any = solve_without_quoting if isinstance(question, MgfOf) else Problem.solve
    found = answer_by_reduction(problem, question, reduction, solve)
    return with_impossible_moves(problem, question, found, {chance.value}) if supposed and question.numeric else found


def _without_success(problem: Problem, question: Question[Any]) -> Derived[sp.Expr] | None:
    found = by_first_step(problem, question) if isinstance(question, ProbabilityOf | MeanOf) else None
    if found is None:
        return None
    return Derived(found.value, lambda: [step("chains.no_success", chain(question.head(problem), found.value))])


def independent_waits(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The first successes of separate sequences of trials are independent geometric variables."""
    times = list(sp.ordered({*outermost(sp.Tuple(problem.condition, *parts))}))
    if not times[1:] or not has_only_trials(problem, *parts) or (successes := _first_successes(times)) is None:
        return None
    sequences = [x.siblings for success in successes for x in variables_in(success)]
    if len(set(sequences)) < len(sequences):
        return None
    chances = [problem.unconditioned.solve(ProbabilityOf(success)) for success in successes]
    if not all(p.value.is_Rational and 0 < p.value < 1 for p in chances):
        return None
    named = {x: variable_for_wait(problem, x, Geometric.of(p.value))[0] for x, p in zip(times, chances, strict=True)}
    lines = (relation(wait, "~", wait.law.written) for wait in named.values())
    return by_substitution(problem, parts, named, fixed_steps(*chances, step("chains.independent_waits", *lines)))


def waits_as_stages(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The times of several of the same trials' successes are sums of the same independent geometric waits."""
    times = list(sp.ordered({*outermost(sp.Tuple(problem.condition, *parts))}))
    awaited = [found for found in map(awaited_successes, times) if found and found[1] in range(MOST_STATES_SHOWN)]
    successes, numbers = {success for success, _ in awaited}, [int(number) for _, number in awaited]
    if not 1 < len(times) == len(awaited) or len(successes) > 1 or not has_only_trials(problem, *parts):
        return None
    chance = problem.unconditioned.solve(ProbabilityOf(*successes))
    if chance.value.has(sp.Piecewise) or not problem.ranges.holds(compare(chance.value, ">", 0)):
        return None
    law, letter, j = Geometric.of(chance.value), unused_letter(problem, parts, "WGV"), Name("j")
    stages = [draw(law, [(letter, k + 1)])[0] for k in range(max(numbers))]
    sums = {time: sp.Add(*stages[:number]) for time, number in zip(times, numbers, strict=True)}
    lines = [*(relation(problem.show(x), "=", sums[x]) for x in times), relation(Name(letter, j), "~", law.written)]
    said = step("chains.stages", *lines, wait=Name(letter, j), j=j)
    return by_substitution(problem, parts, sums, fixed_steps(chance, said))


def last_trial_as_first(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The trial that is the first success is distributed as any one trial, given that it succeeds."""
    stated = sp.Tuple(*parts)
    time, *others = stated.atoms(FirstIndex) or {None}
    if time is None or others or problem.has_evidence or not has_only_trials(problem, *parts):
        return None
    successes, asked = _first_successes([time]), at_first_trial(stated, time)
    if successes is None or asked is None:
        return None
    (success,) = successes
    if not problem.ranges.holds(compare(problem.solve(ProbabilityOf(success)).value, ">", 0)):
        return None
    return Reduction(problem.given(success), tuple(asked), fixed_steps(step("chains.last_trial", success=success)))


def wait_for_repeat(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """Among equally likely values, the wait for a term to equal an earlier one, or to differ from it, is geometric."""
    if (time := lone_wait(problem, parts)) is None or (time.low, time.high) != (2, sp.oo):
        return None
    if not isinstance(event := time.event, sp.Eq | sp.Ne) or not all(isinstance(x, SequenceTerm) for x in event.args):
        return None
    trials, *others = problem.variables(*parts)
    if others or {term.index for term in event.args} not in ({time.index, time.index - 1}, {time.index, 1}):
        return None
    chances = {chance for _, chance in trials.law.law.outcomes() or ()} if isinstance(trials.law, Copies) else set()
    if not has_only_trials(problem, time) or len(chances) != 1 or chances == {1}:
        return None
    chance = chances.pop() if isinstance(event, sp.Eq) else 1 - chances.pop()
    wait = new_variable(problem, parts, Geometric.of(chance), "WGV")
    lines = relation(wait, "~", wait.law.written), relation(problem.show(time), "=", wait + 1)
    said = step("chains.wait_for_repeat", *lines, wait=wait, chance=chance)
    return by_substitution(problem, parts, {time: wait + 1}, fixed_steps(said))


def stay_at_start(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A chain's wait is geometric if it ends exactly when the starting state is left."""
    sequence, *others = problem.variables(*parts)
    time, law = lone_wait(problem, parts), sequence.law
    if time is None or others or not isinstance(law, MarkovChain) or len(law.start) != 1:
        return None
    if (law.first, law.length, time.high) != (0, sp.oo, sp.oo) or time.low not in (0, 1):
        return None
    (start,), term = law.start, SequenceTerm(sequence, time.index)
    if any(substituted(time.event, {term: state}) != sp.S(state != start) for state in {start, *law.rows[start]}):
        return None
    if not problem.ranges.holds(compare(leaves := lowest_terms(1 - law.rows[start].get(start, sp.S.Zero)), ">", 0)):
        return None
    wait, _ = variable_for_wait(problem, time, Geometric.of(leaves))
    said = step("chains.holding_time", relation(wait, "~", wait.law.written), state=start, chance=leaves)
    return by_substitution(problem, parts, {time: wait}, fixed_steps(said))


def race_of_waits(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """The probability that one wait ends before another, or with it, by conditioning on the first trial."""
    (event,) = question.targets
    if not isinstance(event, Relational) or event.rel_op == "!=" or problem.has_evidence:
        return None
    times = event.args[::-1] if ">" in event.rel_op else event.args
    if not has_only_trials(problem, event) or (successes := _first_successes(times)) is None:
        return None
    win, loss = successes
    tie, neither = all_of(successes), all_of(map(negation, successes))
    only_win, only_loss = all_of([win, negation(loss)]), all_of([negation(win), loss])
    if event.rel_op == "==":
        win, loss = tie, any_of([only_win, only_loss])
    elif problem.solve(ProbabilityOf(tie)).value != 0:
        win, loss = (win, only_loss) if "=" in event.rel_op else (only_win, loss)
    # Two of the three cases are worked out, and the third is what remains.
    second, third = (neither, loss) if event.rel_op == "==" else (loss, neither)
    wins, other = (problem.solve(ProbabilityOf(outcome)) for outcome in (win, second))
    remaining = lowest_terms(1 - wins.value - other.value)
    repeats, loses = (other.value, remaining) if event.rel_op == "==" else (remaining, other.value)
    ends = lowest_terms(1 - repeats)
    if sp.Tuple(wins.value, other.value).has(sp.Piecewise) or not problem.ranges.holds(compare(ends, ">", 0)):
        return None
    value = lowest_terms(wins.value / ends)

    def working() -> Iterator[Step | Derived[Any]]:
        h, head = Name(unused_letter(problem, (event,), "hxy")), question.head(problem)
        rest = chain(problem.head("P", third), show(1) - wins.value - other.value, remaining)
        cases = total(Weighted((show(p), show(x))) for p, x in ((wins.value, 1), (loses, 0), (repeats, h)))
        words: dict[str, Any] = {"unknown": h, "quantity": head, "win": win, "loss": loss}
        yield from (wins, other, step("chains.remaining_case", rest))
        yield step("chains.race", relation(h, "=", cases), role=Role.TO_BE_SOLVED, **words)
        yield step("chains.solved", chain(head, quotient(wins.value, show(1) - repeats), value))

    return Derived(value, working)


def later_of_two_waits(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """The mean of the later of two first successes, from their own means and that of the earlier."""
    (later,) = question.targets
    if not isinstance(later, Ranked) or (len(later.terms), later.low) != (2, 2) or problem.has_evidence:
        return None
    if not has_only_trials(problem, later) or _first_successes(later.terms) is None:
        return None
    times = [*later.terms, Ranked(later.terms, 1, 1)]
    means = [problem.solve(MeanOf(time)) for time in times]
    if not all(mean.value.is_Rational for mean in means):
        return None
    ways = [problem.head("E", time) for time in times], [show(m.value) for m in means], [m.value for m in means]
    *links, value = (first + second - earlier for first, second, earlier in ways)
    line = chain(question.head(problem), *links, value)
    return Derived(value, fixed_steps(*means, step("chains.later_of_two", line)))
