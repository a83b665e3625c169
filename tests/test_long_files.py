"""A long file comes in batches, whose numbers are converted as they are read. It must give what a short one gives."""

import codecs
import csv
import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import skyclust
from skyclust.columns.kinds.date import iso_dates, parse_date
from skyclust.io import delimited, records, sources, writing
from skyclust.io.sources import as_source
from tests.files import cells_of, points_of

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
ROLES = {"zone": "category"}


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
    for module in (delimited, records):
        monkeypatch.setattr(module, "_FIRST_CHUNK", 8000)
        monkeypatch.setattr(module, "_LATER_CHUNKS", 25_000)
    if request.param == "streamed":
        monkeypatch.setattr(sources, "_KEPT_BYTES", 0)


def assert_reads_as(table, clean, roles=ROLES):
    np.testing.assert_array_equal(points_of(table, len(clean), roles=roles), points_of(clean, len(clean), roles=roles))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_long_file_gives_the_clean_values(variant, tmp_path):
    (tmp_path / "long.csv").write_text(VARIANTS[variant], newline="")
    assert_reads_as(tmp_path / "long.csv", CLEAN)


@pytest.mark.parametrize("codes", [["3.1", "3.10", "3.9"], ["7", "07", "007"], [str(10**17 + n) for n in range(3)]])
def test_codes_that_look_like_numbers_stay_apart(codes, tmp_path):
    clean = CLEAN.assign(zone=np.random.default_rng(0).choice(codes, N_ROWS))
    clean.to_csv(tmp_path / "long.csv", index=False)
    assert_reads_as(tmp_path / "long.csv", clean)
    assert len(np.unique(points_of(tmp_path / "long.csv", N_ROWS, columns="zone", roles=ROLES), axis=0)) == 3


def test_a_code_keeps_its_level_when_a_frame_drops_its_zeros():
    result = skyclust.explore(CLEAN[:200], columns=["zone", "gappy"], roles=ROLES)
    assert (result[0].predict(CLEAN[:200].astype({"zone": int})) == result[0].labels).all()


def test_each_batch_gets_the_labels_of_its_rows(tmp_path):
    (tmp_path / "long.csv").write_text(VARIANTS["a late word among decimal commas"])
    result = skyclust.explore(CLEAN[:200], roles=ROLES)
    np.testing.assert_array_equal(result.predict(tmp_path / "long.csv"), result.predict(CLEAN))


def test_words_stay_as_written_in_every_batch(tmp_path):
    CLEAN.assign(region=(regions := ["NA"] * 1000 + ["EU", "NA", "-"] * 1000)).to_csv(
        tmp_path / "long.csv", index=False
    )
    assert list(skyclust.read_table(tmp_path / "long.csv").whole(N_ROWS).columns["region"]) == regions


def test_numbers_get_the_bits_that_python_gives(tmp_path):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=N_ROWS) * 10.0 ** rng.integers(-30, 30, N_ROWS)).tolist()
    columns = {form: [form.format(x) for x in numbers] for form in ("{!r}", "{:.18e}", "{:+.3E}", " {:.25f} ")}
    # Halfway between two floats, where the least error changes the result.
    columns["ties"] = [f"{2**52 + row}.5" for row in range(N_ROWS)]
    columns["usual"] = list(map(repr, rng.normal(size=N_ROWS).tolist()))
    pd.DataFrame(columns).add_prefix("as ").to_csv(tmp_path / "long.csv", index=False)
    last = list(skyclust.read_table(tmp_path / "long.csv").read(False))[1:]
    for place, cells in enumerate(columns.values()):
        found = np.concatenate([list(batch.columns.values())[place] for batch in last])
        assert len(found) > 3000 and found.tolist() == list(map(float, cells[-len(found) :]))


@pytest.mark.parametrize("ending", [b"caf\xe9", b"caf\xc3\xa9"])
def test_an_accent_may_first_appear_on_the_last_line(ending, tmp_path):
    (tmp_path / "long.csv").write_bytes(VARIANTS["plain"].encode() + b"1,2,3," + ending + b",01\n")
    assert cells_of(tmp_path / "long.csv")[1][-1][3] == "café"
    assert (tmp_path / "copy.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"size,")


def test_stray_quotes_late_in_a_file_swallow_no_rows(tmp_path):
    lines = ['1,2,5" nail', *['3,4,"one\ntwo\nthree"'] * 2000, '5,6,"abc', *["7,8,x"] * 9000, '5,6,def"', '9,9,"z']
    (tmp_path / "long.csv").write_text("a,b,c\n" + "\n".join(lines))
    expected = ['5" nail', *["one\ntwo\nthree"] * 2000, '"abc', *"x" * 9000, 'def"', '"z']
    assert [row[2] for row in cells_of(tmp_path / "long.csv")[1]] == expected


def test_a_column_may_first_appear_late_in_json_lines(tmp_path):
    clean = CLEAN.assign(late=np.where(np.arange(N_ROWS) > 3000, CLEAN["size"] ** 2, np.nan))
    rows = [{name: cell for name, cell in row.items() if cell == cell} for row in clean.to_dict("records")]
    (tmp_path / "long.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert_reads_as(tmp_path / "long.jsonl", clean[list(as_source(tmp_path / "long.jsonl").head().columns)])
    assert "late" in as_source(tmp_path / "long.jsonl").head().columns


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_typed_moments_give_the_values_of_their_text(zone, tmp_path):
    seconds = np.random.default_rng(0).integers(0, 10**8, 50)
    moments = pd.Series(pd.to_datetime(seconds, unit="s", utc=bool(zone))).where(seconds % 7 > 0)
    frame = pd.DataFrame({"when": moments.dt.tz_convert(zone) if zone else moments})
    frame.to_parquet(tmp_path / "moments.parquet")
    for table in (frame, pl.from_pandas(frame), tmp_path / "moments.parquet"):
        assert_reads_as(table, pd.DataFrame({"when": [str(moment) for moment in frame.when]}), None)


def test_quick_dates_equal_slow_ones():
    cells = ["2024-02-29", "1950-01-01 23:59", "2024-03-01T01:02:03Z", "2024-03-01 01:02:03.250", "1969-12-31 00:00:01"]
    for own in (cells, [*cells, "2023-02-29", "2024-13-01"]):
        np.testing.assert_array_equal(iso_dates(own), [parse_date(cell, None) for cell in own])
    assert np.isnan(iso_dates(["", "2024", "01/02/2024", "2024-01-01Z"])).all()


def test_any_cell_is_written_as_it_is_or_made_inert(tmp_path):
    pieces = ["", *' \t=-+@15,."\n\raé\N{NO-BREAK SPACE}', "inf"]
    cells = ["".join(row) for row in np.random.default_rng(0).choice(pieces, (N_ROWS, 3))]
    pd.DataFrame({"a": CLEAN.amount, "b": cells, "c": 1}).to_csv(
        tmp_path / "long.csv", index=False, quoting=csv.QUOTE_ALL
    )
    written = [row[1] for row in cells_of(tmp_path / "long.csv")[1]]
    assert [cell.removeprefix("'") for cell in written] == cells
    assert all(re.fullmatch(r"[-+\d.,\s]*|\s*[-+]\s*inf\s*", cell) for cell in written if re.match(r"\s*[-+=@]", cell))


def test_a_file_that_changes_gets_no_labels_of_its_earlier_rows(tmp_path):
    (tmp_path / "long.csv").write_text(VARIANTS["plain"])
    source = skyclust.read_table(tmp_path / "long.csv")
    (tmp_path / "long.csv").write_text(CLEAN[:0:-1].to_csv(index=False))
    with pytest.raises(skyclust.InputError, match="changed while it was in use"):
        writing.write_csv(tmp_path / "labels.csv", source, {"clustering_1": np.zeros(N_ROWS, int)})
