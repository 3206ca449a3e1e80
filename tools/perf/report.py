"""The report at 50,000 rows, in Chromium."""

import os
import random
import shutil

from tests.support.data import write_jsonl
from tools.perf.generated import mmsu_rows
from tools.perf.measure import Finding, earmark

_ROWS, _RUNS, _TRIES = 50_000, 10, 5
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_STEPS = {
    "filter to wrong or unread": ("rows", "change({ outcome: 'wrong or unread' })"),
    "search the text": ("rows", "change({ text: 'sound number 49' })"),
    "sort by reply": ("rows", "change({ sort: 'reply' })"),
    "sort by row": ("rows", "change({ sort: '-row' })"),
    "go to the next row of a sorted list": ("rows?sort=reply", "document.querySelector('.list tbody tr + tr').click()"),
    "compare two other runs": ("compare", "change({ b: 3 })"),
}


def _replies(count, seed):
    """A third of the replies are sentences that no other row shares."""
    guesser = random.Random(seed)
    for row in mmsu_rows(count):
        own = f"I listened {guesser.randrange(10**9)} times, and the answer is {guesser.choice('ABCD')}."
        yield {**row, "response": own if guesser.random() < 1 / 3 else row["response"]}


def _seconds(browser, address, step=None):
    """In a new tab, until the next frame is painted: from the start of loading, or else for one step."""
    page = browser.new_page()
    page.goto(address)
    start = "performance.now()" if step else "0"
    if step:
        page.evaluate(f"async () => {{ {_PAINTED} }}")
    taken = page.evaluate(
        f"async () => {{ const start = {start}; {step or ''}; {_PAINTED}; return performance.now() - start }}"
    )
    page.close()
    return taken / 1000


def report_at_scale(folder):
    from playwright.sync_api import sync_playwright

    files = [write_jsonl(folder / f"model{seed}.jsonl", _replies(_ROWS // _RUNS, seed)) for seed in range(_RUNS)]
    out = folder / "report.html"
    seconds = earmark("report", *files, "--out", out).seconds
    size = f"{seconds:.0f} s, {out.stat().st_size / 1e6:.1f} MB"
    yield Finding(f"`report` on {_RUNS} MMSU files, {_ROWS:,} rows", size, "60 s", seconds <= 60)
    cases = {"open the overview": ("", None), "open the rows": ("rows", None), **_STEPS}
    with sync_playwright() as playwright:
        program = os.environ.get("EARMARK_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=program)
        for work, (view, step) in cases.items():
            seconds = min(_seconds(browser, f"{out.as_uri()}#{view}", step) for _ in range(_TRIES))
            target = 0.3 if step else 2
            yield Finding(f"In that report, {work}", f"{seconds:.2f} s", f"{target:g} s", seconds <= target)
