"""Verdicts in plain words. The short names that verdicts store never change, so the words are looked up by them."""

from __future__ import annotations

from earmark.core.reply import Reply
from earmark.core.verdict import Verdict

OUTCOMES = ("right", "partly right", "wrong", "rated", "unread", "missing", "failed", "not reached", "unscored")

# The answer reader's rules, and the reasons that every benchmark can give.
RULES = {
    "letter": "The reply is an option's letter.",
    "letters": "The reply is a list of the options' letters.",
    "option text": "The reply is an option's text.",
    "exact label": "The reply is exactly one of the labels.",
    "stated answer": "The reply states its answer outright.",
    "corrected answer": "The reply states one answer and then corrects it, so the later one counts.",
    "opening": "The reply opens with this answer.",
    "first sentence": "The reply gives this answer in its first sentence.",
    "conclusion": "The reply concludes with this answer.",
    "only letter named": "This is the only option that the reply names by its letter.",
    "only option named": "This is the only option that the reply names without ruling it out.",
    "only label named": "This is the only label that the reply names without ruling it out.",
    "options named": "These are the options that the reply names without ruling them out.",
    "total": "The reply gives this count, and then its parts.",
    "note, not letter": "The model answers with the options' text, so this capital is an option's text and no letter.",
    "letter or note": "The reply's capital may be one option's letter or another option's text.",
    "empty": "The reply is empty.",
    "declined": "The reply declines to choose.",
    "cut off": "The reply stops before it commits to an answer.",
    "no option named": "The reply names none of the options.",
    "no label named": "The reply settles on none of the labels.",
    "stated answer is no option": "The reply states an answer that is not among the options.",
    "names something not offered": "The reply lists something that is not among the options.",
    "letter not offered": "The reply gives a letter that no option has.",
    "letter and text disagree": "The reply's letter points to one option and its words to another.",
    "several options": "The reply names several options and settles on none.",
    "several labels": "The reply names several labels and settles on none.",
    "hedges between options": "The reply offers alternatives and settles on none.",
    "only in passing": "The reply mentions an option only in passing.",
    "only denied options": "The reply names options only to rule them out.",
    "only denied labels": "The reply names labels only to rule them out.",
    "no prediction for this row": "The predictions have no reply for this row.",
    "needs a judge": "Only a judge can grade this reply.",
}
# The part of a reply that the reader looked at. It stands before a rule, or alone if it held nothing to read.
WRAPPERS = {
    "answer tag": "Only the text in the answer tag was read.",
    "boxed": "Only the text in \\boxed{} was read.",
    "json": "Only the answer field of the JSON was read.",
    "reasoning only": "The reply is all reasoning, with no answer after it.",
    "unfinished reasoning": "The reply stops in the middle of its reasoning.",
}
UNREAD = {
    "no_option": "The reply picks no answer.",
    "several": "The reply gives more than one answer.",
    "empty": "There is no answer in the reply.",
    "cut_off": "The reply was cut off before it gave an answer.",
    "refused": "The model declined, or said that it heard no audio.",
    "blocked": "The provider's filter blocked the request or the reply.",
    "input_rejected": "The model would not take this clip.",
}
_SHOWN_BY = {"cut_off": ("cut off", "unfinished reasoning"), "refused": ("declined",)}
NOT_AN_OPTION = "The true answer is not among the options, so no pick can be right."


def outcome(verdict: Verdict) -> str:
    """One of `OUTCOMES`."""
    if verdict.failure:
        return verdict.failure.replace("_", " ")
    if verdict.status != "read":
        return verdict.status
    if verdict.gold is None:
        return "rated"
    return "right" if verdict.points == 1 else "partly right" if verdict.points > 0 else "wrong"


def rule_in_words(rule: str) -> str | None:
    """None for a reason that is not the reader's, such as a plug-in's own."""
    wrapper, _, inner = rule.partition(": ")
    if wrapper in WRAPPERS and (not inner or inner in RULES):
        return f"{WRAPPERS[wrapper]} {RULES[inner]}" if inner else f"{WRAPPERS[wrapper]} No answer was found."
    return RULES.get(rule)


def reason(verdict: Verdict, reply: Reply, how: str | None = None) -> str:
    """Why a row has its outcome. `how` is the benchmark's own account of the grading, if it has one."""
    if verdict.failure:
        return _failure(verdict, reply)
    if reply.is_declined:
        cause = f" The cause given was: {reply.cause.rstrip('. ')}." if reply.cause else ""
        return UNREAD[reply.state] + cause
    if verdict.detail.get("judged"):
        how = how or _finding(verdict)
        if explanation := str(verdict.detail.get("explanation") or "").strip():
            how += f" The judge's reason: {explanation}"
    how = how or rule_in_words(verdict.reason) or verdict.reason
    kind = verdict.detail.get("unread_kind") if verdict.status == "unread" else None
    # A rule's name tells of the other kinds, but it may not show that a reply was cut off or declined.
    if kind in UNREAD and (not how or (kind in _SHOWN_BY and verdict.reason not in _SHOWN_BY[kind])):
        return f"{UNREAD[kind]} {how}".strip()
    return how


def _finding(verdict: Verdict) -> str:
    if verdict.status == "read" and verdict.read is None:
        return f"The judge found that the reply {'gives' if verdict.points else 'does not give'} the true answer."
    return f"The judge read the reply and found {'no' if verdict.read is None else 'this'} answer in it."


def _failure(verdict: Verdict, reply: Reply) -> str:
    step = "Grading" if reply.was_given else "The run"
    what = "never reached this row" if verdict.failure == "not_reached" else "failed on this row"
    effect = "It is left out of the score." if verdict.status == "failed" else "It was set to count as wrong."
    return f"{step} {what} ({verdict.reason.rstrip('. ')}). {effect}"
