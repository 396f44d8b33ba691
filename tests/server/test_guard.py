"""The guards, on a server started here. Every connection goes to that server; only the headers differ."""

import http.client
import logging
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from swjm_core.server.guard import keep_data_out_of_logs

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def get(server, path="/", **headers):
    with closing(http.client.HTTPConnection(urlsplit(server).netloc, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response


def test_pages_may_load_nothing_from_elsewhere(server):
    response = get(server)
    assert response.status == 200
    policy = response.getheader("Content-Security-Policy")
    assert policy.startswith("default-src 'self'")
    assert "frame-ancestors 'none'" in policy


@pytest.mark.parametrize(("host", "status"), [("localhost:1", 200), ("other.invalid", 400), ("localhost.invalid", 400)])
def test_only_loopback_names_are_served(server, host, status):
    assert get(server, Host=host).status == status


def test_websocket_opens_for_the_dashboards_own_page(server):
    assert get(server, "/_stcore/stream", Origin=server, **UPGRADE).status == 101


@pytest.mark.parametrize("origin", ["http://localhost:1", "http://127.0.0.1:1"])
def test_another_pages_requests_are_refused(server, origin):
    """Streamlit by itself trusts any page on this machine, whatever its port."""
    assert get(server, Origin=origin).status == 403
    assert get(server, "/_stcore/stream", Origin=origin, **UPGRADE).status == 403


@pytest.mark.parametrize("origin", ["http://other.invalid", "null", "http://["])
def test_foreign_and_malformed_origins_are_refused(server, origin):
    assert get(server, Origin=origin).status == 403


def test_an_errors_message_stays_out_of_the_log(caplog):
    factory, patient = logging.getLogRecordFactory(), "K017"
    keep_data_out_of_logs()
    try:
        {}[patient]
    except KeyError:
        logging.getLogger("swjm").exception("Failed on %s", patient)
    finally:
        logging.setLogRecordFactory(factory)
    assert "KeyError" in caplog.text
    assert "test_guard.py" in caplog.text
    assert patient not in caplog.text
