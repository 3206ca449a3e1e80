import io

import numpy as np
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earmark.loaders.audio import audio_info, decode, wav_bytes


@given(st.integers(0, 300), st.integers(1, 3), st.sampled_from([100, 16_000, 52_734]), st.booleans())
def test_our_wav_files_read_the_same_here_and_in_soundfile(frames, channels, rate, as_float):
    samples = np.random.default_rng(frames).uniform(-1, 1, (frames, channels)).astype("float32")
    content = wav_bytes(samples, rate, as_float=as_float)
    theirs = soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)
    assert np.array_equal(decode(content)[0], theirs[0]) and decode(content)[1] == theirs[1] == rate
    assert audio_info(content).frames == frames and np.allclose(theirs[0], samples, atol=0 if as_float else 2**-15)
