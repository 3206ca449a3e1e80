"""HumDial's two tracks: full-duplex recordings, emotional dialogues, and systems' outputs for each."""

from __future__ import annotations

import re

LANGUAGES = ("en", "zh")


def language_in(path: str) -> str | None:
    """The language that a path or id names, as in `cn_test_nondev` or `HD-Track2-dev-zh`."""
    named = re.findall(r"(?<![a-z])(en|zh|cn)(?![a-z])", path.lower())
    return str(named[-1]).replace("cn", "zh") if named else None


def language_of(text: str) -> str | None:
    """By majority of words, taking two Chinese characters for one; None if there are no words."""
    chinese, english = len(re.findall(r"[\u3400-\u9fff]", text)) / 2, len(re.findall(r"[A-Za-z]+", text))
    return None if not chinese + english else "zh" if chinese >= english else "en"
