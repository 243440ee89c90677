"""The JSON format: one object a line, for each question and each statement that fails."""

import json
from typing import Any

from symprob.render.document import Block, Options, Result


def line(block: Block, options: Options) -> str:
    """A result's line; other blocks have none."""
    if not isinstance(block, Result):
        return ""
    record: dict[str, Any] = {
        "file": block.file,
        "line": block.line,
        "question": block.question,
        "status": block.status,
    }
    record["message"] = block.error.message(options.lang) if block.error else None
    record |= {"exact": None, "latex": None, "sympy": None, "decimal": None, "steps": []}
    if block.answer is not None and not options.questions_only:
        from symprob.render.records import steps_of, value_of

        record |= value_of(block.answer, options) | {"steps": steps_of(block.answer, options)}
    record |= {"verdict": None, "reason": None, "margin": None}
    if (verdict := block.verdict) is not None:
        record |= {"verdict": verdict.status, "reason": verdict.message(options.lang), "margin": verdict.margin}
    # A lone surrogate, as in a file's name that is not UTF-8, has to stay an escape.
    return json.dumps(record, ensure_ascii=False).encode("utf-8", "backslashreplace").decode() + "\n"
