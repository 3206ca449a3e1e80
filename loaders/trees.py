"""A benchmark's files, in a local folder or a Hub repository, behind one interface."""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

from earmark.errors import InputError
from earmark.loaders.clips import Clip, FileClip, clips_in, file_stamp
from earmark.support.storage import cache_home, digest, write_json

_PLAIN_PATH = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)*", re.A)  # the usual path, which needs no tidying


def is_litter(name: str) -> bool:
    """Hidden files, and what macOS adds to archives."""
    return any(part == "__MACOSX" or (part[:1] == "." and part != ".") for part in name.split("/"))


def safe_relative(name: str, place: str = "") -> str:
    """A path from metadata or an archive, with forward slashes; refused if it could leave its root."""
    if _PLAIN_PATH.fullmatch(name):
        return name
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts or re.match(r"[A-Za-z]:|.*\0", name):
        prefix = f"{place}: " if place else ""
        raise InputError(f"{prefix}the path {name!r} leaves the data folder.", remedy="Use a relative path inside it.")
    return str(path)


def find_root(folder: Path, *patterns: str) -> Path:
    """`folder`, or the one folder up to two levels inside it, that holds a match for any pattern."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", remedy=f"Give the folder that holds {' or '.join(patterns)}.")
    level = [folder]
    for _ in range(3):
        found = [
            candidate
            for candidate in level
            if any(not is_litter(match.name) for pattern in patterns for match in candidate.glob(pattern))
        ]
        if len(found) > 1:
            raise InputError(f"{folder} holds several data sets: {found[0]} and {found[1]}.", remedy="Name one.")
        if found:
            return found[0]
        level = sorted(p for outer in level for p in outer.iterdir() if p.is_dir() and not is_litter(p.name))
    raise InputError(f"{folder} holds no {' or '.join(patterns)}.", remedy="Check the path, or finish the download.")


class Names(frozenset[str]):
    """File names in which an accent matches whether it is written as one character or two, as macOS writes it."""

    @cached_property
    def _composed(self) -> dict[str, str]:
        return {normalize("NFC", name): name for name in self if not name.isascii()}

    def spelling(self, name: str) -> str:
        """The name as it is listed."""
        is_exact = name.isascii() or super().__contains__(name)
        return name if is_exact else self._composed.get(normalize("NFC", name), name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and super().__contains__(self.spelling(name))


@dataclass(frozen=True)
class HubAccess:
    """The user's token and cache folder, as `datasets` takes them."""

    token: str | bool | None = field(default=None, repr=False)
    cache_dir: Path | None = None


class Tree(ABC):
    """Files named by relative paths with forward slashes."""

    @property
    @abstractmethod
    def names(self) -> Names:
        """Every file, litter aside."""

    @abstractmethod
    def path(self, name: str) -> Path:
        """Where a file is on this machine, downloading it if need be. A local file may be absent."""

    @abstractmethod
    def stamp(self, name: str) -> str:
        """A cheap value that changes when the file does."""

    def fetch(self, names: Iterable[str]) -> None:  # noqa: B027
        """Download several files at once, ahead of their use."""

    def clip(self, name: str, place: str = "") -> Clip:
        return TreeClip(self, safe_relative(name, place))


@dataclass(frozen=True)
class TreeClip(Clip):
    """A file of a folder or Hub repository, downloaded on first use."""

    tree: Tree
    member: str

    @property
    def name(self) -> str:
        return f"{self.tree}/{self.member}"

    def read(self) -> bytes:
        return FileClip(self.tree.path(self.member)).read()

    def stamp(self) -> str:
        return self.tree.stamp(self.member)

    def encoded(self) -> dict[str, Any]:
        return FileClip(self.tree.path(self.member)).encoded()


def fetch_ahead(rows: Any) -> None:
    """Download the rows' Hub files side by side, which is far quicker than one at a time."""
    members: dict[Tree, list[str]] = {}
    for clip in (clip.origin() for clip in clips_in(rows)):
        if isinstance(clip, TreeClip):
            members.setdefault(clip.tree, []).append(clip.member)
    for tree, names in members.items():
        tree.fetch(names)


@dataclass(frozen=True)
class LocalTree(Tree):
    root: Path

    def __str__(self) -> str:
        return str(self.root)

    @cached_property
    def names(self) -> Names:
        found: list[str] = []
        for folder, inner, files in os.walk(self.root, followlinks=True):
            inner[:] = [name for name in inner if not is_litter(name)]
            prefix = Path(folder).relative_to(self.root).as_posix()
            found += [name if prefix == "." else f"{prefix}/{name}" for name in files if not is_litter(name)]
        return Names(found)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return LocalTree, (self.root,)  # leaves the listing out of every pickled clip

    def path(self, name: str) -> Path:
        path = self.root / safe_relative(name)
        return path if name.isascii() or path.exists() else self.root / self.names.spelling(safe_relative(name))

    def stamp(self, name: str) -> str:
        return file_stamp(self.path(name))


@dataclass(frozen=True)
class HubTree(Tree):
    """A dataset repository at one commit. Use `HubTree.open`, which resolves a branch to its commit."""

    repo: str
    commit: str
    access: HubAccess = field(default=HubAccess(), compare=False, kw_only=True)

    def __str__(self) -> str:
        return f"hf://datasets/{self.repo}@{self.commit}"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "names"}  # every clip would carry them

    @classmethod
    def open(cls, repo: str, revision: str, access: HubAccess) -> HubTree:
        is_commit = re.fullmatch(r"[0-9a-f]{40}", revision)
        return cls(repo, revision if is_commit else _listing(repo, revision, access)[0], access=access)

    @cached_property
    def names(self) -> Names:
        return Names(name for name in _listing(self.repo, self.commit, self.access)[1] if not is_litter(name))

    def path(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        with _hub_errors(f"{name} of {self.repo}"):
            member = safe_relative(name) if name.isascii() else self.names.spelling(safe_relative(name))
            cache = self.access.cache_dir and self.access.cache_dir / "hub"
            return Path(
                hf_hub_download(
                    self.repo,
                    member,
                    repo_type="dataset",
                    revision=self.commit,
                    token=self.access.token,
                    cache_dir=cache,
                )
            )

    def stamp(self, name: str) -> str:
        return f"{self}/{name}"

    def fetch(self, names: Iterable[str]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self.path, names))


def _listing(repo: str, revision: str, access: HubAccess) -> tuple[str, list[str]]:
    """A revision's commit and file names. They are kept, so that downloaded data opens offline."""
    from huggingface_hub import HfApi

    def kept_at(name: str) -> Path:
        return cache_home() / "listings" / "v1" / f"{digest([repo, name])}.json"

    try:
        commit, names = json.loads(kept_at(revision).read_bytes())
    except (OSError, ValueError, TypeError):
        commit = names = None
    if commit == revision:
        return commit, names
    try:
        with _hub_errors(repo):
            info = HfApi().dataset_info(repo, revision=revision, timeout=30, token=access.token)
    except InputError:
        if commit is None:
            raise
        return commit, names
    listing = str(info.sha), sorted(file.rfilename for file in info.siblings or [])
    for name in {revision, listing[0]}:
        write_json(kept_at(name), listing)
    return listing


@contextmanager
def _hub_errors(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the Hub client's HTTP library, and so its errors, vary by version
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise InputError(
            f"Could not get {what} from the Hugging Face Hub: {cause.rstrip('.')}.",
            remedy="Check the connection, or give a local copy with --data DIR.",
        ) from error
