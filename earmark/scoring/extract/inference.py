"""Replies that state no answer, read from what they conclude or from the one option that they stand behind."""

from __future__ import annotations

from earmark.scoring.extract import commitment, cues, markers
from earmark.scoring.extract.mentions import spelling, text_mentions
from earmark.scoring.extract.near import read_near
from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.prose import Prose, Reading
from earmark.scoring.extract.refusals import refusal_end
from earmark.scoring.extract.statements import settled
from earmark.scoring.extract.walkthrough import Item, read_verdicts, walkthrough
from earmark.scoring.extract.words import is_number, tokens, words

_ASSERTS = Lazy(r"\b(?:is|are|be|was)\b|[是为]")
_TURNS = Lazy(r"\b(?:but|however|although|actually|could|might|may|also)\b(?! if(?: you|$))|但|也", ignore_case=True)
_GUESSES = Lazy(r"\b(?:guess|likely|probably|lean\w{0,3})\b|猜|可能是|应该是", ignore_case=True)
_ASKS_THE_USER = Lazy(r"\b(?:you|your|please)\b|[你您请]", ignore_case=True)
_GIVES_A_REASON = Lazy(r"\b(?:because|since|while|whereas|although|given|due to|which)\b|, as\b|因为", ignore_case=True)
_LAST_SENTENCE = Lazy(
    r"""(?:(?<=[.!?"] )|(?<=[\n。]))([^.\n。]{1,400})[.。"']{0,2}(?: The other options[^.]{1,300}\.)?\Z"""
)
_LONG_QUOTE = Lazy(r"""(?<!\w)(?:"[^"\n]{1,600}(?:"|$)|'(?:[^'\n]|(?<=\w)'(?=\w)){1,600}'(?!\w))""")
_TRANSCRIBES = Lazy(
    r"\b(?:says|said|saying|(?:content|transcript(?:ion)?)(?: of (?:this|the) \w{3,12})?(?: is)?)[:,]? ?$",
    ignore_case=True,
)
_TOTAL = Lazy(r"(?:\btotal (?:of|is)|=) ?(\w{1,12})", ignore_case=True)


def read_inferred(prose: Prose) -> Reading | None:
    """None when the reply mentions no option and comes near none."""
    items = walkthrough(prose)
    named = prose.standing(range(len(prose.mentions)))
    standing = _without_asides(prose, named, items)
    refusal = refusal_end(prose.text)
    if refusal is not None:
        standing = [position for position in standing if _outlasts_refusal(prose, position)]
    if reading := _conclusion(prose, standing) or _closing_letter(prose, standing):
        return reading
    if refusal is not None and not standing:
        return Reading(None, "declined")
    if prose.is_unfinished:
        return _first_sentence(prose, standing) or _cut_short(prose)
    if not standing:
        if items:
            return read_verdicts(prose, items) or Reading(None, "several options")
        denied = Reading(None, "only in passing" if named else "only denied options") if prose.mentions else None
        return _reworded(prose) or denied
    if cues.rejects_all(prose.text, prose.starts[standing[-1]]) or (
        refusal is None and cues.is_undecided(prose.text) and not _outlasts_refusal(prose, standing[-1])
    ):
        return Reading(None, "declined")
    letters = [p for p in standing if prose.mentions[p].kind in ("letter", "letter and text", "conflict")]
    reading = prose.only(letters, "only letter named")
    if reading and (prose.is_predicate(letters[-1]) or not _rivals(prose, standing, letters[-1])):
        return reading
    if reading := prose.only(standing, "only option named"):
        return Reading(None, "only in passing") if _ends_elsewhere(prose, standing) else reading
    return _first_sentence(prose, standing) or Reading(None, "several options")


def _without_asides(prose: Prose, positions: list[int], items: list[Item]) -> list[int]:
    """Leave out what the reply only lists, quotes, supposes or repeats from the question."""
    text = prose.text
    listed = {position for item in items for position in prose.between(item.start, item.end)}
    kept = [p for p in positions if p not in listed and not markers.is_aside(text, *prose.mentions[p][:2])]
    quoted: set[int] = set()
    transcribed: set[int] = set()
    for quote in _LONG_QUOTE.finditer(text):
        spaces = quote.group().count(" ")  # an option's own are blanked
        if spaces > 1 and _TRANSCRIBES.search(text[max(0, quote.start() - 50) : quote.start()]):
            transcribed.update(prose.between(*quote.span()))
        elif spaces > 2:
            quoted.update(prose.between(*quote.span()))
    kept = [position for position in kept if position not in transcribed]
    return [position for position in kept if position not in quoted] or ([] if prose.is_unfinished else kept)


def _outlasts_refusal(prose: Prose, position: int) -> bool:
    """Whether a reply that declines offers this option all the same: `I cannot tell, but it is probably a dog`."""
    text, start = prose.text, prose.starts[position]
    before = text[cues.sentence_start(text, start) : start]
    clause = before[refusal_end(before) or 0 :]
    if _ASKS_THE_USER.search(clause) or refusal_end(text[start : cues.sentence_end(text, start)]) is not None:
        return False
    if clause != before and not _TURNS.search(clause) and not commitment.is_concluding(clause, len(clause)):
        return False
    is_letter = prose.mentions[position].kind != "text"
    return bool(is_letter or _GUESSES.search(clause) or prose.is_predicate(position))


def _conclusion(prose: Prose, standing: list[int]) -> Reading | None:
    text = prose.text
    last = next((p for p in reversed(standing) if commitment.is_concluding(text, prose.starts[p])), None)
    if last is None:
        return None
    opens, ends = cues.sentence_start(text, prose.starts[last]), cues.sentence_end(text, prose.starts[last])
    inside = [
        p for p in standing if opens <= prose.starts[p] < ends and commitment.is_concluding(text, prose.starts[p])
    ]
    first = prose.starts[inside[0]]
    # In `so it is a dog, because a cat would meow`, the reason is no rival.
    if not _GIVES_A_REASON.search(text, opens, first) and (reason := _GIVES_A_REASON.search(text, first, ends)):
        inside = [position for position in inside if prose.starts[position] < reason.start()]
    reading = prose.only(inside, "conclusion")
    if not reading or cues.is_undecided(text, ends) or _ends_elsewhere(prose, inside):
        return None
    rivals = [p for p in _rivals(prose, standing, inside[0]) if prose.starts[p] >= ends]
    if any(_is_put_forward(prose, position) for position in rivals):
        return None
    is_whole = ends < len(text) or text[-1] in ".。" or prose.mentions[inside[0]].kind.startswith("letter")
    if prose.is_unfinished and (rivals or not is_whole or not commitment.draws_a_conclusion(text, first)):
        return None
    return settled(prose, first, reading)


def _closing_letter(prose: Prose, standing: list[int]) -> Reading | None:
    """Reasons with no letter in them, and then a letter as a sentence of its own."""
    letters = [position for position, mention in enumerate(prose.mentions) if mention.kind != "text"]
    if prose.cut_off or len(letters) != 1 or standing[-1:] != letters:
        return None
    start, end = prose.mentions[letters[0]][:2]
    is_alone = prose.text[:start].rstrip(" \n(").endswith((".", "。")) and not prose.text[end:].strip(").。")
    is_a_note = prose.text[start:end] in prose.options
    return prose.commit(letters[0], "conclusion") if is_alone and not is_a_note else None


def _rivals(prose: Prose, standing: list[int], position: int) -> list[int]:
    """Later mentions of other options."""
    option = prose.mentions[position].option
    return [p for p in standing if p > position and not prose.same(prose.mentions[p].option, option)]


def _is_put_forward(prose: Prose, position: int) -> bool:
    """Whether a mention is offered as an answer, and not just used as a word."""
    text, mention = prose.text, prose.mentions[position]
    turns = _TURNS.search(text, cues.sentence_start(text, mention.start), cues.sentence_end(text, mention.end))
    return bool(turns or mention.kind.startswith("letter") or prose.is_predicate(position))


def _ends_elsewhere(prose: Prose, positions: list[int]) -> bool:
    """Whether these mentions were steps on the way to something that is no option, or may mean two options."""
    text, mention = prose.text, prose.mentions[positions[-1]]
    if mention.option is None or mention.kind.startswith("letter"):
        return False
    if mention.kind == "bare letter":
        letter = text[mention.start]
        return any(spelling(option) == letter for option in prose.options) and prose.options[mention.option] != letter
    is_early, is_asserted = prose.starts[positions[0]] < cues.sentence_end(text, 0), prose.is_predicate(positions[-1])
    if is_early and prose.is_predicate(positions[0]):
        return False
    if mention.end == len(text) > 200 and not is_asserted and not prose.opens_a_line(mention):
        return not commitment.is_concluding(text, mention.start)  # it broke off at this word
    ends = cues.sentence_end(text, mention.start)
    own = words(prose.options[mention.option] or "")
    total = _TOTAL.search(text, mention.end, ends) if len(own) == 1 and is_number(own[0]) else None
    if total and any(is_number(word) and word != own[0] for word in words(total[1])):
        return True
    if len(own) == 1 and is_number(own[0]) and not is_early:
        return any(is_number(token.word) and token.word not in (own[0], "1") for token in tokens(text[ends:]))
    if not commitment.concludes_after(text, ends):
        return False
    return not is_early or _hints_at_another(prose, mention.option, ends)


def _hints_at_another(prose: Prose, picked: int, start: int) -> bool:
    """Whether the text from `start` has a form of a word that only another option has: `trickling` for `Trickle`."""

    def stems(text: str | None) -> set[str]:
        return {word[:5] for word in words(text or "") if len(word) > 3}

    said = stems(prose.written[start : start + 600]) - stems(prose.options[picked])
    return any(said & stems(option) for option in prose.options)


def _first_sentence(prose: Prose, standing: list[int]) -> Reading | None:
    """A first sentence is the answer when it asserts one option and the rest never turns against it."""
    text, ends = prose.text, cues.sentence_end(prose.text, 0)
    inside = [position for position in standing if prose.starts[position] < ends]
    if not inside or _TURNS.search(text, ends):
        return None
    # In `the lead is the violin, over a piano`, only the violin is what the sentence asserts.
    predicates = [p for p in inside if prose.is_predicate(p)]
    if prose.is_unfinished:
        is_complete = ends < len(text) or text[-1] in ".。" or _GIVES_A_REASON.search(text, prose.starts[inside[0]])
        reading = prose.only(standing, "first sentence") if predicates and is_complete else None
        return settled(prose, prose.starts[inside[0]], reading) if reading else None
    asserts = _ASSERTS.search(text[: prose.starts[inside[0]]][-40:])
    return (prose.only(inside, "first sentence") if asserts else None) or prose.only(predicates, "first sentence")


def _cut_short(prose: Prose) -> Reading:
    """An unfinished reply still counts if it is the start of one option's text."""
    said = words(prose.written[:400])
    begun = [i for i, option in enumerate(prose.options) if words(option or "")[: len(said)] == said]
    if len(said) >= 4 and len(begun) == 1:
        return Reading(begun[0], "near option text")
    return Reading(None, "cut off" if prose.cut_off or prose.mentions else "no option named")


def _without_shared_word(prose: Prose) -> Reading | None:
    """`The intonation is falling`, where every option ends in `tone`."""
    parts = [option.rpartition(" ") if option else None for option in prose.options]
    if len({part[2] for part in parts if part}) != 1 or not all(part[0] for part in parts if part):
        return None
    options = [part and part[0] for part in parts]
    short = Prose(prose.written, options, text_mentions(prose.written, options))
    named = short.standing(range(len(short.mentions)))
    is_asserted = named and short.is_predicate(named[-1]) and not short.text[short.mentions[named[-1]].end :].strip(".")
    return short.only(named, "near option text") if is_asserted else None


def _reworded(prose: Prose) -> Reading | None:
    """The reply, or else the sentence that sums it up, as an option in other words."""
    if not prose.mentions and (near := read_near(prose.written, prose.options) or _without_shared_word(prose)):
        return near
    last = _LAST_SENTENCE.search(prose.text[-800:])
    offset = max(0, len(prose.text) - 800)
    if not last or prose.between(offset + last.start(1), offset + last.end(1)):
        return None
    start, end = offset + last.start(1), offset + last.end(1)
    if not (commitment.is_concluding(prose.text, end - 1) or prose.text.startswith("This ", start)):
        return None
    near = read_near(prose.written[start:end], prose.options)
    is_denied = near and any(prose.same(m.option, near.option) and prose.is_rejected(m) for m in prose.mentions)
    return None if is_denied else near
