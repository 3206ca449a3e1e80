"""The panels that show what Earmark ships with: published results, and the sample."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from earmark.apps.library import gr
from earmark.apps.markup import html
from earmark.benchmarks.base import Benchmark
from earmark.loaders.audio import load_mono
from earmark.loaders.clips import Clip
from earmark.loaders.source import Source


def published_panel(benchmark: Benchmark) -> None:
    gr.HTML(html("published", benchmark))


def _playable(clip: Clip) -> tuple[int, Any]:
    samples, rate = load_mono(clip, 24_000)
    return rate, (samples.clip(-1, 1) * 32767).astype("int16")


def sample_panel(offered: Mapping[str, Benchmark]) -> None:
    rows = {
        f"{label}: {row['uid']}": (track, row)
        for label, track in offered.items()
        for row in track.rows(Source(sample=True))
    }
    most_clips = max(len(track.preview_clips(row)) for track, row in rows.values())

    def views(name: str) -> list[dict[str, Any]]:
        """A caption and a player for each clip, then the prompt and the answer. A lone clip needs no caption."""
        track, row = rows[name]
        clips = track.preview_clips(row)
        shown: list[dict[str, Any]] = []
        for words, clip in clips.items():
            shown += [{"value": html("spoken", words), "visible": len(clips) > 1}]
            shown += [{"value": _playable(clip), "visible": True}]
        shown += [{"value": None, "visible": False}] * 2 * (most_clips - len(clips))
        return shown + [{"value": text, "visible": bool(text)} for text in track.preview(row)]

    def show(name: str) -> tuple[Any, str, str]:
        track, row = rows[name]
        return _playable(row["audio"]), *track.preview(row)

    gr.Markdown("Earmark's own synthetic sample, not the benchmark.")
    choice = gr.Dropdown(list(rows), label="Row", elem_id="sample-row")
    first, parts = iter(views(next(iter(rows)))), []
    for number in range(most_clips):
        name = "sample-audio" + f"-{number + 1}" * bool(number)
        parts.append(gr.HTML(**next(first)))
        parts.append(gr.Audio(**next(first), label="Audio", interactive=False, buttons=["download"], elem_id=name))
    parts.append(gr.Textbox(**next(first), label="Prompt", lines=6, interactive=False))
    parts.append(gr.Textbox(**next(first), label="True answer", interactive=False))
    choice.change(lambda name: [gr.update(**view) for view in views(name)], choice, parts, api_visibility="private")
    # The route `sample` has outputs of its own: one clip, which of a dialogue is the last turn.
    outputs = [gr.Audio(label="Audio", visible=False)]
    outputs += [gr.Textbox(label=label, visible=False) for label in ("Prompt", "True answer")]
    gr.Button(visible=False).click(show, choice, outputs, api_name="sample")
