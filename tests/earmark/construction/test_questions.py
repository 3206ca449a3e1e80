import re
from collections import Counter

import pytest

import earmark
from earmark.loaders.hpsu.records import TASKS
from tests.support.building import FUSED, obliging, read_json, read_sheet, recordings, stage_of, written_options
from tests.support.data import write

MARKS = {"built_set", "review_status", "provenance", "answerable_from_text"}


def records(tmp_path, name="HPSU_data.json"):
    return read_json(tmp_path / "set" / name)


def answers(tmp_path, task):
    return [record["answer"] for record in records(tmp_path) if record["sub-category"] == task]


def labelled(tmp_path, columns, *rows):
    lines = [f"path,{columns}", *(f"{number:02d}.wav,{row}" for number, row in enumerate(rows))]
    return write(tmp_path / "clips" / "manifest.csv", "\n".join(lines))


def replying(endpoint, stage, reply):
    endpoint.reply = lambda call: reply(call) if stage_of(call) == stage else obliging(call)


def test_facts_that_a_clip_cannot_give_are_not_asked(built, tmp_path):
    assert set(TASKS) - {record["sub-category"] for record in records(tmp_path)} == {
        "Accent",
        "Age",
        "Gender",
        "Visual",
    }


def test_labels_answer_their_tasks(build, tmp_path):
    build(labelled(tmp_path, "accent,age,gender", "Welsh,12,F", "welsh,60.0,Male", "Irish,teens,女"), question_share=1)
    assert answers(tmp_path, "Accent") == ["Welsh", "Welsh", "Irish"]
    assert answers(tmp_path, "Age") == ["Childhood", "Older Adulthood", "Adolescence"]
    assert answers(tmp_path, "Gender") == ["female", "male", "female"]


def test_a_label_that_fits_no_option_is_reported(build, tmp_path):
    build(labelled(tmp_path, "accent,age,gender", "Welsh,ancient,non-binary"))
    rows = read_sheet(tmp_path / "set" / "set_aside.csv")
    assert [row["reason"].partition(":")[0] for row in rows] == ["Accent", "Age", "Gender"]


def test_a_known_emotion_reaches_the_fusion(build, tmp_path, endpoint):
    build(labelled(tmp_path, "emotion", "wistful"))
    assert [stage_of(call) for call in endpoint.calls[1:] if "wistful" in call.text] == ["fuse"]


def test_the_fusions_findings_answer_the_fixed_tasks(build, tmp_path, endpoint):
    findings = {"intensity": "Mild", "emotion_shift": False, "mismatch": "no", "scene": "unclear"}
    replying(endpoint, "fuse", lambda call: {**FUSED, **findings})
    build(language="zh")
    tasks = ("Emotion Intensity", "Emotion Shift Easy", "Mismatch Easy", "Scene", "Emotion Shift Hard", "Mismatch Hard")
    assert [answers(tmp_path, task) for task in tasks] == [
        ["温和"],
        ["情绪没有转变"],
        ["台词-真实情绪一致"],
        [],
        [],
        [],
    ]


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("Intent", {"true": "Ask", "similar": "ask.", "middle": "Tell", "opposite": "Thank"}),
        ("Intent", {"true": "Ask", "similar": 3}),
        ("Emotions", {"present": ["sad, tired"], "absent": list("abcde")}),
        ("Emotions", {"present": list("abcdef"), "absent": ["g"]}),
        ("Emotions", {"present": "sad", "absent": "glad"}),
    ],
)
def test_a_faulty_question_is_left_out_alone(build, tmp_path, endpoint, task, options):
    replying(endpoint, "questions", lambda call: {**written_options(call), task: options})
    assert (build()["questions"], answers(tmp_path, task)) == (11, [])
    assert read_sheet(tmp_path / "set" / "set_aside.csv")[0]["reason"].startswith(task)


def test_answers_take_each_position_as_often(build, tmp_path):
    build(recordings(tmp_path / "clips", 12), question_share=1)
    single = [record for record in records(tmp_path) if record["type"] == "Single-Choice"]
    places = Counter((r["sub-category"], len(r["choice"]), r["choice"].index(r["answer"])) for r in single)
    assert {size * count for (_, size, _), count in places.items()} == {12}


def test_hints_name_the_answer_and_its_opposite(built, tmp_path):
    [record] = [r for r in records(tmp_path, "HPSU_data_injections.json") if r["sub-category"] == "Intent"]
    assert [re.findall('"(.*)"', record[f"{kind}-injection"]) for kind in ("positive", "negative")] == [
        ["Intent true"],
        ["Intent opposite"],
    ]


def test_a_question_that_text_gives_away_is_flagged(build, tmp_path, endpoint):
    replying(endpoint, "text_only", lambda call: "Intent true" if "Intent true" in call.text else "A")
    build()
    assert [r["sub-category"] for r in records(tmp_path) if r["answerable_from_text"]] == ["Intent"]


def test_an_item_keeps_its_source_stages_and_models(build, built, tmp_path):
    origin = records(tmp_path)[0]["provenance"]
    assert (tmp_path / "clips" / origin["source"]).exists()
    assert origin["stages"] == [
        "cut", "transcribe", "prior", "measure", "listen", "listen_again", "fuse", "questions", "text_only",
    ]  # fmt: skip
    assert origin["models"].items() >= {"asr": "openai:whisper", "text": "openai:writer"}.items()


def test_a_lab_words_the_questions_in_its_language(build, tmp_path, endpoint):
    write(tmp_path / "mine" / "wording.yaml", "no:\n  name: Norwegian\n  questions: {Intent: 'Hva vil taleren?'}\n")
    build(language="no", prompts=tmp_path / "mine")
    result = earmark.run("hpsu", "random", tmp_path / "run", data_dir=tmp_path / "set", language="no", task="Intent")
    assert next(iter(result.examples.values())).prompt.startswith("Hva vil taleren?")
    assert all("in Norwegian" in call.text for call in endpoint.calls if stage_of(call) == "fuse")


@pytest.mark.parametrize("text", ["de: {options: {Age: [jung, alt]}}", "de: {hint: Stimmt das}", "de: [", "- de"])
def test_faulty_wording_is_refused(build, tmp_path, text):
    with pytest.raises(earmark.InputError, match=r"wording\.yaml"):
        build(prompts=write(tmp_path / "mine" / "wording.yaml", text).parent)


@pytest.mark.parametrize("name", ["HPSU_data.json", "HPSU_data_injections.json"])
def test_records_have_the_shapes_of_hpsus_own(conformance, build, tmp_path, name):
    def shape(record):
        keys = [key for key in record if key not in MARKS]
        return keys, [record[key] for key in ("category", "metric", "type")], sorted(record["attributes"])

    build(labelled(tmp_path, "accent,age,gender", "Welsh,30,f", "Irish,40,m"), question_share=1)
    ours = {record["sub-category"]: shape(record) for record in records(tmp_path, name)}
    real = {record["sub-category"]: shape(record) for record in read_json(conformance / "hpsu" / name)}
    real.pop("Visual", None)
    assert {task: ours[task] for task in real} == real
