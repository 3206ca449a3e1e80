"""Finding HPSU's metadata, which is on GitHub, and its audio, which is on the Hub."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import InputError
from earmark.loaders import Row
from earmark.loaders.hpsu.records import COLUMNS, INJECTIONS, choose_statements, numbered, to_row
from earmark.loaders.json_text import parse_json
from earmark.loaders.source import Source
from earmark.loaders.tables import read_records, require
from earmark.loaders.trees import LocalTree, Tree, find_root, safe_relative
from earmark.support.storage import cache_home, digest, write_bytes

COMMIT = "7d45dee7b8c00bc0f55b8fc514c18678843a5561"
METADATA_URL = f"https://raw.githubusercontent.com/Ichen12/HPSU-Benchmark/{COMMIT}"
QUESTIONS, HINTED_QUESTIONS = "HPSU_data.json", "HPSU_data_injections.json"
AUDIO_REPO = "Lewis996/HPSU"
AUDIO_REVISION = "main"  # no commit of this repository is known to us


def _metadata_path(source: Source, name: str) -> Path:
    if folder := source.folder("hpsu"):
        return find_root(folder, name) / name
    url = f"{os.environ.get('EARMARK_HPSU_METADATA_URL', METADATA_URL).rstrip('/')}/{name}"
    path = (source.cache_dir or cache_home()) / "hpsu" / "v1" / digest(url) / name
    if not path.exists():
        write_bytes(path, _download(url))
    return path


def _download(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    from huggingface_hub import constants

    try:
        if constants.HF_HUB_OFFLINE and url.startswith(METADATA_URL):  # a mirror that the user named may be local
            raise OSError("HF_HUB_OFFLINE is set")
        with urlopen(url, timeout=60) as response:
            content: bytes = response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"Could not get {url}: {error}.", remedy="Check the connection, or give a local copy with --data DIR."
        ) from None
    parse_json(content, url)  # an error page must not settle in the cache
    return content


def read_rows(source: Source, config: str) -> list[Row]:
    rows = _questions(source, config)
    if source.purpose == "score":
        return rows
    if source.options.get("metadata_only"):
        return [{**row, "audio": None, "absent": "metadata_only is set, so there is no audio."} for row in rows]
    _attach_audio(rows, source)
    return rows


def _questions(source: Source, config: str) -> list[Row]:
    name = HINTED_QUESTIONS if config in INJECTIONS else QUESTIONS
    records = read_records(_metadata_path(source, name), COLUMNS)
    for record in records:
        require(record, INJECTIONS.get(config, "question"))
    rows: list[Row] = [to_row(record, config) for record in records]
    for row, uid in zip(rows, numbered([row["uid"] for row in rows]), strict=True):
        row["uid"] = uid
    choose_statements(rows, source.options.get("statement_seed", 0))
    return rows


def _attach_audio(rows: Sequence[Row], source: Source) -> None:
    """Give each row its clip, found by path or else by file name, or say in `absent` that it has none."""
    from earmark.loaders.archives import archived_files

    folder = source.folder("hpsu")
    tree: Tree = LocalTree(folder) if folder else source.hub(AUDIO_REPO, AUDIO_REVISION)
    paths = [safe_relative(row["audio_path"] or f"Audios/{row['id']}.wav", row["uid"]) for row in rows]
    loose = {name.rpartition("/")[2]: name for name in sorted(tree.names)}
    is_all_loose = all(path.rpartition("/")[2] in loose for path in paths)
    archived = {} if is_all_loose else {name.rpartition("/")[2]: clip for name, clip in archived_files(tree).items()}
    for row, path in zip(rows, paths, strict=True):
        name = path.rpartition("/")[2]
        member = path if path in tree.names else loose.get(name)
        row["audio"] = tree.clip(member) if member else archived.get(name)
        if row["audio"] is None:
            row["absent"] = f"{path} is not in {tree}. Download the audio of {AUDIO_REPO} into it."


def question_files(source: Source) -> list[Path]:
    return [_metadata_path(source, name) for name in (QUESTIONS, HINTED_QUESTIONS)]
