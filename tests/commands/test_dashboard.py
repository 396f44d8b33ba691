"""`swjm` and its sharing options. The server listens on loopback, and every connection goes to it."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from swjm_core.cli import main
from swjm_core.commands.dashboard import choose_access, welcome
from swjm_core.server.access import Access
from tests.server.test_guard import UPGRADE

GIVEN = Access("a-token-from-the-environment")


@pytest.mark.parametrize(
    ("host", "names", "required"),
    [
        ("0.0.0.0", [], False),
        ("::", [], False),
        ("192.0.2.1", [], False),
        ("::1", ["a.example"], False),
        ("::1", [], True),
    ],
)
def test_every_way_of_sharing_has_a_token(host, names, required):
    first, second = (choose_access(host, names, required, Access()).token for _ in range(2))
    assert len(first) >= 43
    assert first != second
    assert choose_access(host, names, required, GIVEN).token == GIVEN.token


def test_loopback_alone_has_a_token_only_if_one_is_given():
    assert choose_access("127.0.0.1", [], False, Access()) == Access()
    assert choose_access("127.0.0.1", [], False, GIVEN) == GIVEN


def test_only_a_generated_token_is_shown():
    assert f"http://127.0.0.1:80/sign-in#token={GIVEN.token}" in welcome("0.0.0.0", 80, GIVEN, generated=True)
    quiet = welcome("0.0.0.0", 80, GIVEN, generated=False)
    assert GIVEN.token not in quiet + repr(GIVEN)
    assert "not encrypted" in quiet


@pytest.mark.parametrize("words", [["--name", "https://a.example"], ["--name", "a.example:443"], ["--host", ""]])
def test_a_name_must_be_bare(words, capsys):
    assert main(words) == 2
    assert f"{words[0]} takes a bare name" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("method", "path", "headers", "refused", "served"),
    [
        ("GET", "/", {}, 401, 200),
        ("GET", "/variables", {}, 401, 200),
        ("GET", "/favicon.png", {}, 401, 200),
        ("GET", "/_stcore/health", {}, 401, 200),
        ("GET", "/_stcore/host-config", {}, 401, 200),
        ("GET", "/media/none.csv", {}, 401, 404),
        ("PUT", "/_stcore/upload_file/session/file", {}, 401, 403),  # Streamlit then misses its own cookie
        ("GET", "/_stcore/stream", UPGRADE, 403, 101),
    ],
)
def test_every_route_needs_the_token(shared_server, method, path, headers, refused, served):
    link = urlsplit(shared_server)

    def status(**more):
        with closing(http.client.HTTPConnection(link.netloc, timeout=60)) as connection:
            connection.request(method, path, headers=headers | more)
            with connection.getresponse() as response:
                return response.status

    assert status() == refused
    assert status(Authorization=f"Bearer {link.fragment.removeprefix('token=')}") == served
