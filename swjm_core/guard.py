"""What keeps patient data on this machine: who may connect, what the browser may load, and what is logged."""

import logging
import traceback
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("localhost", "127.0.0.1")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'wasm-unsafe-eval'; frame-ancestors 'none'; form-action 'self'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def safety_middleware() -> list[Middleware]:
    return [
        Middleware(TrustedHostMiddleware, allowed_hosts=LOOPBACK_NAMES),
        Middleware(SameOrigin),
        Middleware(SafeHeaders),
    ]


class SameOrigin:
    """Refuse whatever another site's page sends. Streamlit would look up this machine's public address to decide."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_same_origin(Headers(scope=scope)):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse("Requests from other sites are refused.", 403)(scope, receive, send)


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
