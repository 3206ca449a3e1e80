"""One process's side of a run: it turns rows into requests, and replies into records."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from earmark.errors import CallError, DeclinedError, InputError, Message, NotTriedError, TransientCallError
from earmark.evaluation.folder import lost_audio
from earmark.loaders.clips import BytesClip, Clip, audio_sha, map_clips, without_clips
from earmark.models import Model, Reply, Request, Turn
from earmark.loaders import Row
from earmark.runs.batching import batches
from earmark.runs.ears import Ears
from earmark.runs.spec import RunSpec
from earmark.support.budget import Budget
from earmark.support.calls import Caller, for_each
from earmark.support.limits import MAX_REPLY_CHARS
from earmark.support.storage import Journal, digest, write_bytes


class TemplateMisfitError(InputError):
    """The prompt template does not fit the rows, so the run stops instead of failing each one."""


def _fit(row: Row, notes: list[str]) -> Row:
    """The row with its audio checked for damage, and fit for a model."""
    from earmark.loaders.audio import fit_to_send

    def fit(clip: Clip) -> Clip:
        content, was_scaled = fit_to_send(original := clip.read(), clip.name)
        notes.extend(["had float audio beyond full scale, which was scaled down to fit"] * was_scaled)
        return clip if content is original else BytesClip(content, clip.name)

    fitted: Row = map_clips(row, fit)
    return fitted


class Session:
    """Puts rows to an open model."""

    def __init__(self, spec: RunSpec, model: Model) -> None:
        self.benchmark, self.presentation, self.folder, self.model = spec.benchmark, spec.presentation, spec.out, model
        self.template = None
        if spec.presentation.prompt_template is not None:
            from earmark.support.templates import Template

            self.template = Template(spec.presentation.prompt_template, "The prompt template")
        calls = spec.scoring.calls
        self.caller, self.threads = Caller(calls.retries, calls.retry_wait), model.threads(calls.concurrency)
        self._budget = Budget(spec.execution.max_calls)
        self.stopped_by: str | None = None
        self._turns = Journal(spec.out / "turns.jsonl")
        self._kept = {entry["key"]: entry for _, entry in self._turns if entry and "fields" in entry}
        self._current = threading.local()  # the audio that this thread is answering, and whether it has called yet
        self._steps, self.ears = spec.perturbations, Ears(spec.listening, calls)

    def run(self, rows: Iterable[Row], store: Callable[[Row], None]) -> None:
        """Answer the rows, handing each record to `store` as it arrives."""

        def work(batch: list[Row]) -> None:
            for record in self.records(batch):
                store(record)

        waiting = takewhile(lambda _: self.stopped_by is None, batches(rows, self.model, self.presentation.no_audio))
        for_each(waiting, work, self.threads, self.caller.stopped)

    def records(self, rows: Sequence[Row]) -> Iterator[Row]:
        """What to store for each row. A row whose audio or call fails gets `error` in place of a reply."""
        hashes: list[str | None] = [None] * len(rows)
        notes: list[list[str]] = [[] for _ in rows]
        try:
            loaded = [self._loaded(row) for row in rows]
            hashes = [audio_sha(row) for row in loaded]
            loaded = [_fit(row, own) for row, own in zip(loaded, notes, strict=True)]
            for step in self._steps:
                loaded = [_fit(self._loaded(step.apply(row)), own) for row, own in zip(loaded, notes, strict=True)]
            self._current.heard, self._current.has_asked = hashes, False
            outcomes = self.benchmark.respond(loaded, self)
        except TemplateMisfitError:
            raise
        except (CallError, InputError, DeclinedError) as error:
            if len(rows) > 1:  # one bad row must not fail its whole batch
                yield from (record for row in rows for record in self.records([row]))
            elif isinstance(error, NotTriedError):
                self.stopped_by = error.message
            elif isinstance(error, DeclinedError):
                declined = {"unread_kind": error.kind, "unread_cause": str(error), "audio_sha": hashes[0]}
                yield self._record(rows[0], {"prediction": None, **declined})
            else:
                passing = {"is_outage": True} if isinstance(error, TransientCallError) else {}
                yield self._record(
                    rows[0], {"prediction": None, "error": str(Message.of(error)) or type(error).__name__, **passing}
                )
            return
        for row, outcome, heard, own in zip(loaded if self._steps else rows, outcomes, hashes, notes, strict=True):
            noted = {"reply_notes": [*outcome.get("reply_notes", []), *own]} if own else {}
            yield self._record(row, {**outcome, **noted, "audio_sha": heard})

    def _loaded(self, row: Row) -> Row:
        if row.get("absent") and not self.presentation.no_audio:
            raise InputError(row["absent"])

        def load(clip: Clip) -> Clip:
            return clip if isinstance(clip, BytesClip) else BytesClip(clip.read(), clip.name)

        loaded: Row = without_clips(row) if self.presentation.no_audio else map_clips(row, load)
        return loaded

    def _record(self, row: Row, outcome: Row) -> Row:
        stored = {key: value for key, value in without_clips(row).items() if not isinstance(row[key], Clip)}
        reply = {self.benchmark.reply_column: outcome.pop("prediction")}
        return {"uid": row["uid"], "config": self.benchmark.config, **stored, **reply, **outcome}

    def request(self, row: Row, valid_replies: Sequence[str] = (), history: Sequence[Turn] = ()) -> Request:
        prompt = row["prompt"]
        if self.template:
            hidden = {*self.benchmark.gold_columns, *self.benchmark.hidden_columns}
            fields = {key.replace("-", "_"): value for key, value in row.items() if key not in hidden}
            try:
                prompt = self.template.render({**without_clips(fields), **self.benchmark.template_fields(row)})
            except InputError as error:
                raise TemplateMisfitError(error) from None
        system = [Turn("system", text)] if (text := self.presentation.system_prompt) and not history else []
        return Request(row["uid"], (*system, *history, Turn("user", prompt, self._shaped(row["audio"]))), valid_replies)

    def _shaped(self, clip: Clip | None) -> Clip | None:
        shape = self.presentation
        if clip is None or not (shape.sampling_rate or shape.min_seconds or shape.max_seconds):
            return clip
        import numpy as np

        from earmark.loaders.audio import load_mono, wav_bytes

        samples, rate = load_mono(clip, shape.sampling_rate)
        if shape.max_seconds:
            samples = samples[: max(1, int(shape.max_seconds * rate))]
        lacking = int(np.ceil((shape.min_seconds or 0) * rate)) - len(samples)
        return BytesClip(wav_bytes(np.pad(samples, (0, max(lacking, 0))), rate), clip.name)

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        def attempt() -> list[Reply]:
            return self._budget.call(lambda: self.model.answer(requests), len(requests))

        self._current.has_asked = True
        replies = self.caller.call(attempt)
        for request, reply in zip(requests, replies, strict=True):
            if reply.text is None and reply.audio and not self.benchmark.scored_audio:
                self.ears.transcribe(request, reply)
        if any(len(reply.text or "") > MAX_REPLY_CHARS for reply in replies):
            raise CallError(f"the reply is longer than the limit of {MAX_REPLY_CHARS:,} characters")
        return replies

    def save_audio(self, name: str, content: bytes) -> str:
        readable = "".join(char if char.isalnum() or char in "-_" else "_" for char in name)[-80:]
        relative = f"audio/{readable}-{digest([name, hashlib.sha256(content).hexdigest()])[:8]}.wav"
        write_bytes(self.folder / relative, content)
        return relative

    def kept(self, key: str) -> Row | None:
        entry = self._kept.get(key)
        # Once a turn has been asked again, the later ones answered another conversation.
        if entry is None or self._current.has_asked or lost_audio(self.folder, entry["fields"]):
            return None
        is_same_input = "heard" not in entry or set(entry["heard"]) & set(self._current.heard)
        return dict(entry["fields"]) if is_same_input else None

    def keep(self, key: str, fields: Row) -> Row:
        entry = self._kept[key] = {"key": key, "fields": fields, "heard": self._current.heard}
        self._turns.append(entry)
        return fields
