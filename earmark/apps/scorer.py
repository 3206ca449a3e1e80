"""The panel that scores an upload."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.apps import examples
from earmark.apps.library import gr
from earmark.apps.markup import html
from earmark.apps.references import FITTING, HOSTED, OWN, PUBLISHED, SAMPLE
from earmark.apps.tracks import configs_of, takes_ratings
from earmark.apps.uploads import MAX_UPLOAD_MEGABYTES, Refusal, score_upload
from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.base.replies import REPLY_COLUMNS

RECOGNISE = "Recognise it from my file"
_UPLOADS_AT_ONCE = 2  # so that one which waits for the Hub does not hold up everyone
_SAVE_EXAMPLE = """
element.addEventListener("click", async ({ target }) => {
  if (!target.matches("button.example")) return;
  target.disabled = true;
  try {
    await window.earmarkSave(...(await server.example(target.dataset.track)));
  } finally {
    target.disabled = false;
  }
});"""


@dataclass(frozen=True)
class Scorer:
    offered: Mapping[str, Benchmark]
    hosted: Mapping[str, Path]

    @property
    def labels(self) -> list[str]:
        return [RECOGNISE] * (len(self.offered) > 1) + list(self.offered)

    @property
    def references(self) -> list[str]:
        is_public = any(track.hub_id for track in self.offered.values())
        has_sample = any(track.has_sample for track in self.offered.values())
        return [FITTING, OWN, *[PUBLISHED] * is_public, *[HOSTED] * bool(self.hosted), *[SAMPLE] * has_sample]

    def configs(self, label: str) -> list[str]:
        listed = configs_of(self.offered[label]) if label in self.offered else []
        return [RECOGNISE, *(listed if len(listed) > 1 else ())]

    def result(
        self,
        label: str,
        against: str,
        upload: str | None,
        ratings: str | None,
        config: str = RECOGNISE,
        id_column: str | None = None,
        reply_column: str | None = None,
        has_downloads: bool = True,
    ) -> str:
        if not upload:
            return html("refusal", f"Choose a file first, of at most {MAX_UPLOAD_MEGABYTES} MB.")
        try:
            run = score_upload(
                [self.offered[label]] if label in self.offered else list(self.offered.values()),
                config if config in self.configs(label)[1:] else None,
                Path(upload),
                against or FITTING,
                self.hosted,
                Path(ratings) if ratings else None,
                *((column or "").strip() or None for column in (id_column, reply_column)),
            )
        except Refusal as refusal:
            return html("refusal", refusal.cause, refusal.columns)
        return html("result", run, run.downloads if has_downloads else ())


def scoring_panel(offered: Mapping[str, Benchmark], hosted: Mapping[str, Path]) -> None:
    scorer = Scorer(offered, hosted)

    def config_choices(label: str) -> dict[str, Any]:
        configs = scorer.configs(label)
        return {"choices": configs, "value": RECOGNISE, "visible": len(configs) > 1}

    gr.Markdown(
        f"Upload a model's replies as JSON, JSON Lines, CSV, TSV, Excel, Parquet or ZIP, up to {MAX_UPLOAD_MEGABYTES} "
        "MB. Rules read the replies, with no judge. Only you see the result."
    )
    _guide(offered)
    with gr.Row():
        with gr.Column():
            upload = gr.File(label="Predictions", elem_id="predictions", height=170)
            with gr.Accordion("Column names", open=False), gr.Row():
                columns = [
                    gr.Textbox(label=label, placeholder="Found by its name", max_lines=1, max_length=200)
                    for label in ("Column of ids", "Column of replies")
                ]
            is_rated = any(map(takes_ratings, offered.values()))
            with gr.Accordion("People's ratings, for HumDial's emotion track", open=False, visible=is_rated):
                ratings = gr.File(label="Rating sheet", elem_id="ratings", height=120)
        with gr.Column():
            label = gr.Radio(scorer.labels, value=scorer.labels[0], label="Benchmark", elem_id="benchmark")
            config = gr.Dropdown(**config_choices(scorer.labels[0]), label="Config", elem_id="config")
            against = gr.Radio(scorer.references, value=FITTING, label="Score against", elem_id="against")
    button, result = gr.Button("Score", variant="primary"), gr.HTML(elem_id="result", min_height=90)
    inputs = [label, against, upload, ratings, config, *columns]
    queue = {"concurrency_id": "score", "concurrency_limit": _UPLOADS_AT_ONCE}
    scoring = button.click(scorer.result, inputs, result, scroll_to_output=True, api_visibility="private", **queue)
    # A result that is still on its way is for the old inputs too.
    gr.on([each.change for each in inputs], None, None, result, js="() => ''", cancels=[scoring])
    label.change(lambda chosen: gr.update(**config_choices(chosen)), label, config, api_visibility="private")
    _score_route(scorer, queue)


def _score_route(scorer: Scorer, queue: Mapping[str, Any]) -> None:
    """The route `score`. It has inputs of its own, so that the page can gain controls without breaking its callers."""

    def score(label: str, against: str, upload: str | None, ratings: str | None) -> str:
        return scorer.result(label, against, upload, ratings, has_downloads=False)

    inputs = [
        gr.Radio(scorer.labels, value=next(iter(scorer.offered)), label="Benchmark", visible=False),
        gr.Radio(scorer.references, value=FITTING, label="Score against", visible=False),
        gr.File(label="Predictions", visible=False),
        gr.File(label="Rating sheet", visible=False),
    ]
    gr.Button(visible=False).click(score, inputs, gr.HTML(visible=False), api_name="score", **queue)


def _guide(offered: Mapping[str, Benchmark]) -> None:
    def example(label: str) -> tuple[str, str]:
        file = examples.example(offered[label])
        return file.name, file.packed

    entries = [(label, track, examples.needs_of(track), takes_ratings(track)) for label, track in offered.items()]
    with gr.Accordion("What a file needs, with examples", open=False):
        guide = html("guide", entries, REPLY_COLUMNS[:3])
        gr.HTML(guide, elem_id="guide", js_on_load=_SAVE_EXAMPLE, server_functions=[example])
