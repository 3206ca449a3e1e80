import threading
from types import SimpleNamespace

import pytest

from earmark.core.example import Example
from earmark.errors import InputError
from earmark.loaders.audio import audio_info
from earmark.loaders.clips import BytesClip, FileClip
from earmark.models.local.decoded import DecodedClips
from earmark.runs.batching import batches
from tests.support.commands import wait_for
from tests.support.data import tone


def rows(*lengths):
    return [Example({"uid": n, "prompt": "?", "audio": BytesClip(tone(seconds))}) for n, seconds in enumerate(lengths)]


def model(size, decoded=None):
    return SimpleNamespace(batch_size=size, decoded=decoded)


def uids(groups):
    return [[row.id for row in group] for group in groups]


def test_rows_of_like_length_share_a_batch_and_the_longest_go_first():
    assert uids(batches(rows(0.1, 0.9, 0.2, 0.8, 0.05), model(2))) == [[1, 3], [2, 0], [4]]


def test_only_a_window_of_rows_is_read_ahead():
    taken, [row] = [], rows(0.01)
    next(batches((taken.append(n) or row for n in range(10_000)), model(4)))
    assert len(taken) <= 128


def test_large_clips_end_the_window_early(monkeypatch):
    monkeypatch.setattr("earmark.runs.batching._WINDOW_BYTES", 1)
    assert uids(batches(rows(0.1, 0.2, 0.3, 0.4), model(2))) == [[1, 0], [3, 2]]


@pytest.mark.parametrize("damage", ["not audio", "no file", "absent"])
def test_a_damaged_clip_goes_alone(damage, tmp_path):
    given = rows(0.1, 0.1, 0.1)
    given[1].row |= {
        "not audio": {"audio": BytesClip(b"RIFF")},
        "no file": {"audio": FileClip(tmp_path / "gone.wav")},
        "absent": {"absent": "not rebuilt"},
    }[damage]
    assert uids(batches(given, model(3, DecodedClips(16_000)))) == [[1], [0, 2]]


def test_the_text_only_control_reads_no_clip(tmp_path):
    given = [Example({"uid": n, "prompt": "?", "audio": FileClip(tmp_path / "gone.wav")}) for n in range(2)]
    assert list(batches(given, model(2), has_audio=False)) == [given]


def test_clips_are_decoded_on_another_thread_before_the_model_asks(monkeypatch):
    from earmark.loaders import audio

    threads, load_mono, decoded = [], audio.load_mono, DecodedClips(8000)
    monkeypatch.setattr(audio, "load_mono", lambda *given: threads.append(threading.get_ident()) or load_mono(*given))
    for [row] in batches(rows(0.1, 0.2), model(1, decoded)):
        assert len(decoded.samples(row.audio)) == audio_info(row.audio.read()).frames // 2
    assert len(threads) == 2
    assert threading.get_ident() not in threads


def test_an_error_in_the_data_reaches_the_caller():
    def broken():
        yield from rows(0.1)
        raise InputError("row 2 is bad")

    with pytest.raises(InputError, match="row 2"):
        list(batches(broken(), model(2)))


def test_the_thread_ends_when_the_run_stops_early():
    before, groups = set(threading.enumerate()), batches(rows(0.01) * 1000, model(2))
    next(groups)
    [thread] = set(threading.enumerate()) - before
    del groups
    wait_for(lambda: not thread.is_alive())
    assert not thread.is_alive()
