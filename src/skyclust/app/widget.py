"""The live page in a notebook."""

import json
import weakref
from concurrent.futures import Future
from functools import partial
from typing import Any

from anywidget import AnyWidget

from skyclust.api.result import Clustering, Result
from skyclust.app.desk import Answer, Desk
from skyclust.app.page import live_front_end
from skyclust.app.session import Origin, Session
from skyclust.app.steps import Step
from skyclust.io.table import Source


class Widget(AnyWidget):
    """The live page. What is done on it can be read from `result`, `chosen` and `code`."""

    _esm, _css = live_front_end("notebook")

    def __init__(self, result: Result, source: Source | None) -> None:
        super().__init__()
        self._desk, self._session = Desk(), Session(Origin(result=result, source=source))
        self._desk.submit(partial(self._desk.begin, self._session, Step("start", "Start"))).result()
        weakref.finalize(self, self._desk.close)
        self.on_msg(self._on_request)

    def _on_request(self, _: object, message: dict[str, Any], __: object) -> None:
        """Returns at once, so that the kernel can pass on a request to cancel."""
        self._desk.ask(message["request"]).add_done_callback(partial(self._reply, message["id"]))

    def _reply(self, number: str, done: Future[Answer]) -> None:
        is_file = isinstance(answer := done.result(), bytes)
        self.send(
            {"id": number, "isFile": is_file}, [answer if is_file else json.dumps(answer, allow_nan=False).encode()]
        )

    @property
    def result(self) -> Result:
        """The result after every step so far."""
        assert self._session.result is not None
        return self._session.result

    @property
    def chosen(self) -> Clustering:
        """The clustering that the page shows."""
        return self.result[self._session.journal.chosen]

    @property
    def code(self) -> str:
        """The Python that repeats the steps."""
        return self._session.python()

    def __repr__(self) -> str:
        return repr(self.result)
