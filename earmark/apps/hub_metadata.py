"""Hub data for scoring. Of a Parquet file that embeds audio, only the other columns are fetched."""

from __future__ import annotations

from pathlib import Path

from earmark.loaders.source import Source
from earmark.loaders.trees import HubTree, safe_relative
from earmark.support.storage import cache_home, digest, replacing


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
        from huggingface_hub import HfFileSystem

        from earmark.loaders.parquet import plain_columns

        hub = HfFileSystem(token=self.access.token, skip_instance_cache=True)
        try:
            # A larger block would read ahead into the audio.
            with hub.open(f"datasets/{self.repo}/{name}", revision=self.commit, block_size=4096) as remote:
                file = pyarrow.parquet.ParquetFile(remote, pre_buffer=True)
                table = file.read(plain_columns(file))
        except pyarrow.ArrowInvalid:  # the file's start came in place of its footer
            return False
        with replacing(out) as scratch:
            pyarrow.parquet.write_table(table, scratch)
        return True
