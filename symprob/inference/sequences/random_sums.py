"""Sums of a random number of independent terms: their moments, generating functions and named laws."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, applied, filled_in, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import pieces_in, pieces_with_ranges
from symprob.exact.derivative import linear_slope
from symprob.exact.infinities import NOT_FINITE, is_finite_throughout
from symprob.exact.logic import all_of, compare, conjuncts, substituted
from symprob.exact.tidy import tidy
from symprob.families.distribution import Family
from symprob.inference.rules.compounds import marginalise_parameter
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import ranges_with_supports
from symprob.inference.rules.reductions import Reduction
from symprob.inference.sequences.blocks import replace_aggregates
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf, finite_formula, where_finite
from symprob.model.open_moments import have_unnamed_law
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, outermost, sequences_in
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.model.written_out import as_variables


def _count_and_term(problem: Problem, total: sp.Expr) -> tuple[Variable, sp.Expr] | None:
    """N and X₁, if it is the sum of N independent copies that are independent of N, and nothing is given."""
    if problem.has_evidence or not isinstance(total, SumOfTerms) or total.lone_term is None or total.low != 1:
        return None
    count, copies, first = total.high, total.body.copies, SequenceTerm(total.body.sequence, 1)
    if not (isinstance(count, Variable) and copies.length in (count, sp.oo)):
        return None
    if not copies.replacement or variables_in(*copies.law.parameters) or sequences_in(*ancestry([count])):
        return None
    is_count = count.is_integer and ranges_with_supports(problem, count).holds(compare(count, ">=", 0))
    # A length with no named law is a count by its declaration.
    is_count = is_count or (copies.length == count and have_unnamed_law([count]))
    return (count, as_variables({first})[0][first]) if is_count else None


def moment_of_random_sum(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """E(S) = E(N)E(X) and Var(S) = E(N)Var(X) + Var(N)E(X)²."""
    (total,) = question.targets
    if (parts := _count_and_term(problem, total)) is None:
        return None
    (count, term), is_variance = parts, isinstance(question, VarianceOf)
    asked: list[Question[sp.Expr]] = [MeanOf(count), MeanOf(term)]
    asked += [VarianceOf(count), VarianceOf(term)] if is_variance else []
    found = [problem.solve(moment) for moment in asked]
    if sp.Tuple(*(moment.value for moment in found)).has(sp.Piecewise, *NOT_FINITE):
        return None
    value = sp.factor(_combined(*(moment.value for moment in found)))

    def working() -> Iterator[Step | Derived[Any]]:
        mean, variance = (applied(name, problem.show(total), given=count) for name in ("E", "Var"))
        yield from (_given_count(problem, total, count, moment) for moment in asked[1::2])
        yield from found[::2]
        if is_variance:
            key, links = "rules.total_variance", [applied("E", variance) + applied("Var", mean)]
            links.append(applied("E", count * found[3].value) + applied("Var", count * found[1].value))
        else:
            key, links = "rules.total_expectation", [applied("E", mean), applied("E", count * found[1].value)]
        numbers = [show(moment.value) for moment in found]
        of_count = [x.head(problem) if count in x.targets else n for x, n in zip(asked, numbers, strict=True)]
        links += [] if {0, 1} & {moment.value for moment in found[1::2]} else [_combined(*of_count)]
        yield step(key, chain(question.head(problem), *links, _combined(*numbers), value))

    return Derived(value, working)


def _given_count(problem: Problem, total: sp.Expr, count: Variable, moment: Question[sp.Expr]) -> Derived[sp.Expr]:
    """E(S | N) = N E(X₁) or Var(S | N) = N Var(X₁), from that moment of a term."""
    each, head = problem.solve(moment), moment.written([problem.show(total)], [], show(count))
    line = chain(head, show(count) * moment.head(problem), count * each.value)
    key = "sequences.given_count" if isinstance(moment, MeanOf) else "sequences.variance_given_count"
    return each.then(count * each.value, lambda: step(key, line, count=count))


def covariance_with_count(problem: Problem, question: CovarianceOf) -> Derived[sp.Expr] | None:
    """Cov(N, S) = E(X)Var(N), if both factors are finite."""
    total, other = sorted(question.targets, key=lambda target: isinstance(target, Variable))
    if (parts := _count_and_term(problem, total)) is None or parts[0] != other:
        return None
    count, term = parts
    mean, variance = problem.solve(MeanOf(term)), problem.solve(VarianceOf(count))
    if sp.Tuple(mean.value, variance.value).has(sp.Piecewise, *NOT_FINITE):
        return None
    value = sp.factor(mean.value * variance.value)

    def working() -> Iterator[Step | Derived[Any]]:
        given, each = applied("E", problem.show(total), given=count), show(mean.value)
        of_count, of_square = applied("E", count), applied("E", count**2)
        of_total, of_product = problem.head("E", total), applied("E", show(count) * problem.show(total))
        yield from (_given_count(problem, total, count, MeanOf(term)), variance)
        yield step(
            "rules.total_expectation",
            chain(of_total, applied("E", given), each * of_count),
            chain(of_product, applied("E", show(count) * given), each * of_square),
        )
        links = of_product - of_count * of_total, each * (of_square - of_count**2), each * applied("Var", count)
        yield step("inference.covariance", chain(question.head(problem), *links, each * variance.value, value))

    return Derived(value, working)


def _combined(count: Any, term: Any, *variances: Any) -> Any:
    """The mean of the sum from two means or, with the two variances, its variance."""
    return variances[1] * count + term**2 * variances[0] if variances else term * count


def generating_function(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """E(b^S) = G(E(b^X)), where G is the probability generating function of N."""
    power = sp.exp(question.points[0] * question.targets[0]) if question.points else question.targets[0]
    (base, exponent), total = power.as_base_exp(), next(iter(outermost(power)), power)
    if (parts := _count_and_term(problem, total)) is None or variables_in(base, exponent / total):
        return None
    (count, term), u = parts, sp.Dummy(unused_letter(problem, question.parts, "uzw"), positive=True)
    asked = question.with_parts([substituted(part, {total: term}) for part in question.parts])
    each, outer = problem.solve(asked), _pgf_of_count(problem, count, u)
    # The series in N must converge at |b|. Beyond that, its odd and even powers of a negative b both diverge.
    is_signed = not is_finite_throughout(outer.value) and problem.ranges.sign(base) != 1
    if is_signed and not (base.is_Symbol and exponent == total and _may_be_one(problem, term, count)):
        return None
    is_empty = problem.ranges.reduced(compare(problem.solve(MeanOf(count)).value, "==", 0))
    pieces = []
    for piece, condition, within in pieces_with_ranges(each.value, problem.ranges):
        if piece in NOT_FINITE:
            pieces += [(sp.S.One, all_of([condition, is_empty])), (piece, condition)]
            continue
        size = piece.xreplace({base: abs(base)}) if is_signed else piece
        for formula, bound in pieces_in(outer.value):
            both = [*conjuncts(condition), _solved_bound(substituted(bound, {u: size}), power, within)]
            if is_signed and formula is sp.oo:
                pieces.append((sp.nan, all_of([*both, compare(base, "<", 0)])))
            pieces.append(
                (
                    _with_plain_exponent(tidy(formula.xreplace({u: piece}), within)),
                    all_of(problem.ranges.essential(both)),
                )
            )
    value = sp.Piecewise(*pieces)

    def working() -> Iterator[Step | Derived[Any]]:
        one, given = asked.head(problem), applied("E", problem.show(power), given=count)
        links = applied("E", given), applied("E", one**count), applied(Name("G", show(count)), one)
        yield from (each, step("sequences.product_given_count", relation(given, "=", one**count), count=count), outer)
        inner, series = finite_formula(each.value), finite_formula(outer.value)
        bounds = [bound for formula, bound in pieces_in(outer.value) if formula == series and bound.is_Relational]
        put_in = [] if sp.Tuple(inner, series).has(sp.Piecewise, sp.nan) else [filled_in(series, {u: inner})]
        line = chain(question.head(problem), *links, *put_in, where_finite(value))
        if len(bounds) == 1 and isinstance(value, sp.Piecewise) and not is_signed:
            yield step("sequences.within_radius", line, bound=filled_in(bounds[0], {u: one}))
        elif len(bounds) == 1 and value is sp.oo and each.value.is_number and each.value not in NOT_FINITE:
            yield step("sequences.beyond_radius", line, point=relation(u, "=", each.value))
        else:
            yield step("rules.total_expectation", line)

    return Derived(value, working)


def _with_plain_exponent(function: sp.Expr) -> sp.Expr:
    """exp(4s² + 2s − 6) for exp(2(s − 1)(2s + 3)), since the function is there to be differentiated."""
    is_factored = isinstance(function, sp.exp) and sum(part.is_Add for part in sp.Mul.make_args(function.exp)) > 1
    return sp.exp(sp.expand_mul(function.exp)) if is_factored and function.exp.is_polynomial() else function


def _may_be_one(problem: Problem, term: sp.Expr, count: Variable) -> bool:
    """Whether the terms are counts that are sometimes 1, and their number is of a named family."""
    if not (term.is_integer and isinstance(count.law, Family) and not count.parents):
        return False
    is_count = problem.solve(ProbabilityOf(compare(term, "<", 0))).value == 0
    return bool(is_count and problem.solve(ProbabilityOf(compare(term, "==", 1))).value != 0)


def _pgf_of_count(problem: Problem, count: Variable, u: sp.Symbol) -> Derived[sp.Expr]:
    stated = count.law.mgf(sp.log(u)) if isinstance(count.law, Family) and not count.parents else None
    found = problem.solve(MeanOf(u**count)) if stated is None else Derived(problem.ranges.refined(stated))
    # It was found for positive u, and a power series converges on both sides of 0.
    signed = sp.Dummy(u.name, real=True)
    sizes = {x: compare(abs(signed), "<", x.rhs) for x in found.value.atoms(sp.StrictLessThan) if x.lhs == u}
    line = chain(applied(Name("G", show(count)), u), applied("E", u**count), where_finite(found.value.xreplace(sizes)))
    return found.then(found.value, lambda: step("sequences.pgf_of_count", line, count=count))


def _solved_bound(bound: sp.Basic, power: sp.Expr, ranges: Assumptions) -> sp.Basic:
    """An inequality such as 3/(4 − 2t) < 1 as t < 1/2, if it is linear in the point once its fraction is cleared."""
    points = [symbol for symbol in power.free_symbols if not isinstance(symbol, Variable)]
    if not isinstance(bound := ranges.reduced(bound), sp.StrictLessThan | sp.StrictGreaterThan) or len(points) != 1:
        return bound
    gap, divisor = sp.fraction(sp.cancel(bound.gts - bound.lts))
    slope = linear_slope(gap, points[0])
    if slope is None or not (side := ranges.sign(slope * divisor)):
        return bound
    return compare(points[0], ">" if side > 0 else "<", sp.factor(points[0] - gap / slope))


def is_about_random_sum(problem: Problem, question: Question[Any]) -> bool:
    """Whether the terms occur only through one random sum."""
    nodes = set(outermost(sp.Tuple(problem.condition, *question.parts)))
    return len(nodes) == 1 and _count_and_term(problem.unconditioned, nodes.pop()) is not None


def replace_by_compound(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A random sum becomes one variable, if its law given N is of a family, and so is its average over N."""
    reduction = replace_aggregates(problem, parts)
    return reduction if reduction and marginalise_parameter(reduction.problem, reduction.targets) else None
