"""The prompts and fixed wording of a build, and the reading of the models' replies."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from earmark.construction.engine import SetAside
from earmark.construction.workers import as_reply
from earmark.errors import InputError, name_some
from earmark.loaders import Row
from earmark.loaders.text import read_text
from earmark.loaders.trees import is_litter
from earmark.scoring.extract.refusals import refusal_end
from earmark.support.templates import Template

PROMPTS = Path(__file__).parent / "prompts"
_WORDING = "wording.yaml"
_FIELDS = (
    "transcript", "prior", "heard", "seen", "audio_caption", "visual_caption", "measures", "core", "detail",
    "background", "main_emotion",
)  # fmt: skip
_LONGEST_DESCRIPTION, _LONGEST_REFUSAL = 6000, 200


class Prompts:
    """Earmark's own, except where the user's folder has a file of the same name."""

    def __init__(self, folder: Path | None) -> None:
        files = {path.name: path for path in PROMPTS.iterdir()}
        self._wording: dict[str, Any] = yaml.safe_load(read_text(files[_WORDING]))
        if folder:
            own = {path.name: path for path in folder.iterdir() if not is_litter(path.name)} if folder.is_dir() else {}
            if not own or own.keys() - files.keys():
                raise InputError(f"{folder} must be a folder that holds only some of: {name_some(sorted(files), 20)}.")
            files.update(own)
            if _WORDING in own:
                self._add_wording(own[_WORDING])
        self._templates = {p.stem: Template(read_text(p), p) for p in files.values() if p.suffix == ".j2"}
        for name in self._templates:  # a mistake in the last prompt should not wait until its stage
            self.render(name, {**dict.fromkeys(_FIELDS, ""), "language": "en", "labels": {}}, tasks=[])

    def _add_wording(self, path: Path) -> None:
        try:
            own = yaml.load(read_text(path), yaml.BaseLoader)  # all is text, even Norwegian's code `no`
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
        for language, given in own.items() if isinstance(own, dict) else [("each language", None)]:
            self._wording[language] = _overlaid(self.wording(language), given, f"{path}: {language}")

    def wording(self, language: str) -> Mapping[str, Any]:
        """A language that has no wording of its own is asked about in English."""
        found: Mapping[str, Any] = self._wording.get(language, self._wording["en"])
        return found

    def render(self, name: str, clip: Row, **more: Any) -> str:
        fields = {field: clip.get(field) for field in _FIELDS}
        language = {"language": clip["language"], "write_in": self.wording(clip["language"])["name"]}
        return self._templates[name].render({**fields, **language, "emotion": clip["labels"].get("emotion"), **more})


def _overlaid(usual: Any, given: Any, place: str) -> Any:
    if isinstance(usual, dict):
        if not isinstance(given, dict) or given.keys() - usual.keys():
            raise InputError(f"{place} must have entries from: {name_some(usual, 20)}.")
        return {**usual, **{key: _overlaid(usual[key], value, f"{place}, {key}") for key, value in given.items()}}
    if isinstance(usual, list):
        is_texts = isinstance(given, list) and all(isinstance(option, str) and option for option in given)
        if not is_texts or not len(usual) == len(given) == len(set(given)):
            raise InputError(f"{place} must list {len(usual)} different options, in the order {', '.join(usual)}.")
    elif not (isinstance(given, str) and given) or ("{}" in usual and "{}" not in given):
        raise InputError(f"{place} must be text like {usual!r}.")
    return given


def _said(outcome: Row) -> str:
    if as_reply(outcome).is_cut_off:
        raise SetAside("the reply was cut off; raise --max-tokens")
    said: str = outcome["text"].rpartition("</think>")[2].strip()
    if not said or said.startswith("<think>"):
        raise SetAside("the reply is empty")
    return said


def prose(outcome: Row) -> str:
    """A reply that should be a description."""
    said = _said(outcome)
    if len(said) > _LONGEST_DESCRIPTION:
        raise SetAside(f"malformed reply: it runs to {len(said):,} characters")
    # A description may say in passing what it cannot tell.
    if len(said) < _LONGEST_REFUSAL and refusal_end(re.split("[.。]", said)[0]) is not None:
        raise SetAside(f"the model declined, or was given nothing to perceive: {said[:200]!r}")
    return said


def json_object(outcome: Row) -> dict[str, Any]:
    """The one JSON object in a reply, whatever words or fences surround it."""
    said = _said(outcome)
    try:
        found, end = json.JSONDecoder(strict=False).raw_decode(said, said.index("{"))
    except (ValueError, RecursionError):
        found, end = None, 0
    if not isinstance(found, dict) or '{"' in "".join(said[end:].split()):
        raise SetAside(f"malformed reply, which is not one JSON object: {' '.join(said.split())[:200]!r}")
    return found
