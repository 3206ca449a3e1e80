"""Replies that state no answer, read from what they conclude or from the one option that they stand behind."""

from __future__ import annotations

from earmark.scoring.extract import commitment, cues, markers
from earmark.scoring.extract.mentions import spelling
from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.prose import Prose, Reading
from earmark.scoring.extract.refusals import refusal_end
from earmark.scoring.extract.statements import settled
from earmark.scoring.extract.walkthrough import Item, walkthrough
from earmark.scoring.extract.words import is_number, tokens, words

_TURNS = Lazy(r"\b(?:but|however|although|actually|could|might|may|also)\b(?! if(?: you|$))|但|也", ignore_case=True)
_ASKS_THE_USER = Lazy(r"\b(?:you|your|please)\b|[你您请]", ignore_case=True)
_SAYS_IT_IS_ABSENT = Lazy(r"""["')]? (?:is|are|was) (?:not (?:present|heard)|absent|missing)(?: \w+){0,4}\.?""")
_LONG_QUOTE = Lazy(r"""(?<!\w)(?:"[^"\n]{1,600}(?:"|$)|'(?:[^'\n]|(?<=\w)'(?=\w)){1,600}'(?!\w))""")
_TRANSCRIBES = Lazy(
    r"\b(?:says|said|saying|(?:content|transcript(?:ion)?)(?: of (?:this|the) \w{3,12})?(?: is)?)[:,]? ?$",
    ignore_case=True,
)
_TOTAL = Lazy(r"(?:\btotal (?:of|is)|=) ?(\w{1,12})", ignore_case=True)


def read_inferred(prose: Prose) -> Reading | None:
    """None when the reply mentions no option."""
    items = walkthrough(prose)
    named = prose.standing(range(len(prose.mentions)))
    standing = _without_asides(prose, named, items)
    refusal = refusal_end(prose.text)
    if refusal is not None:
        standing = [position for position in standing if _outlasts_refusal(prose, position)]
    if reading := _conclusion(prose, standing) or _closing(prose, standing) or _absent(prose):
        return reading
    if refusal is not None and not standing:
        return Reading(None, "declined")
    if prose.is_unfinished:
        unread = Reading(None, "cut off" if prose.cut_off or prose.mentions else "no option named")
        return _first_sentence(prose, standing) or unread
    if not standing:
        if items:
            return Reading(None, "several options")
        return Reading(None, "only in passing" if named else "only denied options") if prose.mentions else None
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
    return _total(prose, standing) or _first_sentence(prose, standing) or Reading(None, "several options")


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
    return prose.mentions[position].kind != "text" or prose.is_predicate(position)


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


def _closing(prose: Prose, standing: list[int]) -> Reading | None:
    """Reasons that put no other option forward, and a last sentence that is an option or ends by asserting one."""
    if not standing or prose.is_unfinished:
        return None
    text, last = prose.text, standing[-1]
    mention, opens = prose.mentions[last], cues.sentence_start(text, prose.starts[last])
    is_a_note = mention.kind == "bare letter" and text[mention.start] in prose.options
    if not opens or is_a_note or text[mention.end :].strip(")\"'.。"):
        return None
    rivals = [p for p in standing[:-1] if not prose.same(prose.mentions[p].option, mention.option)]
    if text[: mention.start].rstrip(" \n(").endswith((".", "。")):
        is_clear = all(prose.mentions[p].kind == "text" != mention.kind for p in rivals)
    else:
        is_asserted = prose.is_predicate(last) and not _TURNS.search(text, opens)
        is_clear = (
            is_asserted
            and bool(rivals)
            and not any(prose.starts[p] >= opens or _is_put_forward(prose, p) for p in rivals)
        )
    return prose.commit(last, "conclusion") if is_clear else None


def _absent(prose: Prose) -> Reading | None:
    """A reply that only says `Thunder is not present` answers a question about what is absent."""
    if len(prose.mentions) != 1 or prose.cut_off or words(prose.text[: prose.starts[0]]) not in ((), ("a",), ("the",)):
        return None
    return (
        prose.commit(0, "only option named")
        if _SAYS_IT_IS_ABSENT.fullmatch(prose.text, prose.mentions[0].end)
        else None
    )


def _total(prose: Prose, standing: list[int]) -> Reading | None:
    """A count and then its parts: `Five singers: two men and three women`."""
    counts = [token for token in tokens(prose.written) if token.word.isdecimal() and len(token.word) < 4]
    is_sum = len(counts) > 2 and int(counts[0].word) == sum(int(token.word) for token in counts[1:])
    return prose.commit(standing[0], "total") if is_sum and counts[0].start == prose.starts[standing[0]] else None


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
    return commitment.concludes_after(text, ends)


def _first_sentence(prose: Prose, standing: list[int]) -> Reading | None:
    """A first sentence is the answer when it asserts one option and the rest never turns against it."""
    text, ends = prose.text, cues.sentence_end(prose.text, 0)
    inside = [position for position in standing if prose.starts[position] < ends]
    if not inside or _TURNS.search(text, ends):
        return None
    # In `the lead is the violin, over a piano`, only the violin is what the sentence asserts.
    predicates = [p for p in inside if prose.is_predicate(p)]
    if not prose.is_unfinished:
        return prose.only(predicates, "first sentence")
    reading = prose.only(standing, "first sentence") if predicates and (ends < len(text) or text[-1] in ".。") else None
    return settled(prose, prose.starts[inside[0]], reading) if reading else None
