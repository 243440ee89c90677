"""On generated finite models, answers obey the axioms and agree with brute force."""

from fractions import Fraction
from itertools import accumulate

import sympy as sp
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import symprob
from symprob.derivation.formula import Value
from tests.finite.brute_force import P, Term, both, either, events, models, opposite, quantities

quick = settings(
    max_examples=15, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def results(model, *questions):
    found = symprob.solve("\n".join([*model.lines, *questions]))
    assert len(found) == len(questions), found[-1].message
    return found


def values(model, *questions):
    found = results(model, *questions)
    assert [result.message for result in found] == [None] * len(found)
    return [result.value for result in found]


def chances(model, *asked, given=None):
    return values(model, *(f"P({event.text}{f' | {given.text}' if given else ''})" for event in asked))


def possible(data, model):
    event = data.draw(events(model))
    return event if model.mean(event) else opposite(event)


@quick
@given(models(), st.data(), st.booleans())
def test_probabilities_and_conditional_probabilities_obey_the_axioms(model, data, conditional):
    a, b = data.draw(events(model)), data.draw(events(model))
    asked = a, b, opposite(a), either(a, opposite(a)), both(a, b), both(a, opposite(b)), either(a, b)
    found = chances(model, *asked, given=possible(data, model) if conditional else None)
    p_a, p_b, p_not_a, p_sure, p_both, p_only_a, p_either = found
    assert min(found) >= 0
    assert p_sure == 1
    assert p_a == p_both + p_only_a
    assert p_not_a == 1 - p_a
    assert p_both <= p_a <= p_either
    assert p_either == p_a + p_b - p_both


@quick
@given(models(), st.data())
def test_the_chain_rule_and_bayes_rule(model, data):
    a, b, c = (possible(data, model) for _ in range(3))
    assume(model.mean(both(a, b)))
    p_a, p_b, p_all = chances(model, a, b, both(both(a, b), c))
    (b_given_a,), (a_given_b,) = chances(model, b, given=a), chances(model, a, given=b)
    assert p_all == p_a * b_given_a * chances(model, c, given=both(a, b))[0]
    assert a_given_b == b_given_a * p_a / p_b


@quick
@given(models(), st.data())
def test_total_probability(model, data):
    event, first = data.draw(events(model)), Term("A[1]", lambda outcome: outcome["A"][0])
    cases = [Term(f"A[1] = {value}", None) for (value,) in model.table(first)]
    weighted = zip(chances(model, *cases), (chances(model, event, given=case)[0] for case in cases), strict=True)
    assert chances(model, event) == [sum(prior * then for prior, then in weighted)]


@settings(quick, max_examples=4 * quick.max_examples)
@given(models(), st.data())
def test_probabilities_agree_with_brute_force(model, data):
    event, condition = data.draw(events(model)), data.draw(events(model))
    alone, conditional = results(model, f"P({event.text})", f"P({event.text} | {condition.text})")
    assert alone.value == model.mean(event)
    if model.mean(condition):
        assert conditional.value == model.mean(event, condition)
    else:
        assert conditional.status == "undefined"


@settings(quick, max_examples=2 * quick.max_examples)
@given(models(), st.data(), st.booleans())
def test_tables_and_moments_agree_with_brute_force(model, data, conditional):
    x, y = data.draw(quantities(model)), data.draw(quantities(model))
    condition = possible(data, model) if conditional else None
    bar = f" | {condition.text})" if condition else ")"
    questions = f"pmf({x.text}, {y.text}", f"E({x.text}", f"Cov({x.text}, {y.text}", f"median({x.text}"
    table, mean, covariance, median, independent = values(
        model, *(q + bar for q in (*questions, f"independent({x.text}, {y.text}"))
    )
    joint, first, second = (model.table(*terms, given=condition) for terms in ((x, y), (x,), (y,)))
    assert table == sp.Dict({sp.Tuple(*map(Fraction, key)): chance for key, chance in joint.items()})
    assert mean == model.mean(x, condition)
    assert covariance == sum(a * b * chance for (a, b), chance in joint.items()) - mean * model.mean(y, condition)
    reached = zip(sorted(first), accumulate(first[key] for key in sorted(first)), strict=True)
    assert median == next(Fraction(value) for (value,), total in reached if 2 * total >= 1)
    assert bool(independent) == all(joint.get(a + b, 0) == first[a] * second[b] for a in first for b in second)


@quick
@given(models(), st.data())
def test_the_likeliest_paths_agree_with_brute_force(model, data):
    condition, size = possible(data, model), model.lengths["A"]
    table = model.table(Term("A", lambda outcome: outcome["A"]), given=condition)
    best = [path for (path,), chance in table.items() if chance == max(table.values())]
    assume(size > 1 and len(best) < 50)
    (found,) = values(model, f"MAP({', '.join(f'A[{i}]' for i in range(1, size + 1))} | {condition.text})")
    assert set(found if isinstance(found, sp.FiniteSet) else [found]) == {sp.Tuple(*path) for path in best}


@quick
@given(models(symbolic=True), st.data())
def test_an_answer_in_symbols_agrees_with_the_numbers(model, data):
    x, event, condition = data.draw(quantities(model)), data.draw(events(model)), possible(data, model)
    chance, mean = values(model, f"P({event.text} | {condition.text})", f"E({x.text} | {condition.text})")
    assert chance.subs("p", P) == model.mean(event, condition)
    assert mean.subs("p", P) == model.mean(x, condition)


@quick
@given(models(), st.data())
def test_an_answer_in_pieces_agrees_with_the_numbers(model, data):
    x, y = data.draw(quantities(model)), data.draw(quantities(model))
    points = sorted(Fraction(value) for (value,) in model.table(x))
    assume(len(points) < 10)
    model.lines.append("assume real c")
    below, mean = values(model, f"P({x.text} < c)", f"E({y.text} | {x.text} = c)")
    for c in [*points, points[0] - 1, *(point + Fraction(1, 97) for point in points)]:
        at = Term("", lambda outcome, c=c: x.value(outcome) == c)
        assert below.subs("c", c) == model.mean(Term("", lambda outcome, c=c: x.value(outcome) < c))
        assert c not in points or mean.subs("c", c) == model.mean(y, at)


@settings(quick, max_examples=8)
@given(models(), st.data())
def test_the_working_ends_in_the_answer_and_is_true(model, data):
    x, event, condition = data.draw(quantities(model)), data.draw(events(model)), possible(data, model)
    for result in results(model, f"P({event.text})", f"P({event.text} | {condition.text})", f"Var({x.text})"):
        # A long fraction is followed by its rounded decimal.
        exact = [link for link in result.answer.steps[-1].lines[-1].links if isinstance(link, Value)]
        assert exact[-1].value == result.value
        assert result.answer.check().status != "refuted"
