"""Speech recognisers as the model of a run, with their real weights."""

import numpy as np
import pytest

from earmark.errors import FatalCallError, SettingError
from earmark.loaders.audio import load_mono, wav_bytes
from earmark.loaders.clips import BytesClip
from earmark.models import ModelSettings, Request, Turn, open_model
from tests.support.data import sample_rows

pytestmark = pytest.mark.extras

WHISPER, WAV2VEC2 = "hf:openai/whisper-tiny", "hf:facebook/wav2vec2-base-960h"


@pytest.fixture(scope="module")
def whisper():
    return open_model(WHISPER, ModelSettings())


@pytest.fixture(scope="module")
def speech():
    return load_mono(sample_rows("mmsu")[0]["audio"], 16_000)[0]


def asked(samples, task="transcribe", language="en"):
    clip = None if samples is None else BytesClip(wav_bytes(samples, 16_000))
    return Request("row", (Turn("user", "Say banana.", clip),), task=task, language=language)


@pytest.mark.parametrize("spec", [WHISPER, WAV2VEC2])
def test_each_clip_of_a_batch_is_transcribed_whole(spec, speech):
    model, other = open_model(spec, ModelSettings()), load_mono(sample_rows("mmsu")[1]["audio"], 16_000)[0]
    long = np.concatenate([other, np.zeros(31 * 16_000 - len(other), np.float32), speech])
    texts = [reply.text for reply in model.answer([asked(speech), asked(long), asked(other)])]
    assert ["ferry" in text.lower() for text in texts] == [True, True, False]
    assert texts[0] == model.answer([asked(speech)])[0].text


def test_the_requests_language_is_forced(whisper, speech):
    english, german = whisper.answer([asked(speech, language="en-GB"), asked(speech, language="de")])
    assert english.text != german.text and "ferry" in english.text


@pytest.mark.parametrize(("settings", "named"), [({"task": None}, "cascade:"), ({"language": "xx"}, "'xx'")])
def test_what_a_recogniser_cannot_do_stops_the_run(whisper, speech, settings, named):
    with pytest.raises(FatalCallError, match=named):
        whisper.answer([asked(speech, **settings)])


def test_a_recogniser_needs_audio(whisper):
    with pytest.raises(FatalCallError):
        whisper.answer([asked(None)])


def test_a_chat_models_setting_is_refused():
    with pytest.raises(SettingError, match="--max-tokens"):
        open_model(WHISPER, ModelSettings(max_tokens=5))


def test_a_recogniser_that_lacks_weights_is_refused(whisper, tmp_path):
    pipeline = whisper.recogniser._pipeline
    pipeline.save_pretrained(tmp_path)
    kept = {name: weight for name, weight in pipeline.model.state_dict().items() if "conv1" not in name}
    pipeline.model.save_pretrained(tmp_path, state_dict=kept)
    with pytest.raises(FatalCallError, match="conv1"):
        open_model(f"hf:{tmp_path}", ModelSettings())
