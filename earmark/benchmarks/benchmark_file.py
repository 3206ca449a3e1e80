"""A benchmark file: the declaration of a benchmark, written as YAML."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from earmark.benchmarks.table_data import table_data
from earmark.core.asking import Asking
from earmark.core.benchmark import Benchmark, Breakdown, Figures
from earmark.core.data import Card
from earmark.core.display import Display, RowView
from earmark.core.example import Example
from earmark.core.reply import Reply
from earmark.core.verdict import Verdict
from earmark.errors import InputError, counted
from earmark.loaders.standard_table import ColumnNames
from earmark.loaders.text import read_text
from earmark.scoring.graders.choice import Choice
from earmark.scoring.graders.open_answer import OpenAnswer
from earmark.scoring.graders.transcript import KEEPING_MARKS, Edits, Normaliser
from earmark.scoring.metrics import ACCURACY, CER, WER, share

_WITHOUT_SPACES = ("zh", "cmn", "yue", "ja", "th", "lo", "km", "my", "bo")
_PROMPTS = {
    "choose": "Listen to the recording and pick the best option. Reply with its letter alone.\n\n"
    "{% if question %}{{ question }}\n\n{% endif %}{{ options }}",
    "transcribe": "Write down exactly what is said in the recording, and nothing else.",
    "answer": "{{ question or 'Answer the question that is asked in the recording.' }}",
}


class BenchmarkFile(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z]\w*$")]
    task: Literal["choose", "transcribe", "answer"]
    data: str
    columns: ColumnNames = msgspec.field(default_factory=ColumnNames)
    language: str | None = None
    prompt: str | None = None
    normaliser: Normaliser | None = None
    licence: str = "unknown"
    citation: str = ""


def read(path: Path) -> dict[str, Any]:
    """The file's keys, and its own `path`, beside which its data lies."""
    path = path.expanduser().absolute()
    try:
        keys = YAML(typ="base").load(read_text(path))  # all text, so that the language `no` is not False
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}," if mark else path
        raise InputError(f"{place} is not valid YAML: {getattr(error, 'problem', None) or error}.") from None
    return {**msgspec.to_builtins(_checked(keys, path)), "path": str(path)}


def _checked(keys: Any, path: Path) -> BenchmarkFile:
    try:
        return msgspec.convert(keys, BenchmarkFile)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path}: {error}.",
            remedy="The name is one word of Latin letters and digits. "
            f"The keys are {', '.join(BenchmarkFile.__struct_fields__)}; the tasks are {', '.join(_PROMPTS)}; "
            f"and the columns are {', '.join(ColumnNames.__struct_fields__)}.",
        ) from None


def declared(stored: Mapping[str, Any]) -> Benchmark:
    path = Path(stored["path"])
    file = _checked({key: value for key, value in stored.items() if key != "path"}, path)
    if file.task != "transcribe" and (file.normaliser or file.language):
        raise InputError(f"{path}: the task {file.task} takes no language or normaliser.", remedy="Leave them out.")
    chosen = Benchmark(
        name=file.name,
        data=table_data(path.parent / Path(file.data).expanduser(), file.columns, has_options=file.task == "choose"),
        prompt=file.prompt or _PROMPTS[file.task],
        grader=Choice(),
        metrics=[ACCURACY],
        breakdowns=[Breakdown("task", "Group")],
        card=Card(licence=file.licence, citation=file.citation, file=stored),
    )
    if file.task == "answer":
        card, accuracy = replace(chosen.card, needs="a judge"), share("accuracy", has_chance=False)
        return replace(chosen, grader=OpenAnswer(), metrics=[accuracy], figures=_lack_of_judge, card=card)
    return _transcribed(chosen, file, path) if file.task == "transcribe" else chosen


def _transcribed(benchmark: Benchmark, file: BenchmarkFile, path: Path) -> Benchmark:
    language = (file.language or "").lower().replace("_", "-").partition("-")[0]
    if not (language.isalpha() and len(language) in (2, 3)):
        raise InputError(
            f"{path} needs the ISO code of the language that is spoken.", remedy="Write it as `language: en`."
        )
    if language in ("zh", "cmn", "yue") and not file.normaliser:
        raise InputError(f"{path}: Earmark has no normaliser for Chinese.", remedy="Add `normaliser: basic` or `none`.")
    by_character = language in _WITHOUT_SPACES
    grader = Edits(file.normaliser or ("english" if language in ("en", "eng") else KEEPING_MARKS), by_character)
    asking, display = Asking("transcribe", language), _EditsDisplay("character" if by_character else "word")
    return replace(benchmark, grader=grader, metrics=[CER if by_character else WER], asking=asking, display=display)


@dataclass(frozen=True)
class _EditsDisplay(Display):
    unit: str

    def graded(self, example: Example, reply: Reply, verdict: Verdict) -> RowView:
        view = super().graded(example, reply, verdict)
        if verdict.status != "read":
            return view
        errors, length = counted(verdict.detail["errors"], "error"), counted(verdict.detail["length"], self.unit)
        return replace(view, reason=f"Once both are normalised, the reply has {errors} against {length}.")


def _lack_of_judge(verdicts: Sequence[Verdict]) -> Figures:
    warning = "There is no score, as only a judge can grade open answers. Add --judge-model NAME."
    return {"warnings": [warning] if any(verdict.status == "unscored" for verdict in verdicts) else []}
