"""Past its first part, a file takes quicker ways through reading and writing. They must agree with the slow ones."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import skyclust
from skyclust.columns.kinds.date import iso_dates, parse_date
from skyclust.columns.schema import Usage, fit_schema
from skyclust.io import delimited, sources, writing
from skyclust.io.sources import as_source

N_ROWS = 4000
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "size": RNG.normal(0, 30, N_ROWS).round(2),
        "amount": RNG.integers(900, 9000, N_ROWS),
        "gappy": np.where(RNG.random(N_ROWS) < 0.1, np.nan, RNG.random(N_ROWS).round(4)),
        "kind": RNG.choice(["left", "up", "far out"], N_ROWS),
        "zone": [*RNG.choice(["01", "02", "10"], N_ROWS - 1500), *RNG.choice(["01", "XX"], 1500)],
    }
)
ROLES = Usage(roles={"zone": "category"})


def with_thousands(frame, mark):
    return frame.assign(amount=[f"{amount:,}".replace(",", mark) for amount in frame.amount])


def with_a_word(**options):
    gap = CLEAN.index[CLEAN.gappy.isna()][300]
    lines = CLEAN.to_csv(index=False, na_rep="@", **options).split("\n")
    lines[gap + 1] = lines[gap + 1].replace("@", "unknown")
    return "\n".join(lines).replace("@", "")


VARIANTS = {
    "plain": CLEAN.to_csv(index=False),
    "blanks as R writes them": CLEAN.to_csv(index=False, na_rep="NA"),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "thousands commas": with_thousands(CLEAN, ",").to_csv(index=False),
    "thousands points": with_thousands(CLEAN, ".").to_csv(index=False, sep=";", decimal=","),
    "a late word": with_a_word(),
    "a late word among decimal commas": with_a_word(sep=";", decimal=","),
    "padded": CLEAN.to_csv(index=False).replace(",", ", "),
    "padded quotes": CLEAN.to_csv(index=False).replace(",", ", ").replace("far out", '"far out"'),
    "tabs and CRLF": CLEAN.to_csv(index=False, sep="\t", lineterminator="\r\n"),
}


@pytest.fixture(autouse=True, params=["kept", "streamed"])
def short_chunks(monkeypatch, request):
    monkeypatch.setattr(delimited, "_FIRST_CHUNK", 8000)
    monkeypatch.setattr(delimited, "_LATER_CHUNKS", 25_000)
    if request.param == "streamed":
        monkeypatch.setattr(sources, "_KEPT_BYTES", 0)


def assert_reads_as(table, clean, usage=ROLES):
    source, (schema, expected) = as_source(table), fit_schema(as_source(clean).head(), usage, False, [])
    own_schema, values = fit_schema(source.whole(N_ROWS), usage, False, [])
    np.testing.assert_array_equal(values, expected)
    for fitted in (schema, own_schema):
        np.testing.assert_array_equal(np.vstack(source.map(fitted.values)), expected)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_long_file_gives_the_clean_values(variant, tmp_path):
    (tmp_path / "long.csv").write_text(VARIANTS[variant], newline="")
    assert_reads_as(tmp_path / "long.csv", CLEAN)


@pytest.mark.parametrize("codes", [["3.1", "3.10", "3.9"], ["7", "07", "007"], [str(10**17 + n) for n in range(3)]])
def test_codes_that_look_like_numbers_stay_apart(codes, tmp_path):
    clean = CLEAN.assign(zone=np.random.default_rng(0).choice(codes, N_ROWS))
    clean.to_csv(tmp_path / "long.csv", index=False)
    assert_reads_as(tmp_path / "long.csv", clean)
    assert len(fit_schema(as_source(clean).head(), ROLES, False, [])[0].columns[-1].levels) == 3


def test_a_code_keeps_its_level_when_a_frame_drops_its_zeros():
    schema, expected = fit_schema(as_source(CLEAN[:500]).head(), ROLES, False, [])
    np.testing.assert_array_equal(schema.values(as_source(CLEAN[:500].astype({"zone": int})).head()), expected)


def test_a_column_may_first_appear_late_in_json_lines(tmp_path):
    clean = CLEAN.assign(late=np.where(np.arange(N_ROWS) > 3000, CLEAN["size"] ** 2, np.nan))
    records = [{name: cell for name, cell in row.items() if cell == cell} for row in clean.to_dict("records")]
    (tmp_path / "long.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert_reads_as(tmp_path / "long.jsonl", clean[list(as_source(tmp_path / "long.jsonl").head().columns)])
    assert "late" in as_source(tmp_path / "long.jsonl").head().columns


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_typed_moments_give_the_values_of_their_text(zone, tmp_path):
    seconds = np.random.default_rng(0).integers(0, 10**8, 50)
    moments = pd.Series(pd.to_datetime(seconds, unit="s", utc=bool(zone))).where(seconds % 7 > 0)
    frame = pd.DataFrame({"when": moments.dt.tz_convert(zone) if zone else moments})
    frame.to_parquet(tmp_path / "moments.parquet")
    for table in (frame, pl.from_pandas(frame), tmp_path / "moments.parquet"):
        assert_reads_as(table, pd.DataFrame({"when": [str(moment) for moment in frame.when]}), Usage())


def test_quick_dates_equal_slow_ones():
    cells = ["2024-02-29", "1950-01-01 23:59", "2024-03-01T01:02:03Z", "2024-03-01 01:02:03.250", "1969-12-31 00:00:01"]
    for own in (cells, [*cells, "2023-02-29", "2024-13-01"]):
        np.testing.assert_array_equal(iso_dates(own), [parse_date(cell, None) for cell in own])
    assert np.isnan(iso_dates(["", "2024", "01/02/2024", "2024-01-01Z"])).all()


def test_quick_writing_equals_slow_writing(monkeypatch, tmp_path):
    pieces = [
        "",
        " ",
        "\t",
        "=",
        "-",
        "+",
        "@",
        "1",
        "5",
        ",",
        ".",
        '"',
        "\n",
        "\r",
        "a",
        "é",
        "inf",
        "\N{NO-BREAK SPACE}",
    ]
    cells = ["".join(row) for row in np.random.default_rng(0).choice(pieces, (N_ROWS, 3))]
    source, added = as_source(np.array([cells, ["-1.5"] * N_ROWS]).T), {"clustering_1": np.arange(N_ROWS) - 1}
    writing.write_csv(tmp_path / "slow.csv", source, added)
    monkeypatch.setattr(writing, "_FEW_CELLS", 0)
    writing.write_csv(tmp_path / "quick.csv", source, added)
    assert (tmp_path / "quick.csv").read_bytes() == (tmp_path / "slow.csv").read_bytes()


def test_a_file_that_changes_gets_no_labels_of_its_earlier_rows(tmp_path):
    (tmp_path / "long.csv").write_text(VARIANTS["plain"])
    source = skyclust.read_table(tmp_path / "long.csv")
    (tmp_path / "long.csv").write_text(CLEAN[:0:-1].to_csv(index=False))
    with pytest.raises(skyclust.InputError, match="changed while it was in use"):
        writing.write_csv(tmp_path / "labels.csv", source, {"clustering_1": np.zeros(N_ROWS, int)})
