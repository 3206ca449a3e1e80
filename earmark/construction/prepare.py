"""Step 1: from recordings to clean clips with transcripts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from earmark.construction import voices
from earmark.construction.engine import Engine, SetAside, Stage
from earmark.construction.recordings import MEDIA_SUFFIXES, recordings
from earmark.construction.workers import LocalWork
from earmark.errors import InputError, SettingError, counted, name_some
from earmark.loaders import Row
from earmark.loaders.clips import file_stamp

HAN = "\u3400-\u9fff"
_KANA = "\u3040-\u30ff"
_UNSPACED = f"[{HAN}{_KANA}\u3000-\u303f\uff00-\uffef]"


def prepare(engine: Engine, source: Path) -> None:
    recipe, ledger, local = engine.spec.recipe, engine.ledger, LocalWork(engine.store)
    first, step = recipe.shard or (0, 1)
    number = -1
    for number, recording in enumerate(islice(recordings(source, recipe.language), recipe.limit)):
        if number % step == first:
            ledger.save({**recording, "place": f"{number:09d}", "stages": [], "models": {}})
    if number < 0:
        raise InputError(f"{source} holds no recordings. Earmark looks for {name_some(MEDIA_SUFFIXES, 30)}.")
    _cut(engine, local.detector.name)
    with engine.counting("duplicates"):
        voices.drop_repeats(ledger)
    if threshold := recipe.quality_threshold:
        engine.run(
            Stage(
                "quality", None, lambda c: [{"audio": c["audio"], "threshold": threshold}], lambda _, o: o[0]["found"]
            )
        )
    _drop_copies(engine, local)
    for clip in ledger:
        for _, reason in sorted(clip.get("disputed", {}).items()):
            ledger.leave_out(clip, "duplicates", reason, "one label left out")
    if recipe.limit and not recipe.shard and (lost := ledger.count_lost()):
        raise SettingError(
            f"--limit {recipe.limit} would drop {counted(lost, 'clip')} from the set in {engine.spec.out}.",
            remedy="Leave it out, or choose another --out for a trial.",
        )
    if engine.spec.models.vision_model and not (recipe.shard or any(clip["is_video"] for clip in ledger)):
        raise SettingError("No clip has video, so --vision-model would change nothing.", remedy="Leave it out.")
    # Before any call, so that a model's failures cannot move a voice from one side to the other.
    voices.split(ledger, engine.store, recipe, is_binding=not (recipe.shard or engine.spec.execution.dry_run))
    engine.run(Stage("transcribe", "asr", lambda c: [{k: c[k] for k in ("audio", "speech", "language")}], _transcript))
    if engine.spec.models.vision_model:
        engine.run(Stage("frames", None, lambda c: [_frame_times(c, recipe.frames)], _frames, lambda c: c["is_video"]))


def _file(recording: Row) -> Row:
    return {"path": recording["path"], "stamp": file_stamp(Path(recording["path"]))}


def _cut(engine: Engine, detector: str) -> None:
    """Each recording gives way to its clips. One without any counts as a clip that is set aside."""
    ledger, longest = engine.ledger, engine.spec.recipe.clip_seconds
    stage = Stage(
        "cut",
        None,
        lambda recording: [{**_file(recording), "longest": longest, "detector": detector}],
        lambda *_: {},
        lambda entry: "audio" not in entry,
    )
    with engine.counting(stage.name):
        engine.fill(stage)
        for recording, [outcome] in engine.outcomes(stage):
            ledger.remove(recording)
            if not outcome["clips"]:
                ledger.leave_out(recording, stage.name, "it holds no speech")
            engine.tally["added"] += max(len(outcome["clips"]) - 1, 0)
            for number, found in enumerate(outcome["clips"]):
                clip = {**engine.passed(stage, recording), **found, "is_video": outcome["is_video"]}
                if "audio" not in found:
                    ledger.leave_out(clip, stage.name, "it holds less than half a second of speech")
                    continue
                ledger.save(
                    {
                        **clip,
                        "place": f"{recording['place']}.{number:06d}",
                        "id": f"clip_{found['audio'][:16]}",
                        "original": found["audio"],
                        "voice": f"file:{outcome['files'][0]}",  # named by content, as the file may be moved
                        "models": {"speech_detector": detector},
                    }
                )


def _drop_copies(engine: Engine, local: LocalWork) -> None:
    stage = Stage("copies", None, lambda clip: [{"audio": clip["original"]}], lambda *_: {})

    def landmarks(clip: Row) -> list[int]:
        stored = engine.store.get(stage.name, engine.job(stage, stage.jobs(clip)[0])["key"])
        return list((stored or {}).get("landmarks", ()))

    with engine.counting(stage.name):
        engine.fill(stage)
        voices.drop_copies(engine.ledger, landmarks, lambda clip: local.samples(clip["original"]))


def _transcript(clip: Row, outcomes: Sequence[Row]) -> Row:
    text = re.sub(f"(?<={_UNSPACED}) | (?={_UNSPACED})", "", " ".join(outcomes[0]["words"]))
    if not any(char.isalnum() for char in text):
        raise SetAside("the recogniser heard no words")
    is_chinese = 2 * len(re.findall(f"[{HAN}]", text)) > len(text) and not re.search(f"[{_KANA}]", text)
    guessed = {} if clip["language"] else {"language": "zh" if is_chinese else "en", "is_language_guessed": True}
    return {"transcript": text, **guessed}


def _frame_times(clip: Row, count: int) -> Row:
    step = (clip["end"] - clip["start"]) / count
    return {**_file(clip), "times": [round(clip["start"] + (index + 0.5) * step, 3) for index in range(count)]}


def _frames(clip: Row, outcomes: Sequence[Row]) -> Row:
    if not outcomes[0]["files"]:
        raise SetAside("the video has no picture for this stretch")
    return {"frames": outcomes[0]["files"]}
