"""Figures show the right curve over the right range."""

import math
import sys

import pytest
import sympy as sp
from scipy import stats

from symprob import Invalid, solve
from symprob.derivation.answer import Answer
from symprob.derivation.figures import Tree, TreeBranch
from symprob.derivation.formula import Name, Text
from symprob.derivation.steps import Derived
from symprob.render.figures.chart_data import chart_of
from symprob.render.figures.drawing import Stroke, drawing_of
from symprob.render.text_math import box_text
from symprob.render.typeset.typesetter import Typesetter


def plotted(worksheet):
    (result,) = solve(worksheet)
    if result.error:
        raise result.error
    assert result.value is None
    assert result.answer.steps
    return result.answer


def chart(worksheet):
    return chart_of(plotted(worksheet).figure, Typesetter().small)


@pytest.mark.parametrize(
    ("law", "reference"),
    [
        ("Normal(170, 1/2)", stats.norm(170, 0.5)),
        ("Exponential(1000)", stats.expon(scale=0.001)),
        ("Gamma(1/2, rate = 1)", stats.gamma(0.5)),
        ("Uniform(100, 102)", stats.uniform(100, 2)),
        ("Cauchy(0, 1)", stats.cauchy()),
        ("Poisson(3)", stats.poisson(3)),
        ("Binomial(10, 1/3)", stats.binom(10, 1 / 3)),
        ("Binomial(10000, 1/3)", stats.binom(10000, 1 / 3)),
    ],
)
def test_a_law_is_drawn_where_its_probability_lies(law, reference):
    plot = chart(f"X ~ {law}\nplot(X)")
    (trace,), (low, high) = plot.traces, plot.window
    height = reference.pmf if trace.discrete else reference.pdf
    assert [y for _, y in trace.points] == pytest.approx([height(x) for x, _ in trace.points])
    assert reference.cdf(high) - reference.cdf(low - trace.discrete) > 0.95
    assert high - low < 3 * (reference.ppf(0.99) - reference.ppf(0.01))


def test_a_law_on_multiples_of_three_has_nothing_between_them():
    (trace,) = chart("K ~ Poisson(2)\nplot(3*K)").traces
    assert [y for _, y in trace.points] == pytest.approx([stats.poisson(2).pmf(x / 3) for x, _ in trace.points])


def test_a_tall_stem_among_many_is_kept():
    plot = chart("B ~ Bernoulli(0.1)\nD ~ Die(500)\nplot(if B = 1 then 252 else D)")
    assert max(plot.traces[0].points, key=lambda point: point[1]) == pytest.approx((252, 0.1018))


def test_a_narrow_bell_far_from_the_other_is_drawn():
    (trace,) = chart("B ~ Bernoulli(0.1)\nX ~ Normal(1234*B, 1)\nplot(X)").traces
    assert max(y for x, y in trace.points if x > 1000) == pytest.approx(0.1 * stats.norm.pdf(0))


def test_a_curve_that_leaves_the_frame_is_not_joined_across_the_gap():
    plot = chart("X ~ Cauchy(t, 1)\nobserve X = [-3000, 3000]\nplot(loglikelihood(t))")
    curves = [part for part in drawing_of(plot) if isinstance(part, Stroke) and len(part.points) > 3]
    assert len(curves) == len(plot.marks) == 2


@pytest.mark.parametrize("question", ["likelihood", "loglikelihood"])
def test_the_likelihood_of_a_large_sample_does_not_underflow(question):
    plot = chart(f"X ~ Bernoulli(theta)\nobserve X = {{1: 70000, 0: 30000}}\nplot({question}(theta))")
    top = 1 if question == "likelihood" else 70000 * math.log(0.7) + 30000 * math.log(0.3)
    assert max(plot.traces[0].points, key=lambda point: point[1]) == pytest.approx((0.7, top))
    assert [(place, box_text(label)) for place, label in plot.marks] == [(0.7, "0.7")]
    assert 0.68 < plot.window[0] < plot.window[1] < 0.72


def test_a_maximum_at_a_jump_is_marked_at_its_top():
    plot = chart("X ~ Uniform(0, b)\nobserve X = [1.2, 3.4, 2]\nplot(likelihood(b))")
    assert max(y for x, y in plot.traces[0].points if math.isclose(x, plot.marks[0][0])) == 1


def test_prior_likelihood_and_posterior_are_drawn_together():
    plot = chart("theta ~ Beta(2, 2)\nX ~ Bernoulli(theta)\nobserve X = {1: 7, 0: 3}\nplot(posterior(theta))")
    for trace, shape in zip(plot.traces, [(2, 2), (8, 4), (9, 5)], strict=True):
        wanted = [stats.beta(*shape).pdf(x) for x, _ in trace.points]
        assert [y for _, y in trace.points] == pytest.approx(wanted, abs=0.01)


def test_a_distribution_function_is_drawn_where_it_rises():
    low, high = chart("X ~ Uniform(10, 12)\nplot(cdf(X, x))").window
    assert 9 < low <= 10 < 12 <= high < 13


@pytest.mark.parametrize("question", ["plot(P(X > 1))", "plot(Y)", "plot(pdf(X, 1))", "plot(pdf(X, x) | X > 0)"])
def test_what_is_not_a_curve_is_refused(question):
    with pytest.raises(Invalid, match="plot"):
        plotted(f"X ~ Normal(0, 1)\nY ~ Normal(mu, 1)\n{question}")


@pytest.mark.parametrize("format", ["text", "latex", "html"])
def test_a_tree_keeps_its_chinese_labels(format):
    half = sp.Rational(1, 2)
    tree = Tree((TreeBranch(Text("正面"), half, (TreeBranch(Text("红球"), sp.S.One),)), TreeBranch(Text("反面"), half)))
    page = Answer(Name("a"), Derived(None), figure=tree).render(format)
    assert all(label in page for label in ("正面", "红球", "反面", "1/2"))


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_without_matplotlib_a_figure_is_sketched(monkeypatch, format):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = plotted("X ~ Die(6)\nplot(X)").render(format)
    assert "█" in page
    assert "pip install matplotlib" in page
