"""The report at 50,000 rows, in Chromium."""

import os
import random
import shutil
import time

from tests.support.data import write_jsonl
from tools.perf.generated import mmsu_rows
from tools.perf.measure import Finding, earmark, sized

_ROWS, _RUNS, _TRIES = 50_000, 10, 3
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


def _cost(browser, address, step):
    """Processor and elapsed seconds in a new tab until the next frame: of loading, or else of one step after it."""
    page = browser.new_page()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def clocks():
        metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
        return metrics["ProcessTime"], time.perf_counter()

    start = (0, time.perf_counter())
    page.goto(address)
    page.evaluate(f"async () => {{ {_PAINTED} }}")
    if step:
        start = clocks()
        page.evaluate(f"async () => {{ {step}; {_PAINTED} }}")
    cost = [after - before for before, after in zip(start, clocks(), strict=True)]
    page.close()
    return cost


def _finding(work, processor, elapsed, target):
    """Processor time decides, as it hardly changes with the machine's other work."""
    return Finding(
        work, f"{processor:.2f} s of processor time, {elapsed:.2f} s elapsed", f"{target:g} s", processor <= target
    )


def report_at_scale(folder):
    from playwright.sync_api import sync_playwright

    files = [write_jsonl(folder / f"model{seed}.jsonl", _replies(sized(_ROWS // _RUNS), seed)) for seed in range(_RUNS)]
    out = folder / "report.html"
    before = sum(os.times()[2:4])
    elapsed = earmark("report", *files, "--benchmark", "mmsu", "--out", out).seconds
    work = f"`report` on {_RUNS} MMSU files, {_ROWS:,} rows, into {out.stat().st_size / 1e6:.1f} MB"
    yield _finding(work, sum(os.times()[2:4]) - before, elapsed, 60)
    cases = {"open the overview": ("", None), "open the rows": ("rows", None), **_STEPS}
    with sync_playwright() as playwright:
        program = os.environ.get("EARMARK_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=program)
        for work, (view, step) in cases.items():
            cost = min(_cost(browser, f"{out.as_uri()}#{view}", step) for _ in range(_TRIES))
            yield _finding(f"In that report, {work}", *cost, 0.3 if step else 2)
