"""The warning that a judge says much the same whatever it is shown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from earmark.errors import Message
from earmark.verdicts import Verdict

_FEWEST_RULINGS = 8
_SUSPICIOUS_SHARE = 0.9
# Replies that the rules could not read often do answer nothing, so a sound judge may say this of them all.
_NO_ANSWER = ("none", "blank", "wrong", "Incorrect")


def sameness_warnings(verdicts: Sequence[Verdict], judged_all: bool) -> Iterator[str]:
    judged = [verdict for verdict in verdicts if verdict.status != "failed" and verdict.detail.get("ruling")]
    said = Counter(value for verdict in judged for value in verdict.detail["ruling"].values())
    if said.total() < _FEWEST_RULINGS:
        return
    [(commonest, count)] = said.most_common(1)
    confirmed = sum(verdict.detail.get("points_by_rules") == verdict.points for verdict in judged)
    is_explained = confirmed >= _SUSPICIOUS_SHARE * len(judged) or (commonest in _NO_ANSWER and not judged_all)
    if count >= _SUSPICIOUS_SHARE * said.total() and not is_explained:
        yield Message(
            f"The judge's rulings barely vary: {count:,} of {said.total():,} are {commonest}. Unless the system "
            "really does the same every time, this score means nothing.",
            "Test the judge with `earmark check judge`.",
        )
