"""The settings that decide how predictions are read and graded."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.benchmarks.base import Benchmark, Grading
from earmark.errors import InputError
from earmark.settings import Calls, changed, group, json_object, path, positive, setting, switch, take, text

if TYPE_CHECKING:
    from earmark.judge import Judge
    from earmark.models import ModelSpec


def _model(value: Any) -> Any:
    if not (callable(value) or (isinstance(value, str) and value)):
        raise ValueError("a model's name, or a function")
    return value


@dataclass(frozen=True)
class JudgeSettings:
    judge_model: ModelSpec | None = setting(
        None, "a model at the endpoint, hf:REPO or python:module:function", _model, "NAME"
    )
    judge_base_url: str | None = setting(None, "an OpenAI-compatible endpoint", metavar="URL")
    judge_api_key: str | None = setting(None, "the judge's key", has_flag=False, is_secret=True)
    judge: str | None = setting(None, "which replies the judge sees (default: unread)", choices=("unread", "all"))
    judge_templates: Path | None = setting(None, "a folder of your own prompt templates", path, "DIR")
    judge_generation: Mapping[str, Any] = setting({}, "more generation settings for the judge", json_object, "JSON")
    judge_concurrency: int | None = setting(None, "the judge's calls at once (default: --concurrency)", positive, "N")

    def __post_init__(self) -> None:
        if self.judge_model is None and any(value != "unread" for _, value in changed(self)):
            raise InputError("No judge is named.", remedy="Add --judge-model NAME.")


class SharedJudges:
    """Local judges that stay loaded from one run to the next. One run at a time may use them."""

    def __init__(self) -> None:
        self.judges: dict[str, Judge] = {}
        self.lock = threading.Lock()

    def close(self) -> None:
        for judge in self.judges.values():
            judge.close()


@dataclass(frozen=True)
class ScoreSettings:
    name: str | None = setting(None, "what to call the run in tables (default: its model)", text, "LABEL")
    failed: str | None = setting(
        None, "count failed rows as wrong, for a run that can never finish", choices=("wrong",)
    )
    regrade: bool = setting(False, "grade a run folder afresh, setting aside the verdicts that it keeps", switch)
    judging: JudgeSettings = group(JudgeSettings, "judge (its key comes from EARMARK_JUDGE_API_KEY or OPENAI_API_KEY)")
    calls: Calls = group(Calls, "calls")
    progress: bool = setting(False, "show progress on standard error", switch, has_flag=False)
    # In a run, `calls.concurrency` is the model's, and says nothing of whether a function that judges is thread-safe.
    shares_calls: bool = False
    shared_judges: SharedJudges | None = None
    # The other keywords, which must be options of the benchmark. It may not be known until a file is read.
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: dict[str, Any], **fixed: Any) -> ScoreSettings:
        """Take every keyword that is left in `given`."""
        if callable(given.get("judge")):
            given["judge_model"] = given.pop("judge")
        return take(cls, given, options=given, **fixed)

    @contextmanager
    def grading(
        self, benchmark: Benchmark, options: Mapping[str, Any], prompts: Path | None = None
    ) -> Iterator[Grading]:
        """The judge that these settings name, open until the block ends."""
        own, calls = self.judging, self.calls
        if own.judge_model is None:
            yield Grading(None, False, options, self.progress, calls)
            return
        from earmark.judge import Judge

        judge = Judge(
            own.judge_model, base_url=own.judge_base_url, api_key=own.judge_api_key, templates=own.judge_templates,
            generation=own.judge_generation, timeout=calls.timeout, retries=calls.retries, retry_wait=calls.retry_wait,
            progress=self.progress, prompts=prompts or benchmark.judge_prompts,
        )  # fmt: skip
        is_shared = judge.back_end.is_remote or not self.shares_calls
        judge.concurrency = own.judge_concurrency or (calls.concurrency if is_shared else None)
        with ExitStack() as held:
            if self.shared_judges and not judge.back_end.is_remote:
                held.enter_context(self.shared_judges.lock)
                judge = self.shared_judges.judges.setdefault(repr((own, benchmark.judge_prompts)), judge)
            else:
                held.callback(judge.close)
            yield Grading(judge, own.judge == "all", options, self.progress, calls)
