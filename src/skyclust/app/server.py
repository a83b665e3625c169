"""The live page over HTTP, for this machine's browser and nobody else."""

import asyncio
import base64
import hashlib
import json
import secrets
import shutil
import socket
from collections.abc import Callable
from concurrent.futures import Future
from string import Template

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from skyclust.app.desk import Answer
from skyclust.app.files import MOST_UPLOAD_BYTES, FileDesk
from skyclust.app.page import ASSETS, live_front_end
from skyclust.base.errors import InputError

LOOPBACK = "127.0.0.1"
_MOST_REQUEST_BYTES = 10**6
_HEADERS = [("Cache-Control", "no-store"), ("Referrer-Policy", "same-origin"), ("X-Content-Type-Options", "nosniff")]


def _is_secret(given: str, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class _Guard:
    """Other users of the machine lack the token. Other sites lack it too, and have the wrong Host or Origin."""

    def __init__(self, app: ASGIApp, port: int, token: str, ticket: str | None) -> None:
        self._app, self._token, self._ticket = app, token, ticket
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    def _refusal(self, request: Request) -> Response | None:
        host, given = request.headers.get("host"), request.query_params.get("token", "")
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("skyclust answers only its own page, at the address that it printed.", 403)
        if _is_secret(given, self._ticket):
            self._ticket = None
            return RedirectResponse(f"/?token={self._token}", 303)
        if not _is_secret(given, self._token):
            return PlainTextResponse("Open the whole address that `skyclust app` printed, with its token.", 403)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(Request(scope)) or self._app)(scope, receive, send)


def _json(document: object, status: int = 200) -> Response:
    return Response(json.dumps(document, separators=(",", ":"), allow_nan=False), status, media_type="application/json")


async def _response(pending: Future[Answer]) -> Response:
    if isinstance(answer := await asyncio.wrap_future(pending), bytes):
        return Response(answer, media_type="application/octet-stream")
    return _json(answer)


async def _copy_body(request: Request, write: Callable[[bytes], object], most: int) -> bool:
    """Whether it kept within the limit. One that announces more is not read at all."""
    if int(request.headers.get("content-length", 0)) > most:
        return False
    async for chunk in request.stream():
        if (most := most - len(chunk)) < 0:
            return False
        write(chunk)
    return True


def _routes(desk: FileDesk) -> list[Route]:
    script, style = live_front_end("browser")
    html = Template((ASSETS / "live.html").read_text("utf-8")).substitute(script=script, style=style)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; "
        "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'; form-action 'none'"
    )

    async def page(_: Request) -> Response:
        return HTMLResponse(html, headers={"Content-Security-Policy": policy})

    async def ask(request: Request) -> Response:
        body = bytearray()
        if not await _copy_body(request, body.extend, _MOST_REQUEST_BYTES):
            return _json({"error": "The request is too large."}, 413)
        try:
            return await _response(desk.ask(dict(json.loads(body))))
        except (ValueError, TypeError, RecursionError):
            return _json({"error": "A request must be one JSON object."}, 400)

    async def upload(request: Request) -> Response:
        path = desk.store.place_for_upload(request.query_params.get("name", ""))
        try:
            with path.open("wb") as file:
                if not await _copy_body(request, file.write, MOST_UPLOAD_BYTES):
                    return _json({"error": f"A dropped file may have up to {MOST_UPLOAD_BYTES / 1e9:g} GB."}, 413)
            return await _response(desk.submit(lambda: desk.receive(path, "for-result" in request.query_params)))
        except ClientDisconnect:
            return Response(status_code=400)
        except OSError as error:
            return _json({"error": f"Cannot keep a copy of the file: {error.strerror}."}, 507)
        finally:
            shutil.rmtree(path.parent, ignore_errors=True)

    return [Route("/", page), Route("/ask", ask, methods=["POST"]), Route("/upload", upload, methods=["POST"])]


class Server(uvicorn.Server):
    """Listens from the moment that it is made, and answers once `serve_forever` is called."""

    def __init__(self, given: str | None, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise InputError(
                f"Cannot use port {port}: it is taken or reserved. Leave --port out to get a free one."
            ) from error
        try:
            self.desk = FileDesk(given)
        except InputError:
            self._socket.close()
            raise
        port, token, ticket = self._socket.getsockname()[1], secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.address, self.first_visit = (f"http://{LOOPBACK}:{port}/?token={secret}" for secret in (token, ticket))
        """Other users can read the address that a browser is started with, so that one works only once."""
        app = Starlette(routes=_routes(self.desk), middleware=[Middleware(_Guard, port, token, ticket)])
        # An access log would hold the token.
        super().__init__(
            uvicorn.Config(app, lifespan="off", ws="none", headers=_HEADERS, log_config=None, access_log=False)
        )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.desk.ask({"kind": "cancel"})
        await super().shutdown(sockets)

    def serve_forever(self) -> None:
        try:
            self.run([self._socket])
        finally:
            self.desk.close()
