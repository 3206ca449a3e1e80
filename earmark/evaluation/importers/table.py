"""A table with a row per reply, or whatever else a benchmark's own `read_predictions` takes."""

from __future__ import annotations

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.base.replies import ANY_REPLY_COLUMN, held_at
from earmark.benchmarks.registry import load_benchmark
from earmark.errors import InputError, name_some
from earmark.evaluation.importers import Importer
from earmark.evaluation.importers.recognition import recognise, refuse_other_benchmark
from earmark.evaluation.predictions import Predictions
from earmark.evaluation.stored.fields import lift, stored_prompts
from earmark.loaders.tables import Record, cell_text, leaves, stream_records


class TableImporter(Importer):
    """Any other table with a reply in each row, such as JSON Lines or CSV."""

    def matches(self) -> bool:
        return True

    def read(self) -> Predictions:
        hints = self.hints
        benchmark = load_benchmark(hints.benchmark or recognise(self.path, self.columns()), hints.config)
        try:
            records = self.records(benchmark)
        except InputError:
            refuse_other_benchmark(self.path, self._columns_if_any(), benchmark)
            raise
        for record in records:
            lift(benchmark, record, hints.reply_column)
            if hints.id_column:
                record.update(id=self.named_cell(record, hints.id_column, "--id-column"), uid=None)
        if not hints.config:
            benchmark = benchmark.for_config(benchmark.config_of(records, self.path))
        models = {
            cell_text(record.get("model")) for record in records if record.get("model") or not record.get("error")
        }
        return Predictions(
            benchmark,
            records,
            [self.path],
            models.pop() if len(models) == 1 else None,
            id_column=hints.id_column,
            is_guessed=type(self) is TableImporter and not hints.reply_column,
            stored_prompts=stored_prompts(benchmark, records, hints.reply_column),
        )

    def records(self, benchmark: Benchmark) -> list[Record]:
        """The file's records, each with its reply under `prediction`."""
        hints = self.hints
        options = benchmark.take_options(dict(hints.options), "score")
        return benchmark.read_predictions(
            self.path, {**options, "reply_column": hints.reply_column, "id_column": hints.id_column}
        )

    def columns(self) -> list[str]:
        """The names in the first row, to tell its benchmark by."""
        known = ("id", "uid", "question", "answer", *ANY_REPLY_COLUMN)
        return [] if self.path.is_dir() else list(next(stream_records(self.path, known)))

    def _columns_if_any(self) -> list[str]:
        try:
            return self.columns()
        except InputError:
            return []

    def named_cell(self, record: Record, name: str, flag: str) -> object:
        if not (held := held_at(record, [name])):
            raise InputError(
                f"{record.where}: no {name!r}. It has {name_some(leaves(record), 16)}.",
                remedy=f"Name one of those with {flag}.",
            )
        return held[name]
