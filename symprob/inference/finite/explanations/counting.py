"""Explanations by counting equally likely hands and sequences."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, permutations
from itertools import product as cartesian
from typing import Any

import sympy as sp

from symprob.derivation import formula
from symprob.derivation.formula import Formula, Name, function, listed, phrase, product, quotient, relation, show
from symprob.derivation.steps import Chain, Step, chain, grid, step
from symprob.exact.logic import Ranked, compare, indicator, negation, substituted
from symprob.families.listed_laws import Draw
from symprob.inference.finite.engine.native_values import to_sympy
from symprob.inference.finite.explanations.abridging import abridged_grid, abridged_sum, with_gap, written_point
from symprob.inference.finite.explanations.agreement import evaluate_formula, unless_inapplicable
from symprob.inference.finite.explanations.hands import Hands, Pattern, hands_of_event
from symprob.inference.finite.explanations.item_wording import (
    can_be_listed,
    hand_in_words,
    kind_in_words,
    trials_in_words,
)
from symprob.inference.finite.explanations.known_results import KnownProbability, Steps
from symprob.inference.finite.explanations.mass_functions import K, choose
from symprob.inference.finite.explanations.sample_spaces import space_step
from symprob.inference.finite.expression_forms import common_urn
from symprob.inference.order_statistics import bounds_on_terms
from symprob.inference.rules.model_structure import are_exchangeable, are_independent
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds


def _all_outcomes(hands: Hands, draws: Sequence[Variable]) -> tuple[Step, sp.Expr]:
    """The step that counts all the equally likely outcomes, and their number."""
    items, sizes = sum(hands.sizes), list(map(len, hands.groups))
    left = (items - dealt for dealt in accumulate(sizes, initial=0))
    ways = show(items) ** sum(sizes) if hands.replaced else product(map(choose, left, sizes))
    number = evaluate_formula(ways)
    line = chain(function("abs", Name("Omega")), ways, number)
    if hands.replaced and hands.all_different:
        return space_step(draws, [items] * sum(sizes)), number
    if hands.replaced:
        return step("finite.sequences", line, items=items), number
    return step("finite.hand" if len(sizes) == 1 else "finite.hands", line, draws=listed(sizes), items=items), number


def _outcomes_with(hands: Hands, pattern: Pattern) -> Formula:
    """The number of outcomes with the pattern: binomial coefficients for draws, and multinomial ones for dice."""
    if not hands.replaced:
        ways = Counter(hands.choices(pattern))
        if max(ways.values()) < 3:
            return product(choose(*choice) for choice in hands.choices(pattern))
        return product(choose(*choice) ** times if times > 1 else choose(*choice) for choice, times in ways.items())
    orders = []
    for counts in (counts for counts in pattern if max(counts) < sum(counts)):
        every, repeats = function("factorial", sum(counts)), [function("factorial", n) for n in counts if n > 1]
        orders.append(every / product(repeats) if repeats else every)
    return product([*orders, *(show(items) ** count for items, count in hands.choices(pattern) if items > 1)])


def _worked_out(ways: Formula) -> Formula:
    """A count with its value, unless it is a plain number already."""
    return ways if isinstance(ways, formula.Value) else relation(ways, "=", evaluate_formula(ways))


def _names_of_kinds(hands: Hands) -> tuple[list[Formula], Steps]:
    """A name for each kind, and the table that defines them unless each is just one value."""
    if max(map(len, hands.kinds)) == 1:
        return [show(to_sympy(kind[0])) for kind in hands.kinds], []
    names: list[Formula] = [Name("K", show(place)) for place in range(1, len(hands.kinds) + 1)]
    values = (listed(formula.abridged(map(to_sympy, kind), 13), "{}") for kind in hands.kinds)
    header = [phrase("finite.kind"), phrase("finite.values"), phrase("finite.items")]
    return names, [step("finite.kinds", abridged_grid(header, list(zip(names, values, hands.sizes, strict=True)), 6))]


def _written_hand(names: Sequence[Formula], counts: Sequence[int]) -> Formula:
    """A short hand item by item, and a long one by its counts."""
    if sum(counts) <= thresholds.MOST_FACTORS_WRITTEN:
        return listed((name for name, count in zip(names, counts, strict=True) for _ in range(count)), "{}")
    return listed(relation(name, ":", count) for name, count in zip(names, counts, strict=True) if count)


def _alike_patterns(hands: Hands, patterns: list[Pattern]) -> list[list[Pattern]]:
    """The patterns, gathered where they differ only by exchanging kinds of the same size."""
    groups: dict[object, list[Pattern]] = {}
    for pattern in patterns:
        columns = (column for column in zip(hands.sizes, *pattern, strict=True) if any(column[1:]))
        groups.setdefault(tuple(sorted(columns)), []).append(pattern)
    return list(groups.values())


def _varying_kinds(group: list[Pattern]) -> list[int]:
    """The kinds whose counts differ between the patterns of a group."""
    columns = zip(*(zip(*pattern, strict=True) for pattern in group), strict=True)
    return [kind for kind, counts in enumerate(columns) if len(set(counts)) > 1]


def _choices_of_kinds(hands: Hands, group: list[Pattern]) -> Formula | None:
    """The number of patterns in a group, as the ways to choose the kinds that vary; None unless it is that many."""
    columns = [list(zip(*pattern, strict=True)) for pattern in group]
    varying = _varying_kinds(group)
    left, choices = Counter(hands.sizes[kind] for kind in varying), []
    roles = Counter((hands.sizes[kind], columns[0][kind]) for kind in varying if any(columns[0][kind]))
    for (size, _), chosen in roles.items():
        choices += [choose(left[size], chosen)] if chosen < left[size] else []
        left[size] -= chosen
    return product(choices) if choices and evaluate_formula(product(choices)) == len(group) else None


def _one_form(hands: Hands, patterns: list[Pattern], event: Formula) -> tuple[Steps, list[Formula]] | None:
    """One product for patterns that differ only in which values are chosen; and the number of outcomes."""
    names, definitions = _names_of_kinds(hands)
    if definitions or hands.groups[1:] or len(patterns) < 3 or _alike_patterns(hands, patterns)[1:]:
        return None
    if (choices := _choices_of_kinds(hands, patterns)) is None:
        return None
    ways, varying = _outcomes_with(hands, patterns[0]), [names[kind] for kind in _varying_kinds(patterns)]
    each = evaluate_formula(ways)
    links = [product([choices, ways]), show(len(patterns)) * each] if each > 1 else [choices]
    line = chain(*links, len(patterns) * each)
    words: dict[str, Any] = {"event": event, "example": _written_hand(names, patterns[0][0])}
    if len(varying) < len(names):
        words["values"] = listed(formula.abridged(varying, thresholds.MOST_FACTORS_WRITTEN), "{}")
    return [step("finite.one_form_among" if "values" in words else "finite.one_form", line, **words)], [line.links[-1]]


def by_patterns(asked: KnownProbability) -> Steps | None:
    """A table of the favourable patterns, with the number of outcomes in each."""
    most, draws = thresholds.MOST_DRAWS_OR_KINDS, variables_in(asked.event)
    if len(draws) > most or (hands := hands_of_event(asked.problem, asked.event)) is None:
        return None
    if len(hands.groups) > thresholds.MOST_HANDS or max(map(len, hands.groups)) < 2 or len(hands.kinds) > most:
        return None
    if hands.most_patterns() > thresholds.MOST_PATTERNS:
        return None
    if not (patterns := hands.favourable()):
        return [asked.final_step("finite.impossible_event", result=0, names=written_point(draws))]
    opening, size = _all_outcomes(hands, draws)
    are_few = max(len(hands.kinds), len(patterns)) <= thresholds.MOST_FACTORS_WRITTEN
    is_narrow = len(hands.groups) == 1 and sum(len(kind) > 1 for kind in hands.kinds) <= 2
    # The scores of a few dice read best as they are, not as the number of dice with each score.
    are_scores = hands.replaced and len(hands.kinds) > len(draws) and max(map(len, hands.kinds)) == 1
    tabulate = _table_by_kinds if are_few and is_narrow and not are_scores else _table_of_patterns
    if not hands.replaced and set(hands.sizes) == {1} and not hands.groups[1:]:
        tabulate = _list_of_hands
    steps, terms = _one_form(hands, patterns, asked.event_in_words) or tabulate(hands, patterns, asked.event_in_words)
    numbers = abridged_sum(terms, thresholds.MOST_WORKED_ROWS)
    return [opening, *steps, asked.final_step("finite.classical", numbers / size, result=formula.total(terms) / size)]


def _list_of_hands(hands: Hands, patterns: list[Pattern], event: Formula) -> tuple[Steps, list[Formula]]:
    """The favourable hands of items that are all different, each of which is one outcome; and their number."""
    names, _ = _names_of_kinds(hands)
    every = (_written_hand(names, counts) for (counts,) in patterns)
    written = formula.abridged(every, thresholds.MOST_OUTCOMES_WRITTEN)
    return [step("finite.favourable_hands", listed(written), event=event, count=len(patterns))], [show(len(patterns))]


def _one_pattern_step(hands: Hands, pattern: Pattern, line: Chain, event: Formula) -> Step:
    """The only favourable pattern in words, single values first, and its number of outcomes."""
    values = ([*map(to_sympy, kind)] for kind in hands.kinds)
    kinds = sorted(zip(pattern[0], hands.sizes, values, strict=True), key=lambda kind: len(kind[2]) > 1)
    if hands.replaced:
        results = trials_in_words((count, values) for count, _, values in kinds)
        return step("finite.one_pattern_of_trials", line, event=event, results=results)
    return step("finite.one_pattern", line, event=event, hand=hand_in_words(kinds))


def _table_by_kinds(hands: Hands, patterns: list[Pattern], event: Formula) -> tuple[Steps, list[Formula]]:
    """A column for each of a few kinds and a row for each pattern; and the numbers of outcomes to be added."""
    values = [formula.abridged(map(to_sympy, kind), thresholds.MOST_FACTORS_WRITTEN) for kind in hands.kinds]
    header = [*(listed(kind, "{}" if kind[1:] else "") for kind in values), phrase("finite.number_of_outcomes")]
    ways = [_outcomes_with(hands, pattern) for pattern in patterns]
    numbers = list(map(evaluate_formula, ways))
    if len(patterns) == 1:
        return [_one_pattern_step(hands, patterns[0], chain(ways[0], numbers[0]), event)], [show(numbers[0])]
    rows = [[*counts, _worked_out(way)] for (counts,), way in zip(patterns, ways, strict=True)]
    terms = [show(times) * number if times > 1 else show(number) for number, times in Counter(numbers).items()]
    return [step("finite.counts_of_kinds", grid(header, rows), event=event)], terms


def _table_of_patterns(hands: Hands, patterns: list[Pattern], event: Formula) -> tuple[Steps, list[Formula]]:
    """A row for each pattern, or for each group of them that are alike; and the numbers of outcomes to be added."""
    names, definitions = _names_of_kinds(hands)
    few = len(patterns) <= thresholds.MOST_FACTORS_WRITTEN and not definitions
    groups = [[pattern] for pattern in patterns] if few else _alike_patterns(hands, patterns)
    gathered = len(groups) < len(patterns)
    some_fixed = gathered and any(0 < len(_varying_kinds(group)) < len(names) for group in groups)
    rows, terms = [], []
    for group in groups:
        ways = _outcomes_with(hands, group[0])
        number, written = evaluate_formula(ways), [_written_hand(names, counts) for counts in group[0]]
        varying = formula.abridged((names[kind] for kind in _varying_kinds(group)), thresholds.MOST_FACTORS_WRITTEN)
        written += [listed(varying) if varying else show("—")] if some_fixed else []
        if gathered:
            written.append(_worked_out(_choices_of_kinds(hands, group) or show(len(group))))
        rows.append([*written, _worked_out(ways)])
        terms.append(show(len(group)) * number if len(group) > 1 else show(number))
    header = [phrase("finite.example" if gathered else "finite.pattern") for _ in hands.groups]
    header += [phrase("finite.chosen_from")] if some_fixed else []
    header += [phrase("finite.alike"), phrase("finite.ways")] if gathered else [phrase("finite.ways")]
    table = abridged_grid(header, rows, thresholds.MOST_WORKED_ROWS)
    return [*definitions, step("finite.patterns_alike" if gathered else "finite.patterns", table, event=event)], terms


def _required_of_each(event: sp.Basic) -> list[sp.Basic]:
    """The parts of an intersection. A bound on the greatest or least term is that bound on every term."""
    return list(event.args) if isinstance(event, sp.And) else bounds_on_terms(event)


def by_draws_of_one_kind(asked: KnownProbability) -> Steps | None:
    """That all the draws are of one kind, or that at least one is not, by counting hands."""
    direct = _required_of_each(asked.event)
    parts = direct or _required_of_each(negation(asked.event))
    # Two draws in turn are for the multiplication rule.
    if len(parts) < (3 if isinstance(asked.event, sp.And) else 2) or not (urn := common_urn(parts)):
        return None
    if urn.free_symbols or not are_exchangeable(parts):
        return None
    (draw,), size = variables_in(parts[0]), len(parts)
    fits = [substituted(parts[0], {draw: value}) for value in urn.values]
    kind = {value: count for value, count, fit in zip(urn.values, urn.weights, fits, strict=True) if fit is sp.true}
    if not kind or not set(fits) <= {sp.true, sp.false}:
        return None
    held = sum(kind.values())
    share = choose(held, size) / choose(urn.size, size)
    links = [share, quotient(evaluate_formula(choose(held, size)), evaluate_formula(choose(urn.size, size)))]
    words = {
        "size": size,
        "items": urn.size,
        "held": held,
        "kind": kind_in_words(kind),
        "one": asked.problem.show(parts[0]),
    }
    can_list = can_be_listed(list(kind), thresholds.MOST_FACTORS_WRITTEN)
    if direct:
        return [asked.final_step("finite.all_of_one_kind" if can_list else "finite.all_suitable", *links, **words)]
    rule = "finite.not_all_of_one_kind" if can_list else "finite.not_all_suitable"
    return [asked.final_step(rule, *(show(1) - link for link in links), **words)]


def by_bound_on_each(asked: KnownProbability) -> Steps | None:
    """A bound on the greatest or least of independent copies, or the opposite of such a bound."""
    event = asked.event
    direct = bounds_on_terms(event)
    parts = direct or bounds_on_terms(negation(event))
    if len(parts) < 3 or not (are_independent(parts) and are_exchangeable(parts)):
        return None
    one = asked.subquestion(parts[0])
    links = [one.head ** len(parts), show(one.value) ** len(parts)]
    if direct:
        return [*one.steps(), asked.final_step("rules.every_term", *links)]
    return [*one.steps(), asked.final_step("rules.some_term", *(show(1) - link for link in links))]


def by_patterns_of_draws(asked: KnownProbability) -> Steps | None:
    """Books count hands even where the orders are few enough to list."""
    return by_patterns(asked) if isinstance(variables_in(asked.event)[0].law, Draw) else None


def by_few_patterns(asked: KnownProbability) -> Steps | None:
    """Three dice, or a few more if only a few patterns are favourable, need no generating function."""
    size, most = len(variables_in(asked.event)), thresholds.MOST_FACTORS_WRITTEN
    if size == 3:
        return by_patterns(asked)
    hands = hands_of_event(asked.problem, asked.event) if 3 < size <= most else None
    if hands is None or hands.most_patterns() > thresholds.MOST_PATTERNS:
        return None
    patterns = hands.favourable()
    return by_patterns(asked) if len(patterns) <= most or _one_form(hands, patterns, asked.event_in_words) else None


def by_rankings(asked: KnownProbability) -> Steps | None:
    """An event that only compares a few dice, or draws of different values, by the rankings in which it happens."""
    draws = variables_in(asked.event)
    if not 2 < len(draws) <= thresholds.MOST_DRAWS_RANKED or not _only_compares(asked.event):
        return None
    if (hands := hands_of_event(asked.problem, asked.event)) is None or not hands.all_different:
        return None
    places, values = range(1, len(draws) + 1), sum(hands.sizes)
    tuples = cartesian(places, repeat=len(draws)) if hands.replaced else permutations(places)
    rankings = [sp.Tuple(*ranks) for ranks in tuples if len(set(ranks)) == max(ranks) <= values]
    fitting = [r for r in rankings if substituted(asked.event, dict(zip(draws, r, strict=True))) is sp.true]
    if not fitting:
        return None
    if not hands.replaced:
        orders = formula.abridged((_in_rising_order(draws, ranks) for ranks in fitting), thresholds.MOST_WORKED_ROWS)
        size = relation(function("factorial", len(draws)), "=", len(rankings))
        said = step("finite.orders", listed(orders), names=listed(draws), size=size, count=len(fitting))
        return [said, asked.final_step("finite.classical", quotient(len(fitting), len(rankings)))]
    listing = listed(formula.abridged(map(written_point, fitting), thresholds.MOST_WORKED_ROWS), "{}")
    levels = sorted(Counter(map(max, fitting)).items())
    ways = formula.total(show(times) * choose(values, k) if times > 1 else choose(values, k) for k, times in levels)
    opening, outcomes = _all_outcomes(hands, variables_in(asked.event))
    said = step("finite.ranks", listing, names=written_point(draws), ways=choose(values, K), k=K)
    return [opening, said, asked.final_step("finite.classical", ways / outcomes)]


def _in_rising_order(draws: Sequence[Variable], ranks: sp.Tuple) -> Formula:
    least, *others = (draw for _, draw in sorted(zip(ranks, draws, strict=True)))
    return relation(least, *(part for draw in others for part in ("<", draw)))


def _only_compares(event: sp.Basic) -> bool:
    if isinstance(event, Ranked):
        return event.low == event.high and all(map(_only_compares, event.terms))
    compound = isinstance(event, sp.And | sp.Or) or event.is_Relational
    return all(map(_only_compares, event.args)) if compound else isinstance(event, Variable)


def kind_by_kind(asked: KnownProbability) -> Steps | None:
    """The general term of the count by patterns, where they are too many to list.

    The favourable outcomes are all the outcomes less those of the opposite event, which the engine counts. If that
    would cost too much, their number is not shown.
    """
    hands = hands_of_event(asked.problem, asked.event)
    if hands is None or max(map(len, hands.groups)) < 3 or len(hands.kinds) < 3:
        return None
    if len(hands.groups) > (1 if hands.replaced else thresholds.MOST_HANDS):
        return None
    opening, size = _all_outcomes(hands, variables_in(asked.event))
    (_, definitions), kinds = _names_of_kinds(hands), len(hands.kinds)
    counts = [(hands.sizes[place - 1], Name("k", show(place))) for place in (1, 2, kinds)]
    if hands.replaced:
        factors = [show(items) ** k / function("factorial", k) for items, k in counts]
        ways = product([function("factorial", len(hands.groups[0])), *with_gap(factors)])
    else:
        ways = product(with_gap([choose(items, k) for items, k in counts]))
    general = step("finite.kind_by_kind", ways, event=asked.event_in_words, kinds=kinds)
    steps = [opening, *definitions, general]
    with unless_inapplicable():
        unfavourable = size * asked.subquestion(compare(indicator(asked.event), "==", 0)).value
        return [*steps, asked.final_step("finite.add_patterns", quotient(size - unfavourable, size))]
    return [*steps, asked.final_step("finite.share_of_patterns", result=sp.nan)]
