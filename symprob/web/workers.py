"""A few of the command's workers, so that a slow question in one does not hold up the next edit."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from symprob.workers.supervisor import Job, RenderedBlock, Supervisor

_FIRST_WORKERS = 2
_MOST_WORKERS = 4
_POLL_SECONDS = 0.1
# A worker takes about this long to start, so a job that is no longer wanted has as long to end by itself.
_GRACE_SECONDS = 1

Progress = RenderedBlock | int
"""A finished block, or the number of the line that is being worked on."""


class Workers:
    """Workers whose current folder is that of the dropped `tables`, so that a worksheet can read nothing else."""

    def __init__(self, tables: Path) -> None:
        self.tables = tables
        # A worker ends with the thread that started it, and these threads last.
        self._threads = ThreadPoolExecutor(_MOST_WORKERS)
        self._vacancies = asyncio.Semaphore(_MOST_WORKERS)
        self._idle: list[Supervisor] = []
        self._busy: set[Supervisor] = set()

    def __enter__(self) -> Self:
        self._idle = [self._started() for _ in range(_FIRST_WORKERS)]
        return self

    def __exit__(self, *exception: object) -> None:
        for supervisor in (*self._idle, *self._busy):
            supervisor.abandon()
            supervisor.__exit__()
        self._threads.shutdown()

    def _started(self) -> Supervisor:
        return Supervisor(self.tables).__enter__()

    async def run(self, job: Job, is_unwanted: Callable[[], Awaitable[bool]]) -> AsyncGenerator[Progress]:
        """The job's progress, until it ends or is no longer wanted."""
        await self._vacancies.acquire()
        supervisor = self._idle.pop() if self._idle else self._started()
        self._busy.add(supervisor)
        loop, reports = asyncio.get_running_loop(), asyncio.Queue[Progress | None]()

        def report(progress: Progress) -> None:
            loop.call_soon_threadsafe(reports.put_nowait, progress)

        def work() -> None:
            for block in supervisor.run(job, starting=report):
                report(block)

        def finish(_: object) -> None:
            self._release(supervisor)
            reports.put_nowait(None)

        def end_if_still_working() -> None:
            if not working.done():
                supervisor.abandon()

        working = loop.run_in_executor(self._threads, work)
        working.add_done_callback(finish)
        try:
            while not await is_unwanted():
                try:
                    async with asyncio.timeout(_POLL_SECONDS):
                        progress = await reports.get()
                except TimeoutError:
                    continue
                if progress is None:
                    working.result()
                    return
                yield progress
        finally:
            loop.call_later(_GRACE_SECONDS, end_if_still_working)

    def _release(self, supervisor: Supervisor) -> None:
        """Make a worker the next to be used, as its caches are warm; one that was ended is replaced, and comes last."""
        self._busy.remove(supervisor)
        if supervisor.abandoned:
            supervisor.__exit__()
            self._idle.insert(0, self._started())
        else:
            self._idle.append(supervisor)
        self._vacancies.release()
