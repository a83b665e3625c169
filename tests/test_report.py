"""The reports, in a real browser."""

import codecs
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import skyclust
from tests.tables import PENGUINS, blobs, data_of

MARKUP = "</script><b>=1+1"
PHONE = {"width": 390, "height": 800}


@pytest.fixture
def show(browser, tmp_path):
    """Open a page from a file, in a browser profile of its own. Fail afterwards on any error or request."""
    pages, trouble = [], []

    def open_page(text, **device):
        page, path = browser.new_page(**device), tmp_path / f"report-{len(pages)}.html"
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        path.write_text(text, encoding="utf-8")
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble


@pytest.fixture
def page(show, penguin_result):
    return show(penguin_result.html())


def downloaded(page, button="Download labels"):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


def labels_of(page):
    return pd.read_csv(downloaded(page), encoding="utf-8-sig")


def names_on(page):
    return [box.input_value() for box in page.locator(".cluster textarea").all()]


def run_on(command, result):
    scope = {"result": result}
    exec(command, scope)
    return scope["chosen"]


@pytest.fixture(scope="module")
def five():
    X, truth = blobs(600, 2, 5)
    table = pd.DataFrame(X, columns=["a", "b"])[np.random.default_rng(0).random(600) < 1 - 0.18 * truth]
    return skyclust.explore(table, n_clusters=5, max_results=1)


def test_the_verdict_leads_and_each_result_has_a_card(page, penguin_result):
    expect(page.locator("h1")).to_have_text(penguin_result.verdict)
    expect(page.locator(".notes li")).to_have_text(penguin_result.notes)
    expect(page.locator(".card > button")).to_have_text([f"#{n} {c.title}" for n, c in enumerate(penguin_result, 1)])
    expect(page.locator(".privacy")).to_contain_text("contains rows")
    page.wait_for_function(
        "() => document.querySelector('.card canvas').getContext('2d').getImageData(0, 0, 300, 150).data.some(Boolean)"
    )
    defined = page.locator(".glossary dt").all_inner_texts()
    assert {*page.locator(".badge").all_inner_texts(), "AMI"} <= set(defined)


def test_a_card_is_chosen_by_keyboard(page, penguin_result):
    page.locator(".card > button").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".chosen h2")).to_have_text(f"#2 {penguin_result[1].title}")
    expect(page.locator(".card > button").nth(1)).to_be_focused()
    expect(page.locator(".profile tbody th")).to_contain_text(
        [one.name for one in penguin_result[1].explanation.columns]
    )
    expect(page.locator(".handover code").last).to_have_text("result.refine(like=[1])")


def test_stepping_and_dragging_read_and_select_rows(page, penguins, penguin_result):
    canvas, tip, first = page.locator(".map canvas"), page.locator(".map .tip"), penguin_result[0]
    canvas.scroll_into_view_if_needed()
    canvas.press("ArrowRight")
    row = int(re.match(r"Row (\d+)", tip.inner_text())[1]) - 2
    assert (
        f"species: {penguins['species'][row]}" in tip.inner_text()
        and first.names[first.labels[row]] in tip.inner_text()
    )
    canvas.press("Enter")
    expect(page.locator(".rows tbody th")).to_have_text([f"Row {row + 2}"])
    box = canvas.bounding_box()
    corner = {"x": box["width"] - 4, "y": box["height"] - 4}
    canvas.drag_to(canvas, source_position={"x": 3, "y": 3}, target_position=corner)
    expect(page.locator(".selection")).to_contain_text(f"344 selected: {first.sizes[0]} in cluster 0")
    canvas.press("Escape")
    expect(page.locator(".selection")).to_be_empty()


def test_a_tap_shows_a_row(show):
    X = np.vstack([blobs(200, 2, 2)[0].clip(-20, 20), [[22, 22]]])
    page = show(skyclust.explore(X, max_results=1).html(), has_touch=True, is_mobile=True, viewport=PHONE)
    canvas = page.locator(".map canvas")
    canvas.tap(position={"x": canvas.bounding_box()["width"] - 25, "y": 25})
    expect(page.locator(".map .tip")).to_contain_text("Row 201")


def test_names_survive_a_reload_and_travel_in_a_copy(show, five):
    page = show(five.html())
    page.get_by_label("Name of cluster 1").fill(MARKUP)
    expect(page.locator(".profile thead")).to_contain_text(f"1: {MARKUP}")
    page.reload()
    assert names_on(page) == [five[0].names[0], MARKUP, *five[0].names[2:]]
    elsewhere = show(downloaded(page, "Save a copy").read_text(encoding="utf-8"))
    assert names_on(elsewhere) == names_on(page) and elsewhere.locator("h1").count() == 1


def test_a_merge_on_the_page_gives_the_labels_that_its_command_does(show, five):
    page = show(five.html())
    page.get_by_label("Name of cluster 0").fill('Big, "bold"')
    page.get_by_label("Merge cluster 3 with").click()
    page.locator(".merge[open] button", has_text="2:").click()
    chosen, labels = run_on(page.locator(".handover code").first.inner_text(), five), labels_of(page)
    assert chosen.n_clusters == 4 and names_on(page) == chosen.names and 'Big, "bold"' in chosen.names
    assert (labels["clustering_1"] == chosen.labels).all() and (labels["name"] == chosen.names_of(chosen.labels)).all()
    page.get_by_text("Undo merge").click()
    assert names_on(page) == ['Big, "bold"', *five[0].names[1:]]


def test_the_download_has_the_files_own_rows_and_is_inert_in_a_spreadsheet(show, tmp_path):
    lines = PENGUINS.read_text().splitlines()
    lines.insert(150, "")
    (tmp_path / "birds.csv").write_text("\n".join(lines))
    result = skyclust.explore(tmp_path / "birds.csv", max_results=1)
    page = show(result.html())
    page.get_by_label("Name of cluster 0").fill('=Größe, "1"')
    assert downloaded(page).read_bytes().startswith(codecs.BOM_UTF8)
    labels_of(page).to_excel(tmp_path / "labels.xlsx", index=False)
    labels = pd.read_excel(tmp_path / "labels.xlsx", engine="openpyxl")
    assert [lines[row - 1] for row in labels["row"]] == list(filter(None, lines[1:]))
    assert (labels["clustering_1"] == result[0].labels).all()
    assert set(labels["name"][result[0].labels == 0]) == {'\'=Größe, "1"'}


def test_two_results_are_compared_by_their_counts_also_after_going_back(page, penguin_result):
    page.get_by_label("Left", exact=True).select_option(index=1)
    page.get_by_label("Right", exact=True).select_option(index=0)
    page.goto("about:blank")
    page.go_back()
    assert page.locator(".compare select").evaluate_all("menus => menus.map(menu => menu.selectedIndex)") == [1, 0]
    expected = pd.crosstab(*(np.where(one.labels < 0, 999, one.labels) for one in penguin_result[1::-1]))
    found = [int(text.replace("·", "0")) for text in page.locator(".counts td").all_inner_texts()]
    assert found == expected.to_numpy().ravel().tolist()


def test_a_skyline_candidate_shows_its_map_and_the_way_to_its_labels(page, penguin_result):
    page.click(".pool summary")
    expect(page.locator(".repeat code")).to_have_text("skyclust.explore(table, exclude=['species'], random_state=0)")
    page.get_by_label("Up", exact=True).select_option(label="davies_bouldin")
    values = {index["name"]: index["values"] for index in data_of(page.content())["candidates"]["indices"]}
    points = [
        (x, -y) for x, y in zip(values["silhouette"], values["davies_bouldin"], strict=True) if None not in (x, y)
    ]
    best = [p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)]
    expect(page.locator(".dot.skyline")).to_have_count(len(best))
    page.locator(".dot.skyline").first.press("Enter")
    expect(page.locator(".candidate canvas")).to_be_visible()
    chosen = run_on(f"chosen = {page.locator('.candidate code').inner_text()}", penguin_result)
    expect(page.locator(".candidate h3")).to_contain_text(f"{chosen.n_clusters} clusters by")


def test_markup_in_the_table_stays_text(show, penguins):
    table = penguins.rename(columns={"flipper_length_mm": MARKUP}).replace({"Biscoe": MARKUP})
    page = show(skyclust.explore(table).html())
    expect(page.locator(".profile tbody th", has_text=MARKUP)).to_have_count(1)
    assert page.locator("script").count() == 3 and not page.locator(".profile b, .notes b, .card b").count()


def test_without_rows_counts_are_true_and_every_cluster_is_on_the_map(show, five):
    text = five.html(include_rows=False)
    page, layout = show(text), data_of(text)["results"][0]["map"]
    page.get_by_label("Highlight cluster 4").click()
    expect(page.locator(".selection")).to_contain_text(f"{five[0].sizes[4]} selected")
    assert min(layout["weights"]) >= 5 and (five[0].sizes - np.bincount(layout["labels"], layout["weights"]) < 5).all()
    assert len(pd.read_csv(downloaded(page, "Download names"))) == 5


def test_long_names_are_whole_on_a_phone(show):
    table = pd.DataFrame(blobs(400, 30, 9)[0]).add_prefix("A rather long name of a measurement, number ")
    page = show(skyclust.explore(table, max_results=2).html(), viewport=PHONE)
    page.get_by_text("more columns", exact=False).last.click()
    expect(page.locator(".profile tbody tr")).to_have_count(30)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator("textarea").evaluate_all(
        "boxes => boxes.every(box => box.scrollHeight <= box.clientHeight + 1)"
    )
    assert page.locator(".profile tbody th").first.bounding_box()["width"] < PHONE["width"] / 3


def test_a_summary_prints_on_one_page(show, five):
    page = show(five[0].rename({0: "Loyal"}).html())
    expect(page.locator(".overview tbody th").first).to_contain_text("Loyal")
    table = pd.DataFrame(blobs(600, 8, 20)[0]).add_prefix("A long name of measurement ").assign(spent=range(600))
    crowded = show(skyclust.explore(table, outcome="spent", n_clusters=20, max_results=1)[0].html(), viewport=PHONE)
    for paper in ("A4", "Letter"):
        assert [len(re.findall(rb"/Type /Page\b", one.pdf(format=paper))) for one in (page, crowded)] == [1, 1]
    page = show(five.html())
    page.emulate_media(media="print")
    expect(page.locator(".map canvas")).to_be_visible()
    expect(page.locator(".handover")).to_be_hidden()


def test_hundreds_of_clusters_keep_the_page_small(show):
    result = skyclust.explore(blobs(1200, 2, 3)[0], n_clusters=150, max_results=2)
    page = show(result.html())
    expect(page.locator(".clusters")).to_contain_text("100 of 150")
    assert (labels_of(page)["clustering_1"] == result[0].labels).all()


def test_without_clusters_the_pages_say_segments(show):
    X = np.random.default_rng(0).normal(size=(300, 3))
    result, choice = skyclust.explore(X), skyclust.choose_k(X)
    for text in (result.html(), result[0].html(include_rows=False), choice.html()):
        said = show(text).locator(".page").inner_text()
        said = re.sub(r"(No evidence of|shows no) clusters|(?s:Support\n.*)|weighs hundreds of clusterings", "", said)
        assert "segment" in said and not re.findall(r".{0,30}\b(?:cluster|group).{0,30}", said, re.IGNORECASE)


def test_a_notebook_shows_the_report_inline(show, penguin_result):
    frame = show(penguin_result._repr_html_()).frame_locator("iframe")
    expect(frame.locator(".card")).to_have_count(len(penguin_result))


@pytest.mark.parametrize("method", [None, "ward.D2"])
def test_each_likely_number_of_clusters_can_be_seen(show, method):
    choice = skyclust.choose_k(PENGUINS, method=method)
    page = show(choice.html())
    expect(page.locator("h1")).to_have_text(choice.verdict)
    expect(page.locator(".likely-sizes")).to_contain_text(" · ".join(map(str, np.bincount(choice.labels + 1)[1:])))
    votes = choice.votes.items()
    expect(page.locator("figcaption")).to_have_text(
        [f"{n} abstains" if k is None else f"{n} says {k}" for n, k in votes]
    )
    if method:
        runner_up = sorted(choice.support, key=choice.support.get, reverse=True)[1]
        page.get_by_label(f"k = {runner_up}: ").click()
        assert page.locator(".likely-sizes").inner_text().count("·") == runner_up - 1
        expect(page.locator(".splits")).to_contain_text(f"k = {runner_up}")


def test_rows_go_by_their_names(show, penguins):
    table = penguins.assign(bird=[f"Pingu Ñ{row * 7:04}" for row in range(344)])
    result = skyclust.explore(table, roles={"bird": "name", "island": "ignore"}, max_results=1)
    page, cluster = show(result.html()), result[0].clusters[0]
    assert cluster.typical_names == tuple(table["bird"][list(cluster.typical_rows)]) and "Biscoe" not in page.content()
    expect(page.locator(".cluster").first).to_contain_text(" · ".join(cluster.typical_names))
    page.get_by_label("Search rows").fill("n0070")
    expect(page.locator(".rows tbody tr")).to_contain_text([f"Pingu Ñ0070●{result[0].names[result[0].labels[10]]}"])
    page.get_by_label("Highlight cluster 1").click()
    page.get_by_text(f"Show more of the {result[0].sizes[1]}").click()
    assert set(page.locator(".rows tbody th").all_inner_texts()) <= set(table["bird"][result[0].labels == 1])
    page.locator(".map canvas").press("ArrowRight")
    expect(page.locator(".tip b")).to_contain_text("Pingu")
    assert labels_of(page)["row_name"].equals(table["bird"].rename("row_name")) and "Pingu" not in result.html(
        include_rows=False
    )
