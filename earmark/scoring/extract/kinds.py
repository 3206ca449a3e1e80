"""Why a reply was not read."""

from __future__ import annotations

from earmark.scoring.extract.refusals import refusal_end
from earmark.scoring.extract.unwrap import unwrap

_SEVERAL = ("several", "hedges", "letter and text disagree")


def unread_kind(reply: object, rule: str, cut_off: bool) -> str:
    """`no_option`, `several`, `empty`, `cut_off` or `refused`, for a reply that picks nothing.

    `rule` is the reader's rule, or any other text when a judge decided. `cut_off` says that the reply stopped at the
    token limit.
    """
    text = "" if reply is None or reply != reply else str(reply)  # NaN is how tables spell an empty cell
    answer, wrapper = unwrap(text)
    # Deep in reasoning that never ended, `I cannot tell` is a passing thought.
    if wrapper != "reasoning only" and refusal_end(answer[:200] if cut_off else answer) is not None:
        return "refused"
    if cut_off or wrapper == "unfinished reasoning" or rule.endswith(("cut off", "unfinished reasoning")):
        return "cut_off"
    if not answer:
        return "empty"
    return "several" if any(words in rule for words in _SEVERAL) else "no_option"
