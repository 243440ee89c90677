"""What the page asks of the server: solutions, marks, documents, examples, and a place for its tables."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from symprob import limits
from symprob.errors import Invalid, SymprobError, Unsolved
from symprob.files import write_atomically
from symprob.render import formats
from symprob.render.document import RenderOptions
from symprob.render.pdf import compile_pdf
from symprob.sentences import languages
from symprob.tables.decoding import decoded
from symprob.web.workers import Workers
from symprob.workers.supervisor import Job, RenderedBlock

GALLERY = Path(__file__).with_name("gallery")
_STATIC = Path(__file__).with_name("static")
_SOLUTION_STYLES = Path(formats.__file__).with_name("templates") / "sheet.css"
_PLAIN_FILE_NAME = re.compile(r'[^.~/\\:"\x00-\x1f][^/\\:"\x00-\x1f]{0,119}')


@dataclass(frozen=True)
class Page:
    """The server's side of the page. A request's body is a worksheet or a file, and its query holds the options."""

    workers: Workers
    seconds: float

    def application(self, prefix: str) -> Starlette:
        routes = [
            Route("/solve", self.solve, methods=["POST"]),
            Route("/mark", self.mark, methods=["POST"]),
            Route("/download", self.download, methods=["POST"]),
            Route("/decode", _decode, methods=["POST"]),
            Route("/tables", self.tables, methods=["GET", "PUT", "DELETE"]),
            Route("/gallery", _gallery),
            Route("/sheet.css", lambda request: FileResponse(_SOLUTION_STYLES)),
            Mount("/", StaticFiles(directory=_STATIC, html=True)),
        ]
        return Starlette(routes=[Mount(prefix, routes=routes)], exception_handlers={SymprobError: _complaint})

    async def solve(self, request: Request) -> Response:
        """The solution as it is found, one JSON object a line. With `line`, it goes on after a stop at that line."""
        job = await self._job(request, "html")
        if line := _line(request):
            job = replace(job, resumed=line, stopped="web.stopped")

        async def messages() -> AsyncIterator[str]:
            try:
                async with aclosing(self.workers.run(job, request.is_disconnected)) as reports:
                    async for progress in reports:
                        message = {"working": progress} if isinstance(progress, int) else asdict(progress)
                        yield json.dumps(message) + "\n"
            except SymprobError as error:
                yield json.dumps({"failure": error.message(_language(request))}) + "\n"

        return StreamingResponse(messages(), media_type="application/x-ndjson")

    async def mark(self, request: Request) -> Response:
        """Whether the `attempt` at the question on a `line` is right."""
        attempt = request.query_params.get("attempt", "")
        job = replace(await self._job(request, "text"), resumed=_line(request), attempt=attempt)
        if not (blocks := await self._blocks(job, request)):
            raise Unsolved("attempts.no_question")
        return JSONResponse({"status": blocks[0].status, "reason": blocks[0].text})

    async def download(self, request: Request) -> Response:
        """The whole document, in the format of a `suffix`."""
        suffix = request.query_params.get("suffix", "")
        job = await self._job(request, formats.format_of_path(f"solution.{suffix}"))
        pieces = [block.text for block in await self._blocks(job, request)]
        document = formats.assemble_document(pieces, job.format, RenderOptions(**job.options))
        content = await asyncio.to_thread(compile_pdf, document) if suffix == "pdf" else document.encode()
        return Response(content, media_type="application/octet-stream")

    async def tables(self, request: Request) -> Response:
        """The names of the dropped tables, after adding or removing the one with a `name`."""
        if request.method in ("PUT", "DELETE"):
            name = request.query_params.get("name", "")
            if not _PLAIN_FILE_NAME.fullmatch(name):
                raise Invalid("web.table_name", file=name)
            if request.method == "PUT":
                write_atomically(self.workers.tables / name, await request.body())
            else:
                (self.workers.tables / name).unlink(missing_ok=True)
        return JSONResponse(sorted(path.name for path in self.workers.tables.iterdir()))

    async def _job(self, request: Request, format: str) -> Job:
        text = (await _worksheet_bytes(request)).decode(errors="replace")
        options = {"lang": _language(request), "steps": request.query_params.get("steps", "full")}
        checked = asdict(RenderOptions(**options))  # type: ignore[arg-type]
        return Job(text, "", str(self.workers.tables), [], format, checked, "quick", self.seconds)

    async def _blocks(self, job: Job, request: Request) -> list[RenderedBlock]:
        reports = self.workers.run(job, request.is_disconnected)
        return [progress async for progress in reports if isinstance(progress, RenderedBlock)]


async def _worksheet_bytes(request: Request) -> bytes:
    if len(body := await request.body()) > limits.WORKSHEET_BYTES:
        raise Invalid("worksheet.too_long", limit=str(limits.WORKSHEET_BYTES))
    return body


async def _decode(request: Request) -> Response:
    """The text of a worksheet file, in whichever encoding the command would read."""
    body = await _worksheet_bytes(request)
    return PlainTextResponse(decoded(body) if body else "")


def _gallery(request: Request) -> Response:
    """The examples, without the answers that they carry for the tests. Each is headed `--- Topic: title`."""
    text = re.sub(r" *#=.*", "", (GALLERY / f"{_language(request)}.prob").read_text("utf-8"))
    examples = re.findall(r"(?ms)^--- (.*?): (.*?)\n(.*?)\n*(?=^---|\Z)", text)
    return JSONResponse(
        [{"topic": topic, "title": title, "text": f"--- {title}\n{body}\n"} for topic, title, body in examples]
    )


def _language(request: Request) -> str:
    lang = request.query_params.get("lang", "en")
    return lang if lang in languages() else "en"


def _line(request: Request) -> int:
    if not re.fullmatch("[0-9]{1,9}", line := request.query_params.get("line", "0")):
        raise Invalid("web.bad_request")
    return int(line)


def _complaint(request: Request, error: Exception) -> Response:
    assert isinstance(error, SymprobError)
    return PlainTextResponse(error.message(_language(request)), 400)
