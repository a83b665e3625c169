"""Retake the picture in the README: `python docs/pictures.py`, from the root of a clone, with chromium on the path."""

import shutil

from playwright.sync_api import sync_playwright

import skyclust

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 760})
    page.set_content(skyclust.explore("examples/penguins.csv", exclude=["species"]).html())
    page.wait_for_load_state("networkidle")
    page.screenshot(path="docs/images/report.png")
