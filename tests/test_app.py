"""The server of the live page: its steps, what it keeps, and what it refuses."""

import io
import os
import shutil
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import numpy as np
import pandas as pd
import pytest

import skyclust
from skyclust.app import server, store
from tests.serving import Client, serving
from tests.tables import PENGUINS, blobs


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch, penguin_result):
    """The first search compiles the kernels, which no request should have to wait for."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "state" / "skyclust" / "work"


@pytest.fixture
def small(tmp_path):
    pd.DataFrame(blobs(90, 2, 3)[0], columns=["a", "b"]).to_csv(path := tmp_path / "small.csv", index=False)
    return path


def labels_of(client):
    return pd.read_csv(io.BytesIO(client.file("labels.csv", clustering=client.view["work"]["chosen"])))


def assert_python_repeats(client):
    exec(client.view["work"]["python"], names := {})
    chosen, shown = names["result"][client.view["work"]["chosen"]], labels_of(client)
    assert (chosen.labels == shown["cluster"]).all() and {*chosen.names} == {*shown["cluster_name"].dropna()}


STEPS = [
    ("explore", {"reading": {"decimal": "."}, "options": {"exclude": ["species"], "roles": {"year": "ignore"}}}),
    ("count", {"count": 4}),
    ("rename", {"cluster": 0, "name": 'it\'s "mine"\\'}),
    ("split", {"cluster": 0}),
    ("merge", {"cluster": 3, "other": 4}),
    ("name", {"rows": [0, 1], "name": "first"}),
    ("apart", {"rows": [200, 300]}),
    ("like", {}),
    ("unname", {"rows": [1]}),
    ("open", {"candidate": 7}),
]


def test_every_step_can_be_undone_repeated_in_python_and_survives_a_restart(state):
    with serving(PENGUINS) as client:
        seen = [labels_of(client)]
        for kind, fields in STEPS:
            client.do(kind, **fields)
            seen.append(labels_of(client))
        assert_python_repeats(client)
        before = client.view["work"]
    with serving(PENGUINS) as client:
        assert client.view["work"] == before
        for step in range(len(STEPS) - 1, -1, -1):
            client.do("return", step=step)
            assert labels_of(client).equals(seen[step])
        client.do("return", step=5)
    for snapshot in state.glob("*/*.skyclust"):
        snapshot.write_bytes(b"damaged")
    with serving(PENGUINS) as client:
        assert labels_of(client).equals(seen[5])
        assert len(client.do("unlike")["history"]) == 7
        assert_python_repeats(client)
    assert state.stat().st_mode & 0o077 == 0


def test_old_work_gives_up_its_copies_and_keeps_its_steps(small, state, monkeypatch):
    monkeypatch.setattr(store, "MOST_KEPT", 1)
    with serving() as client:
        client.upload("old.csv", small.read_bytes())
        client.do("rename", cluster=0, name="Mine")
        # Results are saved in the background, which counts as a use of their folder.
        deadline = time.monotonic() + 30
        while not list(state.rglob("*.skyclust")) and time.monotonic() < deadline:
            time.sleep(0.05)
        client.upload("other.csv", b"a,b\n")
        assert not list(state.rglob("old.csv")) and not list(state.rglob("*.skyclust"))
        client.upload("again.csv", small.read_bytes())
        assert "Mine" in set(labels_of(client)["cluster_name"]) and not list(state.rglob("other.csv"))


def test_the_bundle_is_what_export_writes(small, run):
    run("explore", small, "--out", "found")
    run("export", "found/result.skyclust", small, "--name", "0=Mine", "--dialect", "duckdb", "--out", "kept")
    with serving(small) as client:
        client.do("rename", cluster=0, name="Mine")
        bundle = zipfile.ZipFile(io.BytesIO(client.file("export.zip", dialect="duckdb")))
    assert sorted(bundle.namelist()) == sorted(os.listdir("kept"))
    for name in ("labels.csv", "clusters.sql", "summary.html"):
        assert bundle.read(name) == (small.parent / "kept" / name).read_bytes()


def test_bad_requests_name_their_cause_and_change_nothing(small):
    with serving(small) as client:
        before = client.do("rename", cluster=0, name="Mine")
        for kind, fields, cause in [
            ("rename", {"cluster": 1, "name": "Mine"}, "Two clusters"),
            ("split", {"cluster": 99}, "no cluster 99"),
            ("name", {"rows": [90], "name": "x"}, "no row 90"),
            ("name", {"rows": "all", "name": "x"}, "must be a list"),
            ("like", {"version": -1}, "another window"),
            ("explore", {"reading": {}, "options": {"exclude": ["a", "b"]}}, "column"),
            ("explore", {"reading": {}, "options": {"text_model": "elsewhere"}}, "Unknown setting"),
            ("file", {"name": "../small.csv", "dialect": "sqlite", "includeRows": True}, "Unknown file"),
            ("resume", {"key": ".."}, "no longer kept"),
            ("dance", {}, "Unknown request"),
        ]:
            assert cause in client.ask(kind, **fields)["error"]
            assert client.view["work"] == before
        assert client.upload("empty.csv", b"")["view"]["work"]["problem"]
        assert client.do("resume", key=client.view["files"]["recent"][0]["key"]) == before


def test_a_search_reports_progress_and_can_be_cancelled(tmp_path, small):
    with serving(small) as client, ThreadPoolExecutor(1) as background:
        pd.DataFrame(np.random.default_rng(0).normal(size=(8000, 3))).to_csv(
            "large.csv", index=False, header=list("abc")
        )
        while client.ask("progress")["share"]:
            client.ask("view")
        pending = background.submit(client.upload, "large.csv", (tmp_path / "large.csv").read_bytes())
        while not client.ask("progress")["share"] and not pending.done():
            pass
        client.ask("cancel")
        assert pending.result()["view"]["work"]["problem"] == "The search was stopped."


def test_a_saved_result_opens_and_takes_only_its_own_table(small):
    skyclust.explore(small).save("run.skyclust")
    with serving("run.skyclust") as client:
        client.do("rename", cluster=0, name="Mine")
        assert client.view["work"]["labelsFile"] is None and "error" in client.ask("like")
        assert "not the table" in client.upload("other.csv", small.read_bytes()[:900], "&for-result")["error"]
        client.upload("small.csv", small.read_bytes(), "&for-result")
        client.do("name", rows=[1], name="Mine")
        assert_python_repeats(client)


def test_each_guard_refuses(small, state, monkeypatch):
    with serving() as client:
        token, own = client.token, f"127.0.0.1:{client.port}"
        assert client.server.servers[0].sockets[0].getsockname()[0] == "127.0.0.1"
        for path, body in (("/", None), ("/ask", '{"kind": "view"}'), ("/upload", "a,b"), ("/other", None)):
            for wrong in ("", "?token=", "?token=%C3%A9", f"?{token}x", f"?{token[:-1]}"):
                assert client.request(path + wrong, body)[0].status == 403
            for headers in ({"host": f"site.test:{client.port}"}, {"origin": "http://site.test"}, {"origin": "null"}):
                assert client.request(f"{path}?{token}", body, **headers)[0].status == 403
        response, page = client.request(f"/?{token}", origin=f"http://{own}")
        assert response.status == 200 and "default-src 'none'" in response.getheader("Content-Security-Policy")
        assert token.encode() not in page and response.getheader("Cache-Control") == "no-store"
        for path in ("/live.js", "/../small.csv", f"/{small}"):
            assert client.request(f"{path}?{token}")[0].status == 404
        assert [client.request(f"/ask?{token}", body)[0].status for body in ("{", "[1]")] == [400, 400]

        first_visit = f"/?{urlsplit(client.server.first_visit).query}"
        assert client.request(first_visit)[0].getheader("Location") == f"/?{token}"
        assert client.request(first_visit)[0].status == 403

        assert client.request(f"/upload?{token}", "", content_length=str(10**9 + 1))[0].status == 413
        assert client.request(f"/ask?{token}", "", content_length=str(10**6 + 1))[0].status == 413
        with monkeypatch.context() as patch:
            patch.setattr(server, "MOST_UPLOAD_BYTES", 100)
            assert client.request(f"/upload?{token}", iter([b"1,2\n" * 50]))[0].status == 413
        assert not list(state.iterdir())

        client.upload(quote("../../up.csv", safe=""), small.read_bytes())
        assert [path.parent.name for path in small.parent.rglob("*up.csv")] == ["dropped"]
    with serving(PENGUINS) as client:
        client.do("leave")
        assert [one["name"] for one in client.view["files"]["recent"]] == ["penguins.csv"]
    with serving() as client:
        (recent,) = client.view["files"]["recent"]
        client.do("forget", key=recent["key"])
        assert not list(state.rglob("*up.csv"))


def test_the_command_prints_its_address_opens_a_browser_and_stops(small, run, tmp_path):
    assert "no file 'missing.csv'" in run("app", "missing.csv", status=2).output
    environment = os.environ | {"BROWSER": f"{shutil.which('echo')} %s"}
    words = [sys.executable, "-m", "skyclust", "app", str(small)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            client, opened = Client(process.stdout.readline().strip()), process.stdout.readline().strip()
            assert client.address == f"http://127.0.0.1:{client.port}/?{client.token}" != opened
            assert client.request(f"/?{urlsplit(opened).query}")[0].status == 303
            assert client.do("view")["name"] == "small.csv"
            assert "is taken" in run("app", "--port", client.port, status=2).output
        finally:
            process.terminate()
