"""What is handed over: one model in a file, and SQL that runs on real databases."""

import io
import os
import pickle
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import zipfile
from contextlib import closing
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pg8000.dbapi
import pytest

import skyclust
from skyclust.columns.kinds.number import Number
from tests.tables import blobs


@pytest.fixture(scope="module")
def postgres():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *map(Path, filter(None, [shutil.which("initdb")]))]
    if not found and not os.environ.get("CI"):
        pytest.skip("Install PostgreSQL to run SQL on it.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        # The server refuses to run as root.
        user = "nobody" if os.getuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [found[0].resolve().with_name(program), "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        yield port
        run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param == "postgres":
        connection = pg8000.dbapi.connect("tester", "127.0.0.1", "postgres", request.getfixturevalue("postgres"))
    else:
        connection = (sqlite3 if request.param == "sqlite" else duckdb).connect(":memory:")
    with closing(connection):
        yield request.param, connection.cursor()


def literal(cell):
    return "NULL" if pd.isna(cell) else "'{}'".format(str(cell).replace("'", "''"))


def evaluated(cursor, table, expression):
    types = {"f": "DOUBLE PRECISION", "i": "INTEGER", "M": "TIMESTAMP", "m": "INTERVAL"}
    columns = ['"{}" {}'.format(n.replace('"', '""'), types.get(table[n].dtype.kind, "TEXT")) for n in table]
    cursor.execute(f"CREATE TEMPORARY TABLE t (place INTEGER, {', '.join(columns)})")
    cursor.execute(
        "INSERT INTO t VALUES " + ", ".join(f"({', '.join(map(literal, row))})" for row in table.itertuples())
    )
    cursor.execute(f"SELECT {expression} FROM t ORDER BY place")
    return np.array([name for (name,) in cursor.fetchall()], object)


@pytest.fixture(scope="module")
def awkward():
    """Overlapping groups, so that the CASE needs every column and still misses some rows."""
    rng, (X, groups) = np.random.default_rng(0), blobs(1500, 5, 4, gap=2.5)
    shops = np.array(["O'Neil", 'the "Best"', "50% \\ off", "Café; --"])[(groups + (rng.random(1500) < 0.3)) % 4]
    table = pd.DataFrame(X[:, :3], columns=['size "net"', "select", "größe (m²)"]).assign(
        **{"it's": shops, "member?": np.where(X[:, 3] > X[:, 3].mean(), "Yes", "no")},
        since=pd.to_datetime("2020-01-01") + pd.to_timedelta((X[:, 4] * 90).round(), "D"),
    )
    table = table.mask(rng.random(table.shape) < 0.06)
    result = skyclust.explore(table, n_clusters=4, labelings={"groups": groups})
    found = next(one for one in result.candidates if "groups" in one.description).clustering()
    return table, found.split(0).rename({0: 'Kings\' "own"', 1: "'); DROP TABLE t; --"})


def test_sql_equals_its_stated_agreement(database, awkward):
    (dialect, cursor), (table, clustering) = database, awkward
    sql = clustering.sql(dialect)
    assert (evaluated(cursor, table, sql.expression) == clustering.predict(table, names=True)).mean() == sql.agreement
    assert 0.6 < sql.held_out_agreement < sql.agreement and "-99" not in sql.expression
    assert 0.75 < sql.agreement < 1 and sql.expression.count("WHEN") < 40 and sql.n_rows == len(table)


@pytest.fixture(scope="module")
def survey():
    """Each column has another kind, and each parts the given groups a little."""
    rng, n = np.random.default_rng(1), 500
    bits = rng.integers(0, 2, (9, n))
    plan = rng.integers(0, 3, n)
    table = pd.DataFrame({f"plan_{name}": (plan == code).astype(int) for code, name in enumerate("abc")}).assign(
        uses=[";".join(np.array(["bus", "50% car", "on foot"])[own > 0]) or None for own in bits[:3].T],
        woke=[
            f"{(22 + 9 * late + hour) % 24}:{minute:02}"
            for late, hour, minute in zip(bits[3], *rng.integers(0, [3, 60], (n, 2)).T, strict=True)
        ],
        box=np.where(bits[4], "Call me", None),
        mood=np.array(["Disagree", "Neutral", "Agree", "Strongly agree"])[2 * bits[5] + rng.integers(0, 2, n)],
        day=20200101 + 10_000 * bits[6] + rng.integers(0, 28, n),
        rating=np.where(rng.random(n) < 0.1, 99, 1 + 3 * bits[7] + rng.integers(0, 3, n)),
        lat=rng.normal(40 + 9 * bits[8], 1).round(3),
        lon=rng.normal(5, 3, n).round(3),
    )
    groups = (bits[[0, 3, 4, 5, 6, 7, 8]].sum(axis=0) + (plan == 1)) // 3
    found = skyclust.explore(table, labelings={"groups": groups}, max_results=1).candidates
    return table, next(one for one in found if "by groups" in one.description).clustering()


def test_sql_reads_every_kind_of_column_as_the_model_does(database, survey):
    (dialect, cursor), (table, clustering) = database, survey
    sql = clustering.sql(dialect)
    assert all(f'"{name}' in sql.expression for name in ("plan", "uses", "woke", "box", "mood", "day", "rating", "lat"))
    assert (evaluated(cursor, table, sql.expression) == clustering.predict(table, names=True)).mean() == sql.agreement


LENGTHS_OF_TIME = {
    "minutes": (150, lambda seconds: f"{seconds // 60}:{seconds % 60:02}"),
    "hours": (9000, lambda seconds: f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.5"),
    "days": (20_000, lambda seconds: str(pd.Timedelta(seconds=seconds))),
    "typed": (20_000, lambda seconds: pd.Timedelta(seconds=seconds)),
}


@cache
def calls(form):
    scale, write = LENGTHS_OF_TIME[form]
    seconds = (np.random.default_rng(0).normal(10 + np.arange(150) % 3 * 12) * scale).astype(int).tolist()
    table = pd.DataFrame({"duration": [*map(write, seconds), None]})
    return table, skyclust.explore(table, n_clusters=3, max_results=1)[0]


@pytest.mark.parametrize("form", LENGTHS_OF_TIME)
def test_sql_compares_lengths_of_time(database, form):
    (dialect, cursor), (table, clustering) = database, calls(form)
    sql = clustering.sql(dialect)
    if (form, dialect) == ("typed", "sqlite"):
        table = table.apply(lambda column: column.dt.total_seconds())
    assert (evaluated(cursor, table, sql.expression) == clustering.names_of(clustering.labels)).mean() == sql.agreement
    assert sql.agreement > 0.99 and ["INTERVAL" in note for note in sql.notes] == [True] * (form == "typed")


def test_sql_for_a_log_says_which_table_it_runs_on():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"customer": (who := rng.integers(0, 80, 600)), "spent": rng.normal(10 + who % 2 * 30)})
    assert "one row for each 'customer'" in skyclust.explore(log, group_by="customer")[0].sql().notes[0]


def test_cells_that_a_database_would_misread_are_avoided_or_named(three_blobs):
    weight = 20 + 10 * three_blobs[1] + three_blobs[0][:, 0] % 1
    table = pd.DataFrame({"weight": [f"{kg:.2f} kg" for kg in weight], "height": weight + three_blobs[0][:, 1] % 1})
    sql = skyclust.explore(table, n_clusters=3)[0].sql()
    assert '"weight"' not in sql.expression and not sql.notes and sql.agreement == 1
    assert "'weight' is cleaned first" in skyclust.explore(table[["weight"]])[0].sql().notes[0]


def test_noise_is_null_and_a_table_imported_as_text_works_in_sqlite():
    X = np.vstack([blobs(300, 2, 2, gap=30)[0], np.random.default_rng(0).uniform(-60, 60, (30, 2))])
    table = pd.DataFrame(X, columns=["a", "b"])
    clustering = next(one for one in skyclust.explore(table).candidates if one.labels.min() < 0).clustering()
    with closing(sqlite3.connect(":memory:")) as connection:
        names = evaluated(connection.cursor(), table.astype(str), clustering.sql().expression)
    assert None in names and (names == clustering.predict(table, names=True)).mean() == clustering.sql().agreement


def test_a_column_without_conditions_is_refused(three_blobs, monkeypatch, tmp_path):
    monkeypatch.setattr(Number, "conditions", lambda *_: [])
    clustering = skyclust.explore(three_blobs[0])[0]
    clustering.save(tmp_path / "model.skyclust")
    for model in (clustering, skyclust.load(tmp_path / "model.skyclust")):
        with pytest.raises(skyclust.InputError, match="SQL cannot test"):
            model.sql()


def test_row_names_and_texts_reach_the_page_but_no_file_or_pickle(three_blobs, tmp_path):
    table = pd.DataFrame(three_blobs[0]).assign(player=[f"Zed Quux{row}" for row in range(240)])
    result = skyclust.explore(table.assign(remark=[f"Quux said thing number {row}" for row in range(240)]))
    chosen = result[0].split(1)
    assert result.row_names[7] == "Zed Quux7" and "Quux" in chosen.html() and "Quux said" in result.html()
    for saved in (result, chosen, chosen.result):
        saved.save(tmp_path / "file.skyclust")
        pickled = pickle.dumps(saved)
        for packed in (tmp_path / "file.skyclust", io.BytesIO(pickled[: pickled.rindex(b"PK\5\6") + 22])):
            with zipfile.ZipFile(packed) as file:
                assert b"Quux" not in pickled + b"".join(map(file.read, file.namelist()))


def test_a_model_saved_alone_labels_rows_and_holds_nothing_else(penguins, tmp_path):
    table = penguins.assign(tag=[f"bird-{row}" for row in range(344)])
    chosen = skyclust.explore(table, exclude=["species"])[0].split(0).rename({1: "Mine"})
    chosen.save(tmp_path / "model.skyclust")
    model = skyclust.load(tmp_path / "model.skyclust")
    assert model.names == chosen.names and model.sql("postgres") == chosen.sql("postgres")
    assert (model.predict(penguins.drop(columns="species"), names=True) == np.array(chosen.names)[chosen.labels]).all()
    with zipfile.ZipFile(tmp_path / "model.skyclust") as file:
        content = b"".join(map(file.read, file.namelist()))
    assert b"island" in content and not any(word in content for word in (b"species", b"Adelie", b"bird-", b'"tag"'))
    with pytest.raises(skyclust.InputError, match="dialect"):
        model.sql("oracle")
