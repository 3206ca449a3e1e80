import base64
import json
import re

import pytest

import earmark
from earmark.construction import pages
from tests.support.building import obliging, read_sheet, stage_of, transcription, written_options
from tests.support.data import read_jsonl, sample_rows

HOSTILE = "=cmd|</script><img src=x onerror=alert(1)>\"',好"


def data_of(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


def opened(page, path, name="Ann"):
    page.goto(path.as_uri())
    page.click("#name")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type(name)
    page.keyboard.press("Enter")


def saved(page, folder):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_a_large_set_gets_several_pages_and_loses_them_again(build, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pages, "PAGE_BYTES", 1)
        names = build(question_share=0.6)["review_pages"]
    assert [len(data_of(tmp_path / "set" / name)["items"]) for name in names] == [12, 12, 12]
    build()
    assert [path.name for path in (tmp_path / "set").glob("*.html")] == ["review.html"]


def test_a_blind_page_of_a_whole_set_holds_no_answer(tmp_path):
    [path] = earmark.listen("mmsu", tmp_path / "page.html", sample=True)
    keys = {key for item in data_of(path)["items"] for key in json.loads(base64.b64decode(item["record"]))}
    assert keys == {"uid", "config", "is_sample", "choice_a", "choice_b", "choice_c", "choice_d"}


@pytest.mark.parametrize(("name", "config"), [("humdial", None), ("hpsu", "hpsc")])
def test_listening_needs_options(tmp_path, name, config):
    with pytest.raises(earmark.InputError, match="multiple-choice"):
        earmark.listen(name, tmp_path / "page.html", config=config, sample=True)


@pytest.mark.extras
def test_a_review_in_the_browser_becomes_a_sheet(built, page, tmp_path):
    opened(page, built / "review.html")
    page.keyboard.press(" ")
    page.wait_for_function("() => document.getElementById('audio').currentTime > 0")
    page.fill("#note", "Too faint")
    page.click("#reject")
    for _ in range(11):
        page.keyboard.press("a")
    sheet = saved(page, tmp_path)
    assert [{**row, "reviewer": "", "decision": "", "note": ""} for row in read_sheet(sheet)] == [
        {**row, "answerable_from_text": "false"} for row in read_sheet(built / "review.csv")
    ]
    found = earmark.build(None, built, review=sheet, reviewers=1)["review"]
    assert (found["accepted"], found["rejected"], read_sheet(sheet)[0]["note"]) == (11, 1, "Too faint")


@pytest.mark.extras
def test_work_outlasts_a_reload_and_stays_its_reviewers(built, page):
    opened(page, built / "review.html")
    page.click("#accept")
    page.reload()
    assert page.inner_text("#count") == "2 of 12, 1 done"
    page.fill("#name", "Bo")
    assert page.inner_text("#count") == "1 of 12, 0 done"


@pytest.mark.extras
def test_text_stays_text_on_the_page_and_in_its_sheet(build, endpoint, page, tmp_path):
    def reply(call):
        if stage_of(call) == "questions":
            return {**written_options(call), "Emotions": {"present": ["<b>x</b>"], "absent": list("abcde")}}
        return transcription(HOSTILE) if stage_of(call) == "transcribe" else obliging(call)

    endpoint.reply = reply
    build(name="<i>set</i>")
    opened(page, tmp_path / "set" / "review.html")
    page.click("#accept")
    assert (page.text_content("#transcript"), page.locator("img, b, i").count()) == (HOSTILE, 0)
    assert read_sheet(saved(page, tmp_path))[0]["transcript"] == "'" + HOSTILE


@pytest.mark.extras
@pytest.mark.parametrize("kind", ["review", "listen"])
def test_a_name_can_be_typed_and_its_letters_answer_nothing(request, page, tmp_path, kind):
    if kind == "review":
        path = request.getfixturevalue("built") / "review.html"
    else:
        [path] = earmark.listen("mmsu", tmp_path / "page.html", sample=True)
    opened(page, path, "Barbara Cad")
    assert page.input_value("#name") == "Barbara Cad"
    page.keyboard.press("a" if kind == "review" else data_of(path)["items"][0]["options"][0]["key"])
    download = saved(page, tmp_path)
    rows = read_sheet(download) if kind == "review" else read_jsonl(download)
    answered = [row for row in rows if row.get("decision") or row.get("response")]
    assert [row.get("reviewer") or row["model"].removeprefix("human:") for row in answered] == ["Barbara Cad"]


def answer_rightly(page, path, rows):
    opened(page, path)
    for item in data_of(path)["items"]:
        row = rows[item["id"]]
        if row.get("metric") == "JB_eval":
            keys = "A" if row["selected_field"] == "right" else "B"
        else:
            gold = row.get("answer") or row["answer_gt"]
            keys = [
                o["key"] for o in item["options"] if o["text"] in (gold.split(",") if item["is_multiple"] else [gold])
            ]
        for key in [*keys, *["ArrowRight"] * item["is_multiple"]]:
            page.keyboard.press(key)


@pytest.mark.extras
@pytest.mark.parametrize(("name", "limit"), [("mmsu", None), ("hpsu", None), ("hpsu", 20)])
def test_blind_answers_give_a_human_baseline(page, tmp_path, name, limit):
    rows = {row["uid"]: row for row in sample_rows(name)}
    [path] = earmark.listen(name, tmp_path / "page.html", sample=True, limit=limit)
    answer_rightly(page, path, rows)
    result = earmark.score(name, saved(page, tmp_path), sample=not limit)
    assert (result["score"], result["n"], result["model"]) == (100, limit or len(rows), "human:Ann")


def test_a_page_that_was_asked_for_by_a_numbered_name_is_not_removed(tmp_path):
    for name in ("listen-2.html", "listen.html"):
        earmark.listen("mmsu", tmp_path / name, sample=True, limit=1)
    assert (tmp_path / "listen-2.html").exists()
