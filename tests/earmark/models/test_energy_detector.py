import numpy as np
import pytest

from earmark.benchmarks.humdial.formulas import SYSTEM_GAP, USER_GAP, response_latencies, stop_latencies
from earmark.benchmarks.humdial.listening import Listener
from earmark.loaders.audio import load_mono, wav_bytes
from earmark.loaders.clips import FileClip
from earmark.models.duplex.baseline import canned_reply
from earmark.models.duplex.speech import RATE, by_energy, by_fixed_threshold, merged, open_detector
from earmark.models.duplex.transcription import Transcriber
from tests.support.data import write
from tests.support.servers import Raw

SPEECH = np.pad(canned_reply(), 2 * RATE)
TIMES = np.arange(len(SPEECH)) / RATE


def noise(length, decibels=-35):
    return 10 ** (decibels / 20) * np.random.default_rng(0).standard_normal(length)


CHANGES = {
    "plain": lambda samples: samples,
    "quiet": lambda samples: np.rint(samples * 0.03 * 32768) / 32768,
    "noisy": lambda samples: samples + noise(len(samples)),
}
MORE = {
    "noise after silence": lambda samples: samples + noise(len(samples)) * (TIMES > 1),
    "hum": lambda samples: samples + 0.03 * np.sin(2 * np.pi * 50 * TIMES),
    "offset": lambda samples: samples + 0.2,
    "a loud click": lambda samples: 0.05 * samples + (TIMES == 0.5),
}


@pytest.mark.parametrize("change", [*CHANGES, *MORE])
def test_level_and_noise_do_not_move_the_speech(change):
    [span] = merged(by_energy({**CHANGES, **MORE}[change](SPEECH).astype(np.float32)), SYSTEM_GAP)
    assert span[0] == pytest.approx(2, abs=0.05)
    assert span[1] == pytest.approx(2 + len(canned_reply()) / RATE, abs=0.3)  # noise covers the last syllable


def test_short_syllables_are_joined():
    syllables = SPEECH * (TIMES % 0.3 < 0.12)
    assert sum(end - start for start, end in by_energy(syllables)) > 5


@pytest.mark.parametrize("samples", [[], [0.5], np.zeros(RATE), noise(5 * RATE), noise(5 * RATE, -10)])
def test_silence_and_hiss_hold_no_speech(samples):
    assert by_energy(np.asarray(samples, np.float32)) == []


def test_transcripts_cached_with_the_fixed_threshold_are_not_paid_for_again(tmp_path, endpoint):
    endpoint.reply = lambda call: Raw(body={"text": "hi", "words": [{"word": "hi", "start": 0.1, "end": 0.3}]})
    path = write(tmp_path / "output.wav", wav_bytes(SPEECH, RATE))
    samples, transcriber = load_mono(FileClip(path))[0], Transcriber("openai:whisper", endpoint.url)
    words = transcriber.words(samples, merged(by_fixed_threshold(samples), SYSTEM_GAP), "en")
    calls = len(endpoint.calls)
    heard = Listener(open_detector("energy"), transcriber).hear({"language": "en"}, {"audio": str(path)}, "audio")
    transcriber.close()
    assert (heard.words, len(endpoint.calls)) == (words, calls)


PAIRS = {
    "blind": ("blind/test/test-000001.wav", "blind/test-000001_output.wav"),
    **{
        name: (f"{name}_example/1/input.wav", f"{name}_example/1/output.wav")
        for name in ("pause_handling", "smooth_turn_taking", "user_interruption")
    },
}


def figures(detect, heard, said):
    user, system = merged(detect(heard), USER_GAP), merged(detect(said.astype(np.float32)), SYSTEM_GAP)
    latencies = [np.mean(rule(user, system) or [0]) for rule in (stop_latencies, response_latencies)]
    return [*latencies, system[0][0], *(sum(end - start for start, end in side) for side in (user, system))]


@pytest.mark.extras
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("pair", PAIRS)
def test_real_recordings_are_within_15_percent_of_silero(conformance, pair, change):
    heard, said = (load_mono(FileClip(conformance / "humdial" / name), RATE)[0] for name in PAIRS[pair])
    wanted = figures(open_detector("silero").detect, heard, said)
    assert figures(by_energy, heard, CHANGES[change](said)) == pytest.approx(wanted, rel=0.15)
