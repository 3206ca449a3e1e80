import sys

import pytest
from pytest import approx

import earmark
from earmark.errors import EarmarkError, FatalCallError, InputError, TransientCallError
from earmark.loaders.audio import audio_info
from earmark.models import Turn
from tests.support.live import MoshiServer, request, spans_in

ONE_TURN = request(2.5, (0.1, 0.5))


@pytest.fixture
def server(live):
    return live.serve(MoshiServer)


@pytest.mark.extras
@pytest.mark.parametrize("options", [{}, {"chunk_seconds": 0.04}])
def test_opus_speech_is_placed_when_it_would_play(live, server, options):
    [reply] = live.duplex(f"moshi:{server.address}", options).answer([ONE_TURN])
    assert spans_in(reply.audio) == approx([1.045, 2.005], abs=0.015)  # the ninth step, four more, and Opus's own delay


@pytest.mark.extras
def test_tokens_join_into_words_timed_by_their_step(live, server):
    [reply] = live.duplex(f"moshi:{server.address}").answer([ONE_TURN])
    assert [word.text for word in reply.words] == ["aa", "bb", "cc", "dd"]
    assert [word.start for word in reply.words] == approx([1.04, 1.28, 1.52, 1.76], abs=0.01)


@pytest.mark.extras
def test_the_path_and_a_query_from_the_environment_are_added(live, server, monkeypatch):
    monkeypatch.setenv("MOSHI_QUERY", "auth_id=secret")
    live.duplex(f"moshi:{server.address}?seed=1").answer([request(0.1)])
    assert server.calls[0].request.path == "/api/chat?seed=1&auth_id=secret"


@pytest.mark.extras
def test_a_conversation_gives_the_reply_to_its_last_turn_alone(live, server):
    history = (*request(0.6, (0.1, 0.5)).turns, Turn("assistant", "aa bb cc dd"))
    [reply] = live.chat(f"moshi:{server.address}").answer([request(0.6, (0.1, 0.5), before=history)])
    assert (reply.text, audio_info(reply.audio).seconds) == ("aa bb cc dd", approx(0.96, abs=0.06))


@pytest.mark.extras
@pytest.mark.parametrize("asked", [request(0.1, prompt="Which?"), request(0.1, before=[Turn("system", "Be kind.")])])
def test_written_words_stop_the_run(live, server, asked):
    with pytest.raises(FatalCallError, match="Moshi"):
        live.chat(f"moshi:{server.address}").answer([asked])


@pytest.mark.extras
@pytest.mark.parametrize("message", [b"\x05out of memory", b"\x01" + b"not Ogg" * 20])
def test_an_error_or_damaged_audio_is_tried_again(live, server, message):
    server.faults.append(lambda call: call.send(message))
    with pytest.raises(TransientCallError):
        live.duplex(f"moshi:{server.address}").answer([ONE_TURN])


def test_a_chunk_that_opus_cannot_hold_is_refused(live, server):
    with pytest.raises(InputError, match="--chunk-seconds"):
        live.duplex(f"moshi:{server.address}", {"chunk_seconds": 0.05})


def test_a_key_in_the_address_is_refused_before_anything_is_stored(server, tmp_path):
    with pytest.raises(InputError, match="MOSHI_QUERY"):
        earmark.run("humdial", f"moshi:{server.address}?auth_id=secret", tmp_path, sample=True)
    assert list(tmp_path.iterdir()) == []


def test_the_missing_extra_is_named(live, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "sphn", None)
    monkeypatch.delitem(sys.modules, "earmark.models.realtime.moshi", raising=False)
    with pytest.raises(EarmarkError, match="`moshi` extra"):
        live.duplex(f"moshi:{server.address}")


@pytest.mark.extras
def test_a_question_spoken_in_the_audio_is_answered(live, tmp_path):
    server = live.serve(MoshiServer, text="B.")
    settings = {"sample": True, "limit": 1, "prompt_template": "{{ '' }}"}
    result = earmark.run("mmsu", f"moshi:{server.address}", tmp_path, **settings)
    assert (result["n"], result["unread"]) == (1, 0)
