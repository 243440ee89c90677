"""An integrand that is called odd, even or symmetric is shown whole on the line before."""

import pytest

from symprob.worksheet import blocks
from tests.render.sheets import rendered

LAPLACE = "X ~ Density(x, exp(-2*abs(x)), x ∈ R)"


@pytest.mark.parametrize(
    ("model", "question", "integral", "kind"),
    [
        (LAPLACE, "E(X)", "∫_{−∞}^∞ xe^(−2|x|) dx", "odd"),
        (LAPLACE, "E(X^2)", "∫_{−∞}^∞ x²e^(−2|x|) dx", "an even"),
        (LAPLACE, "E(X*abs(X))", "∫_{−∞}^∞ x|x|e^(−2|x|) dx", "odd"),
        ("X ~ Uniform(0, 1)", "E(abs(X - 1/2))", "∫_0^1 |x − 1/2| dx", "symmetric"),
    ],
)
def test_symmetry_follows_the_unsplit_integral(tmp_path, model, question, integral, kind):
    sheet = tmp_path / "sheet.prob"
    sheet.write_text(f"{model}\n{question}\n", "utf-8")
    before, reason, _ = rendered(list(blocks(sheet)), "text").partition(f"The integrand is {kind}")
    assert reason
    assert before.splitlines()[-2].endswith(integral)
    assert "dx + ∫" not in before
