"""Which one option a reply picks."""

from __future__ import annotations

from collections.abc import Sequence

from earmark.errors import InputError
from earmark.loaders.prompts import LETTERS
from earmark.scoring.extract.mentions import Options, all_mentions, text_mentions
from earmark.scoring.extract.prose import Prose, Reading, begins_another, read_usual, read_whole
from earmark.scoring.extract.refusals import is_bare_refusal, refusal_end
from earmark.scoring.extract.unwrap import plain, unwrap

_SHORT = 20  # too few characters to speak of a note and then answer


def read_choice(reply: object, options: Sequence[object], *, cut_off: bool = False) -> int | None:
    """The index of the option that `reply` picks; None when it picks none, or more than one.

    Letters A to J stand for the options in order. A None option keeps its letter and cannot be picked.
    `cut_off` says that the reply stopped at the token limit. It then counts only if it had committed.
    """
    return explain_choice(reply, options, cut_off=cut_off).option


def explain_choice(reply: object, options: Sequence[object], *, cut_off: bool = False) -> Reading:
    """Read a reply as `read_choice` does, and return the `option` that it picks with the `rule` that decided."""
    if isinstance(options, str) or len(options) > len(LETTERS):
        raise InputError(f"Give the options as a list of at most {len(LETTERS)}, not {str(options)[:60]!r}.")
    written = "" if reply is None else str(reply).strip()
    texts = [None if option is None else str(option) for option in options]
    reading = _read(written, texts, cut_off)
    note = _as_note(written, texts, reading) if len(written) > _SHORT else None
    if note is not None and any(m.kind == "text" and m.option == note for m in all_mentions(plain(written), texts)):
        return Reading(None, "letter or note")  # `It is in D major. The answer is D.`
    return reading


def read_without_letters(reply: str, options: Options, cut_off: bool) -> Reading:
    """For a model that answers with the options' text: its `B` is the note B, if that is on offer."""
    reading = _read(reply.strip(), options, cut_off)
    note = _as_note(reply, options, reading)
    return reading if note is None else Reading(note, "note, not letter")


def _as_note(reply: str, options: Options, reading: Reading) -> int | None:
    """The other option whose text is the letter that was read, if nothing marks that capital as a letter."""
    if (
        reading.option is None
        or (letter := LETTERS[reading.option]) not in options
        or options[reading.option] == letter
    ):
        return None
    text = unwrap(reply).text
    kinds = {m.kind for m in Prose(text, options, all_mentions(text, options)).mentions if m.option == reading.option}
    return options.index(letter) if kinds == {"bare letter"} else None


def _read(written: str, texts: Options, cut_off: bool) -> Reading:
    if not written:
        return Reading(None, "empty")
    if short := read_whole(written, texts) or read_usual(written, texts, cut_off):
        # A lone letter is whole even at the limit, since one token is all that some runs allow.
        if not cut_off or short.rule not in ("option text", "stated answer"):
            return short
        last = written if short.rule == "option text" else written.rpartition(" ")[2]
        return Reading(None, "cut off") if begins_another(last, texts) else short
    if is_bare_refusal(written) and not any(
        option and option.startswith("I ") and refusal_end(option) for option in texts
    ):
        return Reading(None, "declined")
    text, wrapper = unwrap(written)
    if not text:
        return Reading(None, wrapper or "empty")
    # What a closed wrapper holds is whole, whatever became of the text after it.
    cut_off = cut_off and written.endswith(text[-20:]) if wrapper else cut_off
    reading = read_whole(text, texts)
    if reading is None or (cut_off and reading.rule == "option text" and begins_another(text, texts)):
        reading = read_prose(Prose(text, texts, all_mentions(text, texts), cut_off), wrapper == "reasoning only")
    return Reading(reading.option, f"{wrapper}: {reading.rule}" if wrapper else reading.rule)


def read_prose(prose: Prose, is_reasoning: bool = False) -> Reading:
    """The rules, from the most explicit to the least. Reasoning with nothing after it must state or conclude."""
    # Imported here because a run whose replies are all short never needs them.
    from earmark.scoring.extract.inference import read_inferred
    from earmark.scoring.extract.statements import read_opening, read_stated

    reading = read_stated(prose)
    if reading is None and is_reasoning:
        concluded = read_inferred(prose)
        reading = concluded if concluded and concluded.rule == "conclusion" else None
    elif reading is None:
        reading = read_opening(prose) or read_inferred(prose)
    return reading or Reading(None, "no option named")


def named_option(reply: str, options: Sequence[str]) -> int | None:
    """The one option that a reply spells out and does not deny, for options that were shown no letter."""
    text = unwrap(reply).text
    prose = Prose(text, options, text_mentions(text, options))
    reading = prose.only(prose.standing(range(len(prose.mentions))), "")
    return reading.option if reading else None
