import base64
import csv

import pytest

import earmark
from earmark.benchmarks.humdial.ratings import DIMENSIONS
from tests.support.data import read_jsonl, sample_rows, tone, write_jsonl
from tests.support.servers import Raw, completion

ROWS = sample_rows("humdial", "emotion")


def talker(uid, history):
    return {"text": f"=reply {len(history) // 2 + 1}" if "_en_" in uid else "我明白了", "audio": tone()}


@pytest.fixture
def run(tmp_path):
    earmark.run("humdial", talker, tmp_path / "run", config="emotion", sample=True)
    return tmp_path / "run"


def text_judge(fields):
    return {name: {"Accuracy_Completeness": 5, "textual_empathy_insight": 4}.get(name, 3) for name in fields}


def fill(sheet, **ratings):
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines(keepends=True)))
    with sheet.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows({**row, **(ratings if row["task"] == "task3" else {})} for row in rows)
    return rows


def test_a_text_judge_and_people_share_the_dimensions(run, tmp_path):
    alone = earmark.score("humdial", run, judge_model=text_judge, rating_sheet=tmp_path / "sheet.csv")
    assert (alone["score"], alone["absent"]) == (None, list(DIMENSIONS["task3"][1:]))
    assert (
        fill(tmp_path / "sheet.csv", vocal_empathy_congruence=2, audio_quality_naturalness=5)[0]["reply"] == "'=reply 4"
    )
    result = earmark.score("humdial", run, judge_model=text_judge, ratings=tmp_path / "sheet.csv")
    assert (
        result["score"]
        == result["official"]["final"]
        == pytest.approx(0.2 * 11 / 3 + 0.2 * 3 + 0.1 * 4 + 0.25 * 2 + 0.25 * 5)
    )
    assert result["by_dimension"]["vocal_empathy_congruence"]["rated_by"] == "people"
    assert result["by_task"]["task1"]["rated_by"].startswith("model")
    with pytest.raises(earmark.InputError, match="may hold people's ratings"):
        sheet = tmp_path / "sheet.csv"
        earmark.score("humdial", run, judge_model=text_judge, ratings=sheet, rating_sheet=sheet)
    with pytest.raises(earmark.InputError, match="--judge-model, --ratings"):
        earmark.score("humdial", run, rating_sheet=tmp_path / "another.csv")


@pytest.mark.parametrize(("rating", "cause"), [(6, "is '6', not one of"), (4.5, "is '4.5'"), ("good", "is 'good'")])
def test_ratings_off_the_scale_fail(run, tmp_path, cli, rating, cause):
    earmark.score("humdial", run, rating_sheet=tmp_path / "sheet.csv")
    fill(tmp_path / "sheet.csv", vocal_empathy_congruence=rating)
    outcome = cli("score", "humdial", run, "--ratings", tmp_path / "sheet.csv", "--json")
    assert (outcome.status, outcome.json["failed"]) == (3, 2)
    assert cause in outcome.err and "sheet.csv, line" in outcome.err


def test_a_mistyped_dialogue_id_fails_the_dialogue_that_it_leaves_unrated(run, tmp_path):
    rows = [{"dialogue_id": uid, "vocal_empathy_congruence": 3} for uid in (ROWS[2]["uid"], "task3_typo")]
    result = earmark.score("humdial", run, ratings=write_jsonl(tmp_path / "ratings.jsonl", rows))
    assert result["ids"]["failed"] == [ROWS[5]["uid"]]


def test_a_judges_rating_off_the_scale_fails(run):
    assert earmark.score("humdial", run, judge_model=lambda fields: dict.fromkeys(fields, 4))["failed"] == 4


def test_the_audio_judge_hears_the_rated_turn(run, endpoint):
    endpoint.reply = lambda call: dict.fromkeys(call.fields, 5)
    settings = {"judge_model": "text", "audio_judge_model": "ears", "judge_base_url": endpoint.url}
    for turn, options in (("reply 3", {}), ("reply 4", {"task3_turn": "last"})):
        endpoint.calls.clear()
        assert earmark.score("humdial", run, **settings, **options)["score"] == 5
        heard = [call for call in endpoint.calls if call.audio]
        assert {(call.body["model"], call.audio) for call in heard} == {("ears", tone())}
        assert any(f'<reply>"={turn}"' in call.text for call in heard)


def test_wrong_language_and_missing_replies_score_lowest(tmp_path):
    replies = [
        {"dialogue_id": row["uid"], "turns": [{"turn_id": n, "response_text": "I see."} for n in (1, 2, 3, 4)]}
        for row in ROWS[1:]
    ]
    result = earmark.score(
        "humdial", write_jsonl(tmp_path / "p.jsonl", replies), config="emotion", sample=True, judge_model=text_judge
    )
    english, chinese = (result["by_language"][language]["dimensions"] for language in ("en", "zh"))
    assert (english["Added_Value"], english["Clarity_Logic"], chinese["Clarity_Logic"]) == (1, 3, 1)
    assert (result["missing"], result["official"]["by_language"]["en"]["Added_Value"]) == (1, None)


def test_a_conversation_keeps_its_audio_and_resumes_midway(tmp_path, cli, endpoint):
    spoken = completion(None, audio={"data": base64.b64encode(tone()).decode(), "transcript": "I see."})
    endpoint.reply = lambda call: Raw(400) if len(call.body["messages"]) == 5 else spoken
    command = [
        "run",
        "humdial",
        "--config",
        "emotion",
        "--sample",
        "--model",
        "openai:m",
        "--base-url",
        endpoint.url,
        "--out",
        tmp_path,
    ]
    assert cli(*command).status == 3
    endpoint.calls.clear()
    endpoint.reply = lambda call: spoken
    assert cli(*command).status == 0
    assert sorted(len(call.body["messages"]) for call in endpoint.calls) == [5] * 6 + [7] * 6
    turn = read_jsonl(tmp_path / "predictions.jsonl")[0]["prediction"]["turns"][0]
    assert (turn["response_text"], (tmp_path / turn["response_audio"]).read_bytes()) == ("I see.", tone())


def test_a_submission_scores_like_its_run(run, tmp_path, cli, endpoint):
    assert cli("export", "humdial", "--submission", run, "--out", tmp_path / "out").status == 0
    assert (tmp_path / "out/HD-Track1/zh/HD-Track1-T3/task3_4_zh_sample_0001_3_response.wav").exists()
    judges = {"judge_model": text_judge, "audio_judge_model": text_judge}
    submitted = earmark.score("humdial", tmp_path / "out", config="emotion", sample=True, **judges)
    assert submitted["score"] == earmark.score("humdial", run, **judges)["score"] > 1


def picky(uid):
    if uid.startswith("task1"):
        raise earmark.InputRejected("too short")
    return "I see."


@pytest.mark.parametrize("judge", [None, lambda fields: dict.fromkeys(fields, 5)])
def test_a_rejected_dialogue_is_unread_and_earns_the_lowest_rating(tmp_path, judge):
    result = earmark.run("humdial", picky, tmp_path, config="emotion", sample=True, judge_model=judge)
    assert (result["unread_by_kind"]["input_rejected"], result["missing"], result["failed"]) == (2, 0, 0)
    assert result["by_task"]["task1"]["score"] == (judge and 1)


@pytest.mark.parametrize("speaks", [True, False])
def test_ratings_of_a_voice_that_is_not_there_are_marked(tmp_path, speaks):
    def model(uid, history):
        return talker(uid, history) if speaks else talker(uid, history)["text"]

    sheet = tmp_path / "sheet.csv"
    earmark.run("humdial", model, tmp_path / "run", config="emotion", sample=True, rating_sheet=sheet)
    fill(sheet, vocal_empathy_congruence=2, audio_quality_naturalness=5)
    result = earmark.score("humdial", tmp_path / "run", judge_model=text_judge, ratings=sheet)
    assert any(mark["code"] == "altered" for mark in result["marks"]) != speaks
