"""`skyclust app`."""

import sys
import webbrowser
from contextlib import suppress
from threading import Thread

from skyclust.api.first_run import compile_once
from skyclust.app.server import Server
from skyclust.cli.terminal import say, say_json


def serve(file: str | None, port: int, browser: bool, as_json: bool) -> None:
    server = Server(file, port)
    if as_json:
        say_json({"address": server.address})
    else:
        say(server.address)
    sys.stdout.flush()
    say(f"Your work is kept in {server.desk.store.path}. Press Ctrl+C to stop.", to_stderr=True)
    if file is None:
        # After an install, kernels can compile while a file is being chosen.
        Thread(target=compile_once, daemon=True).start()
    if browser:
        # Some browsers do not return until they are closed.
        Thread(target=webbrowser.open, args=[server.first_visit], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.serve_forever()
