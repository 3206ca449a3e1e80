import json
import shutil
import sys
import urllib.error
import urllib.request

import pytest

import earmark
from tests.support import commands
from tests.support.data import question, tone, write, write_jsonl

pytestmark = pytest.mark.extras


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("app"), commands.free_port()
    write(folder / "private.txt", "the host's own file")
    with commands.serving(
        [sys.executable, "-m", "earmark", "serve", "--port", port], port, folder / "log", cwd=folder
    ) as address:
        yield address, folder


def upload_and_score(page, path):
    page.get_by_role("tab", name="Score a file").click()
    page.locator("#predictions input[type=file]").set_input_files(path)
    page.locator("#predictions .file-preview").wait_for()
    page.get_by_role("button", name="Score", exact=True).click()
    return page.locator("#result .figure").inner_text()


def test_published_results_scoring_and_the_sample(app, page, tmp_path):
    page.goto(app[0])
    page.get_by_text("Qwen2.5-Omni-7B").first.wait_for()
    rows = [question(n, response=reply, task_name="<img src=x>") for n, reply in enumerate("BBBA")]
    assert upload_and_score(page, write_jsonl(tmp_path / "p.jsonl", rows)) == "75.00"
    assert "not ranked" in page.inner_text("#result") and "<img src=x>" in page.inner_text("#result")
    page.get_by_role("tab", name="Browse the sample").click()
    page.locator("#sample-row input").click()
    page.get_by_role("option", name="MMSU: idiom_reasoning").click()
    page.wait_for_function("[...document.querySelectorAll('textarea, input')].some(box => box.value === 'It was easy')")
    assert (
        page.request.get(page.locator("#sample-audio a[download]").evaluate("link => link.href"))
        .body()
        .startswith(b"RIFF")
    )


def status(url, body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    try:
        return urllib.request.urlopen(request).status
    except urllib.error.HTTPError as error:
        return error.code


def test_a_visitor_cannot_name_a_url_or_a_server_file(app, endpoint):
    from gradio_client import Client

    address, folder = app

    def call(path):
        return {
            "data": ["MMSU", "The answers in my file", {"path": str(path), "meta": {"_type": "gradio.FileData"}}, None]
        }

    assert (
        status(f"{address}/gradio_api/file={endpoint.url}")
        == status(f"{address}/gradio_api/call/score", call(endpoint.url))
        == 403
    )
    assert status(f"{address}/gradio_api/file={folder / 'private.txt'}") == 403
    assert status(f"{address}/gradio_api/run/score", call(folder / "private.txt")) >= 400
    assert endpoint.calls == []
    assert Client(address, verbose=False).config["max_file_size"] == 100_000_000


def test_duplex_uploads_hold_audio_and_never_paths(tmp_path):
    from earmark.apps.uploads import SAMPLE, score_upload

    write(tmp_path / "outputs" / "en" / "pause" / "sample_0001_output.wav", tone(1))
    table = write_jsonl(
        tmp_path / "outputs" / "run.json", [{"uid": "en/ask/sample_0001", "prediction": str(tmp_path / "own.wav")}]
    )
    with pytest.raises(earmark.InputError, match="Upload a ZIP"):
        score_upload("humdial", None, table, SAMPLE, {})
    shutil.make_archive(str(tmp_path / "upload"), "zip", tmp_path / "outputs")
    assert score_upload("humdial", None, tmp_path / "upload.zip", SAMPLE, {}).result["missing"] == 19


@pytest.mark.parametrize("name", ["mmsu", "hpsu_judge", "humdial", "mhb", "choices"])
def test_each_metric_folders_app_starts(name, page, tmp_path):
    port = commands.free_port()
    command = [sys.executable, commands.ROOT / "metrics" / name / "app.py"]
    with commands.serving(command, port, tmp_path / "log", cwd=tmp_path, GRADIO_SERVER_PORT=str(port)) as address:
        page.goto(address)
        page.get_by_role("tab", name="Card").click()
        assert page.get_by_role("heading", name="Citation").inner_text() == "Citation"
        page.goto("about:blank")


def test_an_exported_space_starts_from_its_own_requirements(tmp_path, cli, page):
    for name in ("leaderboard", "mmsu"):
        assert cli("space", name, "--out", tmp_path / name).status == 0
    python = commands.new_environment(tmp_path / "env", "-r", tmp_path / "leaderboard" / "requirements.txt")
    for name in ("leaderboard", "mmsu"):
        port = commands.free_port()
        with commands.serving(
            [python, "app.py"], port, tmp_path / "log", cwd=tmp_path / name, GRADIO_SERVER_PORT=str(port)
        ) as address:
            page.goto(address)
            assert upload_and_score(page, write_jsonl(tmp_path / "p.jsonl", [question(response="B")])) == "100.00"
            page.goto("about:blank")
