"""The reports, in a real browser."""

import csv
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import skyclust
from tests.tables import PENGUINS, blobs

MARKUP = "</script><b>=1+1"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None and not os.environ.get("CI"):
        pytest.skip("Install chromium to test the report in a browser.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path or "chromium")


@pytest.fixture
def show(browser, tmp_path):
    """Open a page, and fail afterwards on any error or request."""
    page, trouble, path = browser.new_page(viewport={"width": 1280, "height": 900}), [], tmp_path / "report.html"
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_page(text):
        path.write_text(text, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not trouble


@pytest.fixture
def page(show, penguin_result):
    return show(penguin_result.html())


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    with open(download.value.path(), encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_the_verdict_leads_and_each_result_has_a_card(page, penguin_result):
    expect(page.locator("h1")).to_have_text(penguin_result.verdict)
    expect(page.locator("#notes li")).to_have_text(penguin_result.notes)
    expect(page.locator(".card > button")).to_have_text([f"#{n}: {c.title}" for n, c in enumerate(penguin_result, 1)])
    expect(page.locator(".card code").nth(1)).to_have_text("result.refine(like=[1])")
    expect(page.locator("#privacy")).to_contain_text("contains rows")
    assert page.locator(".card canvas").first.evaluate(
        "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    )


def test_a_card_is_chosen_by_keyboard(page, penguin_result):
    page.locator(".card > button").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#chosen-title")).to_have_text(f"#2: {penguin_result[1].title}")
    columns = penguin_result[1].explanation.columns
    expect(page.locator("#profile tbody th")).to_contain_text([column.name for column in columns])
    assert [column.separation for column in columns] == sorted((column.separation for column in columns), reverse=True)


def test_hovering_and_stepping_show_a_row(page, penguins, penguin_result):
    canvas, tip = page.locator("#map canvas"), page.locator("#map .tip")
    canvas.scroll_into_view_if_needed()
    x, y = page.evaluate("[data.results[0].map.x[0] / 1000, data.results[0].map.y[0] / 1000]")
    box = canvas.bounding_box()
    canvas.hover(position={"x": 12 + x * (box["width"] - 26), "y": 12 + (1 - y) * (box["height"] - 26)})
    for _ in range(2):
        row = int(re.match(r"Row (\d+)", tip.inner_text())[1]) - 1
        assert f"species: {penguins['species'][row]}" in tip.inner_text()
        assert penguin_result[0].clusters[penguin_result[0].labels[row]].name in tip.inner_text()
        canvas.press("ArrowRight")
    canvas.press("Enter")
    expect(page.locator("#selection")).to_contain_text("1 selected")


def test_dragging_selects_rows(page, penguin_result):
    canvas = page.locator("#map canvas")
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    canvas.drag_to(
        canvas, source_position={"x": 3, "y": 3}, target_position={"x": box["width"] - 4, "y": box["height"] - 4}
    )
    expect(page.locator("#selection")).to_contain_text(f"344 selected: {penguin_result[0].sizes[0]} in cluster 0")
    canvas.press("Escape")
    expect(page.locator("#selection")).to_be_empty()
    page.get_by_label("Highlight cluster 1").click()
    expect(page.locator("#selection")).to_contain_text(f"{penguin_result[0].sizes[1]} selected")


def test_renamed_clusters_reach_the_grid_and_the_download(page, penguin_result):
    page.get_by_label("Name of cluster 0").fill('=Big, "bold"')
    expect(page.locator("#profile thead")).to_contain_text('0: =Big, "bold"')
    header, *rows = downloaded(page)
    assert (
        header == ["row", "clustering_1", "name"] and [int(row[1]) for row in rows] == penguin_result[0].labels.tolist()
    )
    assert {row[2] for row in rows if row[1] == "0"} == {'\'=Big, "bold"'}


def test_two_results_are_compared_by_their_counts(page, penguin_result):
    page.select_option("#left", "2")
    page.select_option("#right", "1")
    expected = pd.crosstab(
        *(np.where(one.labels < 0, 999, one.labels) for one in (penguin_result[2], penguin_result[1]))
    )
    assert [
        int(text.replace("·", "0")) for text in page.locator("#counts td").all_inner_texts()
    ] == expected.to_numpy().ravel().tolist()


def test_the_skyline_follows_the_chosen_indices(page):
    expect(page.locator("#candidates")).to_be_hidden()
    page.click("#pool summary")
    expect(page.locator("#command")).to_have_text("skyclust.explore(table, exclude=['species'], random_state=0)")
    page.select_option("#up", label="davies_bouldin")
    across, up = page.evaluate(
        "['silhouette', 'davies_bouldin'].map(n => data.candidates.indices.find(i => i.name == n).values)"
    )
    points = [(x, -y) for x, y in zip(across, up, strict=True) if None not in (x, y)]
    best = [p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)]
    expect(page.locator("#candidates .skyline")).to_have_count(len(best))


def test_markup_in_the_table_stays_text(show, penguins):
    table = penguins.rename(columns={"flipper_length_mm": MARKUP}).replace({"Biscoe": MARKUP})
    page = show(skyclust.explore(table).html())
    expect(page.locator("#profile tbody th", has_text=MARKUP)).to_have_count(1)
    assert page.locator("script").count() == 2 and not page.locator("#profile b, #notes b, .card b").count()


def test_rows_can_be_left_out(show):
    X = blobs(300, 2, 3)[0]
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1].astype(object)})
    table.loc[3, "a"], table.loc[4, "b"] = 987_654, "a secret"
    result = skyclust.explore(table)
    text = result.html(include_rows=False)
    for cell in ("987654", "a secret", f"{X[9, 0]:.8g}"):
        assert cell in result.html() and cell not in text
    page = show(text)
    expect(page.locator("#privacy")).to_contain_text("no rows")
    assert len(downloaded(page)) == 4 and page.evaluate("data.results[0].map.x.length") < 100


def test_a_wide_table_fits_a_phone(show):
    page = show(skyclust.explore(blobs(400, 60, 9)[0]).html())
    page.set_viewport_size({"width": 400, "height": 800})
    page.click("#more-columns")
    expect(page.locator("#profile tbody tr")).to_have_count(60)
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_hundreds_of_clusters_keep_the_page_small(show):
    result = skyclust.explore(blobs(1200, 2, 3)[0], n_clusters=150, max_results=2)
    page = show(result.html())
    expect(page.locator("#cluster-count")).to_contain_text("100 of 150")
    assert [int(row[1]) for row in downloaded(page)[1:]] == result[0].labels.tolist()


def test_a_notebook_shows_the_report_inline(show, penguin_result):
    frame = show(penguin_result._repr_html_()).frame_locator("iframe")
    expect(frame.locator(".card")).to_have_count(len(penguin_result))


def test_the_report_on_the_number_of_clusters(show):
    choice = skyclust.choose_k(PENGUINS)
    page = show(choice.html())
    expect(page.locator("h1")).to_have_text(choice.verdict)
    expect(page.locator("#support rect")).to_have_count(40)
    page.select_option("#method", label="kmeans")
    votes = choice.by_method["kmeans"].votes
    expect(page.locator("figcaption")).to_have_text(
        [f"{n} abstains" if k is None else f"{n} says {k}" for n, k in votes.items()]
    )
    assert page.locator("#splits path").count() > 50
