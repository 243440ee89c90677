"""The JSON format: one object a line, for each question and each statement that fails."""

import json
from typing import Any

from symprob.render.document import Block, RenderOptions, Result


def json_line(block: Block, options: RenderOptions) -> str:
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
        from symprob.render.json_answer import step_fields, value_fields

        record |= value_fields(block.answer, options) | {"steps": step_fields(block.answer, options)}
    record |= {"verdict": None, "reason": None, "margin": None}
    if (verdict := block.verdict) is not None:
        record |= {"verdict": verdict.status, "reason": verdict.message(options.lang), "margin": verdict.margin}
    # A lone surrogate, as in a file's name that is not UTF-8, has to stay an escape.
    return json.dumps(record, ensure_ascii=False).encode("utf-8", "backslashreplace").decode() + "\n"
