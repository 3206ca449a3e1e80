import pytest

import earmark
from tests.support.data import hpsu_record, sample_rows, write_jsonl

HINTS = {"positive-injection": "It is a complaint. What is it?", "negative-injection": "It is thanks. What is it?"}


def config_of(tmp_path, name, **fields):
    return earmark.score("hpsu", write_jsonl(tmp_path / name, [hpsu_record(prediction="A", **fields)]))["config"]


@pytest.mark.parametrize(
    "name", ["false_positive_check.jsonl", "nonnegative.jsonl", "negative_sampling.json", "mood_positive.jsonl"]
)
def test_standard_records_stay_standard_whatever_the_name(tmp_path, name):
    assert config_of(tmp_path, name) == "standard"


@pytest.mark.parametrize("name", ["negative.json", "qwen2.5_Negative_v2.jsonl", "false_positive_run_negative.json"])
def test_induction_records_take_their_config_from_a_word_of_the_name(tmp_path, name):
    assert config_of(tmp_path, name, **HINTS) == "negative"


def test_the_stored_prompt_outranks_the_name(tmp_path):
    assert config_of(tmp_path, "positive.json", **HINTS, prompt=HINTS["negative-injection"]) == "negative"


def test_induction_records_under_a_misleading_name_are_refused(tmp_path):
    with pytest.raises(earmark.InputError, match="config="):
        config_of(tmp_path, "false_positive_check.jsonl", **HINTS)


def test_bare_replies_under_a_doubtful_name_are_refused(tmp_path):
    path = write_jsonl(tmp_path / "negative_sampling.jsonl", [{"id": "1", "prediction": "A"}])
    with pytest.raises(earmark.InputError, match="config="):
        earmark.score("hpsu", path, sample=True)


def test_a_stored_prompt_tells_which_statement_was_shown(tmp_path):
    records = [{"uid": row["uid"], "prompt": row["prompt"], "prediction": "A"} for row in sample_rows("hpsu")]
    assert earmark.score("hpsu", write_jsonl(tmp_path / "p.jsonl", records), sample=True)["unscored"] == 0


CLEAR_NAMES = [
    "positive_qwen.jsonl", "qwen-positive.json", "hpsu_positive_qwen.jsonl", "qwen.positive.jsonl",
    "Qwen2Positive_v2.json", "hpsu_positiveinjection.json",
]  # fmt: skip


@pytest.mark.parametrize("name", CLEAR_NAMES)
def test_a_word_of_the_name_gives_the_config_of_whole_records(tmp_path, name):
    assert config_of(tmp_path, name) == "positive"


@pytest.mark.parametrize("name", CLEAR_NAMES)
def test_a_word_of_the_name_gives_the_config_of_bare_replies(tmp_path, name):
    records = [{"uid": row["uid"], "prediction": "A"} for row in sample_rows("hpsu", "positive")]
    assert earmark.score("hpsu", write_jsonl(tmp_path / name, records), sample=True)["config"] == "positive"
