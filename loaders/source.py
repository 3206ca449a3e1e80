"""Which data to load."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from earmark.errors import InputError
from earmark.loaders.trees import HubAccess, HubTree, LocalTree, Tree, find_root
from earmark.settings import Text, setting
from earmark.version import __file__ as _PACKAGE_FILE

SAMPLES = Path(_PACKAGE_FILE).parent / "samples"


@dataclass(frozen=True)
class Source:
    """The Hub by default, a folder when `data_dir` is set, the bundled sample when `sample` is."""

    data_dir: Path | None = setting(None, "a local copy of the benchmark", "DIR", spelling="--data")
    sample: bool = setting(False, "the bundled sample, which is not the benchmark")
    revision: Text | None = setting(None, "a Hub revision in place of the default", "REV")
    options: Mapping[str, Any] = field(default_factory=dict)
    # The commit that each Hub repository resolved to, so that a branch cannot move during a run.
    commits: dict[str, str] = field(default_factory=dict, compare=False)
    token: str | bool | None = setting(None, "a Hub token (default: your login)", has_flag=False, is_secret=True)
    cache_dir: Path | None = setting(None, "where downloads are kept (default: under HF_HOME)", "DIR")
    # Scoring needs no audio, and a check wants even the rows whose files are not at hand.
    purpose: Literal["run", "score", "check"] = "run"

    def __post_init__(self) -> None:
        if self.sample and self.data_dir is not None:
            raise InputError("Give either a data folder or the sample, not both.")
        if self.revision and not self.is_hub:
            raise InputError("A revision applies to Hub data only.", remedy="Drop it, or drop the folder or sample.")

    @property
    def is_hub(self) -> bool:
        return self.data_dir is None and not self.sample

    @property
    def is_default(self) -> bool:
        """Whether the user named no data at all."""
        return self.is_hub and not self.revision

    def folder(self, benchmark: str) -> Path | None:
        return SAMPLES / benchmark if self.sample else self.data_dir

    def hub(self, repo: str, revision: str) -> HubTree:
        tree = HubTree.open(
            repo, self.commits.get(repo) or self.revision or revision, HubAccess(self.token, self.cache_dir)
        )
        self.commits[repo] = tree.commit
        return tree

    def tree(self, benchmark: str, repo: str, revision: str, *markers: str) -> Tree:
        """The benchmark's files. `markers` are patterns that tell its root folder."""
        folder = self.folder(benchmark)
        if folder is None:
            return self.hub(repo, revision)
        return LocalTree(find_root(folder, *markers))
