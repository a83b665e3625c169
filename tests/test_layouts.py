"""Every line of a file is a row of its table, or is named in the notes."""

import csv
import io
import re

import numpy as np
import pytest

import skyclust
from skyclust.io import delimited
from tests.files import cells_of

RNG = np.random.default_rng(0)
NAMES = ["site", "kind", "depth", "flow"]
ROWS = [[f"site{i}", "AB"[i % 2], f"{a:.2f}", f"{b:.2f}"] for i, (a, b) in enumerate(RNG.normal(20, 5, (30, 2)))]
NUMBERS = [[f"{value:.2f}" for value in row] for row in RNG.normal(20, 5, (30, 3))]
X = ["x1", "x2", "x3"]


def text(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


HEAD, BODY = text([NAMES]), text(ROWS)
NAMED = [[f"C{i}", *row] for i, row in enumerate(NUMBERS)]
WORDS = [[["red", "blue"][i % 2], ["low", "mid", "high"][i % 3], "yn"[i % 5 > 1]] for i in range(60)]


def with_first(*cells):
    return HEAD + text([cells]) + BODY, NAMES, [list(cells), *ROWS], ""


def with_last(*cells):
    return HEAD + BODY + text([cells]), NAMES, [*ROWS, list(cells)], ""


def headed(*names, noted=""):
    return text([names, *NAMED]), list(names), NAMED, noted


# The text, its names, its rows, and the lines that the notes name.
LAYOUTS = {
    "words in the first row": with_first("Bo Li", "C", "unknown", "unknown"),
    "one word in the first row": with_first("Ann", "A", "1.5", "many"),
    "other words in the first row": with_first("Ann", "A", "deep", "fast"),
    "a name alone in the first row": with_first("Cy Wu", "", "", ""),
    "a name alone in the last row": with_last("Cy Wu", "", "", ""),
    "words in the last row": with_last("Bo Li", "C", "unknown", "refused"),
    "a long name alone": with_last("Saint Vincent and the Grenadines", "", "", ""),
    "two odd answers": (
        "name,a,b\nBo,twelve,seven\n" + text(row[:3] for row in NAMED),
        ["name", "a", "b"],
        [["Bo", "twelve", "seven"], *(row[:3] for row in NAMED)],
        "",
    ),
    "a narrow survey": (
        "V,Q1,Q2\nID,Age,Rating\n" + text(r[:3] for r in NAMED),
        ["V", "Q1", "Q2"],
        [r[:3] for r in NAMED],
        "2",
    ),
    "facts about a series": (
        "Title,Prices\nCode,D7\nUnit,%\nRelease,soon\nNotes,\n" + text(row[:2] for row in NUMBERS),
        ["Title", "Prices"],
        [row[:2] for row in NUMBERS],
        "2-5",
    ),
    "an average set apart": (HEAD + BODY + "\nAverage,,20.1,19.8\n", NAMES, ROWS, "32 33"),
    "a flag after spaces": (
        "a b c\n" + text(NUMBERS, " ") + "1 2 3 Provisional\n",
        [*"abc", "x4"],
        [*([*row, ""] for row in NUMBERS), ["1", "2", "3", "Provisional"]],
        "",
    ),
    "a class with no name": ("depth,flow\n" + text(r[1:] for r in ROWS), ["x1", *NAMES[2:]], [r[1:] for r in ROWS], ""),
    "a firm called Total": with_last("Total", "A", "1.5", "2.5"),
    "a colour": with_last("#ff0000", "A", "1.5", "2.5"),
    "units": (HEAD + ",,m,l/s\n" + BODY, NAMES, ROWS, "2"),
    "units in brackets": (HEAD + "(name),(-),[fathom],[cusec]\n" + BODY, NAMES, ROWS, "2"),
    "a title and units": ("Rivers\n" + HEAD + "-,-,m,m\n" + BODY, NAMES, ROWS, "1 3"),
    "a survey": (
        HEAD + "Where?,Which kind?,How deep is it?,How fast is it?\n" + '"{""Id"":""q""}",' * 3 + "{}\n" + BODY,
        NAMES,
        ROWS,
        "2-3",
    ),
    "a survey of words": ("a,b,c\nWhich colour?,How much?,Again?\n" + text(WORDS), list("abc"), WORDS, "2"),
    "words with no header": (text(WORDS), X, WORDS, ""),
    "Orange": (text([NAMES, "sdcc", ["meta", "class", "", ""], *ROWS], "\t"), NAMES, ROWS, "2-3"),
    "widths and types": ("# a, b\n" + text([NAMES, ["5s", "1s", "14n", "14n"], *ROWS], "\t"), NAMES, ROWS, "1 3"),
    "two levels": (
        "site,kind,river,\n,,depth,flow\n" + BODY,
        ["site", "kind", "river depth", "river flow"],
        ROWS,
        "1-2",
    ),
    "groups above names": (
        ",,May,June\nsite,kind,flow,flow\n" + BODY,
        ["site", "kind", "May flow", "June flow"],
        ROWS,
        "1-2",
    ),
    "years below a group": (
        "land,people,,\n,2000,2005,2010\n" + text(NAMED),
        ["land", "people 2000", "people 2005", "people 2010"],
        NAMED,
        "1-2",
    ),
    "years": headed("country", "2000", "2005", "2010", noted="1"),
    "falling years": headed("country", "2023", "2022", "2021", noted="1"),
    "hours": headed("gene", "0", "12", "24", noted="1"),
    "days": headed("country", "1/22/20", "1/23/20", "1/24/20"),
    "quarters": headed("country", "2020Q1", "2020Q2", "2020Q3"),
    "positions": (text([["0", "1", "2"], *NUMBERS]), ["0", "1", "2"], NUMBERS, "1"),
    "no header and a blank": (text([["1.5", "?", "2"], *NUMBERS]), X, [["1.5", "?", "2"], *NUMBERS], ""),
    "no header and names": (BODY, [*X, "x4"], ROWS, ""),
    "R": (text([NAMES[1:]]) + BODY, ["x1", *NAMES[1:]], ROWS, ""),
    "R with spaces": (text([[f'"{n}"' for n in NAMES[1:]], *ROWS], " "), ["x1", *NAMES[1:]], ROWS, ""),
    "a number sign for a name": headed("#", "a", "b", "c"),
    "remarks": (
        "Field notes,,,\ntaken in spring,,,draft\nby,the,north,team\n" + HEAD + BODY + ",twice,,in May\n",
        NAMES,
        ROWS,
        "1-3 35",
    ),
    "facts": ("Station,7\nlat,lon,height\n52.1,4.3,10\n\n" + HEAD + BODY, NAMES, ROWS, "1-4"),
    "facts above two columns": (
        "Station,7\nYear,2020\n\nsite,flow\n" + text(row[::3] for row in ROWS),
        ["site", "flow"],
        [row[::3] for row in ROWS],
        "1-3",
    ),
    "comments": ("# one, two\n" * 50 + HEAD + BODY + "# end\n", NAMES, ROWS, "1-50 82"),
    "footnotes": (HEAD + BODY + '\nSource: us,,,\n1 Estimated,,,\n"See a, b",,,\n', NAMES, ROWS, "32 33-35"),
    "a total": (HEAD + BODY + "Total,,600.1,590.2\n", NAMES, ROWS, "32"),
    "a code fence": ("```csv\n" + HEAD + BODY + "```\n", NAMES, ROWS, "1 33"),
    "files end to end": (HEAD + BODY + HEAD + BODY, NAMES, ROWS + ROWS, "32"),
    "empty lines": (HEAD + text(ROWS[:3]) + ",,,\n\n" + text(ROWS[3:]), NAMES, ROWS, "5-6"),
    "single spaces": (text(NUMBERS, " "), X, NUMBERS, ""),
    "aligned": (text([[f"{c:>9}" for c in row] for row in [NAMES, *ROWS]], ""), NAMES, ROWS, ""),
    "aligned names with spaces": (
        text([[f"{c.replace('site1', 'Le '):<9}" for c in row] for row in [["my site", *NAMES[1:]], *ROWS]], "  "),
        ["my site", *NAMES[1:]],
        [[row[0].replace("site1", "Le ").strip(), *row[1:]] for row in ROWS],
        "",
    ),
    "a log": (" 00001 19970105  1   11.77\n" * 9, [*X, "x4"], [["00001", "19970105", "1", "11.77"]] * 9, ""),
    "NumPy's header": ("# made by hand\n# a b c\n" + text(NUMBERS, " "), list("abc"), NUMBERS, "1"),
    "prose around spaces": (
        "Depths of the river, as we found them\n\na b c\n" + text(NUMBERS, " ") + "All in metres of 2020.\n",
        list("abc"),
        NUMBERS,
        "1-2 34",
    ),
    "doubled tabs": (text(NUMBERS, "\t").replace("\t", "\t\t", 3), X, NUMBERS, ""),
    "one column of decimal commas": ("size\n1,5\n2,25\n3,5\n", ["size"], [["1,5"], ["2,25"], ["3,5"]], ""),
    "semicolons and decimal commas": ("1,5;2,5\n" * 9, X[:2], [["1,5", "2,5"]] * 9, ""),
    "options in a cell": ("n,tags\n" + "1,a;b;c\n" * 9, ["n", "tags"], [["1", "a;b;c"]] * 9, ""),
    "moments": ("2020-01-01 10:00,5\n" * 9, X[:2], [["2020-01-01 10:00", "5"]] * 9, ""),
    "flags": (
        "unit,geo\t2019 \t2018 \n" + "NR,AT\t1.5 p\t: \nNR,BE\t2.5 \t3.5 e\n" * 5,
        ["unit,geo", "2019", "2018"],
        [["NR,AT", "1.5 p", ": "], ["NR,BE", "2.5 ", "3.5 e"]] * 5,
        "1",
    ),
    "inch marks": with_last('5" nail', 'B"', "1", "2"),
    "a quote that never closes": with_first('"Bo', "A", "1", "2"),
    "a quoted word": with_first('"Weird" Al', "A", "1", "2"),
    "quotes within quotes": (
        HEAD + BODY + '"a "b", c",A,1,2\n"a \\"b\\", c",A,1,2\n'.replace('"b", c', '"b" c, d', 1),
        NAMES,
        [*ROWS, ['a "b" c, d', "A", "1", "2"], ['a "b", c', "A", "1", "2"]],
        "",
    ),
    "two quotes rows apart": (
        HEAD + 'x,"A,1,2\n' + BODY + 'y,B",3,4\n',
        NAMES,
        [["x", '"A', "1", "2"], *ROWS, ["y", 'B"', "3", "4"]],
        "",
    ),
    "ditto marks": (
        text([NAMES, ["x", '"', "1", "2"], *ROWS, ['"', '"', "3", "4"]], "\t"),
        NAMES,
        [["x", '"', "1", "2"], *ROWS, ['"', '"', "3", "4"]],
        "",
    ),
    "an address": ("n,at\n" + '7,"Mill Lane\nLeeds, UK"\n' * 9, ["n", "at"], [["7", "Mill Lane\nLeeds, UK"]] * 9, ""),
    "leading spaces": with_last("  item", "A", " 1", "2 "),
    "a short row": (HEAD + "x,A,1\n" + BODY, NAMES, [["x", "A", "1", ""], *ROWS], "2"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_names_and_rows_and_names_the_other_lines(name, tmp_path):
    content, names, rows, lines = LAYOUTS[name]
    (tmp_path / "table.txt").write_text(content)
    header, found, notes = cells_of(tmp_path / "table.txt")
    assert (header, found) == (names, rows)
    assert re.findall(r"lines? ([\d-]+)", notes) == lines.split()


@pytest.mark.parametrize(
    ("content", "options", "names", "rows"),
    [
        (text([["5", "3", "9"], *NUMBERS]), {"header": 1}, ["5", "3", "9"], NUMBERS),
        (HEAD + BODY, {"header": False}, [*X, "x4"], [NAMES, *ROWS]),
        (HEAD + ",,m,m\n" + BODY, {"header": 1}, NAMES, [["", "", "m", "m"], *ROWS]),
        (HEAD + "x,A,1,2\n" + BODY, {"header": 2}, NAMES, ROWS),
        ('1,2,"3,4\n5,6,7,8\n' + HEAD + BODY, {"skip": 2}, NAMES, ROWS),
        (text([NAMES, *ROWS], "§"), {"delimiter": "§"}, NAMES, ROWS),
        (text([NAMES, *ROWS], "   "), {"delimiter": " "}, NAMES, ROWS),
    ],
)
def test_options_settle_the_layout(content, options, names, rows, tmp_path):
    (tmp_path / "table.txt").write_text(content, encoding="utf-8")
    assert cells_of(tmp_path / "table.txt", **options)[:2] == (names, rows)


def test_a_gap_in_aligned_columns_is_refused_and_moves_no_cell(tmp_path):
    rows = [*NUMBERS[:5], ["1.5", "", "2.5"], *NUMBERS[5:]]
    (tmp_path / "table.txt").write_text(text([[f"{cell:>8}" for cell in row] for row in rows], ""))
    with pytest.raises(skyclust.InputError, match="Line 6 leaves a cell empty"):
        skyclust.read_table(tmp_path / "table.txt")


def test_a_note_gives_the_line_of_the_file(tmp_path):
    rows = [['"two\nlines"', *ROWS[0][1:]], *ROWS[1:9], ["x", "A", "deep", "2"], *ROWS[9:]]
    (tmp_path / "table.csv").write_text("Rivers\n\n" + HEAD + text(rows))
    assert "row 14: 'deep'" in " ".join(skyclust.explore(tmp_path / "table.csv").notes)


AWKWARD = ["NA", "", " ", "a b", " x", 'say "hi"', '"', '""', '5"', "a,b", "a;b", "a\tb", "a|b", "é", "東", "07", "1e5"]
BREAKS = ["one\ntwo", "one\r\ntwo", "\n"]


def random_table(rng):
    """The text of a table with a random layout, with its names, rows, and the line of each row."""
    n_rows, n_numbers, n_texts = rng.choice([8, 40, 700]), rng.integers(2, 6), rng.integers(0, 3)
    delimiter, end = rng.choice([",", ";", "\t", "|", " "]), rng.choice(["\n", "\r\n", "\r"])
    is_quoted = delimiter != "\t" or rng.random() < 0.5
    pool = AWKWARD + BREAKS if is_quoted else [cell for cell in AWKWARD if "\t" not in cell and cell != '""']
    columns = [[f"{value:.3f}" for value in rng.normal(0, 50, n_rows)] for _ in range(n_numbers)]
    columns += [rng.choice(pool, n_rows).tolist() for _ in range(n_texts)]
    order = [0, *(1 + rng.permutation(len(columns) - 1))]
    rows = [[columns[place][row] for place in order] for row in range(n_rows)]
    has_header = rng.random() < 0.8
    names = [f"{'name' if has_header else 'x'}{place + 1}" for place in range(len(columns))]

    def line(cells):
        if delimiter == " ":
            quoted = ('"{}"'.format(c.replace('"', '""')) if re.search(r'[\s"]|^$', c) else c for c in cells)
            return "".join(" " * rng.integers(1, 4) + cell for cell in quoted) + end
        if not is_quoted:
            return "\t".join(cells) + end
        csv.writer(out := io.StringIO(), delimiter=delimiter, lineterminator="\r\n").writerow(cells)
        return out.getvalue()[:-2] + end

    top = [
        "",
        f"Report{end}",
        f"# A note{end}# and a few more words than the table has cells{end}",
        f"Report{end}{end}",
    ][rng.integers(4)]
    units = line(["(m)"] * len(names)) if has_header and rng.random() < 0.3 else ""
    parts = [top + line(names) * has_header + units, *(line(row) + end * (rng.random() < 0.02) for row in rows)]
    lines = np.cumsum([len(re.findall(r"\r\n?|\n", part)) for part in parts])[:-1] + 1
    return "".join(parts) + ["", f"Source: ours{end}", end][rng.integers(3)], names, rows, lines


@pytest.mark.parametrize("seed", range(10))
def test_random_tables_read_back_cell_for_cell_at_any_size(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        content, names, rows, lines = random_table(rng)
        monkeypatch.setattr(delimited, "_FIRST_CHUNK", int(rng.choice([1500, 2**20])))
        monkeypatch.setattr(delimited, "_LATER_CHUNKS", int(rng.integers(1500, 5000)))
        (tmp_path / "table").write_bytes(content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
        header, found, _ = cells_of(tmp_path / "table")
        assert header == names and [pair for pair in zip(found, rows, strict=True) if pair[0] != pair[1]] == []
        assert skyclust.read_table(tmp_path / "table").row_numbers(np.arange(len(rows))).tolist() == lines.tolist()


def mangled(rng):
    """A layout with a few random edits, and random options."""
    content = list(LAYOUTS.values())[rng.integers(len(LAYOUTS))][0] if rng.random() < 0.8 else random_table(rng)[0]
    content = content[: rng.choice([5, 30, 100, 10**5])]
    pieces = [*'",;\t| \n\r#-.\\{[\x1f\xa0', "\n\n", '""', "Total", "1", "2000", "9" * 400, "²", "", "@relation x\n"]
    for at in rng.integers(0, len(content) // rng.choice([1, 8]) + 1, rng.integers(0, 12)):
        content = content[:at] + str(rng.choice(pieces)) * rng.integers(1, 4) + content[at + rng.choice([0, 1, 20]) :]
    options = {"header": int(rng.integers(4)), "skip": int(rng.integers(4)), "delimiter": str(rng.choice([*", \t§"]))}
    return content, {name: value for name, value in options.items() if rng.random() < 0.15}


def test_mangled_files_are_read_or_refused(tmp_path):
    rng, n_read = np.random.default_rng(0), 0
    for _ in range(400):
        content, options = mangled(rng)
        (tmp_path / "table").write_bytes(content.encode())
        try:
            header, rows, _ = cells_of(tmp_path / "table", **options)
        except skyclust.InputError:
            continue
        assert all(len(row) == len(header) for row in rows)
        n_read += 1
    assert n_read > 200
