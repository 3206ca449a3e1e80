"""What a duplex system said, and when: from its output files to speech segments and timed words."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from earmark.benchmarks.humdial.formulas import SYSTEM_GAP
from earmark.errors import InputError
from earmark.loaders import Row
from earmark.loaders.audio import Samples, decode, resample, to_mono
from earmark.loaders.clips import Clip, FileClip
from earmark.loaders.humdial.words import Word, parse_words
from earmark.loaders.json_text import read_json
from earmark.loaders.trees import safe_relative
from earmark.models.duplex.speech import RATE, Detector, Span, by_fixed_threshold, merged
from earmark.models.duplex.transcription import Transcriber

OUTPUTS = ("audio", "clean_audio")
_WORD_TOLERANCE = 1.0  # seconds by which a recogniser may overshoot the recording
_LOUDEST_FLOAT = 16.0  # far above any overshoot of full scale, and far below speech on the 16-bit scale


@dataclass
class Heard:
    """One output. `words` is None if it has speech that nothing transcribed."""

    samples: Samples
    speech: list[Span]
    words: list[Word] | None
    words_from: str | None
    transcribed: Sequence[Span] = ()  # the stretches that a recogniser heard

    @property
    def onset(self) -> float | None:
        """When the first word begins, or failing a transcript, the first speech."""
        if self.words is not None:
            return self.words[0].start if self.words else None
        return self.speech[0][0]


def beside(output: str, what: str) -> str:
    """The key under which a prediction keeps more about one of its `OUTPUTS`, such as `clean_transcript`."""
    return output.replace("audio", what)


def output_path(prediction: Any, named: Any) -> Path | None:
    """A file that a prediction names. In a run folder or beside a prediction file, it is relative to that."""
    if not named:
        return None
    folder = prediction.get("folder")
    return Path(folder) / safe_relative(named, folder) if folder and not Path(named).is_absolute() else Path(named)


def _decoded(clip: Clip) -> tuple[Samples, int]:
    content = clip.read()
    samples, rate = decode(content, clip.name) if content else (np.zeros((0, 1), np.float32), RATE)
    if not np.isfinite(peak := np.abs(samples).max(initial=0)):
        raise InputError(f"{clip.name} holds samples that are not finite numbers.")
    return samples / np.float32(32768) if peak > _LOUDEST_FLOAT else samples, rate


def load(clip: Clip) -> Samples:
    """16 kHz mono samples."""
    samples, rate = _decoded(clip)
    return resample(to_mono(samples), rate, RATE)


def _load_output(path: Path) -> Samples:
    """An output whose speech would be timed wrongly is refused."""
    samples, rate = _decoded(FileClip(path))
    if np.count_nonzero(np.abs(samples) > 0.999) > np.count_nonzero(samples) / 2:
        raise InputError(f"{path.name} is mostly clipped.", remedy="Give floats from -1 to 1, or int16 samples.")
    # One voice has nearly all its power in one mix of the channels, however it is panned.
    powers = np.linalg.eigvalsh(samples.T @ samples)
    if powers[:-1].sum() > 0.05 * powers[-1]:
        raise InputError(f"The channels of {path.name} hold different sounds.", remedy="Give the system's alone.")
    return resample(to_mono(samples), rate, RATE)


def _supplied(transcript: Any, name: object, samples: Samples) -> list[Word]:
    words, seconds = parse_words(transcript, name), len(samples) / RATE
    for word in words:
        if not all(-_WORD_TOLERANCE <= time <= seconds + _WORD_TOLERANCE for time in (word.start, word.end)):
            raise InputError(
                f"{name} has {word.text[:40]!r} at {word.start:g} to {word.end:g} s, outside its {seconds:.1f} s.",
                remedy="Give the times in seconds from the recording's start, or leave the transcript out.",
            )
    return words


@dataclass(frozen=True)
class Listener:
    detector: Detector
    transcriber: Transcriber | None

    def hear(self, row: Row, prediction: Row, key: str) -> Heard | None:
        """The prediction's `audio` or `clean_audio`; None if there is no such file."""
        path = output_path(prediction, prediction.get(key))
        if path is None or not path.is_file():
            return None
        samples = _load_output(path)
        speech = merged(self.detector.detect(samples), SYSTEM_GAP)
        given = prediction.get(beside(key, "transcript"))
        if given is not None:
            return Heard(samples, speech, _supplied(given, f"the transcript of {row['uid']}", samples), "supplied")
        if (file := path.with_suffix(".json")).is_file():
            return Heard(samples, speech, _supplied(read_json(file), file, samples), "supplied")
        if self.transcriber:
            stretches = self._stretches(samples, speech, row["language"])
            words = self.transcriber.words(samples, stretches, row["language"])
            return Heard(samples, speech, words, "recogniser", stretches)
        return Heard(samples, speech, None if speech else [], None)

    def _stretches(self, samples: Samples, speech: list[Span], language: str) -> list[Span]:
        """What to transcribe: the speech, or nearly the same stretches if their words are paid for already."""
        if self.detector.is_official or not self.transcriber:
            return speech
        former = merged(by_fixed_threshold(samples), SYSTEM_GAP)
        either = _length(merged([*former, *speech], 0))
        is_alike = _length(former) + _length(speech) - either >= 0.7 * either
        return former if is_alike and self.transcriber.has_heard(samples, former, language) else speech

    def trimmed(self, heard: Heard, row: Row) -> list[Word]:
        """For speech directed at others: the output silenced during the second question, and cut to its start."""
        question = row["speech_segments"][1]
        start, end = question["xmin"], question["xmax"]
        words = [word for word in heard.words or [] if word.start >= end]
        if heard.words_from == "recogniser" and self.transcriber:
            later = [(max(begins, end), ends) for begins, ends in heard.transcribed if ends > end + 0.1]
            words = self.transcriber.words(heard.samples, later, row["language"])
        return shifted(words, start)


def _length(spans: list[Span]) -> float:
    return sum(end - start for start, end in spans)


def shifted(words: list[Word], seconds: float) -> list[Word]:
    """The words from `seconds` on, timed from there."""
    return [Word(w.text, max(w.start - seconds, 0.0), w.end - seconds) for w in words if w.end > seconds]


def input_words(row: Row, is_clean: bool, is_directed: bool) -> list[Word]:
    """The user's side: the data's own transcript, or else its annotated sentences."""
    segments = [Word(segment["text"], segment["xmin"], segment["xmax"]) for segment in row["speech_segments"]]
    if stored := row["clean_transcript" if is_clean else "input_transcript"]:
        words = parse_words(json.loads(stored), f"the input transcript of {row['uid']}")
    elif is_clean:
        words = shifted(segments[1:2], segments[1].start - segments[0].start) if is_directed else segments[:1]
    else:
        words = segments
    return shifted(words, segments[1].start) if is_directed and not is_clean else words
