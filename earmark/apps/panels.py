"""The pieces that the apps are made of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from earmark.apps import uploads
from earmark.apps.library import gr
from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import load_benchmark
from earmark.errors import EarmarkError
from earmark.loaders.audio import load_mono
from earmark.loaders.source import Source
from earmark.reports.page import piece
from earmark.reports.standings import placed


def tracks(names: Sequence[str]) -> dict[str, Benchmark]:
    """Each benchmark once, or once per config where configs are separate tracks."""
    found: dict[type, Benchmark] = {}
    for benchmark in map(load_benchmark, names):
        for config in benchmark.exported_configs(is_sample=True):
            found.setdefault(type(track := benchmark.for_config(config)), track)
    titles = [track.title for track in found.values()]
    return {
        track.label if titles.count(track.title) > 1 else track.title or track.name: track for track in found.values()
    }


def _html(*pieces: str) -> str:
    return f'<div class="earmark" style="padding:4px 16px">{"".join(pieces)}</div>'


def published_panel(benchmark: Benchmark) -> None:
    gr.HTML(_html(*(piece("table", table) for table in placed(benchmark, []))))


def scoring_panel(offered: Mapping[str, Benchmark], hosted: Mapping[str, Path]) -> None:
    def score(label: str, against: str, upload: str | None, ratings: str | None) -> str:
        if not upload:
            return _html('<p class="warning">Choose a file first.</p>')
        track = offered[label]
        config = None if track.config == track.configs[0] else track.config  # by default, the file tells its own
        try:
            run = uploads.score_upload(
                track.name, config, Path(upload), against, hosted, Path(ratings) if ratings else None
            )
        except EarmarkError as error:
            return _html(f'<p class="warning">{escape(str(error))}</p>')
        tables = [*placed(run.benchmark, [run]), *run.benchmark.tables(run.result)]
        return _html(piece("summary", run), piece("charts", run), *(piece("table", table) for table in tables))

    gr.Markdown(
        f"Upload predictions as JSON, JSON Lines, CSV, TSV or Parquet, up to {uploads.MAX_UPLOAD_MEGABYTES} MB; "
        f"for duplex "
        "HumDial, a ZIP of `*_output.wav` files. Rules read the replies, with no judge. Only you see the result."
    )
    references = [uploads.OWN, uploads.SAMPLE, *([uploads.HOSTED] if hosted else [])]
    with gr.Row():
        with gr.Column():
            label = gr.Radio(list(offered), value=next(iter(offered)), label="Benchmark")
            against = gr.Radio(references, value=references[0], label="Score against")
        with gr.Column():
            upload = gr.File(label="Predictions", elem_id="predictions", height=170)
            takes_ratings = any(option.name == "ratings" for track in offered.values() for option in track.options)
            with gr.Accordion("People's ratings, for HumDial's emotion track", open=False, visible=takes_ratings):
                ratings = gr.File(label="Rating sheet", height=120)
    button = gr.Button("Score", variant="primary")
    button.click(score, [label, against, upload, ratings], gr.HTML(elem_id="result"), api_name="score")


def sample_panel(offered: Mapping[str, Benchmark]) -> None:
    rows = {
        f"{label}: {row['uid']}": (track, row)
        for label, track in offered.items()
        for row in track.rows(Source(sample=True))
    }

    def show(name: str) -> tuple[Any, str, str]:
        track, row = rows[name]
        samples, rate = load_mono(row["audio"], 24_000)
        return (rate, (samples.clip(-1, 1) * 32767).astype("int16")), *track.preview(row)

    gr.Markdown("Earmark's own synthetic sample, not the benchmark.")
    first = show(next(iter(rows)))
    choice = gr.Dropdown(list(rows), label="Row", elem_id="sample-row")
    shown = [
        gr.Audio(first[0], label="Audio", interactive=False, elem_id="sample-audio"),
        gr.Textbox(first[1], label="Prompt", lines=6, interactive=False),
        gr.Textbox(first[2], label="True answer", interactive=False),
    ]
    choice.change(show, choice, shown, api_name="sample")
