"""What a duplex result must tell its reader."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from earmark.core.verdict import Verdict
from earmark.errors import Message, counted, name_some
from earmark.loaders.humdial.duplex import BLIND

_SCALE = "Give floats from -1 to 1, or int16 samples."
_FIGURES = {"interruption": "interruption", "rejection": "rejection", "delay_score": "delay score", "final": "Final"}
_ODDITIES = {
    "empty": ("are empty and count as silence", ""),
    "short": ("are shorter than their input; the rest counts as silence", ""),
    "long": ("are longer than their input", "Check that they are on its timeline."),
    "stereo": ("have several channels, which were averaged", "Check that none holds the user."),
    "wide": ("hold floats on the 16-bit scale, which were divided by 32,768", _SCALE),
    "clipped": ("are mostly clipped, as floats on the 16-bit scale would be", _SCALE),
    "no speech": ("have sound with no speech in it, which counts as silence", "Check their rate and encoding."),
    "steady": ("have a steady sound with no speech in it, which the energy detector counts as speech", ""),
}


def _is_split(verdict: Verdict) -> bool:
    return verdict.gold == "waits" and (verdict.read == "waits") != (verdict.detail.get("action") == "waited")


def warnings(verdicts: Sequence[Verdict], absent: Sequence[str], has_timing: bool) -> Iterator[str]:
    if any(verdict.task == BLIND for verdict in verdicts):
        yield Message(
            "The blind test set has no labels, so it has no score.",
            "`earmark export humdial --submission` packs a run.",
        )
        return
    if absent:
        needs_judge = any(verdict.status == "unscored" for verdict in verdicts)
        cause = "they need a judge" if needs_judge else "they need scored rows in every scenario"
        instead = " The timing score is Earmark's own, and cannot be compared with a Final." * has_timing
        names = ", ".join(_FIGURES[key] for key in absent)
        yield Message(
            f"These scores are absent, as {cause}: {names}.{instead}", "Add --judge-model NAME." * needs_judge
        )
    heard = [verdict for verdict in verdicts if "system" in verdict.detail]
    if any("unofficial" in verdict.detail["detector"] for verdict in heard):
        yield Message(
            "Speech was found by the unofficial energy detector.",
            "For the official one, use `--vad silero`, which needs the `duplex` extra.",
        )
    if mute := [verdict.uid for verdict in heard if not verdict.detail["system"]]:
        where = "any output" if len(mute) == len(heard) else f"{len(mute):,} of {len(heard):,} outputs"
        yield Message(
            f"The system never spoke in {where}, and silence earns nothing: {name_some(mute, 3)}.",
            "Check that it hears the input, and that a system which answers in its own time is paced.",
        )
    if eventless := [verdict.uid for verdict in heard if verdict.detail.get("action", "") is None]:
        rows = counted(len(eventless), "recording has no event and is", "recordings have no event and are")
        yield f"{rows} left out of the timing score: {name_some(eventless, 3)}."
    if split := [verdict.uid for verdict in heard if _is_split(verdict)]:
        yield (
            "The timing score and the scenario table disagree on whether the system waited in "
            f"{counted(len(split), 'row')}: {name_some(split, 3)}. Timing sets any speech against the end of the "
            "user's voice, while the challenge sets the first transcribed word against the question's annotated end."
        )
    if untimed := sum(verdict.detail["words_from"] is None for verdict in heard):
        outputs = counted(untimed, "output has", "outputs have")
        yield Message(f"{outputs} no transcript, so the speech onset stands in for the first word.", "See --asr.")
    for oddity, (meaning, remedy) in _ODDITIES.items():
        if uids := [verdict.uid for verdict in heard if oddity in verdict.detail["oddities"]]:
            yield Message(f"The outputs of {counted(len(uids), 'row')} {meaning}: {name_some(uids, 3)}.", remedy)
