"""MMAR: 1,000 questions that call for reasoning about speech, sound, music and their mixtures."""

from functools import partial

from earmark.benchmarks import word_rule
from earmark.core.benchmark import Benchmark, Breakdown
from earmark.core.data import Card, Columns, Data, Size
from earmark.loaders import mmar as loader
from earmark.scoring.metrics import ACCURACY, OFFICIAL_ACCURACY

_CITATION = """@article{ma2025mmar,
  title={MMAR: A Challenging Benchmark for Deep Reasoning in Speech, Audio, Music, and Their Mix},
  author={Ma, Ziyang and Ma, Yinghao and Zhu, Yanqiao and Yang, Chen and Chao, Yi-Wen and Xu, Ruiyang and others},
  journal={arXiv:2505.13032},
  year={2025}
}"""
_BREAKDOWNS = [
    Breakdown("task", "Modality"),
    Breakdown("category", "Category"),
    Breakdown("sub_category", "Sub-category"),
]

CONFIGS = Benchmark(
    name="mmar",
    data=Data(
        loader.read_rows,
        loader.to_row,
        partial(word_rule.example, "modality"),
        Columns(
            loader.COLUMNS,
            ("answer",),
            ("choices",),
            hidden=("thinking", "cue", "rubric"),
            reply="answer_prediction",
            official=("id", "choices", "answer", "modality", "category"),
        ),
        Size(loader.ROWS_PER_MODALITY),
        digests=("8559687ad5ae5812",),  # MMAR-meta.json, the older of the authors' two files
        has_sample=True,
        builder="earmark.datasets_scripts.mmar.mmar",
    ),
    asking=word_rule.ForOptionText(),
    grader=word_rule.WordRuleChoice(),
    metrics=[ACCURACY, OFFICIAL_ACCURACY],
    breakdowns=_BREAKDOWNS,
    figures=partial(word_rule.figures, _BREAKDOWNS),
    display=word_rule.WordRuleDisplay(
        "mmar_results", "MMAR", {"the README of ddlBoJack/MMAR": "https://github.com/ddlBoJack/MMAR"}
    ),
    card=Card(
        title="MMAR",
        summary="1,000 questions that call for reasoning about speech, sound, music and their mixtures.",
        licence="CC BY-NC 4.0",
        homepage=f"https://huggingface.co/datasets/{loader.REPO}",
        hub_id=loader.REPO,
        citation=_CITATION,
    ),
)
