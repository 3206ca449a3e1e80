"""Hub data for scoring. Of a Parquet file that embeds audio, only the other columns are fetched."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import requests

from earmark.loaders.source import Source
from earmark.loaders.trees import HubTree, safe_relative
from earmark.support.storage import cache_home, digest, replacing

_TIMEOUT_SECONDS = 60


class MetadataSource(Source):
    """The audio that its rows name in a Parquet file cannot be read."""

    def hub(self, repo: str, revision: str) -> HubTree:
        tree = super().hub(repo, revision)
        return _MetadataTree(tree.repo, tree.commit, access=tree.access)


class _MetadataTree(HubTree):
    def path(self, name: str) -> Path:
        from huggingface_hub import constants, try_to_load_from_cache

        if not name.endswith(".parquet"):
            return super().path(name)
        kept = cache_home() / "metadata" / "v1" / digest([self.repo, self.commit]) / safe_relative(name)
        if kept.exists():
            return kept
        is_cached = isinstance(try_to_load_from_cache(self.repo, name, revision=self.commit, repo_type="dataset"), str)
        if is_cached or constants.HF_HUB_OFFLINE or not self._fetch_columns(name, kept):
            return super().path(name)
        return kept

    def _fetch_columns(self, name: str, out: Path) -> bool:
        """False if the server sends only whole files. Any other fault is raised, as it may pass."""
        import pyarrow.parquet
        from huggingface_hub import hf_hub_url
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        with requests.Session() as session:
            session.headers.update(build_hf_headers(token=self.access.token))
            remote = _RemoteFile(session, hf_hub_url(self.repo, name, repo_type="dataset", revision=self.commit))
            if not remote.size:
                return False
            with pyarrow.parquet.ParquetFile(remote, pre_buffer=True) as file:
                table = file.read([field.name for field in file.schema_arrow if "binary" not in str(field.type)])
        with replacing(out) as scratch:
            pyarrow.parquet.write_table(table, scratch)
        return True


class _RemoteFile(io.RawIOBase):
    """A file that is read by HTTP range requests. Its `size` is 0 if the server ignores them."""

    def __init__(self, session: requests.Session, url: str) -> None:
        self.session, self.url, self.position = session, url, 0
        with self._get(0, 1) as response:
            self.size = int(response.headers["Content-Range"].rpartition("/")[2]) if response.status_code == 206 else 0

    def _get(self, start: int, count: int) -> requests.Response:
        headers = {"Range": f"bytes={start}-{start + count - 1}", "Accept-Encoding": "identity"}
        response = self.session.get(self.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        return response

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        if (count := min(len(buffer), self.size - self.position)) <= 0:
            return 0
        with self._get(self.position, count) as response:
            if response.status_code != 206 or len(response.content) != count:
                raise OSError(f"{self.url} did not send the bytes that were asked for")
            buffer[:count] = response.content
        self.position += count
        return count
