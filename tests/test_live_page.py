"""The live page in a real browser: against the real server, and in real JupyterLab."""

import json
import os
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest
from playwright.sync_api import expect

import skyclust
from tests.serving import serving
from tests.tables import PENGUINS, blobs

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, tmp_path, monkeypatch, penguin_result):
    """Fails afterwards on any error, dialog or request to another address. A first search has compiled the kernels."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    with serving() as client, browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, trouble, own = context.new_page(), [], client.address.split("?")[0]
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda request: request.url.startswith((own, "blob:")) or trouble.append(request.url))
        page.goto(client.address)
        expect(page.get_by_text("Drop a table here")).to_be_visible()
        yield page
    assert not trouble


@pytest.fixture
def table(tmp_path):
    frame = pd.DataFrame(blobs(150, 2, 4)[0], columns=[MARKUP, "b"]).round(3)
    frame.to_csv(tmp_path / "four.csv", index=False)
    return tmp_path / "four.csv"


def drop(page, name, text):
    transfer = page.evaluate_handle(
        "([name, text]) => { const own = new DataTransfer(); own.items.add(new File([text], name)); return own; }",
        [name, text],
    )
    page.locator(".page").dispatch_event("drop", {"dataTransfer": transfer})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def done(page, step):
    expect(page.locator(".toolbar [role=status]")).to_contain_text(step)


def names_on(page):
    return [box.input_value() for box in page.locator(".cluster textarea").all()]


def model_from(download):
    return skyclust.load(download.value.path())


def test_by_mouse_from_a_dropped_file_to_a_model(page, table):
    drop(page, table.name, table.read_text())
    expect(page.locator(".cluster")).to_have_count(4)
    press(page, "More clusters")
    done(page, "Ask for 5")
    press(page, "Undo")
    expect(page.locator(".cluster")).to_have_count(4)

    box = page.locator(".map canvas").bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.up()
    page.get_by_label("Name for the selected rows").fill(MARKUP)
    press(page, "Name and regroup")
    done(page, MARKUP)
    other = next(number for number, name in enumerate(names_on(page)) if name != MARKUP)
    # The click that leaves the name must count too.
    page.get_by_label(f"Name of cluster {other}").fill("Mine")
    page.get_by_role("button", name=f"Split cluster {other}").click(delay=300)
    done(page, "Split “Mine”")
    page.get_by_label(f"Merge cluster {names_on(page).index('Mine 1')} with").click()
    page.locator(".merge[open] button", has_text="Mine 2").click()
    done(page, "Merge")
    shown = names_on(page)
    page.reload()
    done(page, "Merge")
    assert names_on(page) == shown and {MARKUP, "Mine 1 + Mine 2"} <= set(shown) and not page.locator("img").count()

    with page.expect_download() as download:
        press(page, "Download Model")
    press(page, "Copy")
    exec(page.evaluate("navigator.clipboard.readText()"), names := {})
    assert download.value.suggested_filename == "four-model.skyclust" and names["chosen"].names == shown
    assert (model_from(download).predict(table) == names["chosen"].labels).all()


def tab_to(page, name):
    label = "() => { const own = document.activeElement; return own.ariaLabel ?? own.textContent; }"
    for _ in range(150):
        if page.evaluate(label).startswith(name):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"The keyboard does not reach {name!r}.")


def test_by_keyboard_from_a_chosen_file_to_a_model(page, table):
    def enter(name, step=None, text=""):
        tab_to(page, name)
        page.keyboard.type(text)
        page.keyboard.press("Enter")
        if step:
            done(page, step)

    with page.expect_file_chooser() as chooser:
        enter("Choose a file")
    chooser.value.set_files(table)
    done(page, "Search the table")
    enter("Fewer clusters", "Ask for 3")
    expect(page.get_by_role("button", name="Fewer clusters")).to_be_focused()
    page.keyboard.press("Control+z")
    done(page, "Search the table")
    tab_to(page, "Map of")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    enter("Name for the selected rows", "Name 1 row", "Leftmost")
    enter("Split cluster 0", "Split")
    enter("Merge cluster 4 with")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    done(page, "Merge")
    with page.expect_download() as download:
        enter("Download Model")
    frame = pd.read_csv(table)
    assert model_from(download).names == names_on(page)
    assert "Leftmost" in model_from(download).predict(frame.nsmallest(1, MARKUP), names=True)[0]


def test_an_ambiguous_file_is_settled_and_its_columns_are_changed(page):
    frame = pd.read_csv(PENGUINS)[::3].assign(seen=[f"0{1 + row % 9}/0{1 + row % 7}/2024" for row in range(115)])
    drop(page, "dates.csv", frame.to_csv(index=False))
    press(page, "Day first: 31/12/2024")
    done(page, "Search the table")
    press(page, "Columns")
    expect(page.get_by_label("Role of seen").locator("option:checked")).to_have_text("Automatic: date")
    page.get_by_label("Role of seen").select_option("Ignore")
    page.get_by_label("Outcome", exact=True).select_option("species")
    press(page, "Search again")
    expect(page.locator("dialog [role=alert]")).to_contain_text("'species'")
    page.get_by_label("Outcome", exact=True).select_option("body_mass_g")
    press(page, "Search again")
    done(page, "Change the columns")
    expect(page.locator(".finding")).to_contain_text("body_mass_g")
    expect(page.locator(".python code")).to_contain_text("date_order='dmy'")
    expect(page.locator(".python code")).to_contain_text("roles={'seen': 'ignore'}")


def test_a_log_is_grouped_in_one_click_and_every_control_fits_a_phone(page):
    def fits(selector):
        boxes = [own.bounding_box() for own in page.locator(selector).filter(visible=True).all()]
        return boxes and all(0 <= box["x"] <= 390 - box["width"] for box in boxes)

    page.set_viewport_size({"width": 390, "height": 800})
    log = pd.DataFrame({"customer": [f"c{row % 40}" for row in range(160)], "amount": blobs(160, 1, 2)[0][:, 0]})
    drop(page, "log.csv", log.to_csv(index=False))
    press(page, "Group by customer")
    expect(page.locator(".toolbar .file")).to_contain_text("40 rows")
    page.locator(".naming .chip").first.click()
    page.locator(".history summary").click()
    assert fits(".toolbar :is(button, summary)") and fits(".chosen :is(button, input)")


def test_the_example_opens_any_candidate_and_bad_input_loses_nothing(page):
    press(page, "Try the penguins")
    page.locator(".pool summary").click()
    page.get_by_label("Candidate", exact=True).select_option(index=20)
    expect(page.get_by_role("img", name="Map of candidate")).to_be_visible()
    press(page, "Open this candidate")
    done(page, "Open candidate")
    shown = names_on(page)
    page.get_by_label("Name of cluster 0").fill(shown[1])
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Two clusters would be called")
    drop(page, "short.csv", "a,b\n1,2\n")
    expect(page.locator(".problem .trouble")).to_contain_text("only 1 row")
    press(page, "Continue penguins.csv")
    done(page, "Open candidate")
    assert names_on(page) == shown


def test_the_plain_display_has_a_summary_outside_its_frame(penguin_result):
    summary = penguin_result[0].rename({0: MARKUP}).result._repr_html_().split("<iframe")[0]
    assert penguin_result.verdict in summary and "&lt;img" in summary and "<img" not in summary


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook, in a JupyterLab with settings of its own that asks nothing of the network."""
    sources = [
        "import skyclust\nwidget = skyclust.explore('four.csv').widget()\nwidget",
        "print('read', widget.chosen.names[0], widget.result[0].n_clusters)",
    ]
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [blank | {"id": f"cell-{number}", "source": source} for number, source in enumerate(sources)]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}
    (tmp_path / "live.ipynb").write_text(json.dumps(notebook))
    homes = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = os.environ | {name: str(tmp_path / name) for name in homes}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    words += ["--ServerApp.port_retries=0", "--IdentityProvider.token=secret", "--LabApp.news_url=None"]
    words += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly"]
    with subprocess.Popen(words, cwd=tmp_path, env=environment) as process:
        while process.poll() is None and not list((tmp_path / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")):
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/lab/tree/live.ipynb?token=secret"
        process.terminate()


def test_the_widget_in_jupyterlab(browser, lab, table):
    with browser.new_page(viewport={"width": 1400, "height": 1200}) as page:
        page.goto(lab)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.locator(".jp-Cell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        press(page, "Split cluster 0")
        done(page, "Split")
        page.get_by_label("Name of cluster 0").fill("Mine")
        page.keyboard.press("Enter")
        done(page, "Rename")
        with page.expect_download() as download:
            press(page, "Download Model")
        assert model_from(download).names == names_on(page)
        page.locator(".jp-Cell .cm-content").nth(1).click()
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("read Mine 5")).to_be_visible()
