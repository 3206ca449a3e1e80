"""The wording that multiple-choice benchmarks share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

LETTERS = "ABCDEFGHIJ"


def lettered(options: Sequence[str | None]) -> dict[str, str]:
    """The options by letter. A null option is left out and the others keep their letters."""
    return {letter: option for letter, option in zip(LETTERS, options, strict=False) if option is not None}


def option_lines(options: Mapping[str, str]) -> str:
    return "\n".join(f"{letter}. {text.strip()}" for letter, text in options.items())


def choice_prompt(question: str, options: Mapping[str, str]) -> str:
    *others, last = options
    instruction = (
        f"Listen to the recording and pick the best option. Reply with its letter alone: {', '.join(others)} or {last}."
    )
    return f"{instruction}\n\n{question}\n\n{option_lines(options)}"
