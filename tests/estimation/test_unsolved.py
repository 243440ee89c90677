"""Questions that have answers which the methods would get wrong, and so are left unsolved."""

import pytest

import symprob


@pytest.mark.parametrize(
    "worksheet",
    [
        "X ~ Exponential(r)\nY = min(X, 2)\nobserve Y = 2\nlikelihood(r)",
        "U ~ Uniform(-1, 2)\nMAP(max(U, 0))",
        "C ~ Bernoulli(1/2)\nX ~ if C = 1 then Uniform(0, t) else Uniform(t, 3t)\nobserve X = 2\nMLE(t)",
        "X ~ Uniform(t - 1, t + 1)\nobserve X = [-0.5, 0.2]\nMLE(if t > 0 then t + 1 else t)",
        "X, Y ~ Poisson(r)\nobserve X + Y = 3\nMOM(r)",
        "D[1..3] ~ Exponential(r)\nobserve any(D = 2)\nMLE(r)",
        "X ~ Exponential(r)\nobserve X^2 = 4, X^3 = 8\nMLE(r)",
        "assume p + q = 1\nX ~ {1: p, 2: q}\nfisher(p)",
        "assume a = 2b\nX ~ Poisson(a)\nY ~ Poisson(b)\nfisher(b)",
        "X ~ Normal(a, s)\nY ~ Normal(b, s)\nobserve X = [1, 2, 3]\nobserve Y = [1, 5, 9]\nMOM(s)",
        "X ~ Normal(tan(t), 1)\nobserve X = [1, 2]\nMLE(t)",
        "X ~ Uniform(t - 1, t + 1)\nobserve X = [0, 0.5]\nMLE(log(t))",
        "p ~ {0, 1/2, 1}\nX ~ Bernoulli(p)\nobserve X = sample(n)\nMAP(p)",
        "(p, q, r) ~ Dirichlet([1, 1, 1])\nMAP(p, q, r)",
    ],
)
def test_is_unsolved(worksheet: str) -> None:
    (result,) = symprob.solve(worksheet)
    assert result.status == "unsolved"
    assert result.error.key != "worksheet.internal"
