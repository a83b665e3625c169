"""The live page in Chromium: the time from a click to the frame that shows its result."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.inputs import name_of, table, write_csv
from benchmarks.measuring import Measure, megabytes, print_row

# Playwright's own clicks wait for frames, so the page clicks and times by itself.
_TIMED = """async (step) => {
  const one = (selector) => document.querySelector(selector), frame = () => new Promise(requestAnimationFrame);
  const buttons = () => [...document.querySelectorAll("button")];
  const called = (text) => buttons().find((own) => own.textContent === text);
  const status = one(".toolbar [role=status]"), name = `Name ${performance.now()}`;
  if (step === "Merge") one(".cluster .merge summary").click();
  if (step === "Name a row") [...document.querySelectorAll(".name-row")].at(-1).click();
  if (step === "Change the columns") called("Columns").click();
  await frame();
  const answered = new Promise((done) => new MutationObserver(done).observe(status, { childList: true }));
  const start = performance.now();
  if (step === "Rename") {
    const box = Object.assign(one(".cluster textarea"), { value: name });
    for (const type of ["input", "blur"]) box.dispatchEvent(new Event(type));
  } else if (step === "Merge") one(".cluster .merge button").click();
  else if (step === "Name a row") Object.assign(one(".naming input"), { value: name }).form.requestSubmit();
  else if (step === "More groups") one(".steering .joined").lastChild.click();
  else called({ "Change the columns": "Search again" }[step] ?? step).click();
  await answered;
  await frame();
  await frame();
  return [(performance.now() - start) / 1000, one(".toolbar .trouble")?.textContent];
}"""
EDITS = ("Rename", "Split", "Merge", "Undo")
SEARCHES = ("More like this", "Something else", "More groups", "Change the columns", "Name a row")
# Nothing here adds up, so that the hundredth step asks for as much as the tenth.
_ROUND = ("Split", "Rename", "Merge", "More like this", "Something else")


@contextmanager
def _live(path, folder):
    """Yields a function that takes a step, and gives its time and the server's memory after it."""
    words = [sys.executable, "-m", "skyclust", "app", "--no-browser", path]
    environment = os.environ | {"XDG_STATE_HOME": str(folder / "state")}
    with (
        subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=environment
        ) as server,
        sync_playwright() as playwright,
    ):

        def take(step):
            # Nobody clicks sooner, and the last result is saved meanwhile.
            page.wait_for_timeout(500)
            seconds, trouble = page.evaluate(_TIMED, step)
            assert not trouble, trouble
            return Measure(seconds, megabytes(Path(f"/proc/{server.pid}/status").read_text(), "VmRSS"))

        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(server.stdout.readline().strip())
            page.locator(".cluster").first.wait_for(timeout=120_000)
            yield take
        finally:
            server.terminate()


def _slowest_steps(path, name, folder, targets):
    with _live(path, folder) as take:
        for kind, steps, target in zip(("edit", "search"), (EDITS, SEARCHES), targets, strict=True):
            taken = {step: take(step) for step in steps}
            each = ", ".join(f"{step.lower()} {own.seconds:.2f}" for step, own in taken.items())
            print_row(f"slowest {kind} on the live page, {name} ({each})", max(taken.values()), target=target)


def live(folder, tables):
    for path in tables or [write_csv(table(30_000, 30, "mixed")[0], folder)]:
        _slowest_steps(path, path.name if tables else name_of((30_000, 30, "mixed")), folder, ("0.3 s", "1.5 s"))


def live_large(folder, tables):
    shape = (1_000_000, 10)
    _slowest_steps(write_csv(table(*shape)[0], folder), name_of(shape), folder, ("3 s", "3 s"))


def live_steps(folder, tables):
    with _live(tables[0] if tables else write_csv(table(1000, 10)[0], folder), folder) as take:
        rounds = [[take(step) for step in _ROUND] for _ in range(20)]
    for start in (0, 5, 10, 15):
        times = [sum(own.seconds for own in steps) for steps in rounds[start : start + 5]]
        last = Measure(median(times), rounds[start + 4][-1].megabytes)
        print_row(f"a round of five steps on the live page, steps {5 * start + 1} to {5 * start + 25}", last)


GROUPS = {group.__name__: group for group in (live, live_large, live_steps)}
