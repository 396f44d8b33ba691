"""What keeps patient data on this machine: who may connect, what the browser may load, and what is logged."""

import logging
import re
import traceback
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from swjm_core.server.access import Access, ThisMachineOnly, TokenRequired, plain_address, refuse

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
UNKNOWN_HOST = "The dashboard does not answer to this name. Whoever starts it can add the name with --name."
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'wasm-unsafe-eval'; frame-ancestors 'none'; form-action 'self'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def safety_middleware(access: Access, address: str | None) -> list[Middleware]:
    """`address` is where the server listens, if that is known."""
    return [
        Middleware(SafeHeaders),
        Middleware(KnownHost, access.names),
        Middleware(SameOrigin),
        Middleware(TokenRequired, access.token) if access.token else Middleware(ThisMachineOnly, address),
    ]


class KnownHost:
    """Answer to loopback, the given names and the address that was connected to. Any site can point a name here."""

    def __init__(self, app: ASGIApp, names: tuple[str, ...]) -> None:
        self.app, self.names = app, {*LOOPBACK_NAMES, *map(plain_address, names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._knows(scope):
            await self.app(scope, receive, send)
        else:
            await refuse(PlainTextResponse(UNKNOWN_HOST, 400), scope, receive, send)

    def _knows(self, scope: Scope) -> bool:
        name, server = host_name(Headers(scope=scope).get("host", "")), scope.get("server")
        return name in self.names or bool(name and server and name == plain_address(server[0]))


def host_name(host: str) -> str:
    """The name or address in a Host header, without the port. Empty if it is malformed."""
    found = re.fullmatch(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?", host, re.ASCII)
    return plain_address(found[1]) if found and int((found[2] or ":0")[1:]) < 2**16 else ""


class SameOrigin:
    """Refuse whatever another site's page sends. Streamlit would look up this machine's public address to decide."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_same_origin(Headers(scope=scope)):
            await self.app(scope, receive, send)
        else:
            await refuse(PlainTextResponse("Requests from other sites are refused.", 403), scope, receive, send)


def _is_same_origin(headers: Headers) -> bool:
    try:
        return "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")
    except ValueError:
        return False


class SafeHeaders:
    """Tell the browser to load nothing from elsewhere, and to keep no copy of a download in its cache."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if scope["path"].startswith("/media/"):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        await self.app(scope, receive, send_with_headers)


def keep_data_out_of_logs() -> None:
    """Log where an error arose and its type, but never its message, which may quote a patient's values."""
    make_record = logging.getLogRecordFactory()

    def make_safe_record(*args: object, **kwargs: object) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.exc_info and (error := record.exc_info[1]):
            frames = "".join(traceback.format_tb(error.__traceback__))
            record.msg, record.args, record.exc_info = "%s (message withheld)\n%s", (type(error).__name__, frames), None
        return record

    logging.setLogRecordFactory(make_safe_record)
