"""`load_dataset("humdial")`."""

from __future__ import annotations

from typing import Any

from datasets import Audio, List, Value

from earmark.datasets_scripts.base import BenchmarkBuilder, configs, texts


class Humdial(BenchmarkBuilder):
    BUILDER_CONFIGS = configs("humdial")
    DEFAULT_CONFIG_NAME = BUILDER_CONFIGS[0].name

    def columns(self) -> dict[str, Any]:
        if self.benchmark.config == "emotion":
            turn = {
                "turn_id": Value("int64"),
                **texts("input_text", "input_emotion", "input_audio"),
                "audio": Audio(),
            }
            return {**texts("dialogue_id", "language", "task"), "turns": List(turn)}
        return {
            **texts("id", "language", "scenario"),
            "final_duration": Value("float64"),
            "speech_segments": List({"xmin": Value("float64"), "xmax": Value("float64"), **texts("text")}),
            **texts("input_transcript", "clean_transcript"),
            "clean_audio": Audio(),
        }
