"""The result files of other evaluation tools. Each layout follows that tool's own source."""

from __future__ import annotations

import zipfile
import zlib
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.base.replies import chat_fields, message_text
from earmark.errors import InputError
from earmark.evaluation.importers.table import TableImporter
from earmark.loaders.tables import Record, is_true, read_records, rename_keys
from earmark.loaders.text import GZIP_MARK

_HEAD_BYTES = 1 << 18


def head_of(path: Path) -> bytes:
    """The part of a file that has the names of its first row, to pass over other files without parsing them."""
    if not path.is_file():  # a pipe can be read only once
        return b""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if head.startswith(b"PAR1"):
                file.seek(max(0, path.stat().st_size - _HEAD_BYTES))
                return b"PAR1" + file.read()
        if head.startswith(GZIP_MARK):
            return zlib.decompressobj(31).decompress(head, _HEAD_BYTES)
        if head.startswith(b"PK") and path.suffix.lower() == ".xlsx":
            with zipfile.ZipFile(path) as book:
                texts = (name for name in book.namelist() if name.endswith(("sharedStrings.xml", "sheet1.xml")))
                return b"".join(book.open(name).read(_HEAD_BYTES) for name in list(texts)[:2])
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile):
        return b""
    return head.replace(b"\0", b"") if b"\0" in head[:8] else head  # UTF-16 and UTF-32


class Harness(TableImporter):
    """A tool whose rows all have the keys in `marks`. A number under `row_number` counts the data's rows."""

    tool: ClassVar[str]
    marks: ClassVar[tuple[str, ...]]

    def matches(self) -> bool:
        head = head_of(self.path).lower()
        quote = '"' if head.startswith((b"{", b"[")) else ""
        if not all(f"{quote}{mark}{quote}".encode() in head for mark in self.marks):
            return False
        try:
            return set(self.marks) <= set(self.rows[0]) and self.is_own(self.rows[0])
        except InputError:
            return False  # the plain table's reader says what is wrong

    def is_own(self, row: Record) -> bool:
        return True

    @cached_property
    def rows(self) -> list[Record]:
        return read_records(self.path, self.marks)

    def samples(self) -> Iterable[Record]:
        return self.rows

    @abstractmethod
    def convert(self, sample: Record) -> dict[str, Any]:
        """The sample under Earmark's names: `prediction` or `error`, and any of `id`, `prompt` and `target`."""

    def columns(self) -> list[str]:
        return [name for sample in list(self.samples())[:1] for name in self._record(sample)]

    def records(self, benchmark: Benchmark) -> list[Record]:
        return list(rename_keys(map(self._record, self.samples()), benchmark.columns))

    def _record(self, sample: Record) -> Record:
        try:
            record = Record(self.convert(sample), sample.where)
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            raise InputError(
                f"{sample.where}: not a row as {self.tool} writes it ({error!r}).", remedy="Repair it."
            ) from None
        if (name := self.hints.reply_column) and not record.get("error"):
            record["prediction"] = self.named_cell(sample, name, "--reply-column")
            record.pop(name if name != "prediction" else "", None)
        if name := self.hints.id_column:
            record[name] = self.named_cell(sample, name, "--id-column")
        return record


class LmmsEval(Harness):
    """`*_samples_TASK.jsonl`, from `--log_samples`."""

    tool = "lmms-eval"
    marks = ("doc_id", "filtered_resps")

    def convert(self, sample: Record) -> dict[str, Any]:
        replies = [sample.get("resps") or sample["filtered_resps"]]
        while any(isinstance(reply, list) for reply in replies):
            replies = [inner for reply in replies for inner in (reply if isinstance(reply, list) else [reply])]
        if any(reply != replies[0] for reply in replies) and not self.hints.reply_column:
            raise InputError(
                f"{sample.where}: several replies.", remedy="Pick one with --reply-column, such as resps.0."
            )
        kept = {key: sample[key] for key in ("doc", "submission", "target", "input") if key in sample}
        media = {"audio_path": sample["input_media"][0]} if sample.get("input_media") else {}
        return {**kept, **media, "row_number": sample["doc_id"], "prediction": next(iter(replies), None)}


class SglangOmni(Harness):
    """`mmsu_results.json`, `mmsu_predictions.jsonl` or `mmsu_results.csv`."""

    tool = "sglang-omni"
    marks = ("sample_id", "raw_response", "is_success")

    def convert(self, sample: Record) -> dict[str, Any]:
        # It calls an empty reply an error, and leaves the error of a timeout blank.
        is_answered = is_true(sample["is_success"]) or sample.get("error") == "Empty response"
        error = None if is_answered else sample.get("error") or "the request failed"
        return {**sample, "id": sample["sample_id"], "prediction": sample["raw_response"], "error": error}


class KimiEvalkit(Harness):
    """`MODEL_DATASET.jsonl`."""

    tool = "Kimi-Audio-Evalkit"
    marks = ("index", "prediction", "real_prompt")

    def convert(self, sample: Record) -> dict[str, Any]:
        record = {"row_number" if key == "index" else key: value for key, value in sample.items()}
        if sample["prediction"] == "null" and not sample["real_prompt"]:
            record["error"] = "the model gave no result"
        return record


class UltraEval(Harness):
    """The log of events, several to a row."""

    tool = "UltraEval-Audio"
    marks = ("type", "id", "data")

    def is_own(self, row: Record) -> bool:
        return row["type"] in ("prompt", "inference", "post_process", "eval", "error") and isinstance(row["data"], dict)

    def samples(self) -> Iterable[Record]:
        samples: dict[str, Record] = {}
        for event in self.rows:
            if not set(self.marks) <= set(event):
                raise InputError(f"{event.where}: not an event as {self.tool} writes it.", remedy="Remove that line.")
            sample = samples.setdefault(str(event["id"]), Record({"id": event["id"]}, event.where))
            if event["type"] == "inference" and sample.get("inference", event["data"]) != event["data"]:
                raise InputError(
                    f"{event.where}: a second, different reply for row {event['id']}.", remedy="Keep one run's log."
                )
            sample[str(event["type"])] = event["data"]
        return samples.values()

    def convert(self, sample: Record) -> dict[str, Any]:
        content = sample.get("prompt", {}).get("content")
        parts = [part for turn in content for part in turn.get("contents", [])] if isinstance(content, list) else []
        record = {
            "row_number": sample["id"],
            "audio_path": next((part["value"] for part in parts if part.get("type") == "audio"), None),
            "prompt": message_text(content),
            "target": sample.get("eval", {}).get("ref"),
        }
        if "inference" in sample:  # an error after it is the harness's own, in grading
            return {**record, "prediction": sample["inference"]["content"]}
        traceback = str(sample.get("error", {}).get("info") or "the log has no reply")
        return {**record, "error": traceback.strip().rpartition("\n")[2]}


class OpenAIBatch(Harness):
    """The output or error file of a batch of chat completions or responses."""

    tool = "OpenAI's Batch API"
    marks = ("custom_id", "response")

    def is_own(self, row: Record) -> bool:
        return "body" in row["response"] if isinstance(row["response"], dict) else isinstance(row.get("error"), dict)

    def convert(self, sample: Record) -> dict[str, Any]:
        response = sample.get("response") or {}
        body, status = response.get("body") or {}, response.get("status_code", 200)
        record = {"id": sample["custom_id"], "model": body.get("model"), "usage": body.get("usage")}
        if (error := sample.get("error") or body.get("error")) or str(status) != "200" or not body:
            return {**record, "error": error_text(error) or f"status {status}"}
        if "choices" in body:
            choice = body["choices"][0]
            return {**record, **chat_fields({"choices": [{"message": {"content": choice.get("text")}, **choice}]})}
        parts = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
        content = [part.get("text") or part.get("refusal") for part in parts]
        stop = (body.get("incomplete_details") or {}).get("reason")
        reason = "length" if stop == "max_output_tokens" else stop
        return {**record, **chat_fields({"choices": [{"message": {"content": content}, "finish_reason": reason}]})}


class EvalScope(Harness):
    """A file of `predictions/` or of `reviews/`."""

    tool = "evalscope"
    marks = ("index", "messages")

    def is_own(self, row: Record) -> bool:
        output = row.get("model_output")
        return (isinstance(output, dict) and "choices" in output) or "sample_score" in row

    def convert(self, sample: Record) -> dict[str, Any]:
        record = {"row_number": sample["index"], "prompt": message_text(sample["messages"])}
        if scored := sample.get("sample_score"):
            own = {"target": sample.get("target"), "metadata": scored.get("sample_metadata")}
            return {**record, **own, "prediction": scored["score"]["prediction"]}
        own = {"model": sample.get("model"), "metadata": sample.get("metadata")}
        return {**record, **own, **output_fields(sample["model_output"] or {})}


def error_text(error: Any) -> str:
    return str((error.get("message") or error) if isinstance(error, Mapping) else error or "")


def output_fields(output: Mapping[str, Any], error: Any = None) -> dict[str, Any]:
    """From the `ModelOutput` that evalscope and inspect_ai share. An error after a reply arose in grading."""
    fields = chat_fields(output) if output.get("choices") else {}
    if fields.get("unread_kind") or (fields and not output.get("error")):
        return fields
    return {"error": error_text(output.get("error") or error) or "the log has no reply"}
