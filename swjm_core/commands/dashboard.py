"""`swjm`: start the dashboard."""

import argparse
import contextlib
import errno
import os
import secrets
import signal
import socket
import sys
import threading
import time
import webbrowser

from swjm_core.cohort.samples import app_folder
from swjm_core.errors import InputError, require_number
from swjm_core.server import startup
from swjm_core.server.access import NAMES_VARIABLE, SIGN_IN, TOKEN_VARIABLE, Access, is_loopback, plain_address
from swjm_core.server.guard import host_name

LOOPBACK = "127.0.0.1"
EVERYWHERE = {"0.0.0.0": LOOPBACK, "::": "::1"}  # each with the loopback address that it takes in
USUAL_PORTS = range(8501, 8601)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help=f"the port to listen on (default: first free from {USUAL_PORTS[0]})")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")
    parser.add_argument("--model", metavar="FILE", help="open a saved model on the clinician's pages, with no cohort")
    sharing = parser.add_argument_group(
        "sharing", f"Visitors need an access token. It is generated and shown, unless {TOKEN_VARIABLE} gives one."
    )
    sharing.add_argument(
        "--host", default=LOOPBACK, metavar="ADDRESS", help="listen on this address; 0.0.0.0 means every network"
    )
    sharing.add_argument(
        "--name", action="append", default=[], help="a name that visitors type, such as a reverse proxy's (repeatable)"
    )
    sharing.add_argument("--require-token", action="store_true", help="ask for the token on this machine too")


def run(args: argparse.Namespace) -> None:
    host = LOOPBACK if args.host == "localhost" else plain_address(args.host)
    given = Access.from_environment()
    access = choose_access(host, args.name, args.require_token, given)
    startup.serve_model(args.model)
    port = _free_port(host, args.port)
    # Flags outrank STREAMLIT_* variables, which may have been set for some other, public, app.
    flags = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "server.allowedHosts": "*",  # guard.KnownHost has checked already, and knows the names
        "browser.gatherUsageStats": "false",
        "logger.hideWelcomeMessage": "true",
    }
    if access.token:  # app.py reads them
        os.environ |= {TOKEN_VARIABLE: access.token, NAMES_VARIABLE: ",".join(access.names)}
    message = welcome(host, port, access, generated=not given.token)
    page = None if args.no_browser or access.token else _url(host, port)
    threading.Thread(target=_announce, args=(EVERYWHERE.get(host, host), port, message, page), daemon=True).start()
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))  # Ctrl-C is the normal way to stop, not a failure
    from streamlit.web import cli

    cli.main(["run", str(app_folder() / "app.py"), *(f"--{name}={value}" for name, value in flags.items())])


def choose_access(host: str, names: list[str], require_token: bool, given: Access) -> Access:
    """Any sign of other visitors calls for a token: an address beyond loopback, or a name for a proxy to use."""
    known = [_checked_name("--name", name) for name in (*names, *given.names)]
    _checked_name("--host", host)
    if not is_loopback(host):
        known.append(socket.gethostname().lower() if host in EVERYWHERE else host)
    if not (known or require_token):
        return given
    return Access(given.token or secrets.token_urlsafe(32), tuple(known))


def _checked_name(option: str, name: str) -> str:
    plain = plain_address(name)
    if not plain or host_name(_bracketed(plain)) != plain:
        raise InputError(f"{option} takes a bare name or IP address, without http:// or a port, not '{name}'.")
    return plain


def welcome(host: str, port: int, access: Access, generated: bool) -> str:
    """What the terminal says. A token from the environment is never repeated, as this may be a service's log."""
    url, stop = _url(EVERYWHERE.get(host, host), port), "Press Ctrl-C to stop it."
    if not access.token:
        return f"The dashboard is at {url} (this machine only). {stop}"
    sign_in = f"{SIGN_IN}#token={access.token}" if generated else ""
    lines = [f"The dashboard is at {url}{sign_in}"]
    if not is_loopback(host):
        lines += [f"Other machines can open {_url(name, port)}{sign_in}" for name in access.names if name != host]
        lines.append("Traffic is not encrypted: others on the network could read the token and patients' data.")
        lines.append("Outside a network that you trust, use a reverse proxy with TLS instead.")
    whose = "what follows #token=, and changes at each start" if generated else f"the value of {TOKEN_VARIABLE}"
    return "\n".join([*lines, f"Visitors need the access token, which is {whose}. {stop}"])


def _url(host: str, port: int) -> str:
    return f"http://{_bracketed(host)}:{port}"


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _free_port(host: str, wanted: int | None) -> int:
    if wanted is not None:
        require_number("The port", wanted, 1, 65535, whole=True)
    for port in USUAL_PORTS if wanted is None else [wanted]:
        try:
            with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET):
                return port
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise InputError(f"Cannot listen on '{host}'. Give --host one of this machine's addresses.") from None
    raise InputError(f"Port {wanted or USUAL_PORTS[0]} is in use or not allowed. Choose another with --port.")


def _announce(host: str, port: int, message: str, page: str | None) -> None:
    """Give the address once the server answers."""
    while True:
        with contextlib.suppress(OSError), socket.create_connection((host, port), timeout=1):
            break
        time.sleep(0.1)
    print(message, flush=True)
    if page:
        webbrowser.open(page)
