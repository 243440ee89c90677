"""The process that solves and renders worksheets for the supervisor."""

import gc
import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, Any

from symprob.errors import Undefined, Unsolved, own_error
from symprob.files import time_of_change
from symprob.render import render_block
from symprob.render.document import Block, Heading, RenderOptions, Result
from symprob.sentences import sentence
from symprob.workers.resource_limits import cap_lifetime, cap_memory, cap_numbers
from symprob.workers.supervisor import VERDICTS, Job, RenderedBlock

if TYPE_CHECKING:
    from symprob.checking import Verdict
    from symprob.derivation.answer import Answer
    from symprob.worksheet.syntax.source import WorksheetPart

Send = Callable[[dict[str, Any]], None]


def serve() -> None:
    """Answer each job on standard input."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cap_lifetime()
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
    jobs: SimpleQueue[str] = SimpleQueue()
    Thread(target=_receive_jobs, args=(jobs,), daemon=True).start()
    while True:
        _run_job(Job(**json.loads(jobs.get())), send)
        send({"done": True})


def _receive_jobs(jobs: SimpleQueue[str]) -> None:
    """Pass the jobs on. The input ends with the supervisor, and then so does this process, whatever it is doing."""
    for line in sys.stdin:
        jobs.put(line)
    os._exit(0)


@dataclass
class _Reporter:
    """Tells the supervisor what the worker is about to do, which starts the time limit again."""

    job: Job
    send: Send
    line: int = 0

    def starting(self, source: "WorksheetPart") -> None:
        self.line = source.line
        self.send({"line": self.line, "checking": False})

    def checked(self, outcomes: Sequence["Answer | Undefined"]) -> "Verdict":
        from symprob.checking import QUICK, THOROUGH
        from symprob.worksheet.verdicts import unfinished_verdict, verdict_on

        if cause := dict(self.job.unchecked).get(self.line):
            verdict = unfinished_verdict(self.job.error(cause))
        else:
            self.send({"line": self.line, "checking": True})
            verdict = verdict_on(outcomes, THOROUGH if self.job.check == "thorough" else QUICK)
        self.send({"line": self.line, "checking": False})
        return verdict


def _run_job(job: Job, send: Send) -> None:
    from symprob.worksheet import run_worksheet
    from symprob.worksheet.data_files import tables_named
    from symprob.worksheet.folders import Folders

    for table in tables_named(job.text, Folders(Path(job.folder), job.allowed)):
        send({"table": str(table), "changed": time_of_change(table)})
    options, progress = RenderOptions(**job.options), _Reporter(job, send)
    parts = run_worksheet(
        job.text,
        job.file,
        Path(job.folder),
        progress.starting,
        (job.resumed, job.error(job.stopped) if job.stopped else None),
        allowed=job.allowed,
        checker=None if job.check == "none" else progress.checked,
    )
    earlier: list[Block] = []
    for source, block in parts:
        earlier = [] if isinstance(block, Heading) else earlier
        if source.line >= job.resumed and job.attempt is not None:
            send(asdict(_marked_attempt(block, job.attempt, options.lang)))
            return
        if source.line >= job.resumed:
            try:
                piece = _render_piece(block, job, options, earlier)
            except Exception as fault:
                # Steps and digits are worked out only now, so they can fail now.
                block = Result(source.text, job.file, source.line, error=own_error(fault), source_line=source.text)
                piece = _render_piece(block, job, options, earlier)
            if isinstance(block, Result):
                piece = replace(piece, error_line=block.error_line, column=block.column)
            send(asdict(replace(piece, line=source.line)))
        earlier.append(block)


def _marked_attempt(block: Block, attempt: str, lang: str) -> RenderedBlock:
    """Whether the attempt at a question is `right` or `wrong`, or else why that cannot be told."""
    from symprob.worksheet.marking.attempts import matches

    try:
        if not isinstance(block, Result):
            raise Unsolved("attempts.no_question")
        if block.error and not isinstance(block.error, Undefined):
            raise block.error
        return RenderedBlock("", "right" if matches(block.answer, attempt) else "wrong")
    except Exception as fault:
        error = own_error(fault)
        return RenderedBlock(error.message(lang), error.status)


def _render_piece(block: Block, job: Job, options: RenderOptions, earlier: list[Block]) -> RenderedBlock:
    only_verdicts = job.check == "thorough"
    if not isinstance(block, Result):
        return RenderedBlock("" if only_verdicts else render_block(block, job.format, options, earlier))
    if only_verdicts and block.verdict is not None:
        text = (
            render_block(block, "json", options)
            if job.format == "json"
            else _verdict_report(block, block.verdict, options)
        )
        return RenderedBlock(text, block.verdict.status)
    complaint = render_block(block, "text", options) if block.status in ("invalid", "unsolved") else ""
    return RenderedBlock(render_block(block, job.format, options, earlier), block.status, complaint)


def _verdict_report(result: Result, verdict: "Verdict", options: RenderOptions) -> str:
    if result.answer is not None:
        claim = result.answer.render("text", lang=options.lang, steps="none", digits=options.digits).strip()
    elif result.status == "undefined":
        claim = sentence("command.no_answer", options.lang).format(question=result.question)
    else:
        claim = result.question
    name = sentence(VERDICTS[verdict.status], options.lang)
    return f"{result.file}:{result.line}: {name}: {claim}\n    {verdict.message(options.lang)}\n"
