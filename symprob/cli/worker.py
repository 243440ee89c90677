"""The process that solves and renders worksheets for the supervisor."""

import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symprob.cli.caps import cap_memory, cap_numbers
from symprob.cli.supervisor import VERDICTS, Job, Piece
from symprob.errors import Undefined, Unsolved, own_error
from symprob.render import render_block
from symprob.render.document import Block, Heading, Options, Result
from symprob.sentences import sentence

if TYPE_CHECKING:
    from symprob.checking import Verdict

Send = Callable[[dict[str, Any]], None]


def serve() -> None:
    """Answer each job on standard input."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cap_memory()
    # A library that prints must not write among the messages.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def send(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=channel, flush=True)

    # Collecting garbage while sympy loads finds none, and takes a fifth of the time.
    gc.disable()
    import symprob.worksheet  # noqa: F401

    cap_numbers()
    gc.freeze()
    # Models make many objects and few cycles, so collecting as often as usual takes a third of a long chain's time.
    gc.set_threshold(50_000)
    gc.enable()
    for line in sys.stdin:
        _run(Job(**json.loads(line)), send)
        send({"done": True})


def _run(job: Job, send: Send) -> None:
    from symprob.worksheet import read

    options = Options(**job.options)
    stop, key, words = job.stopped or (0, "", {})
    stopped = (stop, Unsolved(key, **words)) if stop else None
    earlier: list[Block] = []
    for source, block in read(job.text, job.file, Path(job.folder), lambda s: send({"starting": s.line}), stopped):
        earlier = [] if isinstance(block, Heading) else earlier
        if source.line >= stop:
            try:
                piece = _rendered(block, job, options, earlier)
            except Exception as fault:
                # Steps and digits are worked out only now, so they can fail now.
                block = Result(source.text, job.file, source.line, error=own_error(fault), source_line=source.text)
                piece = _rendered(block, job, options, earlier)
            send(asdict(piece))
        earlier.append(block)


def _rendered(block: Block, job: Job, options: Options, earlier: list[Block]) -> Piece:
    if not isinstance(block, Result):
        return Piece("" if job.checking else render_block(block, job.format, options, earlier))
    claimed = block.error if isinstance(block.error, Undefined) else block.answer
    if job.checking and claimed is not None and not getattr(claimed, "figure", None):
        from symprob.checking import check

        return _checked(block, check(claimed), job.format, options)
    complaint = render_block(block, "text", options) if block.status in ("invalid", "unsolved") else ""
    return Piece(render_block(block, job.format, options, earlier), block.status, complaint)


def _checked(result: Result, verdict: "Verdict", format: str, options: Options) -> Piece:
    reason = verdict.message(options.lang)
    if format == "json":
        fields = json.loads(render_block(result, format, options))
        fields |= {"verdict": verdict.status, "reason": reason, "margin": verdict.margin}
        return Piece(json.dumps(fields, ensure_ascii=False) + "\n", verdict.status)
    if result.answer is None:
        answer = sentence("command.no_answer", options.lang).format(question=result.question)
    else:
        answer = result.answer.render("text", lang=options.lang, steps="none", digits=options.digits).strip()
    name = sentence(VERDICTS[verdict.status], options.lang)
    return Piece(f"{result.file}:{result.line}: {name}: {answer}\n    {reason}\n", verdict.status)
