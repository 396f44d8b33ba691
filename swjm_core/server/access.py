"""Who may use the dashboard: this machine alone, or whoever holds the access token."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from ipaddress import IPv6Address, ip_address
from urllib.parse import parse_qs

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from swjm_core.errors import InputError

TOKEN_VARIABLE = "SWJM_TOKEN"
NAMES_VARIABLE = "SWJM_NAMES"
SIGN_IN = "/sign-in"
TOKEN_LENGTHS = range(16, 257)
LONGEST_FORM = 1024
NOT_SHARED = "This dashboard is not shared. To serve other machines, start it with `swjm --host`, which adds a token."
NO_STORE = {"Cache-Control": "no-store"}


@dataclass(frozen=True)
class Access:
    token: str = field(default="", repr=False)
    names: tuple[str, ...] = ()  # by which visitors know this machine, beside its addresses

    @classmethod
    def from_environment(cls, variables: Mapping[str, str] = os.environ) -> "Access":
        token = variables.get(TOKEN_VARIABLE, "").strip()
        if TOKEN_VARIABLE in variables and not (
            len(token) in TOKEN_LENGTHS and token.isascii() and token.isprintable()
        ):
            raise InputError(
                f"{TOKEN_VARIABLE} must be {TOKEN_LENGTHS[0]} to {TOKEN_LENGTHS[-1]} ASCII characters. "
                "Make it long and random, or unset it to have one generated."
            )
        return cls(token, tuple(variables.get(NAMES_VARIABLE, "").lower().replace(",", " ").split()))


def plain_address(host: str) -> str:
    """One spelling for each IP address, also where IPv6 wraps an IPv4 one. A name is only put in lower case."""
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return host.lower()
    return str(address.ipv4_mapped or address if isinstance(address, IPv6Address) else address)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(plain_address(host)).is_loopback
    except ValueError:
        return host.lower() == "localhost"


async def refuse(response: Response, scope: Scope, receive: Receive, send: Send) -> None:
    """Send the response or, to a WebSocket, decline the handshake."""
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    else:
        await response(scope, receive, send)


class ThisMachineOnly:
    """Without a token, both ends of a connection must be loopback, whichever server was told to listen where.

    `address` is where the server listens, if that is known. Beyond loopback, nobody at all is served.
    """

    def __init__(self, app: ASGIApp, address: str | None) -> None:
        self.app, self.exposed = app, bool(address and not is_loopback(address))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        local = all(end and is_loopback(end[0]) for end in (scope.get("server"), scope.get("client")))
        if scope["type"] == "lifespan" or (local and not self.exposed):
            await self.app(scope, receive, send)
        else:
            await refuse(PlainTextResponse(NOT_SHARED, 403), scope, receive, send)


class TokenRequired:
    """Every request needs the token as a bearer header, or the cookie that signing in with it gives.

    The token travels in a form's body, never in a request's address, so no server or proxy logs it.
    The cookie is a secret of its own, which dies with the process.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token, self.ticket = app, token, secrets.token_urlsafe(32)
        self.page = files("swjm_core.server").joinpath("sign_in.html").read_text(encoding="utf-8")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] == SIGN_IN:
            response = await self._sign_in(Request(scope, receive))
            await response(scope, receive, send)
        elif scope["type"] == "lifespan" or self._admits(HTTPConnection(scope)):
            await self.app(scope, receive, send)
        else:
            await refuse(self._form(401), scope, receive, send)

    def _admits(self, connection: HTTPConnection) -> bool:
        ticket = connection.cookies.get(_cookie_name(connection), "")
        return _same(ticket, self.ticket) or _same(connection.headers.get("authorization", ""), f"Bearer {self.token}")

    async def _sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            return self._form(200)
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > LONGEST_FORM:
                return self._form(413, wrong=True)
        if not _same(parse_qs(body.decode("latin-1")).get("token", [""])[0].strip(), self.token):
            return self._form(401, wrong=True)
        response = RedirectResponse("/", 303, NO_STORE)
        # Behind a proxy this server speaks plain HTTP, but the origin tells what the browser speaks.
        secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
        response.set_cookie(_cookie_name(request), self.ticket, httponly=True, samesite="strict", secure=secure)
        return response

    def _form(self, status: int, wrong: bool = False) -> Response:
        page = self.page.replace('role="alert" hidden', 'role="alert"') if wrong else self.page
        return HTMLResponse(page, status, NO_STORE | ({"WWW-Authenticate": "Bearer"} if status == 401 else {}))


def _cookie_name(connection: HTTPConnection) -> str:
    """Browsers share cookies between ports, so two dashboards on one machine would overwrite each other's."""
    return f"swjm-{connection.url.port or 'access'}"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
