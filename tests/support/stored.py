"""A release's stored files as a working folder, and the endpoint that its runs and caches name."""

import json
import shutil
import tarfile
import zlib
from collections import Counter
from pathlib import Path

from tests.support.servers import Endpoint, Raw

STORED = Path(__file__).parents[1] / "stored"
RELEASES = sorted(path.parent for path in STORED.glob("v*/*/audio.tar.xz"))

# An endpoint's address is part of each cache key, so it must be the same on every machine. This name is reserved
# and never looked up: the loopback server is the HTTP proxy, and so receives whatever is sent there.
ADDRESS = "http://endpoint.invalid/v1"


def unpack(release, folder):
    shutil.copytree(release / "files", folder)
    with tarfile.open(release / "audio.tar.xz") as archive:
        for member in archive:
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


class Provider(Endpoint):
    """A model, a judge and a recogniser, whose answers depend on the question alone."""

    def __init__(self):
        super().__init__()
        self.reply = self._reply

    def environment(self, folder):
        proxy = {"http_proxy": self.address, "no_proxy": "127.0.0.1"}
        return {"HF_HOME": str(folder / "home"), **proxy, **{name.upper(): value for name, value in proxy.items()}}

    @staticmethod
    def _reply(call):
        if call.path.endswith("/transcriptions"):
            return Raw(body={"text": "Well", "words": [{"word": "Well", "start": 0.1, "end": 0.3}]})
        lot = zlib.crc32(call.text.encode())
        return {key: values[lot % len(values)] for key, values in call.fields.items()} or "AB"[lot % 2]

    def paid_calls(self, folder):
        """How often each model was asked, at this server or as a function of the folder's systems.py."""
        log = folder / "calls.jsonl"
        noted = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        asked = ["model" if "uid" in call else "judge function" for call in noted]
        asked += [call.body["model"] if "/chat/" in call.path else "recogniser" for call in self.calls if call.content]
        return Counter(asked)
