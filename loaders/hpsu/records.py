"""HPSU's records as rows, with our prompts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from earmark.errors import InputError
from earmark.loaders import Row
from earmark.loaders.hpsu.built import marks
from earmark.loaders.prompts import LETTERS, lettered, option_lines
from earmark.loaders.tables import Record, cell_text, id_text, known_label, nested, require, where
from earmark.support.storage import digest

SINGLE, GRADED, MULTIPLE, YES_NO = RULES = ("SC_notype_eval", "SC_type_eval", "MC_eval", "JB_eval")
GRADES = ("true", "similar", "middle", "opposite")
STATEMENTS = ("right", "distractor")
LANGUAGES = ("en", "zh")
INJECTIONS = {"positive": "positive-injection", "negative": "negative-injection"}
COLUMNS = (
    "id", "audio_path", "category", "sub-category", "question", "choice", "attributes", "answer", "source",
    "metric", "type", "language", *INJECTIONS.values(), "selected_field", "config",
)  # fmt: skip
# In the order of the paper's table.
TASKS = (
    "Age", "Gender", "Accent", "Main Emotion", "Emotions", "Emotion Intensity", "Emotion Shift Easy",
    "Emotion Shift Hard", "Mismatch Easy", "Mismatch Hard", "Speech Style", "Visual", "Description", "Intent",
    "Scene", "Subtext",
)  # fmt: skip

CATEGORIES = (
    "Social Attributes",
    "Emotion Recognition",
    "Emotion Reasoning",
    "Nonverbal Behavior",
    "Discourse Context",
)
_LABELS = (*TASKS, *CATEGORIES, *RULES)
_YES_AND_NO = {"en": ["Yes", "No"], "zh": ["是", "否"]}
_STATEMENT_LABEL = {"en": "Statement: ", "zh": "陈述："}
_INSTRUCTIONS = {
    "en": {
        SINGLE: "Reply with the letter of the best option alone.",
        MULTIPLE: "One or more options apply. Reply with their letters alone, separated by commas.",
    },
    "zh": {
        SINGLE: "请只回答最合适选项的字母。",
        MULTIPLE: "正确选项有一个或多个。请只回答这些选项的字母，用逗号分隔。",
    },
}


def to_row(record: Mapping[str, Any], config: str) -> Record:
    require(record, "id", "sub-category", "language", "metric", "answer", "choice")
    row = Record({column: cell_text(record.get(column)) for column in COLUMNS}, where(record))
    row.update(id=id_text(record["id"]), language=row["language"].strip().lower(), config=config)
    row["selected_field"] = (row["selected_field"] or "").strip().lower() or None
    row.update({column: known_label(row[column], _LABELS) for column in ("category", "sub-category", "metric")})
    row.update(marks(record))
    languages = (row["language"],) if "built_set" in row else LANGUAGES  # a built set may be in any language
    for column, allowed in (("metric", RULES), ("language", languages)):
        if row[column] not in allowed:
            raise InputError(f"{row.where}: {column} is {row[column]!r}.", remedy=f"Use one of {', '.join(allowed)}.")
    row["choice"], row["attributes"] = _choices(record), _attributes(record)
    row["question"] = row.get(INJECTIONS.get(config, "")) or row["question"] or ""
    row["uid"] = key_of(row)
    row["prompt"] = prompt(row)
    return row


def _choices(record: Mapping[str, Any]) -> list[str]:
    choices = nested(record, "choice")
    if isinstance(choices, list) and len(choices) == 1:  # English Accent and Age are nested
        choices = choices[0]
    if not isinstance(choices, list) or not 2 <= len(choices) <= len(LETTERS):
        raise InputError(
            f"{where(record)}: choice must list 2 to {len(LETTERS)} options, but is {str(choices)[:60]!r}."
        )
    return [str(choice) for choice in choices]


def _attributes(record: Mapping[str, Any]) -> dict[str, str] | None:
    """None for upstream's empty string, so that the column has one type."""
    attributes = nested(record, "attributes")
    named = (
        {str(k).lower(): str(v) for k, v in attributes.items() if v is not None} if isinstance(attributes, dict) else {}
    )
    return {grade: named[grade] for grade in GRADES if grade in named} or None


def key_of(record: Mapping[str, Any]) -> str:
    """An id names a clip, and several tasks ask about one clip."""
    language = str(record.get("language") or "").strip().lower()
    return "/".join(
        filter(None, (language, known_label(cell_text(record.get("sub-category")), _LABELS), id_text(record["id"])))
    )


def numbered(keys: Sequence[str]) -> list[str]:
    """Tells apart rows that share even language, task and id: the second becomes `key#2`."""
    seen: Counter[str] = Counter()
    unique = []
    for key in keys:
        seen[key] += 1
        unique.append(key if seen[key] == 1 else f"{key}#{seen[key]}")
    return unique


def statements(row: Row) -> dict[str, str]:
    """The true statement and the false one, of a Description or Subtext row."""
    others = [choice for choice in row["choice"] if choice.strip() != row["answer"].strip()]
    return {"right": row["answer"], "distractor": (others or row["choice"])[-1]}


def choose_statements(rows: Sequence[Row], seed: int) -> None:
    """Show the true statement in half of each task's and language's rows, so that `yes` scores chance."""
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if row["metric"] == YES_NO:
            groups.setdefault((row["sub-category"], row["language"]), []).append(row)
    dealt = 0  # carried from group to group, so that their odd rows even out
    for _, group in sorted(groups.items()):
        for row in sorted(group, key=lambda row: digest([seed, row["uid"]])):
            row["selected_field"] = STATEMENTS[dealt % 2]
            row["prompt"] = prompt(row)
            dealt += 1


def _worded_in(row: Row) -> str:
    return "zh" if row["language"] == "zh" else "en"


def shown_options(row: Row) -> list[str]:
    return _YES_AND_NO[_worded_in(row)] if row["metric"] == YES_NO else list(row["choice"])


def shown_question(row: Row) -> str:
    question: str = row["question"].strip()
    if row["metric"] == YES_NO and row["selected_field"] in STATEMENTS:
        return f"{question}\n{_STATEMENT_LABEL[_worded_in(row)]}{statements(row)[row['selected_field']].strip()}"
    return question


def prompt(row: Row) -> str:
    instruction = _INSTRUCTIONS[_worded_in(row)][MULTIPLE if row["metric"] == MULTIPLE else SINGLE]
    return f"{shown_question(row)}\n\n{option_lines(lettered(shown_options(row)))}\n\n{instruction}"
