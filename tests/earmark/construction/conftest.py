import shutil
from contextlib import contextmanager
from functools import partial

import pytest

import earmark
from earmark.construction import acoustics, workers
from earmark.models.duplex.speech import open_detector
from tests.support.building import obliging, recordings
from tests.support.servers import Endpoint


def played_by(endpoint):
    endpoint.reply = obliging
    return {
        "asr": "openai:whisper",
        "text_model": "openai:writer",
        "audio_model": "openai:listener",
        "base_url": endpoint.url,
    }


@contextmanager
def building(folder, models):
    """Builds `folder / "set"` from five made-up recordings, as the core install would."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers, "open_detector", partial(open_detector, "energy"))
        # librosa takes seconds to compile its pitch tracker, which has tests of its own.
        patch.setattr(acoustics, "measure", lambda samples, speech: {"pauses": len(speech) - 1})
        clips = recordings(folder / "clips")

        def run(source=clips, out=folder / "set", **settings):
            usual = {**models, "quality_threshold": 0, "language": "en", "retries": 0}
            return earmark.build(source, out, **{**usual, **settings})

        yield run


@pytest.fixture
def models(endpoint):
    return played_by(endpoint)


@pytest.fixture
def build(tmp_path, models):
    with building(tmp_path, models) as run:
        yield run


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    with Endpoint() as endpoint, building(folder, played_by(endpoint)) as run:
        run()
    return folder / "set"


@pytest.fixture
def built(built_once, tmp_path):
    """What `build()` makes."""
    return shutil.copytree(built_once, tmp_path / "set")
