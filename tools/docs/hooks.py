"""MkDocs hooks. The pages are written to be read in the repository, and these make the same text work as a site.

The README becomes the front page. A file or folder outside docs/ that a page links to gets a page under `source/`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

# Code comes first, so that brackets inside it are passed over.
_CODE_OR_LINK = re.compile(
    r"^(`{3,})[^\n]*\n.*?^\1|`[^`\n]*`|\]\((?P<path>(?![a-z]+:)[^)#\s]+)(?P<anchor>#[^)\s]*)?\)", re.M | re.S
)
_NAMED_BLOCK = re.compile(r"^<!-- (?:file|contents): ([^\n]*) -->\n```(\w*)$", re.M)
_OUTPUT_BLOCK = re.compile(r"^<!-- output -->\n```(\w*)$", re.M)
_LANGUAGES = {".py": "python", ".j2": "jinja", ".json": "json", ".jsonl": "json", ".cff": "yaml", ".yaml": "yaml"}
_NOT_SEARCHED = "---\nsearch:\n  exclude: true\n---\n"


class Site:
    """Which page of the site stands for which file of the repository."""

    def __init__(self, config: MkDocsConfig) -> None:
        self.docs = Path(config.docs_dir).resolve()
        self.root = self.docs.parent

    def page_of(self, path: Path) -> str:
        if path == self.root / "README.md":
            return "index.md"
        if path.is_relative_to(self.docs):
            return path.relative_to(self.docs).as_posix()
        return f"source/{path.relative_to(self.root).as_posix().lstrip('.')}.md"

    def origin_of(self, page: str) -> Path:
        return self.root / "README.md" if page == "index.md" else self.docs / page

    def target(self, link: re.Match[str], origin: Path) -> Path | None:
        """None for a link that leads nowhere. It is left as it is, for MkDocs to report."""
        path = (origin.parent / link["path"]).resolve() if link["path"] else None
        return path if path and path.exists() and path.is_relative_to(self.root) else None

    def linked_from(self, origin: Path) -> Iterator[Path]:
        links = _CODE_OR_LINK.finditer(origin.read_text(encoding="utf-8"))
        return filter(None, (self.target(link, origin) for link in links))

    def relinked(self, origin: Path) -> str:
        """A Markdown file's text, with its links leading to the site's pages."""
        folder = os.path.dirname(self.page_of(origin)) or "."

        def relink(link: re.Match[str]) -> str:
            if not (path := self.target(link, origin)):
                return link[0]
            return f"]({Path(os.path.relpath(self.page_of(path), folder)).as_posix()}{link['anchor'] or ''})"

        return _CODE_OR_LINK.sub(relink, origin.read_text(encoding="utf-8"))

    def source_page(self, path: Path) -> str:
        if path.suffix == ".md":  # a card, whose front matter is for the Hub
            return re.sub(r"\A---\n.*?\n---\n", "", self.relinked(path), flags=re.S)
        files = [path] if path.is_file() else sorted(each for each in path.iterdir() if each.is_file())
        blocks = (
            f"{f'## {file.name}' if path.is_dir() else ''}\n\n"
            f"``````{_LANGUAGES.get(file.suffix, 'text')}\n{file.read_text(encoding='utf-8').rstrip()}\n``````"
            for file in files
        )
        return "\n\n".join([f"# `{path.relative_to(self.root).as_posix()}`", *blocks])


def on_files(files: Files, config: MkDocsConfig) -> Files:
    site = Site(config)
    waiting = [site.origin_of(file.src_uri) for file in files.documentation_pages()]
    while waiting:
        for path in site.linked_from(waiting.pop()):
            page = site.page_of(path)
            if page.startswith("source/") and not files.get_file_from_path(page):
                content = _NOT_SEARCHED + site.source_page(path)
                files.append(File.generated(config, page, content=content, inclusion=InclusionLevel.NOT_IN_NAV))
                waiting += [path] if path.suffix == ".md" else []
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, **more: Any) -> str:
    if page.file.generated_by:
        return markdown
    site = Site(config)
    text = _NAMED_BLOCK.sub(r'```{ .\2 title="\1" }', site.relinked(site.origin_of(page.file.src_uri)))
    return _OUTPUT_BLOCK.sub(r"```{ .\1 .output .no-copy }", text)
