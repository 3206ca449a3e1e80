import pytest

import earmark
from tests.support.data import hpsu_record, sample_rows, write_jsonl

HINTS = {"positive-injection": "It is a complaint. What is it?", "negative-injection": "It is thanks. What is it?"}


def config_of(tmp_path, **fields):
    path = write_jsonl(tmp_path / "positive.jsonl", [hpsu_record(prediction="A", **fields)])
    return earmark.score("hpsu", path)["config"]


def test_a_files_name_says_nothing(tmp_path):
    assert config_of(tmp_path) == "standard"
    with pytest.raises(earmark.InputError, match="--config"):
        config_of(tmp_path, **HINTS)


@pytest.mark.parametrize("told", [{"config": "negative"}, {"prompt": HINTS["negative-injection"]}])
def test_a_column_or_the_stored_prompt_tells_the_config(tmp_path, told):
    assert config_of(tmp_path, **HINTS, **told) == "negative"


def test_a_stored_prompt_tells_which_statement_was_shown(tmp_path):
    records = [{"uid": row["uid"], "prompt": row["prompt"], "prediction": "A"} for row in sample_rows("hpsu")]
    assert earmark.score("hpsu", write_jsonl(tmp_path / "p.jsonl", records), sample=True)["unscored"] == 0
