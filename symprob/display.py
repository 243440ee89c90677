"""How a value shows itself. The renderer knows every kind of value, so values reach it only by these late imports.

They are late also so that the command's parent process can raise errors without loading sympy.
"""

from typing import Any


def as_text(value: object, lang: str = "en") -> str:
    """A formula, or any value, on one line."""
    from symprob.render.text import inline

    return inline(value, lang)


def as_latex(value: object) -> str:
    """A formula, or any value, between dollar signs."""
    from symprob.render.latex import math

    return f"${math(value, 'en')}$"


def answer_as_document(answer: Any, format: str, **options: Any) -> str:
    from symprob.render import render_answer

    return render_answer(answer, format, **options)


def steps_as_markdown(steps: Any) -> str:
    from symprob.render import render_steps

    return render_steps(steps, "markdown")
