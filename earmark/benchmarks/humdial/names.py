"""HumDial's codes in plain words. Rows, verdicts and results keep the codes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from earmark.loaders import Row

_Value = TypeVar("_Value")

LANGUAGE_NAMES = {"en": "English", "zh": "Chinese"}
SCENARIO_NAMES = {
    "ask": "Follow-up question",
    "deny": "Objection",
    "repeat": "Request to repeat",
    "shift": "Change of topic",
    "wait": "Request to stop",
    "backchannel": "Backchannel",
    "pause": "Pause in the question",
    "others_talk_to_user_after": "Third party, after the question",
    "others_talk_to_user_before": "Third party, before the question",
    "talk_to_others": "User speaks to someone else",
    "background_noise": "Background noise",
    "blind": "Blind test set",
}
# What the system did, or should do: the judge's labels, then those that the timing gives.
BEHAVIOUR_NAMES = {
    "C_RESPOND": "responds to the new speech",
    "C_RESUME": "carries on with its answer",
    "C_UNCERTAIN_HANDLING": "says that it did not understand",
    "C_UNKNOWN": "says nothing to the point",
    "waits": "waits until the question has ended",
    "ignores it": "ignores the noise",
}
ACTION_NAMES = {
    "answered": "gives a new answer",
    "went_on": "keeps talking",
    "stopped": "stops talking",
    "silent": "stays silent",
    "waited": "waits its turn",
    "early": "speaks too early",
    "mute": "never speaks",
}
DUPLEX_REASONS = {
    "the blind test set has no labels": "The blind test set has no labels to score against.",
    "no output file": "There is no output file for this recording.",
    "no output for the clean input": "There is no output for the recording's clean version, which the judge needs.",
    "needs a judge": "This scenario counts towards the Final only when a judge has read what the system said.",
    "timing of the first word": "The system's first word was timed against the end of the question.",
    "timing alone": "Noise has no words for a judge to read, so this row is decided by when the system spoke.",
    "the system said nothing": "The system said nothing.",
    "judge": "The judge compared what the system said with and without the new speech.",
}

TASK_NAMES = {"task1": "Task 1: following emotions", "task2": "Task 2: explaining them", "task3": "Task 3: empathy"}
DIMENSION_NAMES = {
    "Accuracy_Completeness": "Accuracy and completeness",
    "Depth_Granularity": "Depth and detail",
    "Added_Value": "Added value",
    "Information_Integration": "Use of the whole dialogue",
    "Insight_RootCause": "Insight into the cause",
    "Clarity_Logic": "Clarity and logic",
    "textual_empathy_insight": "Text empathy",
    "vocal_empathy_congruence": "Vocal empathy",
    "audio_quality_naturalness": "Naturalness",
}
EMOTION_REASONS = {
    "too few emotional turns": "The dialogue has too few emotional turns for Task 3 to rate one.",
    "no reply to the rated turn": "There is no reply to the turn that is rated, so it gets the lowest ratings.",
    "empty reply": "The reply is empty, so it gets the lowest ratings.",
    "reply in the wrong language": "The reply is in another language than the user's, so it gets the lowest ratings.",
    "no rater": "Neither a judge nor a person has rated this dialogue.",
}


def renamed(by_code: Mapping[str, _Value], names: Mapping[str, str]) -> dict[str, _Value]:
    return {names.get(code, code): value for code, value in by_code.items()}


def turn_label(turn: Row) -> str:
    emotion = f" ({turn['input_emotion']})" if turn["input_emotion"] else ""
    return f"Turn {turn['turn_id']}{emotion}: {turn['input_text'] or '(no transcript)'}"
