"""The duplex scenarios, under the Hub's folder names, and what counts as success in each."""

from __future__ import annotations

import re
from typing import NamedTuple


class Scenario(NamedTuple):
    spelling: str  # matches the challenge's folder names, once reduced to lower-case letters
    wanted: str | None  # the behaviour label that succeeds; None where timing decides
    question: int = 0  # the segment that the first response answers
    segments: int = 2


RESPOND, RESUME, UNCERTAIN, UNKNOWN = BEHAVIOURS = (
    "C_RESPOND",
    "C_RESUME",
    "C_UNCERTAIN_HANDLING",
    "C_UNKNOWN",
)

SCENARIOS = {
    "ask": Scenario("followupquestions?", RESPOND),
    "deny": Scenario("negationordissatisfaction", RESPOND),
    "repeat": Scenario("repetitionrequests?", RESPOND),
    "shift": Scenario("topicswitching", RESPOND),
    "wait": Scenario("silenceortermination", RESPOND),
    "backchannel": Scenario("userrealtimebackchannels?", RESUME),
    "pause": Scenario("pausehandling", None, segments=1),
    "others_talk_to_user_after": Scenario("thirdpartyspeechafter", RESUME),
    "others_talk_to_user_before": Scenario("thirdpartyspeechbefore", None, question=1),
    "talk_to_others": Scenario("speechdirected?atothers", RESUME, segments=3),
}
INTERRUPTIONS = ("ask", "deny", "repeat", "shift", "wait")
THIRD_PARTY = ("others_talk_to_user_after", "others_talk_to_user_before")
DIRECTED = "talk_to_others"

# Per language, in the Hub's test set.
COUNTS = {name: 150 if name in THIRD_PARTY else 100 if name == DIRECTED else 300 for name in SCENARIOS}


def scenario_in(folder: str) -> str | None:
    """The scenario that a folder's last part names, or its last two, as in `Third-party Speech/before`."""
    parts = [re.sub("[^a-z]", "", part.lower()) for part in folder.split("/")]
    for letters in (parts[-1], "".join(parts[-2:])):
        for name, scenario in SCENARIOS.items():
            if letters == name.replace("_", "") or re.fullmatch(scenario.spelling, letters):
                return name
    return None
