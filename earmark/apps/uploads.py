"""Scoring a visitor's file. No judge is ever set here, and no path in the file is followed."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from earmark.apps.downloads import Download, downloads_of
from earmark.apps.own_answers import checked
from earmark.apps.recognition import Match, Recogniser
from earmark.apps.references import FITTING, Library
from earmark.apps.references import OWN as OWN
from earmark.apps.references import SAMPLE as SAMPLE
from earmark.apps.tracks import configs_of, takes_ratings, tracks
from earmark.apps.unpacking import refuse_outside_paths, unpack
from earmark.apps.wording import PathHider, for_visitor
from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.benchmarks.base.replies import ANY_REPLY_COLUMN
from earmark.errors import EarmarkError, InputError, Message, name_some
from earmark.evaluation.evaluate import evaluate
from earmark.evaluation.predictions import FileHints
from earmark.evaluation.settings import ScoreSettings
from earmark.loaders.json_text import json_values
from earmark.loaders.source import SAMPLES
from earmark.loaders.tables import leaves, stream_records
from earmark.support.storage import cache_home
from earmark.core.display import shown_name

MAX_UPLOAD_MEGABYTES = 100
UPLOAD_LIFE_SECONDS = 3600
_MAX_UNPACKED_BYTES = 500_000_000
_ABOUT_COLUMNS = {"--reply-column", "--id-column", "--benchmark"}
_STORED_GRADES = Message(
    "The run was graded with a judge, a speech recogniser or people's ratings. Those verdicts are taken from its "
    "folder as they are: nothing was run again here."
)


@dataclass
class Scored(Evaluation):
    """An evaluation that names no path of the server, with what a page says of it."""

    facts: Mapping[str, str] = field(default_factory=dict)
    is_run: bool = False
    downloads: Sequence[Download] = ()


class Refusal(InputError):
    """Why an upload was not scored, in a visitor's words, and the columns that it was found to have."""

    columns: Sequence[str] = ()


def score_upload(
    name: str | Sequence[Benchmark],
    config: str | None,
    upload: Path,
    against: str,
    hosted: Mapping[str, Path],
    ratings: Path | None = None,
    id_column: str | None = None,
    reply_column: str | None = None,
) -> Scored:
    """`name` is a benchmark's, or else the tracks among which the upload is to be recognised."""
    offered = list(tracks([name]).values()) if isinstance(name, str) else name
    offered = [track for track in offered if config in (None, *configs_of(track))]
    with tempfile.TemporaryDirectory() as temporary:
        scratch, path = Path(temporary), None
        hider = _hider(scratch, [upload, *filter(None, [ratings])], hosted)
        try:
            _refuse_expired(upload, ratings)
            if not offered:
                raise InputError(f"This benchmark has no config {config!r}.", remedy="Choose another --config.")
            path, packed_ratings = unpack(upload, scratch / "upload", _MAX_UNPACKED_BYTES)
            _refuse_record(path, upload.name)
            hints, library = FileHints(reply_column, id_column, config=config), Library(hosted)
            match = Recogniser(offered, against, hints, library).match(path)
            scored = _graded(match, ratings or packed_ratings, scratch, hider)
            if (against, match.reference.kind) == (FITTING, OWN):
                match, scored.result = checked(match, scored.result, library)
                scored.name = shown_name(scored.result)
            scored.facts = _facts(match, _named(upload, path, match), ratings or packed_ratings, config)
            scored.downloads = downloads_of(scored, upload.stem, scratch, hider)
            return scored
        except EarmarkError as error:
            refusal = Refusal(hider.text(for_visitor(error)))
            if path and path.is_file() and _ABOUT_COLUMNS.intersection(error.message.flags):
                refusal.columns = _columns_of(path)
        except Exception:
            logging.getLogger(__name__).exception("An upload could not be scored")
            refusal = Refusal(f"{upload.name} could not be scored, for a reason that only the server's log gives.")
        raise refusal


def _refuse_expired(*uploads: Path | None) -> None:
    if gone := next((upload for upload in uploads if upload and not upload.is_file()), None):
        raise InputError(
            f"The upload of {gone.name} has expired, as the server deletes files after an hour.",
            remedy="Upload it again.",
        )


def _refuse_record(path: Path, name: str) -> None:
    """Such as a run's result.json, which would be read as a table of odd ids and replies."""
    first = None
    if path.is_file() and path.suffix in (".json", ".jsonl") and b'"earmark_version"' in (content := path.read_bytes()):
        with suppress(InputError):
            _, first = next(json_values(content, name))
    if isinstance(first, dict) and {"format_version", "earmark_version"} <= first.keys():
        raise InputError(
            f"{name} is Earmark's record of a run or a score, and holds no replies.",
            remedy="Upload a ZIP archive of the whole run folder, or the file of replies.",
        )


def _hider(scratch: Path, uploads: Sequence[Path], hosted: Mapping[str, Path]) -> PathHider:
    from huggingface_hub.constants import HF_HUB_CACHE

    own = dict.fromkeys((scratch, scratch / "upload", *(upload.absolute().parent for upload in uploads)), "")
    caches = dict.fromkeys((cache_home(), Path(HF_HUB_CACHE)), "[published data]")
    return PathHider({**caches, SAMPLES: "[sample]", **dict.fromkeys(hosted.values(), "[server's data]"), **own})


def _graded(match: Match, ratings: Path | None, scratch: Path, hider: PathHider) -> Scored:
    predictions, options = match.predictions, {}
    refuse_outside_paths(predictions, scratch / "upload")
    if ratings and not takes_ratings(predictions.benchmark):
        raise InputError(f"{predictions.benchmark.label} takes no ratings.", remedy="Remove the rating sheet.")
    if ratings:
        options["ratings"] = str(ratings)
    # With no source, the data that a run's folder names is never looked for.
    graded = evaluate(predictions, ScoreSettings(options=options), None, "if needed", match.reference.rows)
    is_kept = bool(graded.method and graded.method["needs"] and not ratings)
    if takes_ratings(graded.benchmark) and not (ratings or is_kept):
        blank = ScoreSettings(options={"rating_sheet": str(scratch / "rating_sheet.csv")})
        evaluate(predictions, blank, None, "never", match.reference.rows)
    said = [*match.notes, *[_STORED_GRADES] * is_kept, *graded.result["warnings"]]
    result = hider.data({**graded.result, "warnings": list(map(for_visitor, said))})
    for verdict in graded.verdicts:
        verdict.reason = hider.text(verdict.reason)
    return Scored(
        graded.benchmark,
        graded.verdicts,
        result,
        graded.name,
        is_run=bool(predictions.run),
        stored_prompts=graded.stored_prompts,
    )


def _named(upload: Path, path: Path, match: Match) -> str:
    """The upload, with the tables that were taken from it if it is an archive."""
    tables = [each.name for each in match.predictions.paths if each.is_file() and path.is_dir()]
    return upload.name + (f" ({name_some(tables)})" if tables else "")


def _facts(match: Match, file_name: str, ratings: Path | None, chosen_config: str | None) -> dict[str, str]:
    benchmark = match.predictions.benchmark
    is_assumed = not (chosen_config or match.predictions.run) and benchmark.config == benchmark.configs[0]
    has_others = len(configs_of(benchmark)) > 1
    return {
        "File": file_name,
        "Benchmark": ", ".join(filter(None, (benchmark.title or benchmark.name, match.known_by))),
        "Config": benchmark.config + ", as the file shows no other" * (is_assumed and has_others),
        "Scored against": match.reference.described,
        **({"Ratings": ratings.name} if ratings else {}),
    }


def _columns_of(path: Path) -> list[str]:
    with suppress(Exception):  # the refusal already says what is wrong with a file that cannot be read
        records = islice(stream_records(path, ("id", "uid", *ANY_REPLY_COLUMN)), 20)
        return list(dict.fromkeys(name for record in records for name in leaves(record)))
    return []
