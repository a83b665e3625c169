"""The real server on a free port of this machine, and a client that asks as the page does."""

import json
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from threading import Thread
from urllib.parse import urlsplit

from skyclust.app.server import Server


class Client:
    def __init__(self, address):
        self.address, parts = address, urlsplit(address)
        self.port, self.token, self.view = parts.port, parts.query, {}

    def request(self, path, body=None, **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            names = {name.replace("_", "-").title(): value for name, value in headers.items()}
            connection.request("GET" if body is None else "POST", path, body, names)
            response = connection.getresponse()
            return response, response.read()

    def _answer(self, path, body):
        response, content = self.request(path, body)
        if response.getheader("Content-Type") != "application/json":
            return content
        self.view = (answer := json.loads(content)).get("view", self.view)
        return answer

    def ask(self, kind, **fields):
        request = {"kind": kind, "version": self.view.get("version"), "clustering": 0} | fields
        return self._answer(f"/ask?{self.token}", json.dumps(request))

    def upload(self, name, content, more=""):
        return self._answer(f"/upload?{self.token}&name={name}{more}", content)

    def do(self, kind, **fields):
        answer = self.ask(kind, **fields)
        assert "error" not in answer, answer["error"]
        return self.view["work"]

    def file(self, name, **fields):
        return self.ask("file", name=name, **{"dialect": "sqlite", "includeRows": True} | fields)


@contextmanager
def serving(file=None):
    server = Server(file and str(file))
    (thread := Thread(target=server.serve_forever)).start()
    try:
        client = Client(server.address)
        client.server = server
        client.ask("view")
        yield client
    finally:
        server.should_exit = True
        thread.join()
