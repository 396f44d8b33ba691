"""`swjm`: start the dashboard."""

import argparse
import contextlib
import signal
import socket
import sys
import threading
import time
import webbrowser

from swjm_core import startup
from swjm_core.data.samples import app_folder
from swjm_core.errors import InputError, require_number

ADDRESS = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help=f"the port to listen on (default: first free from {USUAL_PORTS[0]})")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")
    parser.add_argument("--model", metavar="FILE", help="open a saved model on the clinician's pages, with no cohort")


def run(args: argparse.Namespace) -> None:
    startup.serve_model(args.model)
    port = _free_port(args.port)
    threading.Thread(target=_announce, args=(port, not args.no_browser), daemon=True).start()
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))  # Ctrl-C is the normal way to stop, not a failure
    from streamlit.web import cli

    # Flags outrank STREAMLIT_* variables, which may have been set for some other, public, app.
    flags = {
        "server.address": ADDRESS,
        "server.port": port,
        "server.headless": "true",
        "browser.gatherUsageStats": "false",
        "logger.hideWelcomeMessage": "true",
    }
    cli.main(["run", str(app_folder() / "app.py"), *(f"--{name}={value}" for name, value in flags.items())])


def _free_port(wanted: int | None) -> int:
    if wanted is not None:
        require_number("The port", wanted, 1, 65535, whole=True)
    for port in USUAL_PORTS if wanted is None else [wanted]:
        with contextlib.suppress(OSError), socket.create_server((ADDRESS, port)):
            return port
    raise InputError(f"Port {wanted or USUAL_PORTS[0]} is in use or not allowed. Choose another with --port.")


def _announce(port: int, open_browser: bool) -> None:
    """Give the address once the server answers."""
    while True:
        with contextlib.suppress(OSError), socket.create_connection((ADDRESS, port), timeout=1):
            break
        time.sleep(0.1)
    url = f"http://{ADDRESS}:{port}"
    print(f"The dashboard is at {url} (this machine only). Press Ctrl-C to stop it.", flush=True)
    if open_browser:
        webbrowser.open(url)
