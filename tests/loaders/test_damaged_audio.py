"""`run` and `check` agree on what is damaged, and send what is only unusual."""

import io
import sys
import unicodedata

import numpy as np
import pytest
import soundfile

import earmark
from earmark.loaders.audio import decode, wav_bytes
from tests.support import commands
from tests.support.data import mmsu_folder, question, tone, write

STATE_THEIR_SIZE = ("WAV", "AIFF", "MP3", "RF64", "W64", "AU", "NIST")


def noise(container):
    file = io.BytesIO()
    soundfile.write(file, np.random.default_rng(0).uniform(-0.5, 0.5, 48_000), 16_000, format=container)
    return file.getvalue()


def cut(container):
    return (whole := noise(container))[: len(whole) * 2 // 3]


def floats(*samples):
    return wav_bytes(np.array(samples * 400, np.float32), 16_000, as_float=True)


def unfinalised(wav):
    return wav[:4] + (36).to_bytes(4, "little") + wav[8:40] + bytes(4) + wav[44:]


@pytest.fixture
def holding(tmp_path):
    def folder(content):
        write(mmsu_folder(tmp_path / "data", 1) / "audio" / "q0000.wav", content)
        return {"data_dir": tmp_path / "data"}

    return folder


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(lambda: tone(0), "holds no samples", id="header only"),
        pytest.param(lambda: floats(0.1, np.nan), "NaN or infinite", id="nan"),
        pytest.param(lambda: floats(0.1, np.inf), "NaN or infinite", id="inf"),
        *(pytest.param(lambda kind=kind: cut(kind), "cut short", id=kind) for kind in (*STATE_THEIR_SIZE, "OGG")),
        pytest.param(lambda: cut("FLAC"), "q0000.wav", id="FLAC"),
    ],
)
def test_damage_fails_its_row_and_the_report_is_still_written(holding, tmp_path, content, cause):
    data = holding(content())
    result = earmark.run("mmsu", "random", tmp_path / "run", **data)
    assert (result["failed"], cause in result.verdicts[0].reason) == (1, True)
    assert earmark.check("mmsu", **data)["problems"] == [result.verdicts[0].reason]
    assert earmark.report(tmp_path / "run", tmp_path / "report.html").exists()


@pytest.mark.parametrize("container", [*STATE_THEIR_SIZE, "OGG", "FLAC"])
def test_a_whole_file_is_not_taken_for_damaged(holding, container):
    assert earmark.check("mmsu", **holding(noise(container)))["readable"] == 1


def test_a_wav_that_was_never_finalised_is_sent_whole(holding, tmp_path, endpoint):
    earmark.run("mmsu", "openai:m", tmp_path / "run", base_url=endpoint.url, **holding(unfinalised(tone())))
    assert endpoint.calls[0].audio == tone()


@pytest.mark.parametrize("settings", [{}, {"max_seconds": 1}])
def test_loud_floats_are_scaled_down_to_fit(holding, tmp_path, endpoint, settings):
    result = earmark.run(
        "mmsu", "openai:m", tmp_path / "run", base_url=endpoint.url, **holding(floats(-8, 2, 4)), **settings
    )
    assert decode(endpoint.calls[0].audio)[0][:3, 0].tolist() == [-1, 0.25, 0.5]
    assert result["failed"] == 0


@pytest.mark.parametrize(("listed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accent_matches_however_it_is_composed(tmp_path, listed, stored):
    data = mmsu_folder(tmp_path, [question(audio_path=unicodedata.normalize(listed, "audio/café.wav"))])
    next((data / "audio").iterdir()).rename(data / unicodedata.normalize(stored, "audio/café.wav"))
    assert earmark.check("mmsu", data_dir=data)["readable"] == 1


def test_m4a_without_a_decoder_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(earmark.InputError, match=r"a\.m4a is M4A.*pip install av"):
        decode(b"\0\0\0\x1cftypM4A " + bytes(100), "a.m4a")


@pytest.mark.extras
@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.aac", "aac"), ("a.webm", "libopus")])
def test_other_formats_are_decoded(holding, tmp_path, endpoint, name, codec):
    import av

    with av.open(str(tmp_path / name), "w") as file:
        stream = file.add_stream(codec, rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(decode(tone(2))[0].T.copy(), "fltp", "mono")
        frame.rate = 16_000
        file.mux([*stream.encode(frame), *stream.encode()])
    content = (tmp_path / name).read_bytes()
    with pytest.raises(earmark.InputError, match=name):
        decode(content[:8] + bytes(100), name)
    earmark.run("mmsu", "openai:m", tmp_path / "run", base_url=endpoint.url, **holding(content))
    samples, rate = decode(endpoint.calls[0].audio)
    assert (len(samples) / rate, samples.std()) == pytest.approx((2, 0.3 / 2**0.5), rel=0.1)


def test_ctrl_c_during_decoding_never_gives_a_cut_clip(tmp_path):
    code = """
import pathlib, signal
from earmark.loaders.audio import decode
signal.signal(signal.SIGALRM, signal.default_int_handler)
content, outcomes = pathlib.Path("a.flac").read_bytes(), set()
for trial in range(1, 41):
    try:
        signal.setitimer(signal.ITIMER_REAL, trial / 20_000)
        for _ in range(2000):
            if len(decode(content)[0]) != 48_000:
                outcomes.add("cut")
        outcomes.add("swallowed")
    except KeyboardInterrupt:
        outcomes.add("interrupted")
print(*outcomes)
"""
    write(tmp_path / "a.flac", noise("FLAC"))
    assert "cut" not in commands.python(code, cwd=tmp_path).out.split()


def test_check_names_problems_in_the_order_of_the_rows(tmp_path):
    names = [f"{number}.wav" for number in range(1, 13)]
    rows = "".join(f"{name},Which?,cat,dog,cat\n" for name in names)
    write(tmp_path / "set.csv", f"audio,question,option_a,option_b,answer\n{rows}".encode())
    problems = earmark.check("choices", data_dir=tmp_path)["problems"]
    assert all(name in problem for name, problem in zip(names, problems, strict=True))
