"""The token and the loopback rule, on the real middleware around a stand-in app. Nothing here opens a socket."""

import asyncio

import pytest
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.routing import Mount

from swjm_core.errors import InputError
from swjm_core.server.access import Access
from swjm_core.server.guard import safety_middleware

TOKEN = "a-token-for-these-tests"
SERVER, VISITOR, LOCAL = "192.0.2.1", "192.0.2.9", "127.0.0.1"


async def inner(scope, receive, send):
    if scope["type"] == "websocket":
        await send({"type": "websocket.accept"})
    else:
        await PlainTextResponse("patients")(scope, receive, send)


def guarded(token=TOKEN, names=(), address=None):
    return Starlette(routes=[Mount("", inner)], middleware=safety_middleware(Access(token, names), address))


def call(app, path="/", kind="http", body=None, ends=(SERVER, VISITOR), **headers):
    """The status and headers of the answer. An accepted WebSocket counts as 101, and a declined one as 403."""
    headers, sent = {"host": f"{ends[0]}:8501"} | headers, []
    path, _, query = path.partition("?")
    scope = {"type": kind, "path": path, "query_string": query.encode(), "scheme": "http"}
    scope |= {"method": "GET" if body is None else "POST", "server": (ends[0], 8501), "client": (ends[1], 5)}
    scope["headers"] = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]

    async def receive():
        return {"type": "http.request", "body": body or b""}

    async def send(message):
        sent.append(message)

    asyncio.run(app(scope, receive, send))
    status = {"websocket.accept": 101, "websocket.close": 403}.get(sent[0]["type"]) or sent[0]["status"]
    return status, Headers(raw=sent[0].get("headers", []))


def sign_in(app, **headers):
    status, answer = call(app, "/sign-in", body=f"token={TOKEN}".encode(), **headers)
    assert (status, answer["location"]) == (303, "/")
    return answer["set-cookie"]


@pytest.mark.parametrize(("kind", "refused", "served"), [("http", 401, 200), ("websocket", 403, 101)])
def test_signing_in_opens_pages_and_the_websocket(kind, refused, served):
    app = guarded()
    assert call(app, kind=kind)[0] == refused
    assert call(app, kind=kind, ends=(LOCAL, LOCAL))[0] == refused
    assert call(app, kind=kind, cookie=sign_in(app).split(";")[0])[0] == served
    assert call(app, kind=kind, authorization=f"Bearer {TOKEN}")[0] == served


def test_the_cookie_is_guarded_and_is_not_the_token():
    app = guarded()
    cookie = sign_in(app)
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert TOKEN not in cookie
    assert "Secure" not in cookie
    assert "Secure" in sign_in(app, origin=f"https://{SERVER}:8501")
    assert call(guarded(), cookie=cookie.split(";")[0])[0] == 401, "A restart signs everybody out."


@pytest.mark.parametrize("wrong", ["", TOKEN[:-1], TOKEN + "x", TOKEN.upper(), "é" * 20, "%ff", "x" * 5000])
def test_a_wrong_token_opens_nothing(wrong):
    app = guarded()
    status, headers = call(app, "/sign-in", body=f"token={wrong}".encode())
    assert status == (413 if len(wrong) > 1000 else 401)
    assert "set-cookie" not in headers
    assert call(app, authorization=f"Bearer {wrong}", cookie=f"swjm-8501={wrong}")[0] == 401


def test_the_token_is_not_taken_from_an_address_which_logs_would_keep():
    assert call(guarded(), f"/?token={TOKEN}")[0] == 401
    assert "set-cookie" not in call(guarded(), f"/sign-in?token={TOKEN}")[1]


@pytest.mark.parametrize(
    ("host", "status"),
    [("Ward.example", 200), (SERVER, 200), ("[::1]:80", 200), ("other.example", 400), ("x@ward.example", 400)],
)
def test_the_token_does_not_lift_the_host_check(host, status):
    assert call(guarded(names=("ward.example",)), host=host, authorization=f"Bearer {TOKEN}")[0] == status


@pytest.mark.parametrize("kind", ["http", "websocket"])
def test_the_token_does_not_lift_the_origin_check(kind):
    assert call(guarded(), kind=kind, origin="http://other.example", authorization=f"Bearer {TOKEN}")[0] == 403


@pytest.mark.parametrize(
    ("address", "ends", "status"),
    [
        (LOCAL, (LOCAL, LOCAL), 200),
        (None, ("::ffff:127.0.0.1", "::ffff:127.0.0.1"), 200),
        (None, (SERVER, VISITOR), 403),  # another server was told to listen on a network
        (LOCAL, (LOCAL, VISITOR), 403),  # a proxy has named its visitor
        ("0.0.0.0", (LOCAL, LOCAL), 403),
    ],
)
def test_without_a_token_only_this_machine_is_served(address, ends, status):
    app = guarded("", address=address)
    assert call(app, ends=ends, host="localhost")[0] == status
    assert call(app, kind="websocket", ends=ends, host="localhost")[0] == (101 if status == 200 else 403)


@pytest.mark.parametrize("token", ["", "hunter2", "é" * 20])
def test_a_weak_token_is_refused(token):
    with pytest.raises(InputError, match="SWJM_TOKEN must be 16"):
        Access.from_environment({"SWJM_TOKEN": token})
