import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

import skyclust
from skyclust.cli.main import main
from tests.tables import PENGUINS, blobs


@pytest.fixture(scope="session")
def _penguins():
    return pd.read_csv(PENGUINS)


@pytest.fixture
def penguins(_penguins):
    return _penguins.copy()


@pytest.fixture(scope="session")
def penguin_result():
    return skyclust.explore(PENGUINS, exclude=["species"])


@pytest.fixture(scope="session")
def three_blobs():
    return blobs(240, 3, 3)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None and not os.environ.get("CI"):
        pytest.skip("Install chromium to test the pages in a browser.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path or "chromium")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, status=0):
        outcome = CliRunner().invoke(
            main, [str(Path(w)) if isinstance(w, Path) else str(w) for w in words], catch_exceptions=False
        )
        assert outcome.exit_code == status, outcome.output
        return outcome

    return invoke
