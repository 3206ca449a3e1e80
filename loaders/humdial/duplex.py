"""The full-duplex track's recordings: the Hub's archive, the dev set, or the blind test set."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.errors import InputError, SettingError, counted
from earmark.loaders import Row
from earmark.loaders.archives import archive_members, archived_files, loose_files
from earmark.loaders.clips import Clip, FileClip
from earmark.loaders.humdial import language_in, language_of
from earmark.loaders.humdial.inputs import CleanClip, NoiseClip, noise_for
from earmark.loaders.humdial.scenarios import DEV_COUNTS, DIRECTED, EVERY_SCENARIO, NOISE, SCENARIOS, scenario_in
from earmark.loaders.json_text import parse_json
from earmark.loaders.source import SAMPLES, Source
from earmark.loaders.tables import Record, nested, require, where
from earmark.loaders.trees import LocalTree

REPO = "ASLP-lab/HumDial-FDBench"
REVISION = "main"  # no commit of this repository is known to us
COLUMNS = (
    "id",
    "language",
    "scenario",
    "final_duration",
    "speech_segments",
    "input_transcript",
    "clean_transcript",
)
BLIND = "blind"
BLIND_ID = re.compile(r"(?:test|clean)-\d{6}")
_EXCLUDED = ("test-003126", "clean-000899")
BLIND_COUNT = 9100 - len(_EXCLUDED)
_TRAIN = re.compile(r"(?<![a-z])train(?![a-z])", re.I)
_ANNOTATIONS = ("_sentence.json", ".json")
_NOISE_SOURCES = ("backchannel", "others_talk_to_user_after")


def _files(source: Source) -> tuple[dict[str, Clip], str]:
    """Files by name, and the folder that they are in, whose name may tell their language or scenario."""
    folder = SAMPLES / "humdial" / "duplex" if source.sample else source.data_dir
    if folder is None:
        tree = source.hub(REPO, REVISION)
        return archived_files(tree) or loose_files(tree), ""
    if folder.is_file():
        return archive_members(folder), ""
    if not folder.is_dir():
        raise InputError(f"{folder} does not exist.", remedy="Give the folder or ZIP archive of HumDial's Track II.")
    local = LocalTree(folder)
    has_loose_inputs = any(_is_input(name) for name in local.names)
    return loose_files(local) if has_loose_inputs else archived_files(local), "/".join(folder.parts[-2:])


def _is_input(name: str) -> bool:
    base = name.rpartition("/")[2]
    return base.endswith(".wav") and not base.startswith("clean_") and not base.endswith("_output.wav")


def read_recordings(source: Source) -> list[Row]:
    files, outer = _files(source)
    rows: list[Row] = []
    blind: list[Row] = []
    strays = []
    for name in sorted(filter(_is_input, files)):
        folder, _, base = f"{outer}/{name}".rpartition("/")
        stem = base.removesuffix(".wav")
        if BLIND_ID.fullmatch(stem):
            if stem not in _EXCLUDED:
                blind.append({**to_row({"id": stem, "scenario": BLIND}), "audio": files[name], "clean_audio": None})
        elif _TRAIN.search(name) and not any(name.removesuffix(".wav") + end in files for end in _ANNOTATIONS):
            continue  # the training set shares the dev set's archive, and has nothing to score by
        elif scenario := scenario_in(folder):
            rows.append(_labelled_row(files, name.removesuffix(base), stem, scenario, language_in(folder)))
        elif any(name.removesuffix(".wav") + end in files for end in ("_sentence.json", "_timestamp.json")):
            strays.append(files[name].name)
    if strays:
        raise InputError(
            f"{strays[0]} is in a folder that names no scenario.",
            remedy=f"Rename it to one of: {', '.join(SCENARIOS)}.",
        )
    if not rows and not blind:
        raise InputError(
            f"{source.data_dir or REPO} holds no recordings in a known layout.", remedy="See docs/humdial.md."
        )
    if rows and all(row.get("absent") for row in rows):
        raise InputError(rows[0]["absent"])
    if source.options.get("background_noise"):
        noisy = [row for row in rows if row["scenario"] in _NOISE_SOURCES and len(row["speech_segments"]) > 1]
        if not noisy:
            raise SettingError(f"--background-noise needs labelled recordings of {' or '.join(_NOISE_SOURCES)}.")
        rows += map(_with_noise, noisy)
    places: dict[str, str] = {}
    for row in rows or blind:
        if places.setdefault(row["uid"], row["audio"].name) != row["audio"].name:
            raise InputError(
                f"{places[row['uid']]} and {row['audio'].name} are both {row['uid']}.", remedy="Give one set's folder."
            )
    return sorted(rows or blind, key=lambda row: row["uid"])


def _labelled_row(files: Mapping[str, Clip], folder: str, stem: str, scenario: str, language: str | None) -> Row:
    def document(*names: str) -> tuple[Any, str]:
        clip = next((files[folder + name] for name in names if folder + name in files), None)
        return (parse_json(clip.read(), clip.name), clip.name) if clip else (None, "")

    def transcript(stem: str) -> str | None:
        # `{id}.json` is the annotation on the Hub, but the transcript in the dev set.
        found = document(f"{stem}_timestamp.json", f"{stem}.json")[0]
        return json.dumps(found, ensure_ascii=False) if isinstance(found, dict) and "chunks" in found else None

    audio = files[f"{folder}{stem}.wav"]
    fields = {"id": stem, "scenario": scenario, "language": language}
    try:
        annotation, place = document(*(stem + end for end in _ANNOTATIONS))
        if not isinstance(annotation, dict) or "speech_segments" not in annotation:
            raise InputError(
                f"{audio.name} has no annotation with speech_segments in {stem}_sentence.json or {stem}.json. "
                "The official transcription script overwrites the latter; restore it from the archive."
            )
        words = {"input_transcript": transcript(stem), "clean_transcript": transcript(f"clean_{stem}")}
        row = to_row(Record({**annotation, **fields, **words}, place))
    except InputError as error:
        row = to_row(Record(fields, audio.name))
        row["absent"] = str(error)
    row["audio"], row["clean_audio"] = audio, None
    if EVERY_SCENARIO[scenario].wanted and not row.get("absent"):
        spans = tuple((segment["xmin"], segment["xmax"]) for segment in row["speech_segments"])
        row["clean_audio"] = files.get(f"{folder}clean_{stem}.wav") or CleanClip(audio, spans, scenario == DIRECTED)
    return row


def to_row(record: Mapping[str, Any]) -> Record:
    """A row whose annotation cannot be used says why in `absent`, and fails alone."""
    require(record, "id", "scenario")
    row = Record({column: record.get(column) for column in COLUMNS}, where(record))
    if row["scenario"] != BLIND and row["scenario"] not in EVERY_SCENARIO:
        raise InputError(f"{row.where}: the scenario {row['scenario']!r} is not one of {', '.join(SCENARIOS)}.")
    try:
        row["speech_segments"] = [] if row["scenario"] == BLIND else _segments(row)
    except InputError as error:
        row["speech_segments"], row["absent"] = [], str(error)
    row["language"] = row["language"] or language_of(" ".join(segment["text"] for segment in row["speech_segments"]))
    if row["scenario"] != BLIND and not row["language"]:
        row.setdefault("absent", f"{row.where}: neither its path nor its text shows a language. Put it in en/ or zh/.")
    parts = () if row["scenario"] == BLIND else (row["language"], row["scenario"])
    row["uid"] = "/".join(map(str, (*filter(None, parts), row["id"])))
    row["prompt"] = ""
    duration = str(row["final_duration"]).strip()  # for information only; lengths are taken from the audio
    row["final_duration"] = float(duration) if duration.replace(".", "", 1).isdigit() else None
    # A dataset's rows name their audio by path.
    row.update(
        {key: FileClip(Path(record[key])) for key in ("audio", "clean_audio") if isinstance(record.get(key), str)}
    )
    return row


def _segments(row: Record) -> list[dict[str, Any]]:
    """The annotated segments. One that is damaged is an error only if scoring needs it."""
    listed, needed = nested(row, "speech_segments"), EVERY_SCENARIO[row["scenario"]].segments
    segments = [_segment(each) for each in listed] if isinstance(listed, Iterable) else []
    if len(segments) < needed or None in segments[:needed]:
        raise InputError(
            f"{row.where}: a recording of {row['scenario']} needs {counted(needed, 'segment')} in speech_segments, "
            "with xmin <= xmax in seconds."
        )
    return [segment for segment in segments if segment]


def _segment(given: Any) -> dict[str, Any] | None:
    try:
        start, end = float(given["xmin"]), float(given["xmax"])
    except (KeyError, TypeError, ValueError):
        return None
    return {"xmin": start, "xmax": end, "text": str(given.get("text") or "")} if 0 <= start <= end < 1e6 else None


def _with_noise(row: Row) -> Row:
    """A row of Earmark's own scenario, from a rejection row."""
    question, *event = row["speech_segments"]
    name, spans = f"{row['scenario']}_{row['id']}", (event[0]["xmin"], event[-1]["xmax"])
    uid = f"{row['language']}/{NOISE}/{name}"
    segments = [question, {"xmin": spans[0], "xmax": spans[1], "text": f"[{noise_for(uid)}]"}]
    fields = {"id": name, "scenario": NOISE, "speech_segments": segments, "input_transcript": None}
    made = to_row(Record({**row, **fields}, where(row)))
    made["audio"] = NoiseClip(row["audio"], ((question["xmin"], question["xmax"]), spans), uid)
    made["clean_audio"] = row["clean_audio"]
    return made


def set_of(rows: Sequence[Row]) -> str:
    """`blind`, `dev` or `test`. The dev set is told by its name, or by its folders, which spell the scenarios out."""
    own = [row for row in rows if row["scenario"] != NOISE]
    if not own or own[0]["scenario"] == BLIND:
        return BLIND if own else "test"
    folder = own[0]["audio"].name.replace("\\", "/").rpartition("/")[0] if own[0].get("audio") else ""
    is_spelled_out = scenario_in(folder) is not None and folder.rpartition("/")[2] not in SCENARIOS
    is_dev = "track2-dev" in folder.lower() or (is_spelled_out and len(own) <= sum(DEV_COUNTS.values()))
    return "dev" if is_dev else "test"


def read_outputs(folder: Path) -> Iterator[Record]:
    """A prediction for each `{id}_output.wav` under a folder that another tool wrote."""
    for name in sorted(LocalTree(folder).names):
        path = folder.absolute() / name
        stem = path.name.removesuffix("_output.wav")
        if stem != path.name and not stem.startswith("clean_") and stem not in _EXCLUDED:
            inner = "/".join([*folder.absolute().parts[-2:], name]).rpartition("/")[0]
            parts = () if BLIND_ID.fullmatch(stem) else (language_in(inner), scenario_in(inner))
            clean = path.with_name(f"clean_{path.name}")
            prediction = {"audio": str(path), "clean_audio": str(clean) if clean.exists() else None}
            yield Record({"uid": "/".join(filter(None, (*parts, stem))), "prediction": prediction}, str(path))
