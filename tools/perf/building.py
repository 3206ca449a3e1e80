"""The memory of `earmark build`, with a loopback server for every model."""

from tests.support.building import obliging
from tests.support.servers import Endpoint
from tools.perf.measure import Finding, python, sized

# Made-up sounds pass for speech only with the energy detector. Tracking their pitch would only add time.
_BUILD = """
import pathlib, sys
import earmark
from earmark.construction import acoustics, pages, workers
from earmark.models.duplex.speech import open_detector
from tests.support.building import recordings
workers.open_detector, acoustics.measure = lambda: open_detector("energy"), lambda *clip: {}
pages.PAGE_BYTES = 1_000_000
folder, count, url = pathlib.Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
models = dict.fromkeys(("asr", "text_model", "audio_model"), "openai:any")
clips = recordings(folder / "clips", count)
print(earmark.build(clips, folder / "set", base_url=url, quality_threshold=0, **models)["clips"])
"""


def build_memory(folder):
    with Endpoint() as endpoint:
        endpoint.reply = lambda call: endpoint.calls.clear() or obliging(call)
        few, many = (
            python("-c", _BUILD, folder / str(count), count, endpoint.url) for count in map(sized, (300, 3000))
        )
    measured = f"{few.megabytes:.0f} MB for {few.out.strip()} clips, {many.megabytes:.0f} MB for {many.out.strip()}"
    is_met = many.megabytes < 1.25 * few.megabytes
    yield Finding("Memory of `earmark build`, with 1 MB review pages", measured, "under 25% more", is_met)
