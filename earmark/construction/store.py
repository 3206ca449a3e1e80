"""What a build has computed, kept in its folder under the hash of the inputs.

An entry is a file of its own, written atomically. So shards can share a folder, or be copied together.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from earmark.loaders import Row
from earmark.support.storage import digest, json_bytes, write_bytes

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Store:
    out: Path

    @property
    def root(self) -> Path:
        return self.out / ".work" / f"v{FORMAT_VERSION}"

    def _entry(self, stage: str, key: str) -> Path:
        return self.root / stage / key[:2] / f"{key}.json"

    def get(self, stage: str, key: str) -> Row | None:
        """None also if the entry is damaged, or has lost one of its `files`."""
        try:
            entry = json.loads(self._entry(stage, key).read_bytes())
            value: Row = entry["value"]
            is_whole = entry["check"] == digest(value) and all(self.path(n).exists() for n in value.get("files", ()))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        return value if is_whole else None

    def put(self, stage: str, key: str, value: Row) -> None:
        write_bytes(self._entry(stage, key), json_bytes({"value": value, "check": digest(value)}))

    def path(self, name: str) -> Path:
        return self.root / "media" / name[:2] / name

    @staticmethod
    def name_of(content: bytes, suffix: str) -> str:
        return hashlib.sha256(content).hexdigest()[:24] + suffix

    def keep(self, content: bytes, suffix: str) -> str:
        """Store a clip or a picture, and return its name."""
        name = self.name_of(content, suffix)
        if not self.path(name).exists():
            write_bytes(self.path(name), content)
        return name
