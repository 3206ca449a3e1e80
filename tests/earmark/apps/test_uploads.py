"""Scoring an upload, without the page."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from huggingface_hub import constants

import earmark
from earmark.apps import examples
from earmark.apps.references import FITTING, HOSTED, OWN, PUBLISHED, SAMPLE
from earmark.apps.tracks import tracks
from earmark.apps.uploads import Refusal, score_upload
from earmark.apps.wording import for_visitor
from earmark.benchmarks.registry import with_samples
from earmark.errors import InputError, Message
from earmark.loaders import mmar, mmsu
from earmark.loaders.source import SAMPLES
from earmark.reports.standings import placed
from earmark.core.display import standing
from tests.earmark.apps.visiting import MMSU_SHARD, PartsHub, mmar_rows, mmsu_shard, replies
from tests.support.data import question, tone, write, write_jsonl

TRACKS = tracks(with_samples())
FOR_A_SHELL = re.compile(r"(?<!\w)--[a-z]|\b[a-z_]+=|`earmark |\bcommand\b")


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path_factory):
    with PartsHub() as server:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("EARMARK_HPSU_METADATA_URL", server.address)
        yield server


def scored(path, label=None, against=FITTING, hosted=None, config=None, **more):
    run = score_upload([TRACKS[label]] if label else list(TRACKS.values()), config, path, against, hosted or {}, **more)
    assert not FOR_A_SHELL.search(" ".join(run.result["warnings"]))
    for file in run.downloads:
        assert not re.search(rf"/tmp/|{re.escape(str(SAMPLES))}", file.content.decode()), file.name
    return run


def refused(*given, **more):
    with pytest.raises(Refusal) as caught:
        scored(*given, **more)
    said = str(caught.value)
    assert not FOR_A_SHELL.search(said) and "/tmp/" not in said and "server's log" not in said
    return said


def zipped(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))


def edit(path, change):
    write_jsonl(path, [change(json.loads(line)) for line in path.read_text().splitlines()])


@pytest.mark.parametrize("sends_parts", [True, False])
def test_the_hubs_answers_are_fetched_once_and_without_audio_where_it_sends_parts(hub, tmp_path, sends_parts):
    hub.repos[mmsu.REPO], hub.sends_parts = {MMSU_SHARD: mmsu_shard()}, sends_parts
    path = write_jsonl(tmp_path / "p.jsonl", replies())
    run = scored(path)
    assert (run.result["score"], run.result["sample"]) == (75, False) and mmsu.REPO in run.facts["Scored against"]
    assert (hub.sent < 200_000) == sends_parts
    hub.repos.clear()
    assert scored(path).result["score"] == 75


def test_other_kinds_of_id_are_recognised_only_with_evidence(tmp_path):
    hosted = {"mmsu": write_jsonl(tmp_path / "d" / "mmsu.jsonl", [question(n) for n in range(4)]).parent}
    prefixed = [{**row, "id": f"eval/{row['id']}"} for row in replies()]
    numbered = [{**row, "id": number} for number, row in enumerate(replies())]
    with_questions = [{**row, "question": f"Question {row['id']}?"} for row in numbered]
    for rows in (prefixed, with_questions):
        assert scored(write_jsonl(tmp_path / "p.jsonl", rows), hosted=hosted).result["score"] == 75
    assert "Choose it under “Benchmark”" in refused(write_jsonl(tmp_path / "p.jsonl", numbered), hosted=hosted)


@pytest.mark.parametrize("fields", [{"said": "B"}, {"prediction": "B", "output": "C"}])
def test_a_table_with_no_clear_reply_does_not_pass_for_dialogues(tmp_path, fields):
    assert "Name the column of replies" in refused(write_jsonl(tmp_path / "p.jsonl", [{"uid": "q0001", **fields}]))


def test_an_unreachable_hub_is_named(hub, tmp_path):
    path = write_jsonl(tmp_path / "p.jsonl", replies())
    assert "could not fetch the ids of MMSU, HPSU" in refused(path)
    assert "could not fetch the true answers of MMSU" in refused(path, "MMSU")


def test_ids_that_are_both_real_and_the_samples_are_never_scored_in_silence(hub, tmp_path):
    rows = mmar_rows()
    answers = [{"id": row["id"], "response": row["answer"]} for row in rows]
    path = write_jsonl(tmp_path / "p.jsonl", answers)
    offline = scored(path).result
    assert (offline["score"], offline["sample"]) == (100, True) and "could not fetch" in offline["warnings"][1]
    changed = [{**row, "answer": next(c for c in row["choices"] if c != row["answer"])} for row in rows]
    hub.repos[mmar.REPO] = {"MMAR-meta.jsonl": write_jsonl(tmp_path / "real.jsonl", changed).read_bytes()}
    real = scored(path).result
    assert (real["score"], real["sample"]) == (0, False) and "also those of Earmark's" in real["warnings"][0]
    assert scored(path, against=SAMPLE).result["score"] == 100
    marked = write_jsonl(tmp_path / "m.jsonl", [{**row, "is_sample": True} for row in answers])
    assert scored(marked).result["score"] == 100
    # One id beyond the sample's shows that the file is not the sample's.
    hub.repos.clear()
    shutil.rmtree(constants.HF_HUB_CACHE)
    assert "could not fetch" in refused(write_jsonl(path, [*answers, {"id": "real-1", "response": "A"}]), "MMAR")


def test_a_choice_of_data_is_obeyed_or_refused(hub, tmp_path):
    hub.repos[mmsu.REPO] = {MMSU_SHARD: mmsu_shard()}
    hosted = {
        "mmsu": write_jsonl(tmp_path / "d" / "mmsu.jsonl", [question(n, answer_gt="cat") for n in range(4)]).parent
    }
    path = write_jsonl(tmp_path / "p.jsonl", replies())
    scores = [scored(path, None, against, hosted).result["score"] for against in (FITTING, HOSTED, PUBLISHED)]
    assert scores == [25, 25, 75]
    assert "does not hold the gold answers" in refused(path, "MMSU", OWN)
    assert "none of the ids" in refused(path, "MMSU", SAMPLE)
    assert "has no copy of MMAR" in refused(path, "MMAR", HOSTED, hosted)
    assert "takes no ratings" in refused(path, "MMSU", ratings=path)


@pytest.mark.parametrize("label", [*TRACKS, "choices"])
def test_each_example_is_recognised_and_scores(label, hub, tmp_path):
    offered = TRACKS if label in TRACKS else tracks([label])
    file = examples.example(offered[label])
    run = score_upload(list(offered.values()), None, write(tmp_path / file.name, file.content), FITTING, {})
    assert (run.benchmark.label, run.result["sample"], run.result["missing"]) == (offered[label].label, True, 0)
    assert run.result.get("timing", run.result)["score"] > 0 and hub.targets == []


@pytest.mark.parametrize("label", [label for label, track in TRACKS.items() if track.hub_id and track.gold_columns])
def test_the_listed_columns_are_enough_to_score_without_data(label, tmp_path):
    track = TRACKS[label]
    file, columns = examples.example(track), examples.needs_of(track).alone
    joined = scored(write(tmp_path / file.name, file.content))
    rows = [{**{key: v.row[key] for key in columns}, "prediction": v.row["prediction"]} for v in joined.verdicts]
    alone = scored(write_jsonl(tmp_path / "own.jsonl", rows), against=OWN)
    assert (alone.benchmark.name, alone.result["score"]) == (track.name, joined.result["score"])


@pytest.mark.parametrize("label", TRACKS)
def test_a_spaces_answer_key_scores_as_the_whole_copy_does(label, tmp_path):
    track = TRACKS[label]
    with pytest.warns(earmark.EarmarkWarning, match="anyone who can see the Space"):
        earmark.space("leaderboard", tmp_path / "s", data={track.name: SAMPLES / track.name})
    file, key = examples.example(track), tmp_path / "s" / "data" / track.name
    path = write(tmp_path / file.name, file.content)
    by_key, by_copy = (scored(path, label, HOSTED, {track.name: data}) for data in (key, SAMPLES / track.name))
    assert by_key.result == by_copy.result and by_key.result["missing"] == 0
    others = [file for file in key.rglob("*.*") if file.name not in ("README.md", "earmark_answers.json")]
    assert len(others) == (20 if track.name == "humdial" else 0)
    assert str(SAMPLES) not in (key / "earmark_answers.json").read_text("utf-8")


def test_a_config_is_recognised_and_can_be_overruled(tmp_path):
    path = SAMPLES / "recorded" / "hpsu-negative.jsonl"
    assert scored(path).facts["Config"] == "negative"
    assert scored(path, "HPSU", config="positive").result["config"] == "positive"


def test_a_run_is_scored_with_its_stored_verdicts_and_calls_no_judge(endpoint, tmp_path):
    with pytest.warns(earmark.EarmarkWarning):
        own = earmark.run(
            "mmsu", lambda request: "Hmm.", tmp_path / "run", sample=True,
            judge_model="j", judge_base_url=endpoint.url, system_prompt="Be brief.",
        )  # fmt: skip
    calls = len(endpoint.calls)
    run = scored(zipped(tmp_path / "run"))
    assert (run.result["score"], run.result["signature"]) == (own["score"], own["signature"])
    assert "nothing was run again" in run.result["warnings"][0] and 0 < calls == len(endpoint.calls)
    assert "is a run of mmsu" in refused(tmp_path / "run.zip", "MHB")


def test_an_emotion_run_takes_ratings_and_names_no_speech_of_the_server(tmp_path):
    with pytest.warns(earmark.EarmarkWarning):
        earmark.run("humdial", "random", tmp_path / "run", sample=True, config="emotion")
    assert scored(zipped(tmp_path / "run")).downloads[-1].name == "run.rating_sheet.csv"
    with zipfile.ZipFile(write(tmp_path / "e.zip", examples.example(TRACKS["HumDial (emotion)"]).content)) as archive:
        sheet = Path(archive.extract("ratings.csv", tmp_path))
    assert scored(tmp_path / "run.zip", ratings=sheet).result["score"] == 3
    turns = [{"response_text": "Hi.", "response_audio": str(write(tmp_path / "private.wav", tone(1)))}]
    edit(tmp_path / "run" / "predictions.jsonl", lambda record: {**record, "prediction": {"turns": turns}})
    with pytest.raises(Refusal, match="is not in the upload"):
        scored(zipped(tmp_path / "run"))


def test_a_run_leads_to_no_file_of_the_server(tmp_path):
    with pytest.warns(earmark.EarmarkWarning):
        own = earmark.run("humdial", "baseline", tmp_path / "run", sample=True, limit=2, vad="energy")
    manifest = json.loads((tmp_path / "run" / "run.json").read_text())
    assert scored(zipped(tmp_path / "run")).result["timing"] == own["timing"]
    manifest["data"].update(sample=False, data_dir=str(SAMPLES / "humdial" / "duplex"))
    write(tmp_path / "run" / "run.json", json.dumps(manifest))
    assert "could not fetch the true answers" in refused(zipped(tmp_path / "run"))
    private = str(write(tmp_path / "private.wav", tone(1)))
    for reply in (
        private,
        "private.wav",
        {"audio": private},
        {"audio": "a.wav", "clean_audio": "../../../private.wav"},
    ):
        edit(tmp_path / "run" / "predictions.jsonl", lambda record, reply=reply: {**record, "prediction": reply})
        with pytest.raises(Refusal, match="is not in the upload"):
            scored(zipped(tmp_path / "run"), against=SAMPLE)


def test_duplex_uploads_hold_audio_and_never_paths(tmp_path):
    write(tmp_path / "outputs" / "en" / "pause" / "sample_0001_output.wav", tone(1))
    table = write_jsonl(
        tmp_path / "outputs" / "run.json", [{"uid": "en/ask/sample_0001", "prediction": str(tmp_path / "own.wav")}]
    )
    assert "Upload a ZIP" in refused(table, "HumDial (duplex)", SAMPLE)
    write(tmp_path / "outputs" / "en" / "pause" / "sample_0001_output.json", '{"text": "", "chunks": []}')
    assert scored(zipped(tmp_path / "outputs"), against=SAMPLE).result["missing"] == 19


def test_the_emotion_track_offers_a_sheet_to_rate(tmp_path):
    with zipfile.ZipFile(write(tmp_path / "e.zip", examples.example(TRACKS["HumDial (emotion)"]).content)) as archive:
        archive.extractall(tmp_path / "e")
    sheet = (tmp_path / "e" / "ratings.csv").rename(tmp_path / "filled.csv")
    unrated = scored(zipped(tmp_path / "e"))
    assert unrated.result["score"] is None and "Download the rating sheet" in " ".join(unrated.result["warnings"])
    assert unrated.downloads[-1].content.decode("utf-8-sig").startswith("dialogue_id,")
    assert scored(tmp_path / "e.zip", ratings=sheet).result["score"] == 3


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"../p.jsonl": "{}"}, "leaves the data folder"),
        ({".DS_Store": ""}, "holds no predictions"),
        ({"a.txt": "", "b.png": ""}, "holds several files"),
        ({"a.jsonl": "{", "b.jsonl": "{}"}, "u.zip/a.jsonl, line 1"),
        ({f"{run}/{name}": "{}" for run in "ab" for name in ("run.json", "predictions.jsonl")}, "holds 2 runs"),
        ({"run.json": "[]", "predictions.jsonl": ""}, "run.json is damaged"),
        ({f"{number}.wav": "" for number in range(25_001)}, "takes at most 25,000 files"),
    ],
)
def test_an_archive_that_cannot_be_scored_says_why(tmp_path, members, said):
    with zipfile.ZipFile(tmp_path / "u.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    assert said in refused(tmp_path / "u.zip")


def test_a_zipped_table_scores_and_a_cut_archive_is_named(tmp_path):
    path = zipped(write_jsonl(tmp_path / "p" / "p.jsonl", [question(response="B")]).parent)
    assert scored(path).result["score"] == 100
    assert "cut short" in refused(write(path, path.read_bytes()[:-30]))


def test_advice_for_a_shell_gives_way_to_the_pages():
    assert for_visitor(InputError("No reply.", remedy="Mend the file. Or add --reply-column NAME.")) == (
        "No reply. Mend the file. Name the column of replies under “Column names”."
    )
    assert for_visitor(Message("Cut off.", "Raise --max-tokens. Run `earmark check`.")) == "Cut off."
    assert (
        for_visitor("Odd rows. See them with --rows.") == "Odd rows. Download the rows to see how each reply was read."
    )


def archive_of(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, "".join(f"{json.dumps(r)}\n" for r in content) if type(content) is list else content)
    return path


def test_a_whole_file_is_ranked_only_if_its_own_answers_are_the_benchmarks(hub, tmp_path):
    first = mmar_rows()[0]
    tasks = [task for task, count in mmar.ROWS_PER_MODALITY.items() for _ in range(count)]
    real = [{**first, "id": f"clip-{number}", "modality": task} for number, task in enumerate(tasks)]
    own = write_jsonl(tmp_path / "own.jsonl", [{**row, "model_prediction": row["answer"]} for row in real])
    assert "not checked" in scored(own).facts["Scored against"]
    hub.repos[mmar.REPO] = {"MMAR-meta.jsonl": write_jsonl(tmp_path / "real.jsonl", real).read_bytes()}
    same = scored(own)
    assert "agree with the published" in same.facts["Scored against"] and not standing(same.result)

    wrong = next(option for option in first["choices"] if option != first["answer"])
    revised = [
        {**row, "answer": wrong if row in real[:3] else row["answer"], "model_prediction": wrong} for row in real
    ]
    other = scored(write_jsonl(own, revised))
    assert (other.result["score"], standing(other.result)) == (0.3, "altered")
    assert other.result["warnings"][0].startswith("ANOTHER REVISION: 3 rows have")
    assert [bool(table.highlighted) for table in placed(other.benchmark, [other])] == [False, False]
    assert scored(own, against=PUBLISHED).result["score"] == 0
    assert "not checked" in scored(own, against=OWN).facts["Scored against"]


def test_nothing_is_fetched_to_check_a_part_of_a_benchmark(hub, tmp_path):
    path = write_jsonl(tmp_path / "p.jsonl", [question(response="B")])
    assert "not checked" in scored(path).facts["Scored against"] and hub.targets == []


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("mmsu", {"perturb": "shuffle"}),
        ("hpsu", {"statement_seed": 3}),
        ("hpsu", {"config": "negative"}),
        ("mhb", {"format_constraint": True}),
        ("mmau", {}),
    ],
)
def test_a_run_agrees_with_the_answers_that_it_ran_on(name, settings, tmp_path):
    data = shutil.copytree(SAMPLES / name, tmp_path / "data")
    with pytest.warns(earmark.EarmarkWarning):
        own = earmark.run(name, "random", tmp_path / "run", data_dir=data, **settings)
        earmark.space("leaderboard", tmp_path / "s", data={name: data})
    run = scored(zipped(tmp_path / "run"), hosted={name: tmp_path / "s" / "data" / name})
    assert "agree with this server's copy" in run.facts["Scored against"] and run.result["score"] == own["score"]


def test_an_archives_tables_are_the_parts_of_one_file(tmp_path):
    hosted = {"mmsu": write_jsonl(tmp_path / "d" / "mmsu.jsonl", [question(n) for n in range(4)]).parent}
    failed = [{**replies()[3], "error": "timeout"}]
    path = archive_of(tmp_path / "u.zip", {"out.jsonl": replies("BBA"), "err.jsonl": failed, "README.txt": "Ours."})
    for label in (None, "MMSU"):
        run = scored(path, label, hosted=hosted)
        assert (round(run.result["score"]), run.result["failed"]) == (67, 1)
        assert run.facts["File"] == "u.zip (err.jsonl, out.jsonl)"
    assert "duplicate id" in refused(archive_of(path, {"a.jsonl": replies(), "b.jsonl": replies("A")}), hosted=hosted)
    halves = {"a.jsonl": replies(model="x")[:2], "b.jsonl": replies(model="y")[2:]}
    assert "holds replies of x, y" in refused(archive_of(path, halves), hosted=hosted)
    recorded = {file.name: file.read_text("utf-8") for file in (SAMPLES / "recorded").glob("hpsu-*.jsonl")}
    assert "holds replies to HPSU (negative)" in refused(archive_of(path, recorded))


def test_a_rating_sheet_is_found_under_the_names_that_people_give_it(tmp_path):
    with zipfile.ZipFile(write(tmp_path / "e.zip", examples.example(TRACKS["HumDial (emotion)"]).content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = members.pop("ratings.csv")
    for name in ("Ratings.CSV", "e.rating_sheet.csv"):
        assert scored(archive_of(tmp_path / "u.zip", {**members, name: sheet})).result["score"] == 3
    both = archive_of(tmp_path / "u.zip", {**members, "ann/ratings.csv": sheet, "bo/ratings.csv": sheet})
    assert "several rating sheets: ann/ratings.csv, bo/ratings.csv" in refused(both)


def test_the_downloaded_report_shows_the_prompt_that_the_file_stores(tmp_path):
    run = scored(write_jsonl(tmp_path / "p.jsonl", [question(response="B", prompt="Hark, and choose.")]))
    assert b"Hark, and choose." in next(file.content for file in run.downloads if file.name == "p.report.html")


def test_a_file_keeps_its_name(tmp_path):
    assert scored(write_jsonl(tmp_path / "qwen_run.jsonl", [question(response="B")])).name == "qwen_run"


def test_a_runs_records_are_no_replies_and_an_unfinished_run_gets_no_command(tmp_path):
    with pytest.warns(earmark.EarmarkWarning):
        earmark.run("mmsu", "random", run := tmp_path / "run", sample=True)
    for name in ("run.json", "result.json", "verdicts.jsonl"):
        assert refused(run / name).startswith(f"{name} is Earmark's record of a run")
    write(run / "predictions.jsonl", (run / "predictions.jsonl").read_text().splitlines(keepends=True)[0])
    assert "The run is unfinished: 17 rows have not been run." in scored(zipped(run)).result["warnings"]


def test_columns_are_listed_only_where_they_may_be_the_fault(tmp_path):
    for rows, columns in (([{"id": "a", "said": "B"}], ["id", "said"]), ([question(response=r) for r in "AB"], ())):
        with pytest.raises(Refusal) as caught:
            scored(write_jsonl(tmp_path / "p.jsonl", rows))
        assert caught.value.columns == columns


def test_an_offline_server_asks_nobody_for_hpsus_questions(hub, monkeypatch, tmp_path):
    monkeypatch.delenv("EARMARK_HPSU_METADATA_URL")
    monkeypatch.setattr("earmark.loaders.hpsu.files.METADATA_URL", hub.address)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "could not fetch" in refused(write_jsonl(tmp_path / "p.jsonl", replies()), "HPSU") and hub.targets == []
