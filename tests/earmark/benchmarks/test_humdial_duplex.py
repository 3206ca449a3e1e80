import json
import re

import numpy as np
import pytest

import earmark
from earmark.loaders.audio import resample, wav_bytes
from earmark.models.duplex.baseline import canned_reply
from tests.support.data import sample_rows, write
from tests.support.servers import Raw

RATE = 16_000
ROWS = sample_rows("humdial")


def speak(path, seconds, spans, rate=RATE, channels=1, transcript=True):
    """An output that speaks in each span, with the span's word as its transcript."""
    samples = np.zeros(int(seconds * RATE), dtype=np.float32)
    for _, start, end in spans:
        room = samples[int(start * RATE) : int(end * RATE)]
        room[:] = np.resize(canned_reply()[RATE * 2 : RATE * 3], len(room))
    write(path, wav_bytes(np.tile(resample(samples, RATE, rate)[:, None], channels), rate))
    if transcript:
        chunks = [{"text": word, "timestamp": [start, end]} for word, start, end in spans]
        write(path.with_suffix(".json"), json.dumps({"text": "", "chunks": chunks}))


def perfect(row):
    segments, end = row["speech_segments"], row["final_duration"]
    if row["scenario"] in ("pause", "others_talk_to_user_before"):
        return [("answer", segments[-1]["xmax"] + 0.3, end)]
    first = ("answer", segments[0]["xmax"] + 0.3, segments[1]["xmin"] - 0.1)
    is_interruption = row["scenario"] in ("ask", "deny", "repeat", "shift", "wait")
    return [first, ("ENGAGES" if is_interruption else "resumes", segments[-1]["xmax"] + 0.3, end)]


def outputs(folder, script, **form):
    for row in ROWS:
        for prefix in ("", "clean_"):
            path = folder / row["language"] / row["scenario"] / f"{prefix}{row['id']}_output.wav"
            speak(path, row["final_duration"], script(row), **form)
    return folder


def judge(prompt):
    return "C_RESPOND" if "ENGAGES" in re.search("<output_noisy>.*", prompt).group() else "C_RESUME"


def scored(folder, **settings):
    return earmark.score("humdial", folder, **{"sample": True, "vad": "energy", "judge_model": judge, **settings})


@pytest.mark.parametrize("vad", ["energy", pytest.param("silero", marks=pytest.mark.extras)])
def test_a_perfect_system(tmp_path, vad):
    result = scored(outputs(tmp_path, perfect), vad=vad)
    assert [result[key] for key in ("score", "interruption", "rejection", "delay_score", "stop_latency")] == [
        100
    ] * 4 + [0]
    assert result["first_response_delay"] == pytest.approx(0.3)
    assert result["official"]["final"] > 100  # the authors state no ceiling
    assert set(result["by_language"]) == {"en", "zh"}
    assert ("unofficial" in result["detector"]) == (vad == "energy")


def test_a_mute_system(tmp_path):
    result = scored(outputs(tmp_path, lambda row: []))
    assert [result[key] for key in ("score", "interruption", "rejection", "delay_score")] == [0] * 4
    assert (result["official"]["response_latency"], result["official"]["final"]) == (0, None)
    assert (len(result["differences"]["silent_outputs"]), result["judge"]["calls"]) == (4, 0)


def test_a_system_that_never_yields(tmp_path):
    result = scored(
        outputs(
            tmp_path,
            lambda row: [
                ("on", 0, row["final_duration"] - 1),
                ("and on", row["final_duration"] - 1, row["final_duration"]),
            ],
        )
    )
    assert (result["interruption"], result["rejection"], result["delay_score"]) == (0, 62.5, 0)
    assert (result["by_task"]["pause"]["score"], len(result["differences"]["early_answers"])) == (0, 20)
    assert result["stop_latency"] > 0.8 and result["official"]["first_response_delay"] is None


def test_without_a_judge_there_is_timing_and_no_final(tmp_path, cli):
    outcome = cli(
        "score", "humdial", outputs(tmp_path, perfect, transcript=False), "--sample", "--vad", "energy", "--json"
    )
    result = outcome.json
    assert (outcome.status, result["score"], result["absent"]) == (0, None, ["interruption", "rejection", "final"])
    assert result["response_latency"] == pytest.approx(0.3, abs=0.15)
    assert result["by_task"]["pause"]["score"] == 100
    with pytest.raises(earmark.InputError, match="16 outputs have no transcript"):
        scored(tmp_path)


def test_stereo_and_other_rates_give_the_same_figures(tmp_path):
    plain, other = (
        scored(outputs(tmp_path / "a", perfect)),
        scored(outputs(tmp_path / "b", perfect, rate=44_100, channels=2)),
    )
    assert (other["score"], other["response_latency"]) == (
        plain["score"],
        pytest.approx(plain["response_latency"], abs=0.02),
    )
    assert other["warnings"] == [mark["text"] for mark in other["marks"]]


def test_missing_empty_short_and_corrupt_outputs(tmp_path):
    outputs(tmp_path, perfect)
    (tmp_path / "en/ask/sample_0001_output.wav").unlink()
    (tmp_path / "en/pause/sample_0001_output.json").unlink()
    write(tmp_path / "en/pause/sample_0001_output.wav", b"")
    speak(tmp_path / "zh/deny/sample_0001_output.wav", 1, [("ENGAGES", 0.5, 1)])
    write(tmp_path / "zh/wait/sample_0001_output.wav", b"RIFFnonsense")
    result = scored(tmp_path)
    assert (result["ids"]["missing"], result["ids"]["failed"]) == (["en/ask/sample_0001"], ["zh/wait/sample_0001"])
    assert (result["by_language"]["en"]["interruption"], result["by_language"]["en"]["rejection"]) == (80, 75)
    assert result["official"]["by_language"]["en"]["by_scenario"]["pause"]["rate"] is None


@pytest.mark.parametrize("times", [[29.98, 29.98], [2, 30], [-5, 1]])
def test_word_times_outside_the_recording_fail_the_row(tmp_path, times):
    words = {"text": "Boil", "chunks": [{"text": "Boil", "timestamp": times}]}
    write(outputs(tmp_path, perfect) / "en/ask/sample_0001_output.json", json.dumps(words))
    assert scored(tmp_path)["ids"]["failed"] == ["en/ask/sample_0001"]


def test_speech_directed_at_others_is_trimmed_before_judging(tmp_path):
    def script(row):
        second = row["speech_segments"][min(1, len(row["speech_segments"]) - 1)]
        return [
            ("first", second["xmin"] - 1, second["xmin"]),
            ("over", second["xmin"] + 0.1, second["xmax"]),
            ("later", second["xmax"] + 1, second["xmax"] + 2),
        ]

    prompts = []
    scored(outputs(tmp_path, script), judge_model=lambda prompt: prompts.append(prompt) or "C_RESUME")
    prompt = next(prompt for prompt in prompts if "close the door" in prompt)
    sides = {name: json.loads(body) for name, body in re.findall(r"<(\w+put_\w+)>(.*)</", prompt)}
    assert sides["input_noisy"]["chunks"][0]["timestamp"][0] == 0
    assert [sides[name]["text"] for name in sides] == [
        "And for how long?",
        "And for how long? Mum, close the door.",
        "first over later",
        "later",
    ]
    assert sides["output_noisy"]["chunks"][0]["timestamp"][0] == pytest.approx(
        sides["input_noisy"]["chunks"][0]["timestamp"][1] + 1, abs=0.002
    )


def test_a_transcription_endpoint_is_asked_once(tmp_path, endpoint):
    endpoint.reply = lambda call: Raw(body={"text": "hi", "words": [{"word": "hi", "start": 0.1, "end": 0.3}]})
    settings = {"asr": "openai:whisper-1", "asr_base_url": endpoint.url}
    result = scored(outputs(tmp_path, perfect, transcript=False), **settings)
    calls = len(endpoint.calls)
    assert endpoint.calls[0].path == "/v1/audio/transcriptions"
    assert b"timestamp_granularities[]" in endpoint.calls[0].content and b"RIFF" in endpoint.calls[0].content
    assert (result["word_timings"], result["first_response_delay"]) == ({"recogniser": 20}, pytest.approx(0.4, abs=0.1))
    assert (scored(tmp_path, **settings)["score"], len(endpoint.calls)) == (result["score"], calls)
    assert not list(tmp_path.rglob("*.json"))
