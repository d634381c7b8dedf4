"""Who may talk to the server, and how much they may send."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
MAX_UPLOAD_BYTES = 10**9
MAX_BODY_BYTES = 2 * 10**6
TOO_LARGE = (
    f"An upload may be at most {MAX_UPLOAD_BYTES // 10**9} GB. Open a larger file with: somscape studio FILE"
)
HEADERS = {
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}


class Guard:
    """Passes to `app` only the requests that come from the studio's own pages.

    The token is the first part of every path. A cookie would also be sent to every other port of this machine.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        self._token = secrets.token_urlsafe(24)
        self._ticket = secrets.token_urlsafe(24)
        self.url, self.ticket_url = (f"http://{HOST}:{port}/{key}/" for key in (self._token, self._ticket))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = self._own_answer(scope) or self._app
        await app({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)

    def _own_answer(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        key, _, path = scope["path"].removeprefix("/").partition("/")
        origin = f"http://{headers.get('host')}"
        if headers.get("host") not in self._hosts or headers.get("origin", origin) != origin:
            return refusal("The studio answers only its own pages.", 403)
        if _matches(key, self._ticket):
            self._ticket = secrets.token_urlsafe(24)
            return RedirectResponse(self.url, 303)
        if not _matches(key, self._token):
            return refusal("Open the address that `somscape studio` printed: it is new at each launch.", 403)
        return _refuse_size(headers, is_upload=path == "file" or path.endswith("/score"))


def refusal(message: str, status: int = 400, **more: object) -> Response:
    """An answer whose message the page shows."""
    return JSONResponse({"message": message.encode(errors="replace").decode(), **more}, status)


def _matches(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refuse_size(headers: Headers, is_upload: bool) -> Response | None:
    if "transfer-encoding" in headers:
        return refusal("A request must state its length.", 411)
    if int(headers.get("content-length", 0)) <= (MAX_UPLOAD_BYTES if is_upload else MAX_BODY_BYTES):
        return None
    return refusal(TOO_LARGE if is_upload else f"The text is over {MAX_BODY_BYTES // 10**6} MB.", 413)
