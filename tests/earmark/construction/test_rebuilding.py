"""What a rebuild must keep: its settings, the reviews and people's files."""

import shutil

import pytest

import earmark
from tests.support.building import filled_sheet, obliging, read_json, read_sheet, stage_of, written_options
from tests.support.data import write


def files(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file() and ".work" not in path.parts}


def questions(out):
    return read_json(out / "HPSU_data.json")


def review(out, decision):
    return earmark.build(None, out, review=filled_sheet(out, "Ann", lambda number: decision), reviewers=1)


def accents(tmp_path, *names):
    rows = (f"{number:02d}.wav,{name}" for number, name in enumerate(names))
    write(tmp_path / "clips" / "manifest.csv", "\n".join(["path,accent", *rows]))


def test_settings_that_are_left_out_are_as_before(build, models, cli, tmp_path):
    prompts = write(tmp_path / "mine" / "prior.j2", "Guess from {{ transcript }}.").parent
    build(question_share=0.6, seed=3, language="zh", prompts=prompts)
    before = files(tmp_path / "set")
    flags = [word for name, value in models.items() for word in (f"--{name.replace('_', '-')}", value)]
    assert cli("build", tmp_path / "clips", "--out", tmp_path / "set", *flags, "--json").json["calls"] == 0
    assert files(tmp_path / "set") == before


def test_a_build_that_was_cut_short_keeps_its_settings(build):
    build(question_share=0.6, max_calls=1)
    assert build()["hpsc_pairs"] == 2


@pytest.mark.parametrize("name", ["limit", "question_share", "seed", "clip_seconds"])
def test_a_setting_that_would_drop_or_move_clips_is_refused(build, built, endpoint, name):
    before = files(built)
    with pytest.raises(earmark.InputError, match=name.replace("_", "-")):
        build(**{name: 1 if name == "question_share" else 2})
    assert (files(built), endpoint.calls) == (before, [])


def test_a_copy_of_the_cache_gives_another_split_for_the_price_of_its_questions(build, built, endpoint, tmp_path):
    shutil.copytree(built / ".work", tmp_path / "other" / ".work")
    assert build(out=tmp_path / "other", question_share=1)["hpsc_pairs"] == 0
    assert set(map(stage_of, endpoint.calls)) <= {"questions", "text_only"}


def test_asking_again_only_adds_questions(build, endpoint, tmp_path):
    def writing(change):
        endpoint.reply = lambda call: change(written_options(call)) if stage_of(call) == "questions" else obliging(call)

    writing(lambda options: {**options, "Intent": "to complain"})
    build()
    sheet = filled_sheet(tmp_path / "set", "Ann")
    writing(lambda options: "Not now.")
    assert build(ask_again=True)["questions"] == 11
    writing(lambda options: {**options, "Subtext": {"true": "It is new", "false": "It is old"}})
    assert build(ask_again=True)["questions"] == 12
    found = build(review=sheet, reviewers=1)["review"]
    assert (found["accepted"], found["pending"]) == (11, 1)


@pytest.mark.parametrize(("decision", "expected"), [("reject", [False] * 13), ("accept", [False] * 13 + [True] * 26)])
def test_a_new_accent_changes_no_reviewed_question(build, tmp_path, decision, expected):
    accents(tmp_path, "Welsh", "Irish")
    build(question_share=1)
    sheet = filled_sheet(tmp_path / "set", "Ann", lambda number: decision)
    accents(tmp_path, "Welsh", "Irish", "Scots")
    build(review=sheet, reviewers=1)
    build()
    assert sorted("unreviewed" not in each["review_status"] for each in questions(tmp_path / "set")) == expected


def test_a_rejected_question_stays_out_when_its_recording_leaves_and_returns(build, tmp_path):
    accents(tmp_path, "Welsh", "Irish")
    build(question_share=1)
    review(tmp_path / "set", "reject")
    accents(tmp_path, "Welsh")
    build()
    accents(tmp_path, "Welsh", "Irish", "Scots")
    build()
    assert {each["source"] for each in questions(tmp_path / "set")} == {"02.wav"}


@pytest.mark.parametrize("later", [["Welsh"], ["Welsh", "Scots"]])
def test_an_accepted_question_is_not_lost_with_its_recording_or_label(build, tmp_path, later):
    accents(tmp_path, "Welsh", "Irish")
    build(question_share=1)
    review(tmp_path / "set", "accept")
    before = questions(tmp_path / "set")
    accents(tmp_path, *later)
    with pytest.raises(earmark.InputError, match=r"01\.wav"):
        build()
    assert questions(tmp_path / "set") == before


@pytest.mark.parametrize("name", ["README.md", "HPSU_data.json", "set_aside.csv", "review.html"])
def test_a_file_that_someone_wrote_is_not_replaced(build, built, name):
    write(built / name, "Mine.")
    before = files(built)
    with pytest.raises(earmark.InputError, match=name):
        build()
    assert files(built) == before
    (built / name).rename(built / "mine")
    assert build()["questions"] == 12


def test_an_edited_card_is_known_without_the_cache(built):
    shutil.rmtree(built / ".work")
    write(built / "README.md", "Mine.")
    with pytest.raises(earmark.InputError, match="README"):
        review(built, "accept")


def test_a_file_in_an_unfinished_build_is_not_replaced(build, tmp_path):
    build(max_calls=1)
    write(tmp_path / "set" / "README.md", "Mine.")
    with pytest.raises(earmark.InputError, match="README"):
        build()


def test_an_edited_blank_sheet_and_other_audio_are_left_alone(build, built):
    write(built / "review.csv", (built / "review.csv").read_bytes().replace(b"Strong", b"Loud"))
    mine = write(built / "Audios" / "clip_mine.wav", "Mine.")
    assert len(read_sheet(built / build()["review_sheet"])) == 12
    assert b"Loud" in (built / "review.csv").read_bytes() and mine.exists()


def test_a_listening_page_replaces_no_other_page(tmp_path):
    with pytest.raises(earmark.InputError, match=r"index\.html"):
        earmark.listen("mmsu", write(tmp_path / "index.html", "<p>Mine."), sample=True, limit=1)
