"""The texts of a row as a report shows them: what the model was really asked, and enough of what it replied."""

from __future__ import annotations

from collections.abc import Iterator

from earmark.benchmarks.base import Benchmark, Evaluation, Grading
from earmark.errors import EarmarkError
from earmark.loaders.tables import where
from earmark.verdicts import Verdict

LONGEST_TEXT = 4000
_END = LONGEST_TEXT // 2
_WINDOW = 2000


def _kept(text: str, *spans: tuple[int, int]) -> str:
    parts, position = [], 0
    for start, end in spans:
        if start > position:
            parts.append(f"\n[{start - position:,} characters left out]\n")
        parts.append(text[max(start, position) : end])
        position = max(position, end)
    return "".join(parts)


def _shortenings(text: str) -> Iterator[str]:
    """Its two ends, and then those with each stretch of the middle, the last first."""
    head, tail = (0, _END), (len(text) - _END, len(text))
    yield _kept(text, head, tail)
    for start in range(tail[0] - _WINDOW // 2, 0, -_WINDOW // 2):
        yield _kept(text, head, (start, start + _WINDOW), tail)


def shortened_reply(benchmark: Benchmark, verdict: Verdict, reply: str) -> str:
    """A long reply is cut only where the rules read the rest in the same way. If they never do, it stays whole."""
    if len(reply) <= LONGEST_TEXT or reply != verdict.row.get("prediction"):
        return reply
    if _regraded(benchmark, verdict, reply) != (reading := (verdict.status, verdict.read, verdict.reason)):
        return reply  # a judge read it, and all of it
    return next((cut for cut in _shortenings(reply) if _regraded(benchmark, verdict, cut) == reading), reply)


def _regraded(benchmark: Benchmark, verdict: Verdict, reply: str) -> tuple[str, str | None, str] | None:
    try:
        again = benchmark.grade([{**verdict.row, "prediction": reply}], Grading())[0]
    except EarmarkError:
        return None
    return again.status, again.read, again.reason


def _question(benchmark: Benchmark, verdict: Verdict) -> str:
    """The data's own question and options, without Earmark's instructions."""
    row, question = verdict.row, benchmark.question(verdict.row)
    fields = benchmark.template_fields(row)
    text = fields.get("question") or (question.text if question else row.get("question") or row.get("prompt"))
    return "\n\n".join(str(part) for part in (text, fields.get("options")) if part)


def texts_of(run: Evaluation, verdict: Verdict) -> tuple[str, str, str]:
    """A heading that says what the prompt is, the prompt, and the reply."""
    benchmark, setup = run.benchmark, run.result["setup"]["prompt"]
    prompt, reply = benchmark.transcript(verdict)
    if prompt != str(verdict.row.get("prompt") or ""):
        heading = "Conversation"
    elif setup is None and (stored := run.stored_prompts.get(where(verdict.row))):
        heading, prompt = "Prompt, as the file stores it", stored
    elif setup is None:
        heading, prompt = "Question (the file does not store the prompt)", _question(benchmark, verdict)
    elif verdict.row.get("missing") or (setup.get("template") and not reply):  # only a reply is stored with its prompt
        heading, prompt = "Question (the run did not store the prompt)", _question(benchmark, verdict)
    else:
        heading = "Prompt"
    if len(prompt) > LONGEST_TEXT:
        prompt = next(_shortenings(prompt))
    return heading, prompt, shortened_reply(benchmark, verdict, reply)
