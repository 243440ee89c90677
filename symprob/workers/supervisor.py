"""Running worksheets in a worker process, which is replaced when a statement outlasts the time limit.

flint holds the interpreter lock, so no thread or signal handler could stop it. Messages are JSON, one a line.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, Literal, Self

from symprob.errors import Unsolved

# -P keeps a file such as random.py in the user's folder from being imported.
_WORKER = ("-P", "-c", "import sys; sys.path.append(sys.argv[1]); from symprob.workers.worker import serve; serve()")
_START_SECONDS = 120
VERDICTS = {
    "proved": "command.proved",
    "agrees numerically": "command.agrees",
    "undecided": "command.undecided",
    "refuted": "command.refuted",
}
"""The statuses of a checked piece, each with its sentence."""


@dataclass(frozen=True)
class Job:
    """A worksheet to solve and render. The `thorough` check is that of `symprob check`, which shows only verdicts.

    After a worker has ended, the next takes up the job at the line `resumed`. `stopped` is why that line has no answer,
    and `unchecked` are the lines whose checks ended a worker. Each cause is the key of a sentence.
    With an `attempt` at the question on the line `resumed`, the only block says whether that attempt is right.
    """

    text: str
    file: str
    folder: str
    allowed: list[str]
    format: str
    options: dict[str, Any]
    check: Literal["none", "quick", "thorough"]
    seconds: float
    resumed: int = 0
    stopped: str = ""
    unchecked: list[tuple[int, str]] = field(default_factory=list)
    attempt: str | None = None

    def error(self, key: str) -> Unsolved:
        return Unsolved(key, seconds=f"{self.seconds:g}")


@dataclass(frozen=True)
class RenderedBlock:
    """A rendered block, with its status if it is a result and, if it failed, its error as plain text.

    Its source starts at `line`. A fault is at `error_line` and `column`, which count from 1.
    """

    text: str
    status: str = ""
    complaint: str = ""
    line: int = 0
    error_line: int = 0
    column: int = 0


class Supervisor:
    """Keeps one worker running, with `folder` as its current folder if one is given."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self.abandoned = False

    def __enter__(self) -> Self:
        command = [sys.executable, *_WORKER, str(Path(__file__).parents[2])]
        self._worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=self._folder
        )
        self._was_idle = False
        self._messages: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=_forward_messages, args=(self._worker.stdout, self._messages), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._worker.kill()
        self._worker.wait()
        assert self._worker.stdin
        with suppress(OSError):
            self._worker.stdin.close()

    def abandon(self) -> None:
        """End the worker for good, and with it a run in another thread."""
        self.abandoned = True
        self._worker.kill()

    def run(
        self,
        job: Job,
        naming: Callable[[Path, int | None], object] = lambda table, changed: None,
        starting: Callable[[int], object] = lambda line: None,
    ) -> Iterator[RenderedBlock]:
        """The worksheet's blocks as they are rendered.

        `naming` hears of each table, and when it was last changed. `starting` hears of each line that is worked on.
        """
        while not self.abandoned:
            assert self._worker.stdin
            with suppress(OSError):
                self._worker.stdin.write(json.dumps(asdict(job)).encode() + b"\n")
                self._worker.stdin.flush()
            line, checking = 0, False
            while message := self._next_message(job.seconds if line else _START_SECONDS):
                if "done" in message:
                    self._was_idle = True
                    return
                if "checking" in message:
                    line, checking = message["line"], message["checking"]
                    starting(line)
                elif "table" in message:
                    naming(Path(message["table"]), message["changed"])
                else:
                    yield RenderedBlock(**message)
            if self.abandoned:
                return
            # The system may have ended a worker that was waiting, which is no fault of this job.
            died_idle = self._was_idle and not line
            self.__exit__()
            self.__enter__()
            if not died_idle:
                job = _resumed_job(job, line, checking=checking, late=message is None)

    def _next_message(self, seconds: float) -> dict[str, Any] | None:
        """The next message: None at the time limit, and empty if the worker has ended."""
        try:
            line = self._messages.get(timeout=seconds)
        except Empty:
            return None
        message: dict[str, Any] = json.loads(line) if line.endswith(b"\n") else {}
        return message


def _resumed_job(job: Job, line: int, *, checking: bool, late: bool) -> Job:
    """The job for the next worker, after one has died or was `late` at a line."""
    if checking:
        unchecked = [*job.unchecked, (line, "command.check_time_limit" if late else "command.check_died")]
        if line < job.resumed:
            return replace(job, unchecked=unchecked)
        return replace(job, resumed=line, stopped="", unchecked=unchecked)
    cause = "command.time_limit" if late else "command.worker_died"
    if not line or (job.stopped and job.resumed == line):
        raise job.error(cause)
    return replace(job, resumed=line, stopped=cause)


def _forward_messages(pipe: IO[bytes], messages: SimpleQueue[bytes]) -> None:
    with pipe:
        for line in pipe:
            messages.put(line)
    messages.put(b"")
