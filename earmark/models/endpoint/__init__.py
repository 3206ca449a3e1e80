"""Chat completions on any OpenAI-compatible endpoint."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from earmark.errors import Blocked, CallError, DeclinedError, TransientCallError, name_some
from earmark.loaders.clips import BytesClip
from earmark.models import AUDIO_FORMATS, Model, ModelSettings, Reply, Request, Turn, WordTimer
from earmark.models.endpoint.completions import read_reply
from earmark.models.endpoint.dialect import Dialect
from earmark.models.endpoint.faults import RefusedError, may_be_filter
from earmark.models.endpoint.messages import Messages
from earmark.models.endpoint.refusals import Refusals, harmless_sound
from earmark.models.endpoint.server import Server
from earmark.models.settings import GENERATION
from earmark.support.calls import IsolatedError, RateLimitedError

_REMEDY = (
    "Check that the model takes this kind of request, and remove or change the setting that the server names "
    """(a null removes one: `--generation '{"temperature": null}'`, or --judge-generation)."""
)
_CLIP = "a clip"  # beside the names of settings, among what the server has taken
_EMPTIES_BEFORE_DOUBT = 3
_FAILURES_BETWEEN_CHECKS = 25  # fewer than it takes for a caller to give up


class EndpointModel(Model):
    """A model behind an OpenAI-compatible API, such as a vLLM server."""

    form = "openai:NAME"
    roles = frozenset({"chat", "judge", "asr", "vision"})
    takes = GENERATION | {"base_url", "api_key", "audio_format"}
    is_remote = True
    concurrency = 8

    @classmethod
    def open(cls, target: Any, settings: ModelSettings) -> Model:
        return cls(target, settings)

    @classmethod
    def open_recogniser(cls, target: Any, settings: ModelSettings) -> WordTimer:
        from earmark.models.endpoint.asr import EndpointRecogniser

        return EndpointRecogniser(target, settings)

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name, self.server = name, Server(settings.base_url, settings.api_key, settings.timeout)
        self.endpoint = self.server.address
        self._dialect = Dialect(settings.generation, settings.audio_format or AUDIO_FORMATS[0])
        self._may_change_audio = settings.audio_format is None
        self._taken: set[str] = set()
        self._served: dict[str, Any] = {}
        self._has_spoken, self._gives_endings, self._empties_in_a_row = False, False, 0
        self._failures_in_a_row = 0
        self._refusals, self._negotiating = Refusals(_REMEDY), threading.Lock()

    def facts(self) -> dict[str, Any]:
        dialect = self._dialect
        decoding = dialect.decoding()
        lost = sorted({*dialect.lost(), *dialect.dropped & {"temperature"}})
        voice = dialect.settings(Request("", (), wants_speech=True)).get("audio") if "audio" in self._taken else None
        return {
            "decoding": decoding,
            "served": dict(self._served),
            "stream": dialect.is_streamed or bool(decoding.get("stream")),
            "audio_format": dialect.audio_format if _CLIP in self._taken else None,
            "dropped": sorted(dialect.dropped),
            **({"speech": voice} if voice else {}),
            **({"setup": {"dropped": lost}} if lost else {}),
        }

    def close(self) -> None:
        self.server.close()

    def answer(self, requests: Sequence[Request]) -> list[Reply]:
        try:
            return [self._answer(request) for request in requests]
        except RateLimitedError:
            raise
        except TransientCallError as error:
            self._failures_in_a_row += 1
            # Rows that crash the server would otherwise end every resume, before the rows behind them are asked.
            if self._failures_in_a_row % _FAILURES_BETWEEN_CHECKS == 0 and self._is_up(requests[0]):
                raise IsolatedError(str(error), error.retry_after) from None
            raise

    def _is_up(self, like: Request) -> bool:
        try:
            return not _is_empty(self._send(_harmless(like), self._dialect))
        except (CallError, DeclinedError):
            return False

    def _answer(self, request: Request) -> Reply:
        messages = Messages(request)
        reply = self._ask(messages)
        if _is_empty(reply):  # a model that is starting up may say nothing
            self._rule_out_an_outage(request, reply)
            if _is_empty(reply := self._ask(messages)):
                self._rule_out_an_outage(request, reply)
        if reply.audio and not (request.wants_speech or self._dialect.speaks_unasked or "modalities" in self._taken):
            with self._negotiating:
                self._dialect = replace(self._dialect, speaks_unasked=True)
        if reply.usage and messages.seconds:
            text_bytes = sum(len(turn.text.encode(errors="replace")) for turn in request.turns)
            reply.usage.update(audio_seconds=round(messages.seconds, 3), text_bytes=text_bytes)
        reply.notes += messages.notes
        return reply

    def _rule_out_an_outage(self, request: Request, empty: Reply) -> None:
        """An empty reply is the model's own unless it looks like a fault, and a trivial request gets nothing either."""
        never_ran = not empty.finish_reason or empty.usage.get("completion_tokens") == 0
        if never_ran or (self._has_spoken and self._empties_in_a_row >= _EMPTIES_BEFORE_DOUBT):
            with suppress(RefusedError, DeclinedError):
                if _is_empty(self._send(_harmless(request), self._dialect)):
                    raise TransientCallError(f"{self.endpoint} gives an empty reply even to a trivial request")

    def _ask(self, messages: Messages) -> Reply:
        while True:
            self._refusals.stop_if_hopeless()
            dialect = self._dialect
            try:
                return self._send(messages, dialect)
            except RefusedError as refusal:
                with self._negotiating:  # one thread finds out, and the others use what it found
                    self._refusals.stop_if_hopeless()
                    if dialect is not self._dialect:
                        continue
                    try:
                        return self._negotiate(messages, refusal)
                    except RefusedError as last:
                        if _is_forbidden(last):
                            return self._unless_blocked(messages, last)
                        self._refusals.check(last, lambda: self._try_harmless(messages.request))
                        if dialect is self._dialect:
                            raise

    def _unless_blocked(self, messages: Messages, refusal: RefusedError) -> Reply:
        """A 403 is about the row if a trivial request passes and the row is then forbidden again."""
        try:
            self._refusals.check_now(refusal, lambda: self._try_harmless(messages.request))
        except DeclinedError:
            raise refusal from None  # nothing was learnt
        try:
            return self._send(messages, self._dialect)
        except RefusedError as again:
            raise (Blocked(str(again)) if _is_forbidden(again) else again) from None

    def _negotiate(self, messages: Messages, refusal: RefusedError, is_harmless: bool = False) -> Reply:
        """Reword a refused request until it is taken. What the server asks for is kept, and a guess if it works."""
        request, told = messages.request, refusal
        tried, guess, guesses = self._dialect, None, None
        while True:
            self._refusals.in_a_row += 1
            sent = tried.settings(request)
            if (mended := self._dialect.mended(refusal.complaint, sent)) and mended != self._dialect:
                self._dialect, self._refusals.in_a_row = mended, 0
            else:
                if guesses is None:
                    unproven = {key: value for key, value in sent.items() if key not in self._taken}
                    is_open = self._may_change_audio and bool(request.clips) and _CLIP not in self._taken
                    told, guesses = refusal, iter(tried.guesses(refusal.complaint, unproven, is_open))
                if (guess := next(guesses, None)) is None:
                    raise told
            tried = self._dialect.guessing(guess) if guess else self._dialect
            try:
                reply = self._send(messages, tried)
            except RefusedError as error:
                refusal = error
            except TransientCallError as error:
                if not guess or isinstance(error, RateLimitedError):
                    raise
                refusal = RefusedError(str(error))  # some servers crash on a form that they do not know
            else:
                if guess and not is_harmless and self._takes_its_own_form(request, tried):
                    raise told
                self._dialect = tried
                return reply

    def _takes_its_own_form(self, request: Request, tried: Dialect) -> bool:
        """If so, one clip was at fault, and the other form may have passed only because the server ignores it."""
        if tried.audio_format == self._dialect.audio_format:
            return False
        try:
            self._send(_harmless(request), replace(tried, audio_format=self._dialect.audio_format))
        except (RefusedError, DeclinedError):
            return False
        return True

    def _try_harmless(self, like: Request) -> None:
        messages = _harmless(like)
        try:
            self._send(messages, self._dialect)
        except RefusedError as refusal:
            self._negotiate(messages, refusal, is_harmless=True)

    def _send(self, messages: Messages, dialect: Dialect) -> Reply:
        request = messages.request
        settings = dialect.settings(request)
        answers, is_whole = self.server.post(
            "/chat/completions", messages.body(self.name, dialect.audio_format, settings)
        )
        self._served.update({key: answers[-1][key] for key in ("model", "system_fingerprint") if answers[-1].get(key)})
        # A gateway may close a broken stream properly. Then only the lack of the usual finish reason shows it.
        is_whole = is_whole and not (settings.get("stream") and self._gives_endings)
        reply = read_reply(answers, is_whole, self.server, settings)
        self._gives_endings |= bool(reply.finish_reason)
        self._has_spoken |= not _is_empty(reply)
        self._empties_in_a_row = self._empties_in_a_row + 1 if _is_empty(reply) else 0
        self._refusals.in_a_row = self._failures_in_a_row = 0
        self._taken.update(settings, [_CLIP] * bool(request.clips))
        if dialect.dropped and (lost := dialect.lost()):
            reply.notes.append(f"ran without {name_some(lost)}, which the server does not support")
        if request.wants_speech and not reply.audio and "modalities" in dialect.dropped:
            reply.notes.append("got no speech, as the server refuses to give any")
        return reply


def _is_empty(reply: Reply) -> bool:
    return not (reply.audio or (reply.text or "").strip() or reply.finish_reason == "length")


def _is_forbidden(refusal: RefusedError) -> bool:
    """By the provider itself, and not by a gateway in front of it."""
    return refusal.complaint.status == 403 and refusal.complaint.is_json and may_be_filter(refusal.complaint)


def _harmless(like: Request) -> Messages:
    """A request with nothing in it of any row."""
    sound = BytesClip(harmless_sound(), "tone.wav") if like.clips else None
    turns = (*(turn for turn in like.turns if turn.role == "system"), Turn("user", "Reply with OK.", sound))
    return Messages(replace(like, turns=turns))
