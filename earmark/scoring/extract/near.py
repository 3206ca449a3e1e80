"""An option that is cut short or lightly reworded."""

from __future__ import annotations

from collections.abc import Sequence

from earmark.scoring.extract import cues
from earmark.scoring.extract.mentions import Options
from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.prose import Reading
from earmark.scoring.extract.words import is_number, words

_NEGATING = Lazy(r"not?|never|without|cannot|\w+n't|[不没未]")
_GLUE = frozenset(
    ("is", "are", "was", "were", "be", "being", "of", "and", "it", "that", "to", "with", "in", "on", "at", "的", "了")
)


def read_near(text: str, options: Options) -> Reading | None:
    """A short answer that is close to one option and unlike the others."""
    if len(text) > 400:
        return None
    said = words(text)
    begun = [i for i, option in enumerate(options) if words(option or "")[: len(said)] == said]
    if len(said) >= 4 and len(begun) == 1:
        return Reading(begun[0], "near option text")
    fits = {option for option in options if option and _is_near(text, option, options)}
    return Reading(options.index(fits.pop()), "near option text") if len(fits) == 1 else None


def _is_near(text: str, option: str, options: Options) -> bool:
    spoken, phrase = words(text), words(option)
    said, own = set(spoken), set(phrase)
    shared = own & said
    if not shared - _GLUE or any(map(_NEGATING.fullmatch, own ^ said)):
        return False
    rivals = [set(words(other)) for other in options if other and other != option]
    # It must hold a word that tells it from each rival, and few that belong only to one.
    if not all(shared - _GLUE - rival for rival in rivals):
        return False
    if any(len((said & rival) - own - _GLUE) > len(shared) // 4 for rival in rivals):
        return False
    if said <= own:
        return len(shared) * 2 >= len(own) and (len(shared) > 1 or len("".join(shared)) > 3)
    if cues.is_doubtful(text) or any(map(is_number, own - shared)):
        return False
    content = [word for word in phrase if word not in _GLUE]
    # A pair, such as `speech therapist-patient`, comes in either order, and each half may be its last word alone.
    mark = "," if len(phrase) == 2 and "," in option else "-"
    halves = [words(half) for half in option.replace(" and ", "-").split(mark)]
    if len(halves) == 2 and all(0 < len(half) <= 3 and half[-1] in said - _GLUE for half in halves):
        return True
    present = sum(word in said for word in content)
    is_whole = present == len(content) and len(phrase) > 1
    return (is_whole or present >= max(3, 0.8 * len(content))) and _in_order(content, spoken) == present


def _in_order(phrase: Sequence[str], spoken: Sequence[str]) -> int:
    """How many of a phrase's words are spoken in its order: their longest common subsequence."""
    counts = [0] * (len(spoken) + 1)
    for word in phrase:
        before = counts[:]
        for position, other in enumerate(spoken):
            counts[position + 1] = (
                before[position] + 1 if word == other else max(before[position + 1], counts[position])
            )
    return counts[-1]
