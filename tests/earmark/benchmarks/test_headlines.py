import json

import pytest

import earmark
from earmark.core.headline import headline
from tests.earmark.benchmarks.test_humdial_duplex import outputs, perfect, scored
from tests.support import replies
from tests.support.data import mmsu_folder


def lines(result):
    return headline(result.benchmark, result)


def mmsu(folder, said, **settings):
    records = [
        {"id": row["id"], **(reply if isinstance(reply, dict) else {"response": reply})}
        for row, reply in zip(replies.ROWS, said, strict=False)
    ]
    return replies.score(folder, records, **settings)


def test_zero_counts_are_left_out_and_the_official_figure_is_on_the_scores_scale(tmp_path):
    result = mmsu(tmp_path, replies.REPLIES)
    assert lines(result)["Rows"] == "8 rows were scored."
    assert lines(result)["Official"] == "75.00 [partial] over 8 rows, which the authors' script prints as 0.7500"
    assert (result["score"], result["official"]["accuracy"]) == (75, 0.75)


def test_every_row_is_counted_once(tmp_path):
    found = lines(mmsu(tmp_path, ["B", "A", "cow", "hm", "hm", {"error": "HTTP 503"}]))
    assert found["Rows"] == "7 rows were scored, of which 2 were unread and 2 had no prediction. Another 1 failed."
    assert "unread by authors]" in found["Official"]
    assert "; it drops 3 replies that it cannot read; Earmark treats 3 rows differently" in found["Official"]


def test_failed_rows_that_count_as_wrong_are_not_called_missing(tmp_path):
    result = mmsu(tmp_path, [*"BACDABD", {"error": "HTTP 503"}], failed="wrong")
    assert lines(result)["Rows"] == "8 rows were scored, of which 1 got no result and counts as wrong."
    assert (result["missing"], result["failed_as_wrong"], result["failed"]) == (1, 1, 0)


def test_a_stopped_run_tells_unreached_rows_from_failed_ones(tmp_path, cli):
    def model(uid):
        if uid == replies.ROWS[0]["id"]:
            raise earmark.CallError("refused")
        return "A"

    data = mmsu_folder(tmp_path / "data", replies.ROWS, seconds=0.01)
    result = earmark.run("mmsu", model, tmp_path / "run", data_dir=data, max_calls=3)
    assert lines(result)["Rows"] == "2 rows were scored. Another 1 failed and 5 were never reached."
    assert (result["failed"], result["not_reached"]) == (6, 5)
    assert result["ids"]["not_reached"] == [row["id"] for row in replies.ROWS[3:]]
    assert cli("score", "mmsu", tmp_path / "run").status == 3
    assert earmark.score("mmsu", tmp_path / "run", failed="wrong")["failed_as_wrong"] == 6


def test_the_judges_line_has_no_zeros(tmp_path):
    def judge(prompt):
        return json.dumps({"choice": "B"})

    assert lines(mmsu(tmp_path, "BA", judge_model=judge))["Judge"].endswith(" ruled on no row.")
    assert lines(mmsu(tmp_path, "BA", judge_model=judge, judge="all"))["Judge"].endswith(
        " ruled on 2 rows, with 2 calls. It disagreed with the rules on 1 of the 2 rows that both read."
    )


def test_a_duplex_final_names_only_what_it_leaves_out(tmp_path):
    folder = outputs(tmp_path, perfect)
    assert lines(scored(folder))["Rows"] == "20 rows were scored."
    assert "leave out" not in lines(scored(folder))["Official"]
    next(folder.glob("en/pause/sample*.wav")).unlink()
    found = lines(scored(folder, background_noise=True))
    assert found["Rows"] == (
        "20 rows were scored, of which 1 had no prediction. The Final leaves out 4 rows of background noise."
    )
    assert found["Official"].endswith("leave out 1 missing output")


@pytest.mark.parametrize(
    ("judge", "rows"),
    [
        (None, "No row was rated: 6 had no rating."),
        (lambda fields: dict.fromkeys(fields, 3), "6 rows were rated on some dimensions."),
    ],
)
def test_dialogues_without_a_final_score_are_not_called_scored(tmp_path, judge, rows):
    result = earmark.run("humdial", "random", tmp_path, config="emotion", sample=True, judge_model=judge)
    assert (result["score"], lines(result)["Rows"]) == (None, rows)


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        ("baseline", {"judge_model": lambda prompt: "C_RESPOND"}, "gives no transcript"),
        ("random", {"judge_model": lambda prompt: "C_RESPOND", "dry_run": True}, "gives no transcript"),
        ("random", {"config": "emotion", "audio_judge_model": "x"}, "rates the voice alone"),
        ("random", {"config": "emotion", "rating_sheet": "sheet.csv"}, "exists"),
    ],
)
def test_an_unscorable_run_is_refused_before_its_first_call(tmp_path, monkeypatch, model, settings, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sheet.csv").touch()
    with pytest.raises(earmark.InputError, match=cause) as refusal:
        earmark.run("humdial", model, tmp_path, sample=True, **settings)
    assert refusal.value.remedy and "--" not in refusal.value.cause
    assert not (tmp_path / "predictions.jsonl").exists()
