"""Who may use the server. Other users of the machine can reach its port, and so can any site open in the browser."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from symprob import limits
from symprob.errors import Invalid

_SAFETY_HEADERS = {
    # Figures carry their styles in attributes. No script runs but the page's own files.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    """Passes on a request only if its path starts with the token, its Host and Origin are ours, and it is not huge."""

    application: ASGIApp
    port: int
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        respond = self._refusal(scope["path"], Headers(scope=scope)) or self.application
        await respond(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        host = headers.get("host")
        our_host = host in (f"127.0.0.1:{self.port}", f"localhost:{self.port}")
        our_origin = headers.get("origin") in (None, f"http://{host}")
        token = path.removeprefix("/").partition("/")[0]
        if not (our_host and our_origin and secrets.compare_digest(token.encode(), self.token.encode())):
            return PlainTextResponse(Invalid("web.forbidden").message(), 403)
        # A body in chunks has no length to test.
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limits.REQUEST_BYTES:
            return PlainTextResponse(Invalid("web.too_large", limit=str(limits.REQUEST_BYTES // 10**6)).message(), 413)
        return None
