"""The examples in the manual run, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil

import pytest

from skyclust.api import choose_k, estimator, explore, model, result, score
from skyclust.indices.registry import INDICES
from skyclust.io import sources
from tests.tables import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"```(python|console)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, run):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "console" else ():
            assert run(*shlex.split(line.removeprefix("uv run "))[1:]).stdout


@pytest.mark.parametrize(
    "module", [choose_k, estimator, explore, model, result, score, sources], ids=lambda module: module.__name__
)
def test_the_examples_in_docstrings_run(module, run):
    shutil.copytree(ROOT / "examples", "examples")
    outcome = doctest.testmod(module)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}" in target.read_text().lower()


def test_the_reference_lists_every_index():
    text = (ROOT / "docs" / "reference.md").read_text()
    assert [name for name in INDICES if f"`{name}`" not in text] == []
